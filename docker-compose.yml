# Lutlock on TLS and PostgreSQL: docker compose up --detach --wait
# docs/deployment.md has the rest. `down` keeps every key; `down --volumes` destroys them.

name: lutlock

x-lutlock: &lutlock
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes:
    - secrets:/var/lib/lutlock
    - socket:/run/postgresql

x-store: &store
  LUTLOCK_DATABASE: postgresql://lutlock@/lutlock?host=/run/postgresql

services:
  # It has no network, so it needs no password: only a container with its socket can reach it.
  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    network_mode: none
    security_opt: ["no-new-privileges:true"]
    environment:
      POSTGRES_USER: lutlock
      POSTGRES_HOST_AUTH_METHOD: trust
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes:
      - database:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      # Not by the socket, on which the image also answers while it is still setting itself up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=lutlock]
      interval: 3s
      start_period: 60s

  # Makes the store and the certificates if they are missing, and renews a certificate that is due.
  init:
    <<: *lutlock
    network_mode: none
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      <<: *store
      LUTLOCK_TLS_NAMES: localhost 127.0.0.1 ::1 lutlock ${LUTLOCK_TLS_NAMES:-}
    entrypoint: [sh, -ec]
    command: ["lutlock init; lutlock certificate"]
    healthcheck: {disable: true}

  lutlock:
    <<: *lutlock
    restart: unless-stopped
    stop_grace_period: 20s
    depends_on:
      postgres: {condition: service_healthy}
      init: {condition: service_completed_successfully}
    environment:
      <<: *store
      LUTLOCK_TLS_CERT_FILE: /var/lib/lutlock/server.pem
      # For commands that are run beside it, by `docker compose exec lutlock lutlock ...`.
      LUTLOCK_URL: https://localhost:8400
      LUTLOCK_CA_FILE: /var/lib/lutlock/ca.pem
      LUTLOCK_TOKEN_FILE: /var/lib/lutlock/admin.token
    ports: ["${LUTLOCK_PUBLISH:-127.0.0.1:8400}:8400"]

volumes:
  database:
  secrets:
  socket:
