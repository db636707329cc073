# Adds the simulated device, which isolates nothing: its root secret is a file beside the unseal key.
# docker compose -f docker-compose.yml -f deploy/compose.simulator.yml up --build --detach --wait

# It makes links beside its program when it starts, so the root cannot be read-only.
services:
  init:
    build: {target: simulator}
    read_only: false
    command: ["lutlock init; lutlock certificate; lutlock device enrol sim"]

  lutlock:
    build: {target: simulator}
    read_only: false
    environment:
      LUTLOCK_DEVICE: sim
      LUTLOCK_ALLOW_SIMULATOR: "true"
