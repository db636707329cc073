import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from lutlock.server.lean_route import BODY_LIMIT
from lutlock_driver.curves import SECP256K1
from tests.api.checks import assert_refused
from tests.service.peer import Peer

PEER = Peer(0xC0FFEE << 200)
POINT = PEER.public_key


@pytest.mark.parametrize("path", ["/v1/keys/alice/ecdh", "/v1/ecdh"])
@pytest.mark.parametrize(
    ("point", "code", "cause"),
    [
        (POINT[:-2] + "00", "point_not_on_curve", "not on the curve"),
        ("02" + f"{5:064x}", "point_not_on_curve", "not on the curve"),
        ("02" + f"{SECP256K1.p + 1:064x}", "point_not_on_curve", "not on the curve"),
        ("00", "point_at_infinity", "infinity"),
        ("04" + "00" * 64, "point_at_infinity", "infinity"),
        (Peer(7, ec.SECP256R1()).public_key, "wrong_curve", "P-256"),
        (Peer(7, ec.SECP384R1()).public_key, "wrong_curve", "P-384"),
        (Peer(7, ec.SECP521R1()).compressed, "wrong_curve", "P-521"),
        (POINT[:-2], "invalid_public_key", "length: 64 bytes"),
        (POINT[:-1], "invalid_public_key", "odd number"),
        ("", "invalid_public_key", "is empty"),
        ("06" + POINT[2:], "invalid_public_key", "first byte"),
        ("07" + POINT[2:], "invalid_public_key", "first byte"),
        ("not a key!", "invalid_public_key", "not hex"),
        (POINT[:-1] + "O", "invalid_public_key", "not hex digits"),
        (PEER.private_key, "invalid_public_key", "may be a private key"),
        ("-----BEGIN PUBLIC KEY-----", "invalid_public_key", "PEM"),
        (4, "invalid_request", "peer_public_key"),
    ],
    ids=lambda value: str(value)[:18],
)
def test_a_bad_point(server, path, point, code, cause):
    assert_refused(
        server, server.http.post(path, json={"peer_public_key": point}), 400, code, cause
    )


@pytest.mark.parametrize(
    ("scalar", "cause"),
    [("00" * 32, "range"), (f"{SECP256K1.n:x}", "range"), ("ff" * 32, "range"), ("01", "length")],
)
def test_a_bad_scalar(server, scalar, cause):
    response = server.http.post("/v1/keys/import", json={"private_key": scalar})
    assert_refused(server, response, 400, "invalid_private_key", cause)


@pytest.mark.parametrize(
    ("body", "status", "code", "cause"),
    [
        (b'{"name": ', 400, "invalid_json", "line 1 column 9"),
        (b"name=alice", 400, "invalid_json", "not valid JSON"),
        (b'{"name": "\xff"}', 400, "invalid_json", "not valid JSON"),
        (b'{"name": "\\ud800"}', 400, "invalid_json", "not valid JSON"),
        (b"[" * 10_000, 400, "invalid_json", "not valid JSON"),
        (b"[]", 400, "invalid_request", "object"),
        (b'{"curv": "secp256k1"}', 400, "invalid_request", "curv is an unknown field"),
        (b'{"usage": []}', 400, "invalid_request", "usage"),
        (b'{"usage": ["wrap"]}', 400, "invalid_request", "'ecdh', 'sign' or 'decrypt'"),
        (b'{"exportable": "no"}', 400, "invalid_request", "exportable"),
        (b'{"curve": "ed25519"}', 400, "unsupported_curve", "secp256k1"),
        (b'{"protection": "device"}', 503, "device_unavailable", "No enrolled device"),
        (b'{"protection": "device", "exportable": true}', 400, "unsupported_protection", "never"),
        (b'{"protection": "device", "backend": "software"}', 400, "unsupported_backend", "never"),
        (b'{"name": "a/b"}', 400, "invalid_name", "ASCII"),
        (b'{"name": "01A2D607-4850-7ea5-b2aa-b8cc344f1ab1"}', 400, "invalid_name", "UUID"),
        (b'{"name": "alice"}', 409, "name_taken", "never reused"),
        (b'{"backend": "device"}', 503, "device_unavailable", "No device"),
        (b" " * (BODY_LIMIT + 1), 413, "body_too_large", str(BODY_LIMIT)),
        ([b" " * 4096] * 1000, 413, "body_too_large", str(BODY_LIMIT)),
    ],
    ids=lambda value: str(value)[:18],
)
def test_a_bad_body(server, body, status, code, cause):
    assert_refused(server, server.http.post("/v1/keys", content=body), status, code, cause)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/v1/keys?limit=0", "limit"),
        ("/v1/keys?after=alice", "after"),
        (f"/v1/audit?after={2**63}", "after"),
        ("/v1/audit?name=alice", "name is an unknown field"),
        ("/v1/audit?since=yesterday", "RFC 3339"),
        ("/v1/audit?action=signing", "must be one of"),
        ("/v1/audit?principal=admin", "a token's id"),
        ("/v1/keys/alice/public?format=xonly&taproot=", "Merkle root"),
        ("/v1/keys/alice/public?format=ssh", "compressed"),
        ("/v1/status?backend=device", "no query"),
    ],
)
def test_a_bad_query(server, path, cause):
    assert_refused(server, server.http.get(path), 400, "invalid_request", cause)


