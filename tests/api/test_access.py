"""Roles, actions and scopes, through HTTP."""

import pytest

from tests.api.checks import EVERY_USAGE, assert_refused, client_for
from tests.api.walk import ROLES, steps
from tests.integration.processes import wait_for
from tests.service.peer import Peer

EXCHANGE = {"peer_public_key": Peer().public_key}


@pytest.fixture
def server(replicas):
    return replicas[0]


@pytest.mark.parametrize("role", ["admin", "user", "auditor", None])
def test_every_route_with_every_role_and_with_none(server, role):
    token = role and server.post("/v1/tokens", name="walker", role=role)["token"]
    walked = set()
    for step in steps(server):
        response = step.take(server, token)
        if role in ROLES[step.action]:
            assert step.was_allowed(response), (step.action, response.text)
        elif role is None:
            assert response.status_code == 401, step.action
        else:
            assert_refused(server, response, 403, "forbidden", step.action)
        walked.add(step.action)
    assert walked == ROLES.keys()


def test_every_route_needs_its_own_action_and_no_other(server):
    every = set(client_for(server, "admin").token["actions"])
    for step in steps(server):
        if None in ROLES[step.action]:
            continue
        needed = (
            {"create_key", "ecdh", "sign", "batch"} if step.action == "batch" else {step.action}
        )
        without = client_for(server, "admin", actions=sorted(every - needed)).token["token"]
        assert_refused(server, step.take(server, without), 403, "forbidden", "actions")
        if step.action != "resume_token":  # That takes every action of the token that it resumes.
            only = client_for(server, "admin", actions=sorted(needed)).token["token"]
            assert step.was_allowed(step.take(server, only)), step.action


def test_every_route_refuses_a_revoked_token_that_is_cached(server, replicas):
    for step in steps(server):
        if None not in ROLES[step.action]:
            call = client_for(server, "admin")
            assert call("GET", "/v1/status").is_success
            replicas[1].http.delete(f"/v1/tokens/{call.token['id']}").raise_for_status()
            assert step.take(server, call.token["token"]).status_code == 401, step.action


@pytest.mark.parametrize("keys", [[], ["walk", "walk.*", "Walk-*"]])
def test_on_every_route_a_key_out_of_scope_looks_absent(server, keys):
    call = client_for(server, "admin", keys=keys)
    absent = call("GET", "/v1/keys/walk.absent").json() | {"audit_seq": None}
    tried = 0
    for step in steps(server):
        if step.path.startswith("/v1/keys/walk-") or step.action == "verify":
            problem = step.take(server, call.token["token"]).json()
            assert problem | {"audit_seq": None} == absent, step.action
            tried += 1
    assert (absent["code"], tried) == ("key_not_found", 12)


def test_a_scope_is_matched_against_the_key_and_never_the_alias(server):
    ours = server.post("/v1/keys", name="app-1")
    theirs = server.post("/v1/keys", name="vault-1")
    nameless = server.post("/v1/keys")
    for alias, key in {"app-trap": theirs, "app-bare": nameless, "vault-gift": ours}.items():
        server.http.put(f"/v1/aliases/{alias}", json={"key": key["id"]}).raise_for_status()
    server.post("/v1/keys/app-trap/ecdh", **EXCHANGE)  # Now in the cache.
    call = client_for(server, "admin", keys=["app-*"])

    hidden = ["app-trap", "app-bare", "vault-1", theirs["id"], nameless["id"]]
    operations = [{"op": "ecdh", "key": key, **EXCHANGE} for key in ["vault-gift", *hidden]]
    first, *others = call("POST", "/v1/batch", operations=operations).json()["results"]
    assert first["key_id"] == ours["id"]
    assert [each["error"]["code"] for each in others] == ["key_not_found"] * len(hidden)
    assert server.record(others[0]["error"]["audit_seq"])["key_id"] == theirs["id"]

    assert [key["name"] for key in call("GET", "/v1/keys").json()["keys"]] == ["app-1"]
    assert [each["name"] for each in call("GET", "/v1/aliases").json()["aliases"]] == ["vault-gift"]
    for response, status, code in [
        (call("GET", f"/v1/keys?after={theirs['id']}"), 400, "invalid_request"),
        (call("PUT", "/v1/aliases/app-new", key="vault-1"), 404, "key_not_found"),
        (call("PUT", "/v1/aliases/app-trap", key="app-1"), 409, "name_taken"),
        (call("PUT", "/v1/aliases/vault-new", key="app-1"), 403, "forbidden"),
        (call("DELETE", "/v1/aliases/app-trap"), 404, "alias_not_found"),
        (call("GET", "/v1/audit"), 403, "forbidden"),
    ]:
        assert_refused(server, response, status, code, "")


