"""Disabling, deletion, aliases and export, through HTTP."""

from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite
from cryptography.hazmat.primitives.serialization import load_der_private_key

from lutlock_driver.openssl import point_of
from tests.api.checks import assert_refused, every_curve
from tests.api.walk import fresh_name, pem
from tests.service.peer import Peer

EXCHANGE = {"peer_public_key": Peer().public_key}
RECIPIENTS = {
    "hkdf-sha256/aes-128-gcm": (ec.SECP256R1(), KEM.P256, KDF.HKDF_SHA256, AEAD.AES_128_GCM),
    "hkdf-sha384/aes-256-gcm": (ec.SECP384R1(), KEM.P384, KDF.HKDF_SHA384, AEAD.AES_256_GCM),
    "hkdf-sha512/aes-256-gcm": (ec.SECP521R1(), KEM.P521, KDF.HKDF_SHA512, AEAD.AES_256_GCM),
}


@pytest.fixture
def server(replicas):
    return replicas[0]


def new_key(server, **fields):
    return "/v1/keys/" + server.post("/v1/keys", name=fresh_name(), **fields)["name"]


def use(server, key):
    return server.http.post(f"{key}/ecdh", json=EXCHANGE)


def point(server, alias, key):
    return server.http.put(f"/v1/aliases/{alias}", json={"key": key.rpartition("/")[2]})


def days_left(key):
    return round((datetime.fromisoformat(key["delete_at"]) - datetime.now(UTC)) / timedelta(1))


def test_a_disabled_key_stops_and_comes_back_the_same(server):
    key = new_key(server)
    secret = use(server, key).json()["shared_secret"]
    first, again = server.post(f"{key}/disable"), server.post(f"{key}/disable")
    assert first["state"] == again["state"] == server.get(key)["state"] == "disabled"
    changed = [server.record(each["audit_seq"])["changed"] for each in (first, again)]
    assert changed == [first["id"], None]
    assert_refused(server, use(server, key), 409, "key_not_active", "disabled")
    assert server.post(f"{key}/enable")["state"] == "active"
    assert use(server, key).json()["shared_secret"] == secret


@pytest.mark.parametrize(("before", "state"), [("enable", "active"), ("disable", "disabled")])
def test_a_deletion_waits_and_is_undone(server, before, state):
    key = new_key(server)
    server.post(f"{key}/{before}")
    pending = server.http.delete(key).json()
    assert (pending["state"], days_left(pending)) == ("pending_deletion", 7)
    assert server.http.delete(f"{key}?days=30").json()["delete_at"] == pending["delete_at"]
    for response in (use(server, key), server.http.post(f"{key}/enable"), point(server, "x", key)):
        assert_refused(server, response, 409, "key_not_active", "restore")
    again = server.http.post("/v1/keys", json={"name": pending["name"]})
    assert_refused(server, again, 409, "name_taken", "never reused")

    for _ in range(2):
        restored = server.post(f"{key}/restore")
        assert (restored["state"], restored["delete_at"]) == (state, None)
    assert use(server, key).is_success == (state == "active")


def test_a_deletion_can_wait_longer_but_never_less(server):
    key = new_key(server)
    for days in (0, 6, 31):
        assert_refused(server, server.http.delete(f"{key}?days={days}"), 400, "invalid_request", "")
    in_the_body = server.http.request("DELETE", key, json={"days": 30})
    assert_refused(server, in_the_body, 400, "invalid_request", "days")
    assert days_left(server.http.delete(f"{key}?days=30").json()) == 30


def test_moving_an_alias_rotates_a_key(server):
    old, new = new_key(server), new_key(server)
    for key in (old, new, new):
        moved = point(server, "current", key).json()
        assert use(server, "/v1/keys/current").json()["key_id"] == server.get(key)["id"]
    del moved["audit_seq"]
    assert moved in server.pages("/v1/aliases", "aliases", limit=2)
    assert use(server, old).is_success

    server.http.delete("/v1/aliases/current").raise_for_status()
    assert_refused(server, use(server, "/v1/keys/current"), 404, "key_not_found", "alias")
    assert_refused(server, server.http.delete("/v1/aliases/current"), 404, "alias_not_found", "")
    assert "current" not in [alias["name"] for alias in server.pages("/v1/aliases", "aliases")]
    assert point(server, "current", old).is_success


def test_keys_and_aliases_share_their_names(server):
    key = new_key(server)
    assert_refused(server, point(server, "alice", key), 409, "name_taken", "name")
    assert_refused(server, point(server, server.get(key)["id"], key), 400, "invalid_name", "UUID")
    point(server, "taken", key).raise_for_status()
    response = server.http.post("/v1/keys", json={"name": "taken"})
    assert_refused(server, response, 409, "name_taken", "alias")


def test_labels_are_kept_as_given(server):
    labels = {"description": "Zoë's\n<b>cold</b> key", "tags": {"team": "支付", "=": ""}}
    key = new_key(server, **labels)
    use(server, key).raise_for_status()
    assert server.post(f"{key}/disable").items() >= labels.items()
    assert server.get(key).items() >= labels.items()
    too_many = dict.fromkeys(map(str, range(51)), "")
    for bad in ({"description": "\0"}, {"description": "x" * 8193}, {"tags": too_many}):
        response = server.http.post("/v1/keys", json=bad)
        assert_refused(server, response, 400, "invalid_request", next(iter(bad)))


@every_curve
@pytest.mark.parametrize("suite", RECIPIENTS)
def test_an_exported_key_opens_for_its_recipient(server, curve, suite):
    group, *parts = RECIPIENTS[suite]
    recipient = ec.generate_private_key(group)
    key = new_key(server, curve=curve.name, exportable=True)
    reply = server.post(f"{key}/export", recipient_public_key=pem(recipient))
    assert (reply["suite"], bytes.fromhex(reply["info"])) == (suite, b"lutlock key export v1")
    sealed = bytes.fromhex(reply["ciphertext"])
    pkcs8 = Suite(*parts).decrypt(sealed, recipient, b"lutlock key export v1")
    public_key = point_of(load_der_private_key(pkcs8, None).public_key())
    assert public_key.hex() == server.get(key)["public_key"]
    assert server.record(reply["audit_seq"])["action"] == "export_key"


def test_what_is_not_exported(server):
    def export(key, recipient):
        return server.http.post(f"{key}/export", json={"recipient_public_key": recipient})

    recipient = pem(ec.generate_private_key(ec.SECP256R1()))
    assert_refused(server, export(new_key(server), recipient), 403, "not_exportable", "exportable")
    key = new_key(server, exportable=True)
    assert_refused(server, export(key, Peer().public_key), 400, "unsupported_curve", "recipient")
    server.post(f"{key}/disable")
    assert_refused(server, export(key, recipient), 409, "key_not_active", "disabled")
