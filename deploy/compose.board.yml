# Passes a board's serial port through. LUTLOCK_BOARD_GID is from `stat -Lc %g /dev/lutlock`.
# docker compose -f docker-compose.yml -f deploy/compose.board.yml up --detach --wait

services:
  lutlock:
    devices: ["${LUTLOCK_BOARD:-/dev/lutlock}:/dev/lutlock"]
    group_add: ["${LUTLOCK_BOARD_GID:?set it to the number of the group that owns the port}"]
    environment:
      LUTLOCK_DEVICE: serial:///dev/lutlock
