"""The status page and the API's docs, in Chromium. Screenshots go to pytest's temporary folder."""

import shutil

import pytest

from tests.api.conftest import serving
from tests.conftest import give_up

MARKUP = '<img src="/x" onerror="alert(1)"> & <b>bold</b>'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, since the chart counts all that it does."""
    with serving(tmp_path_factory.mktemp("pages"), "--workers", 1) as server:
        yield server


@pytest.fixture(scope="module")
def user(server):
    return server.post("/v1/tokens", name=MARKUP, role="user")


@pytest.fixture(scope="module")
def seen(server, user, script, tmp_path_factory):
    chromium = shutil.which("chromium") or give_up("chromium is not on PATH")
    server.post("/v1/keys", name="markup", description=MARKUP, tags={"<i>": "&amp;"})
    for number in range(15):
        server.post("/v1/keys", name=f"pay-{number}", curve="P-256")
    server.post("/v1/keys/pay-1/disable")
    as_user = {"Authorization": f"Bearer {user['token']}"}
    server.http.post("/v1/keys/alice/sign", json={"digest": "11" * 32}, headers=as_user)
    return script(
        "browser.js",
        executablePath=chromium,
        url=server.url,
        admin=server.token,
        auditor=server.post("/v1/tokens", name="watcher", role="auditor"),
        user=user,
        material=(server.data / "unseal.key").read_text(),
        screenshots=str(tmp_path_factory.mktemp("screenshots")),
    )


def test_the_pages_ask_only_their_server_and_break_no_rule(server, seen):
    assert seen["faults"] == []
    assert all(url.startswith(f"{server.url}/") for _, url in seen["requests"])
    assert not any("lutlock1" in url for _, url in seen["requests"])
    assert (seen["statusMethods"], seen["stored"]) == (["GET"], "0")
    for path in ("/", "/ui", "/docs"):
        policy = server.http.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


def test_users_text_is_shown_as_text(seen, user):
    assert f"{MARKUP} · <i>=&amp;" in seen["notes"]
    assert f"{user['id'][-6:]} {MARKUP}" in seen["principals"]
    assert seen["injected"] == 0


def test_health_chart_keys_and_filters(seen):
    assert all(word in seen["health"] for word in ("unsealed", "writable", "in software"))
    assert seen["counts"] == [17 + 1, 17 + 1 + 7]
    assert seen["bars"] > 0
    assert seen["secondPage"] == ["pay-13", "pay-14"]
    assert seen["filtered"] == ["create_key"]
    assert seen["rowsAfterRevocation"] == 0


def test_a_token_that_may_not_read_the_log_does_not_fill_it(server, user, seen):
    assert len(server.get("/v1/audit", principal=user["id"], action="read_audit")["records"]) == 1


def test_the_docs_have_every_route_and_can_call_them(server, seen):
    paths = server.get("/openapi.json")["paths"].values()
    assert {*seen["routes"]} == {each["operationId"] for path in paths for each in path.values()}
    assert {"digest", "taproot", "recovery_id", "code"} <= {*seen["signFields"]}
    assert seen["unsealed"]["state"] == "unsealed"
    assert seen["publicKey"]["public_key"] == server.get("/v1/keys/alice")["public_key"]
