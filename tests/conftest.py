import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def vectors():
    """The folder of public test vectors, which is kept beside the checkout and not in it."""
    default = Path(__file__).resolve().parents[2] / "shared" / "vectors"
    folder = Path(os.environ.get("LUTLOCK_TEST_VECTORS", default))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"No test vectors at {folder}; set LUTLOCK_TEST_VECTORS")
    return folder