def test_a_user_makes_keys_only_within_its_scope_and_learns_nothing_of_other_names(server):
    call = client_for(server, "user", keys=["mine-*"])
    assert call("POST", "/v1/keys", name="mine-1").status_code == 201
    assert_refused(server, call("POST", "/v1/keys", name="mine-1"), 409, "name_taken", "name")
    for name in ("alice", "unused", None):
        assert_refused(server, call("POST", "/v1/keys", name=name), 403, "forbidden", "name")


def test_each_operation_of_a_batch_needs_its_action(server):
    server.post("/v1/keys", name="both", usage=EVERY_USAGE)
    operations = [
        {"op": "sign", "key": "both", "digest": "00" * 32},
        {"op": "ecdh", "key": "both", **EXCHANGE},
        {"op": "create_key"},
    ]
    reply = client_for(server, "user", actions=["sign"])("POST", "/v1/batch", operations=operations)
    codes = [each.get("error", {}).get("code") for each in reply.json()["results"]]
    assert codes == [None, "forbidden", "forbidden"]


def test_no_token_widens_itself(server):
    limits = {"keys": ["a-*", "b"], "actions": ["create_token", "sign"], "ttl_seconds": 3600}
    call = client_for(server, "admin", **limits)
    for wider, cause in [
        ({"keys": ["*"]}, "keys"),
        ({"keys": ["a*"]}, "keys"),
        ({"keys": ["a-1", "b*"]}, "keys"),
        ({"actions": ["sign", "export_key"]}, "export_key"),
        ({"ttl_seconds": 3601}, "expiry"),
    ]:
        response = call("POST", "/v1/tokens", name="wider", role="admin", **wider)
        assert_refused(server, response, 403, "forbidden", cause)

    heir = call("POST", "/v1/tokens", name="heir", role="admin").json()
    assert all(heir[limit] == call.token[limit] for limit in ("keys", "actions", "expires_at"))
    assert heir["created_by"] == call.token["id"]
    user = call("POST", "/v1/tokens", name="user", role="user", keys=["a-1", "a-1*"]).json()
    assert (user["keys"], user["actions"]) == (["a-1*"], ["batch", "sign"])


def test_a_limited_admin_cannot_reach_wider_tokens(server):
    wide = client_for(server, "admin").token["id"]
    within = client_for(server, "user", keys=["team-1"]).token["id"]
    call = client_for(server, "admin", keys=["team-*"])
    seen = {token["id"] for token in call("GET", "/v1/tokens?limit=1000").json()["tokens"]}
    assert (within in seen, wide in seen) == (True, False)
    assert_refused(server, call("DELETE", f"/v1/tokens/{wide}"), 404, "token_not_found", "id")
    assert call("DELETE", f"/v1/tokens/{within}").json()["state"] == "revoked"
    assert_refused(server, call("POST", f"/v1/tokens/{within}/resume"), 409, "token_revoked", "")

    revoker = client_for(server, "admin", actions=["revoke_token"])
    assert_refused(server, revoker("DELETE", f"/v1/tokens/{wide}"), 403, "forbidden", "admin")


def test_a_token_expires_although_it_is_cached(server):
    call = client_for(server, "user", ttl_seconds=1)
    wait_for(lambda: call("POST", "/v1/keys/alice/ecdh", **EXCHANGE).status_code == 401)
    [listed] = (t for t in server.pages("/v1/tokens", "tokens") if t["id"] == call.token["id"])
    assert listed["state"] == "expired"


def test_a_secret_is_shown_once(server):
    token = client_for(server, "user").token
    everything = f"{server.pages('/v1/tokens', 'tokens', limit=50)} {server.records()} {server.log}"
    assert server.record(token["audit_seq"])["changed"] == token["id"]
    assert token["token"].partition("_")[2] not in everything


@pytest.mark.parametrize(
    ("fields", "code", "cause"),
    [
        ({"role": "root"}, "invalid_request", "role"),
        ({"name": " "}, "invalid_request", "name"),
        ({"name": "a\0b"}, "invalid_request", "control"),
        ({"keys": "app-*"}, "invalid_request", "keys"),
        ({"keys": ["a*b"]}, "invalid_name", "prefixes"),
        ({"keys": ["a b"]}, "invalid_name", "prefixes"),
        ({"keys": [""]}, "invalid_name", "prefixes"),
        ({"keys": ["01234567-0123-0123-0123-0123456789ab"]}, "invalid_name", "not ids"),
        ({"keys": ["a"] * 101}, "invalid_request", "100"),
        ({"actions": ["fly"]}, "invalid_request", "actions"),
        ({"actions": ["export_key"]}, "invalid_request", "export_key"),
        ({"ttl_seconds": 0}, "invalid_request", "ttl_seconds"),
        ({"ttl_seconds": 10**18}, "invalid_request", "ttl_seconds"),
    ],
)
def test_a_bad_request_for_a_token(server, fields, code, cause):
    response = server.http.post("/v1/tokens", json={"name": "bad", "role": "user"} | fields)
    assert_refused(server, response, 400, code, cause)