@pytest.mark.parametrize(
    ("usage", "body"),
    [
        ("ecdh", {"peer_public_key": POINT}),
        ("sign", {"digest": "00" * 32}),
        ("decrypt", {"scheme": "eciespy", "ciphertext": "00"}),
    ],
)
def test_usage_is_enforced(server, usage, body):
    key = server.post("/v1/keys", usage=list({"ecdh", "sign", "decrypt"} - {usage}))
    for _ in range(2):  # From the store, then with the row cached.
        response = server.http.post(f"/v1/keys/{key['id']}/{usage}", json=body)
        assert_refused(server, response, 403, "usage_forbidden", f"include {usage}")
        assert server.record(response.json()["audit_seq"])["key_id"] == key["id"]
    if usage != "decrypt":
        batch = server.post("/v1/batch", operations=[{"op": usage, "key": key["id"], **body}])
        assert batch["results"][0]["error"]["code"] == "usage_forbidden"
    if usage == "sign":
        response = server.http.post("/v1/verify", json={"key": key["id"], "signature": "", **body})
        assert_refused(server, response, 403, "usage_forbidden", "include sign")


def test_a_wrong_path_or_method(server):
    assert server.http.get("/v1/key").json()["code"] == "route_not_found"
    response = server.http.put("/v1/keys")
    assert (response.status_code, response.headers["allow"]) == (405, "GET, POST")
    assert_refused(server, server.http.get("/v1/keys/%00%ff"), 404, "key_not_found", "No key")


def test_no_secret_reaches_the_database_a_log_or_an_error(server):
    ours, peer = Peer(), Peer()
    key = server.post("/v1/keys/import", private_key=ours.private_key)
    shared = server.post(f"/v1/keys/{key['id']}/ecdh", peer_public_key=peer.public_key)
    once = server.post("/v1/ecdh", peer_public_key=peer.public_key)
    secrets = [ours.private_key, shared["shared_secret"], once["shared_secret"], server.token[-64:]]

    errors = []
    for secret in secrets:  # Put in every wrong place.
        errors += [
            server.http.post("/v1/ecdh", json={"peer_public_key": secret}),
            server.http.post("/v1/keys/import", json={"private_key": secret + "0"}),
            server.http.post("/v1/keys/import", json={"private_key": [secret]}),
            server.http.post("/v1/keys/import", content=f'{{"private_key": "{secret}"'),
            server.http.post("/v1/keys", json={secret: secret, "usage": [secret]}),
            server.http.post("/v1/keys", json={"curve": secret}),
            server.http.post("/v1/batch", json={"operations": [{"op": secret}]}),
            server.http.post("/v1/keys/import", json={"private_key": {"kty": secret, "d": secret}}),
            server.http.post("/v1/keys/import", json={"private_key": "", "passphrase": secret}),
            server.http.post("/v1/keys/alice/sign", json={"digest": secret + "0", "hash": secret}),
            server.http.post(
                "/v1/keys/alice/decrypt", json={"scheme": "eciespy", "ciphertext": secret}
            ),
            server.http.get(f"/v1/keys/{secret}"),
            server.http.get(f"/v1/keys?after={secret}"),
            server.http.get(f"/{secret}"),
            server.http.get("/v1/keys", headers={"Authorization": f"Bearer {secret}"}),
        ]
    assert all('"code"' in error.text for error in errors)
    seen = "".join([server.log, *(error.text for error in errors)]).encode()
    seen += b"".join(file.read_bytes() for file in server.data.glob("lutlock.db*"))
    assert key["public_key"].encode() in seen
    for secret in secrets:
        assert secret.encode() not in seen
        assert bytes.fromhex(secret) not in seen
