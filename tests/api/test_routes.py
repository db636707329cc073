import hashlib
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.service.peer import Peer


def compact(values):
    return json.dumps(values, separators=(",", ":"), ensure_ascii=False).encode()


def test_a_new_key_has_safe_defaults_and_is_found_by_id_or_name(server):
    response = server.http.post("/v1/keys", json={"name": " defaults\n"})
    key = response.json()
    assert response.status_code == 201
    expected = {
        "name": "defaults",
        "curve": "secp256k1",
        "usage": ["ecdh"],
        "protection": "host",
        "exportable": False,
        "state": "active",
        "origin": "generated",
        "backend": "software",
        "key_id": key["id"],
    }
    assert expected.items() <= key.items()
    for reference in ("defaults", key["id"], key["id"].upper()):
        assert server.get(f"/v1/keys/{reference}").items() <= key.items()


def test_an_exchange_agrees_with_openssl_and_is_recorded(server):
    ours, peer = Peer(), Peer()
    key = server.post("/v1/keys/import", private_key=ours.private_key)
    assert (key["public_key"], key["origin"]) == (ours.public_key, "imported")
    response = server.http.post(
        f"/v1/keys/{key['id']}/ecdh", json={"peer_public_key": peer.compressed}
    )
    reply = response.json()
    assert reply["shared_secret"] == peer.secret_with(ours.public_key)
    assert response.headers["cache-control"] == "no-store"
    expected = {
        "action": "ecdh",
        "key_id": key["id"],
        "outcome": "ok",
        "backend": "software",
        "principal": server.record(1)["changed"],
        "request_id": response.headers["x-request-id"],
        "input": hashlib.sha256(bytes.fromhex(peer.public_key)).hexdigest(),
    }
    assert expected.items() <= server.record(reply["audit_seq"]).items()


def test_a_one_time_key_is_fresh_and_never_stored(server):
    peer = Peer()
    replies = [server.post("/v1/ecdh", peer_public_key=peer.public_key) for _ in range(2)]
    assert replies[0]["public_key"] != replies[1]["public_key"]
    for reply in replies:
        assert reply["shared_secret"] == peer.secret_with(reply["public_key"])
        assert server.http.get(f"/v1/keys/{reply['key_id']}").status_code == 404


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_request_is_read_as_people_send_it(server, encoding):
    body = {"curve": " SECP256K1 ", "usage": ["SIGN", "ecdh", "ECDH"], "backend": "Software"}
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "Authorization": f"bearer  {server.token}",
    }
    key = server.http.post("/v1/keys", content=json.dumps(body).encode(encoding), headers=headers)
    assert (key.json()["curve"], key.json()["usage"]) == ("secp256k1", ["ecdh", "sign"])
    assert server.http.post("/v1/keys").status_code == 201


def test_pages_hold_every_key_once_and_oldest_first(server):
    made = [server.post("/v1/keys")["id"] for _ in range(7)]
    listed = [key["id"] for key in server.pages("/v1/keys", "keys", limit=3)]
    assert listed[-7:] == made
    assert len(set(listed)) == len(listed)


def test_a_batch_answers_in_order_and_each_operation_fails_alone(server):
    peer = Peer()
    exchange = {"op": "ecdh", "key": "batched", "peer_public_key": peer.public_key}
    create = {"op": "create_key", "name": "batched"}
    operations = [exchange, create, create, exchange, {"op": "wrap"}, 7, {"op": "ecdh"}]
    results = server.post("/v1/batch", operations=operations)["results"]
    codes = [result.get("error", {}).get("code") for result in results]
    assert codes == ["key_not_found", None, "name_taken", None, *["invalid_request"] * 3]
    assert results[3]["shared_secret"] == peer.secret_with(results[1]["public_key"])
    seqs = [result.get("error", result)["audit_seq"] for result in results]
    assert seqs == sorted(set(seqs))


def test_a_batch_holds_up_to_a_thousand(server):
    peers, key = [Peer() for _ in range(10)] * 100, server.get("/v1/keys/alice")
    operations = [{"op": "ecdh", "key": "alice", "peer_public_key": p.public_key} for p in peers]
    results = server.post("/v1/batch", operations=operations)["results"]
    secrets = [peer.secret_with(key["public_key"]) for peer in peers[:10]] * 100
    assert [result["shared_secret"] for result in results] == secrets
    assert server.post("/v1/batch", operations=[]) == {"results": []}
    too_many = server.http.post("/v1/batch", json={"operations": [*operations, {}]})
    assert (too_many.status_code, "1000" in too_many.json()["detail"]) == (400, True)


@pytest.mark.parametrize(("path", "field"), [("/v1/keys", "usage"), ("/v1/tokens", "actions")])
def test_a_list_is_read_no_further_than_its_first_bad_item(server, path, field):
    """A body can hold half a million, and a finding for each would stall the worker."""
    detail = server.http.post(path, json={field: ["sign", 0, 0]}).json()["detail"]
    assert (f"{field}.1" in detail, f"{field}.2" in detail) == (True, False)


def test_an_outsider_can_verify_the_log_from_its_description(server):
    head, digest = server.get("/v1/audit/head"), bytes(32)
    for record in server.records()[: head["seq"]]:
        *fields, claimed = record.values()
        digest = hashlib.sha256(digest + compact(fields)).digest()
        assert digest.hex() == claimed
    assert digest.hex() == head["hash"]
    *fields, signature = head.values()
    signer = Ed25519PublicKey.from_public_bytes(bytes.fromhex(head["public_key"]))
    signer.verify(bytes.fromhex(signature), compact(["lutlock audit head", *fields]))


def test_status_and_probes(server):
    status = server.get("/v1/status")
    assert (status["devices"], status["seal"]["state"]) == ([], "unsealed")
    assert status["audit"]["writable"]
    for path in ("/healthz", "/readyz"):
        assert server.http.get(path, headers={"Authorization": ""}).json() == {"status": "ok"}
        assert server.http.head(path).status_code == 200
