import asyncio
import dataclasses
import inspect
import pickle
import subprocess
import sys
import typing
from datetime import UTC, datetime, timedelta

import ecies
import pytest
from cryptography.hazmat.primitives import hashes, hpke, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from lutlock import AsyncClient, Client
from lutlock.client import batches, errors, wire
from lutlock.client.replies import Agreement, NewKey, Signature
from lutlock.server.examples import exchanges

PEER = ec.derive_private_key(0xB0B, ec.SECP256K1())
RENAMED = {"id": "token_id"}
PAGING = {"after"}


def agreed(key):
    ours = ec.EllipticCurvePublicKey.from_encoded_point(PEER.curve, key.public_key)
    return PEER.exchange(ec.ECDH(), ours)


def test_every_route_and_field_of_the_document_is_in_the_client(server):
    document = server.get("/openapi.json")

    def properties(content):
        name = content["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        return document["components"]["schemas"][name]["properties"]

    for path, methods in document["paths"].items():
        for operation in methods.values() if path.startswith("/v1/") else ():
            method = getattr(Client, operation["operationId"])
            hints = method.__annotations__
            taken = set(inspect.signature(method).parameters) | PAGING
            for unpacked in {"fields", "filters"} & taken:
                taken |= typing.get_args(hints[unpacked])[0].__annotations__.keys()
            asked = [each["name"] for each in operation.get("parameters", ())]
            asked += properties(operation["requestBody"]) if "requestBody" in operation else ()
            assert {RENAMED.get(each, each) for each in asked} <= taken, path

            reply = typing.get_args(hints["return"])[-1]
            if isinstance(reply, type):
                [success] = (each for code, each in operation["responses"].items() if code < "3")
                assert {each.name for each in dataclasses.fields(reply)} == set(properties(success))
                reply.read(exchanges.BY_ROUTE[operation["operationId"]].reply)


def test_importing_it_loads_no_server_code():
    code = "import sys; from lutlock import Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "lutlock.client.clients" in loaded
    heavy = ("lutlock_", "lutlock.server", "lutlock.cli.", "fastapi", "sqlalchemy", "pydantic")
    assert not [module for module in loaded if module.startswith(heavy)]


def test_a_type_checker_sees_each_clients_own_signatures(tmp_path, request):
    (tmp_path / "use.py").write_text(
        "from lutlock import AsyncClient, Client\n"
        "async def use(one: Client, other: AsyncClient) -> bytes:\n"
        "    one.sign('key', digets=b'')\n"
        "    other.get_key('key').name\n"
        "    async for key in other.list_keys(limit=1): one.ecdh('key', key.public_key)\n"
        "    return one.sign('key', digest=b'').signature + (await other.get_key('k')).public_key\n"
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    found = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)
    lines = [line.split(":")[1] for line in found.stdout.splitlines() if ": error:" in line]
    assert lines == ["3", "4"], found.stdout


def test_ecdh_takes_a_peer_in_any_form(client, name):
    key, public = client.create_key(name), PEER.public_key()
    spki = serialization.PublicFormat.SubjectPublicKeyInfo
    pem = public.public_bytes(serialization.Encoding.PEM, spki)
    der = public.public_bytes(serialization.Encoding.DER, spki)
    for peer in (public, pem, pem.decode(), pem.decode().encode("utf-16"), der, der[-65:]):
        assert client.ecdh(name, peer).shared_secret == agreed(key)
    reply = client.ecdh(key.id, public, kdf={"name": "hkdf-sha256", "info": b"chat", "length": 16})
    assert reply.shared_secret == HKDF(hashes.SHA256(), 16, None, b"chat").derive(agreed(key))
    assert (reply.key_id, reply.backend) == (key.id, "software")
    assert "shared_secret" not in repr(reply)
    once = client.one_time_ecdh(public)
    assert once.shared_secret == agreed(once)


def test_a_verdict_is_false_for_a_bad_signature(client, name):
    key = client.create_key(name, usage="sign")
    signature = client.sign(name, message=b"hi", hash="sha256").signature
    assert client.verify(signature, public_key=key.public_key, message=b"hi", hash="sha256")
    assert not client.verify(signature, key=name, message=b"ho", hash="sha256")


def test_import_decrypt_and_export(client, name):
    key = client.import_key(PEER, name=name, usage=["decrypt"], exportable=True)
    ciphertext = ecies.encrypt(key.public_key, b"\0secret")
    assert client.decrypt(name, ciphertext, scheme="eciespy").plaintext == b"\0secret"
    recipient = ec.generate_private_key(ec.SECP256R1())
    export = client.export_key(name, recipient.public_key())
    suite = hpke.Suite(hpke.KEM.P256, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)
    pkcs8 = suite.decrypt(export.ciphertext, recipient, export.info)
    assert serialization.load_der_private_key(pkcs8, None).public_key() == PEER.public_key()


def test_each_refusal_has_its_class(client, name):
    client.create_key(name)
    for attempt, kind, code in [
        (lambda: client.create_key(name), errors.ConflictError, "name_taken"),
        (lambda: client.get_key("absent?x=#"), errors.NotFoundError, "key_not_found"),
        (lambda: client.sign(name, digest=bytes(32)), errors.ForbiddenError, "usage_forbidden"),
        (lambda: client.ecdh(name, b"\0"), errors.InvalidRequestError, "point_at_infinity"),
        (lambda: client.create_key(usgae=["sign"]), errors.InvalidRequestError, "invalid_request"),
        (lambda: Client(token="x").read_status(), errors.UnauthenticatedError, "unauthenticated"),
    ]:
        with pytest.raises(kind) as raised:
            attempt()
        assert pickle.loads(pickle.dumps(raised.value)).code == code


def test_a_refusal_leads_to_its_record(client):
    with pytest.raises(errors.NotFoundError) as raised:
        client.ecdh("absent", PEER.public_key())
    [record] = client.read_audit(after=raised.value.audit_seq - 1, limit=1)
    assert (record.request_id, record.outcome) == (raised.value.request_id, "key_not_found")


@pytest.mark.parametrize("reference", ["", " ", "..", "{}/disable#", "../tokens"])
def test_a_name_cannot_lead_to_another_route(client, name, reference):
    client.create_key(name)
    with pytest.raises(errors.InvalidRequestError):
        client.enable_key(reference.format(name))
    assert client.get_key(name).state == "active"


def test_lists_follow_their_pages(client, name, monkeypatch):
    monkeypatch.setattr(wire, "PAGE_SIZE", 2)
    names, start = [f"{name}-{number}" for number in range(5)], datetime.now(UTC)
    client.batch({"op": "create_key", "name": each} for each in names)
    token = client.create_token("scoped", role="user", keys=f"{name}-*")
    assert token.token not in repr(token)
    with Client(token=token.token) as scoped:
        for limit in (None, 0, 2, 3, 9):
            assert [key.name for key in scoped.list_keys(limit=limit)] == names[:limit]
    assert len(list(client.read_audit(action="create_key", since=start))) == 5
    assert not list(client.read_audit(since=start.date() + timedelta(days=2)))


def test_a_batch_is_split_by_count_and_by_size(client, name):
    client.create_key(name, usage=["sign"])
    small = {"op": "sign", "key": name, "digest": bytes(32)}
    large = {"op": "sign", "key": name, "message": bytes(200_000), "hash": "sha256"}
    results = client.batch([small] * 1001 + [large] * 3 + [{**small, "key": "absent"}])
    assert list(map(type, results)) == [Signature] * 1004 + [errors.NotFoundError]
    assert client.batch([]) == []


def test_a_batch_keeps_the_results_from_before_a_request_failed(client, name, monkeypatch):
    monkeypatch.setattr(batches, "MOST_OPERATIONS", 1)
    huge = {"op": "create_key", "description": "x" * 2**20}
    made, *rest = client.batch([{"op": "create_key", "name": name}, huge, {"op": "create_key"}])
    assert (made.name, [each.code for each in rest]) == (name, ["body_too_large"] * 2)


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_asynchronous_client_does_the_same(name, monkeypatch):
    monkeypatch.setattr(wire, "PAGE_SIZE", 7)
    async with AsyncClient() as client:
        exchange = {"op": "ecdh", "key": name, "peer_public_key": PEER.public_key()}
        key, first = await client.batch([{"op": "create_key", "name": name}, exchange])
        assert (type(key), type(first)) == (NewKey, Agreement)
        replies = await asyncio.gather(*(client.ecdh(name, PEER.public_key()) for _ in range(20)))
        assert {reply.shared_secret for reply in (first, *replies)} == {agreed(key)}
        assert len([record async for record in client.read_audit(key=name)]) == 22
        with pytest.raises(errors.NotFoundError):
            await client.get_key("absent")
