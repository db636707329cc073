"""Where a simulated device keeps its root secret."""

import logging
import secrets
from contextlib import suppress
from pathlib import Path

from lutlock_fpga.root_store import ROOT_SIZE
from lutlock_service import private_files
from lutlock_service.errors import SetupError

ROOT_FILE = "root.key"

logger = logging.getLogger(__name__)


def root_in(state: Path) -> bytes:
    """It is made on first use, and is on the disk before any key depends on it."""
    path = state / ROOT_FILE
    try:
        with suppress(SetupError, FileExistsError):  # It exists, or another was quicker.
            with private_files.creating(path) as file:
                file.write(secrets.token_bytes(ROOT_SIZE))
            logger.info("Made a simulator's root secret. Backups lack it: keep a copy of %s", path)
        root = path.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot keep a root secret in {state}: {error.strerror}.") from None
    if len(root) != ROOT_SIZE:
        raise SetupError(f"{path} is not a root secret: it has {len(root)} bytes, not {ROOT_SIZE}.")
    return root
