import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.api.conftest import serving
from tests.conftest import give_up

FOLDER = Path(__file__).parent


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("clients"), "--workers", 2) as server:
        yield server


@pytest.fixture(autouse=True)
def _no_other_aws(monkeypatch):
    """So that an AWS client reads no one's settings, and contacts only the endpoint it is given."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


@pytest.fixture(scope="session")
def script(node):
    """Runs one of this folder's, which reads JSON and writes JSON, with the locked packages."""
    if shutil.which("npm") is None:
        give_up("npm is not on PATH")
    installed = FOLDER / "node_modules" / "installed-lock.json"
    with (FOLDER / "package-lock.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Against pytest's other workers.
        wanted = lock.read()
        if not installed.exists() or installed.read_text() != wanted:
            subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=FOLDER, check=True)
            installed.write_text(wanted)
    return lambda name, **given: json.loads(node(FOLDER / name, stdin=json.dumps(given).encode()))
