# Adds the simulated device, which isolates nothing: its root secret is a file beside the unseal key.
# docker compose -f docker-compose.yml -f deploy/compose.simulator.yml up --build --detach --wait

services:
  init:
    build: {target: simulator}
    command: ["lutlock init; lutlock certificate; lutlock device enrol sim"]

  lutlock:
    build: {target: simulator}
    environment:
      LUTLOCK_DEVICE: sim
      LUTLOCK_ALLOW_SIMULATOR: "true"
