"""What this folder's tests share."""

import pytest

from lutlock_driver.curves import CURVES

EVERY_USAGE = ["ecdh", "sign", "decrypt"]

every_curve = pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)


def imported(server, peer):
    """The path of a stored key with this peer's scalar."""
    curve = peer.key.curve.name
    key = server.post(
        "/v1/keys/import", private_key=peer.private_key, curve=curve, usage=EVERY_USAGE
    )
    assert key["public_key"] == peer.public_key
    return f"/v1/keys/{key['id']}"


def assert_refused(server, response, status, code, cause):
    problem = response.json()
    assert (response.status_code, problem["status"], problem["code"]) == (status, status, code)
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in problem["detail"]
    assert server.record(problem["audit_seq"])["outcome"] == code


def client_for(server, role, **limits):
    """Makes a token, and returns `call(method, path, **body)` for it. `call.token` is its reply."""
    token = server.post("/v1/tokens", name="test", role=role, **limits)
    headers = {"Authorization": f"Bearer {token['token']}"}

    def call(method, path, **body):
        return server.http.request(method, path, headers=headers, json=body or None)

    call.token = token
    return call
