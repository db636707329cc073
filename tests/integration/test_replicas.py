"""Two servers on one PostgreSQL."""

import pytest

from tests.databases import query
from tests.integration.load import Load, assert_keys_work
from tests.integration.processes import Server, lutlock, wait_for
from tests.service.peer import Peer

EXCHANGE = {"peer_public_key": Peer().public_key}


@pytest.fixture(scope="module")
def replicas(tmp_path_factory, postgres):
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    (second / "data").symlink_to(first / "data")
    with postgres.database() as url:
        # The server trusts its socket, so any password will do.
        env = {"LUTLOCK_DATABASE": url.replace("lutlock@", "lutlock:hunter2@")}
        assert lutlock("init", "--data-dir", first / "data", env=env).returncode == 0
        with (
            Server(first, "--workers", 2, dev=False, env=env) as one,
            Server(second, "--workers", 1, dev=False, env=env) as other,
        ):
            yield one, other, url
    assert "hunter2" not in one.log + other.log


def test_they_write_one_chain(replicas):
    one, other, url = replicas
    with Load(one) as here, Load(other) as there:
        wait_for(lambda: min(len(here.replies), len(there.replies)) > 100)
    replies = here.replies + there.replies
    assert len({reply["audit_seq"] for reply in replies}) == len(replies)
    assert_keys_work(one, [reply for reply in there.replies if "id" in reply])
    assert other.get("/v1/audit/head") == one.get("/v1/audit/head")
    assert lutlock("audit", "verify", "--data-dir", one.data, "--database", url).returncode == 0


def test_a_revocation_holds_on_the_other_at_once(replicas):
    one, other, _ = replicas
    one.post("/v1/keys", name="shared")
    for path, body in [("/v1/keys/shared/ecdh", EXCHANGE), ("/v1/keys/shared", None)] * 5:
        token = one.post("/v1/tokens", name="app", role="user", keys=["*"])
        request = {"json": body, "headers": {"Authorization": f"Bearer {token['token']}"}}
        method = "POST" if body else "GET"
        assert other.http.request(method, path, **request).status_code == 200
        one.http.delete(f"/v1/tokens/{token['id']}").raise_for_status()
        assert other.http.request(method, path, **request).status_code == 401


def test_each_has_its_own_seal(replicas):
    one, other, _ = replicas
    other.post("/v1/seal")
    assert (one.http.get("/readyz").status_code, other.http.get("/readyz").status_code) == (
        200,
        503,
    )
    key = one.post("/v1/keys")
    assert lutlock("unseal", one.data / "unseal.key", "--url", other.url).stdout == "Unsealed.\n"
    assert_keys_work(other, [key])


def test_text_that_postgresql_cannot_hold_fails_only_its_own_request(replicas):
    one, _, url = replicas
    for path in ("/v1/keys/a%00", "/v1/audit?key=a%00", "/v1/aliases?after=%00"):
        assert one.http.get(path).status_code in (400, 404), path
    for path, body in [
        ("/v1/keys", {"description": "\0"}),
        ("/v1/keys", {"tags": {"a": "\0"}}),
        ("/v1/tokens", {"name": "\0", "role": "user"}),
        ("/v1/tokens", {"name": "a", "role": "user", "keys": ["\0*"]}),
    ]:
        assert one.http.post(path, json=body).status_code < 500, body
    assert one.http.delete("/v1/tokens/%00").status_code in (400, 404)
    assert one.http.delete("/v1/aliases/%00").status_code in (400, 404)
    assert query(url, "SELECT seq FROM audit WHERE action = 'audit_interrupted'") == []
