import os
import signal

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256

from lutlock import dev_server
from tests.api.checks import assert_refused
from tests.integration.processes import Server, lutlock, wait_for
from tests.service.peer import Peer


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ([], "lutlock serve --dev"),
        (["--dev", "--device", "/dev/ttyUSB0"], "serial:///dev/ttyUSB0"),
        (["--dev", "--database", "mysql://localhost/lutlock"], "SQLite"),
        (["--dev", "--database", "postgresql://me:hunter2@%2Fabsent/db"], "LUTLOCK_DATABASE"),
        (["--dev", "--host", "0.0.0.0", "--behind-proxy"], "loopback only"),
        (["--host", "0.0.0.0"], "--behind-proxy"),
        (["--dev", "--tls-client-ca", "ca.pem"], "need --tls-cert"),
        (["--dev", "--tls-cert", "absent.pem"], "No such file"),
    ],
)
def test_a_bad_setting_is_explained_and_sets_nothing_up(tmp_path, options, advice):
    result = lutlock("serve", "--data-dir", tmp_path, "--port", 0, *options)
    assert (result.returncode, advice in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr
    assert "hunter2" not in result.stderr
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


def test_p192_needs_a_setting_except_to_verify(tmp_path):
    peer = Peer(7, ec.SECP192R1())
    with Server(tmp_path, "--workers", 1, "--device", "none") as server:
        for path, body in (
            ("/v1/keys", {}),
            ("/v1/keys/import", {"private_key": peer.private_key}),
            ("/v1/ecdh", {"peer_public_key": peer.public_key}),
        ):
            response = server.http.post(path, json={"curve": "prime192v1", **body})
            assert_refused(server, response, 400, "weak_curve", "--allow-p192")
        signature = peer.key.sign(b"", ec.ECDSA(SHA256())).hex()
        check = {"public_key": peer.public_key, "signature": signature}
        assert server.post("/v1/verify", message="", hash="sha256", **check)["valid"]


def test_a_stopping_dev_server_lends_its_token_no_longer_than_it_holds_its_port(tmp_path):
    with Server(tmp_path, "--device", "none", "--workers", 1) as server:
        [worker] = server.children(workers=True)
        assert dev_server.find(server.data) == server.url
        os.kill(worker, signal.SIGSTOP)  # So that the stop lasts.
        try:
            server.process.terminate()
            wait_for(lambda: "Stopping" in server.log)
            assert dev_server.find(server.data) is None
        finally:
            os.kill(worker, signal.SIGCONT)
