"""Where a simulated device keeps its root secret."""

from pathlib import Path

from lutlock_fpga import root_store
from lutlock_service.errors import SetupError

ROOT_FILE = "root.key"


def root_in(state: Path) -> bytes:
    """It is made on first use."""
    try:
        state.mkdir(0o700, parents=True, exist_ok=True)
        return root_store.load_or_create(state / ROOT_FILE)
    except OSError as error:
        raise SetupError(f"Cannot keep a root secret in {state}: {error.strerror}.") from None
    except ValueError as error:
        raise SetupError(f"{error}.") from None
