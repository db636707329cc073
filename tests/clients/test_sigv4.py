"""Requests that botocore has signed, and that were then changed or kept for too long."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch
from uuid import UUID

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from lutlock.server.kms.route import OPERATIONS
from tests.clients.aws import REGION, credentials
from tests.integration.processes import Server, wait_for

BODY = b'{"KeyId": "alice"}'
TARGET = {"X-Amz-Target": "TrentService.DescribeKey"}


@pytest.fixture(scope="module")
def token(server):
    return credentials(server)


def signed(server, token, *, minutes=0, service="kms", headers=TARGET, body=BODY):
    request = AWSRequest("POST", f"{server.url}/", headers, body)
    keys = Credentials(token["access_key_id"], token["secret_access_key"])
    time = datetime.now(UTC) + timedelta(minutes=minutes)
    with patch("botocore.auth.get_current_datetime", return_value=time):
        SigV4Auth(keys, service, REGION).add_auth(request)
    return dict(request.headers)


def outcome(server, headers, body=BODY, path="/"):
    response = server.http.post(path, headers=headers, content=body)
    assert response.headers["content-type"] == "application/x-amz-json-1.1"
    name = response.json().get("__type", "ok")
    assert response.status_code == (200 if name == "ok" else 400)
    return name.removesuffix("Exception")


@pytest.mark.parametrize(
    ("minutes", "expected"),
    [(0, "ok"), (-3, "ok"), (4, "ok"), (-6, "InvalidSignature"), (7, "InvalidSignature")],
)
def test_clock_skew(server, token, minutes, expected):
    assert outcome(server, signed(server, token, minutes=minutes)) == expected


def test_whatever_decides_the_request_is_signed(server, token):
    headers = signed(server, token, headers=TARGET | {"X-Note": "two  blanks"})
    assert outcome(server, headers) == "ok"
    assert outcome(server, headers, b'{"KeyId": "bob"}') == "InvalidSignature"
    assert outcome(server, headers, path="/?Action=Sign") == "Validation"
    changes = {"X-Amz-Target": "TrentService.GetPublicKey", "Host": "other", "X-Note": "other"}
    for name, value in changes.items():
        assert outcome(server, headers | {name: value}) == "InvalidSignature"
    assert outcome(server, [*headers.items(), *TARGET.items()]) == "InvalidSignature"
    assert outcome(server, signed(server, token, headers={}) | TARGET) == "IncompleteSignature"
    unhashed = TARGET | {"X-Amz-Content-SHA256": "UNSIGNED-PAYLOAD"}
    assert outcome(server, signed(server, token, headers=unhashed)) == "InvalidSignature"


def test_malformed_requests(server, token):
    assert outcome(server, signed(server, token, service="s3")) == "IncompleteSignature"
    assert outcome(server, TARGET) == "IncompleteSignature"  # It has a bearer token.
    headers = signed(server, token)
    for date in ("", "20000101T000000Z", headers["X-Amz-Date"][:9] + "999999Z"):
        assert outcome(server, headers | {"X-Amz-Date": date}) == "IncompleteSignature"
    for body, name in ((b"{", "Serialization"), (b'{"KeyId": "alice", "X": 1}', "Validation")):
        assert outcome(server, signed(server, token, body=body), body) == name
    request = server.http.build_request("POST", "/")
    del request.headers["authorization"]
    assert server.http.send(request).json()["__type"] == "MissingAuthenticationTokenException"
    assert server.http.put("/").headers["allow"] == "GET, POST"


def test_a_malformed_signature_counts_as_a_failed_login(tmp_path):
    with Server(tmp_path, "--device", "none", "--workers", 1) as server:
        assert outcome(server, TARGET) == "IncompleteSignature"
        [record] = wait_for(lambda: server.get("/v1/audit", action="authenticate")["records"])
    assert record["detail"] == "count=1"


@pytest.mark.parametrize("path", ["/", "/unseal"])
def test_a_stranger_can_make_the_server_hold_only_a_small_body(server, path):
    for size in (128 * 1024, 128 * 1024 + 1):
        response = server.http.post(path, content=b" " * size)
        assert ("over the limit" in response.text) == (size > 128 * 1024)


def test_only_a_tokens_own_secret_access_key_will_do(server, token):
    for secret in (token["token"], credentials(server)["secret_access_key"]):
        wrong = token | {"secret_access_key": secret}
        assert outcome(server, signed(server, wrong)) == "InvalidSignature"
    plain = server.post("/v1/tokens", name="plain", role="admin")
    assert (plain["access_key_id"], plain["secret_access_key"]) == (None, None)
    for access_key_id in (f"LUTLOCK1{UUID(plain['id']).hex.upper()}", "unknown"):
        guess = {"access_key_id": access_key_id, "secret_access_key": ""}
        assert outcome(server, signed(server, guess)) == "UnrecognizedClient"
    for bearer in ("id", "access_key_id", "secret_access_key"):
        headers = {"Authorization": f"Bearer {token[bearer]}"}
        assert server.http.get("/v1/keys", headers=headers).status_code == 401


def test_the_secret_is_shown_once_and_never_stored_in_the_clear(server, token):
    stored = b"".join(file.read_bytes() for file in server.data.glob("lutlock.db*"))
    shown = str(server.pages("/v1/tokens", "tokens")) + str(server.records()) + server.log
    for place in (stored, shown.encode()):
        assert token["access_key_id"].encode() in place
        assert token["secret_access_key"].encode() not in place


def test_sealed_every_operation_is_refused(server, token):
    server.post("/v1/seal")
    try:
        for target in OPERATIONS:
            headers = signed(server, token, headers={"X-Amz-Target": target})
            response = server.http.post("/", headers=headers, content=BODY)
            assert (response.status_code, "sealed" in response.text) == (503, True), target
    finally:
        server.post("/unseal", material=(server.data / "unseal.key").read_text())
