import subprocess
import sys

import pytest

from tests.integration.processes import Server, lutlock, wait_for


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ([], "lutlock serve --dev"),
        (["--dev", "--device", "/dev/ttyUSB0"], "serial:///dev/ttyUSB0"),
        (["--dev", "--database", "postgresql://localhost/lutlock"], "SQLite"),
    ],
)
def test_a_bad_setting_is_explained_and_sets_nothing_up(tmp_path, options, advice):
    result = lutlock("serve", "--data-dir", tmp_path, "--port", 0, *options)
    assert (result.returncode, advice in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())


def test_variables_stand_for_options_and_a_port_is_not_shared(tmp_path):
    variables = {
        "LUTLOCK_DEV": "1",
        "LUTLOCK_WORKERS": "3",
        "LUTLOCK_DEVICE": f"serial://{tmp_path}/absent",
        "LUTLOCK_DATABASE": f"sqlite:///{tmp_path}/elsewhere.db",
    }
    with Server(tmp_path, dev=False, env=variables) as server:
        wait_for(lambda: len(server.children(workers=True)) == 3)
        assert (tmp_path / "elsewhere.db").exists()
        assert "absent" in server.get("/v1/status")["devices"][0]["reason"]
        assert server.post("/v1/keys")["backend"] == "software"
        second = lutlock("serve", "--data-dir", tmp_path, "--port", server.url.rpartition(":")[2])
        assert "Choose another --port" in second.stderr


def test_the_command_starts_without_the_servers_libraries():
    code = "import sys, lutlock.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fastapi", "sqlalchemy", "pydantic", "cryptography"} & set(loaded)
