"""A request and its reply for every route. Most use the key that the first one imports."""

from typing import Any, NamedTuple

Json = dict[str, Any]


class Exchange(NamedTuple):
    reply: Json
    body: Json | None = None
    query: Json | None = None


_KEY_ID = "01a2d6a6-8f30-7088-8e7c-e21bd281968d"
_OTHER_KEY_ID = "01a2d6a6-8f75-7b36-85a0-67f8cf544b71"
_TOKEN_ID = "01a2d6a6-8f80-7d99-a440-08804378ffe3"
_ADMIN_ID = "01a2d6a6-7949-7ae2-8ddd-618b7527ca83"
_TIME = "2027-01-02T13:46:09.584071Z"
_IDENTITY = "023c72addb4fdf09af94f0c94d7fe92a386a7e70cf8a1d85916386bb2535c7b1b1"
_PORT = "serial:///dev/serial/by-id/example"

IN_PATH = {"key": "example", "name": "current", "id": _TOKEN_ID}

_PEER = "02466d7fcae563e5cb09a0d1870bb580344804617879a14949cf22285f1bae3f27"
_X = "4f355bdcb7cc0af728ef3cceb9615d90684bb5b2ca5f859ab0f0b704075871aa"
_Y = "385b6b1b8ead809ca67454d9683fcf2ba03456d6fe2c4abe2b07f0fbdbb2f1c1"
_OTHER_POINT = (
    "0408070c657e0a98844a180da1f350d3199ad216a8afab51737374615aa6e0e9ef"
    "82fae1c5da52967d22d2896fb3dffd2308a6a766d8fd2cbf15265392f8f9a303"
)
_SIGNATURE = (
    "9343f49d1310f5686904a22025b1f7fb8f43f8a2a8061a19e96d3ac533a5a08d"
    "387263f8fa9bacad1865b222484ea5af7b66a08297005ea3d9bfd2846a9c3dd0"
)
_HELLO_IN_ECIES = (
    "048fd8de89a635d55126f41e5412a00e1876f204b663b8cb3a0be18cd38009c598d95c1978e7925abff380f6bc3bd7"
    "48ad5b1276e0d7e595328c5cfa4dc728580ec8be177795d0d6a1b8b2101ee8f77b7369ee8f863b3bb4a733f8bb3877"
    "d92f814194dd7696"
)
_EXPORTED = (
    "04e8a801142e998fc1ebd666afa75745d08d97e96f7d376e67688f035f9adf3622d4ca14233da1f9045a1b78359e16"
    "c7cf7b4bcba9388f96c83f24f3530d7528b74b18360194274d9496df377e80639c41143d5d1269492f995cf708e2ed"
    "50d57a0e70a19911c1f7bcd98cf1e980467b82a5df5eb28a79f1f0bbdd24f903d06893294b4bfa95059d80fd908b0d"
    "8f6442c9a1b67744c12cb72d90f327b5dce10718290b66d103cd4c4d827fa7b452744f2a7b9c94b3d333c3196c0ad2"
    "29dad40a6d8d2adf7ec1c9aba57d95b24f59608c6dffa6a6b523d665"
)

_RECORDED = {"audit_seq": 6}
_USED = {"key_id": _KEY_ID, "backend": "software", **_RECORDED}
_IMPORTED = {
    "name": "example",
    "usage": ["ecdh", "sign", "decrypt"],
    "exportable": True,
    "description": "Only an example: its private key is public.",
}
_KEY = {
    "id": _KEY_ID,
    **_IMPORTED,
    "curve": "secp256k1",
    "protection": "host",
    "device": None,
    "state": "active",
    "origin": "imported",
    "created_at": _TIME,
    "delete_at": None,
    "tags": {},
    "public_key": f"04{_X}{_Y}",
}
_OTHER_KEY = {"key_id": _OTHER_KEY_ID, "public_key": _OTHER_POINT}
_CREATED = {"name": "alice", "curve": "secp256k1", "usage": ["ecdh"], "tags": {"team": "custody"}}
_NEW_KEY = _KEY | _CREATED | {"exportable": False, "description": "", "origin": "generated"}
_AGREEING = {"peer_public_key": _PEER, "kdf": {"name": "hkdf-sha256", "info": "utf8:chat v1"}}
_AGREED = _USED | {
    "shared_secret": "8081af6859ef7b27495b8f1b38535c50c7470724bfc59dda1b41089dbe104408"
}
_SIGNING = {"message": "utf8:hello", "hash": "sha256", "format": "raw"}
_SIGNED = _USED | {"signature": _SIGNATURE, "recovery_id": 1}
_ALIAS = {
    "name": "current",
    "key_id": _KEY_ID,
    "key_name": "example",
    "created_at": _TIME,
    "updated_at": _TIME,
}
_GRANTED = {"name": "payments", "role": "user", "keys": ["pay-*"]}
_TOKEN = {
    "id": _TOKEN_ID,
    **_GRANTED,
    "actions": ["batch", "sign"],
    "state": "active",
    "created_at": _TIME,
    "created_by": _ADMIN_ID,
    "expires_at": "2027-01-03T13:46:09.584071Z",
    "access_key_id": None,
}
_RECORD = {
    "version": 1,
    "seq": 6,
    "time": _TIME,
    "principal": _ADMIN_ID,
    "action": "sign",
    "key_id": _KEY_ID,
    "outcome": "ok",
    "backend": "software",
    "request_id": "ed2dd83b30794299",
    "input": "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824",
    "detail": "scheme=ecdsa",
    "changed": None,
    "hash": "d4396efb7ec19d1348e2c870dd20c11c2632b92a5e365e0239dab67490da62d2",
}
_HEAD = {
    "version": 1,
    "seq": 9,
    "hash": "0d122ca487ac95cc9ec57be0579548a68d80a7d99095a7afaad882022d80039a",
    "time": "2027-01-02T13:46:09.665503Z",
    "epoch": 0,
    "generation": 1,
    "pruned_seq": 0,
    "pruned_hash": "00" * 32,
    "kept_hash": "00" * 32,
    "seal_hash": "50d858e0985ecc7f60418aaf0cc5ab587f42c2570a884095a9e8ccacd0f6545c",
    "public_key": "3f7f117954aaf2414cf5c8427e681867356bff3a3f71da50129daa8218fb6654",
    "signature": "4e094fbaead4a9a6f0f99412535ff432d470b72398828a1dd5043f11024b07b5"
    "061bf3e557d929798671448ed83b68627f0516c0b685cd41ec8c7e4c3a24af02",
}
_DEVICE = {
    "url": _PORT,
    "state": "in_service",
    "reason": None,
    "backend": "fpga",
    "profile": "fast",
    "curves": ["secp256k1"],
    "queued": 0,
    "identity": _IDENTITY,
    "takes_device_keys": True,
    "counters": {"completed": 120, "failed": 0, "overflowed": 0},
}
_UNSEALED = {"state": "unsealed", "threshold": None, "shares": None, "entered": 0}
_FIRST = {"limit": 1}

BY_ROUTE = {
    "import_key": Exchange(_KEY | _USED, _IMPORTED | {"private_key": "11" * 32}),
    "list_keys": Exchange({"keys": [_KEY], "next": None}, query=_FIRST),
    "create_key": Exchange(
        _NEW_KEY | _USED | {"id": _OTHER_KEY_ID, **_OTHER_KEY},
        _CREATED,
    ),
    "get_key": Exchange(_KEY),
    "get_public_key": Exchange(
        {"key_id": _KEY_ID, "curve": "secp256k1", "format": "compressed", "public_key": f"03{_X}"},
        query={"format": "compressed"},
    ),
    "ecdh": Exchange(_AGREED, _AGREEING),
    "one_time_ecdh": Exchange(
        _USED
        | {
            **_OTHER_KEY,
            "shared_secret": "4395c3ab70ccb7761b3bd9d50a70c765beec8376567e23d108fd782d20edf20e",
        },
        {"peer_public_key": _PEER},
    ),
    "sign": Exchange(_SIGNED, _SIGNING),
    "verify": Exchange(
        {"valid": True, "reason": None, **_USED},
        {"key": "example", **_SIGNING, "signature": _SIGNATURE},
    ),
    "decrypt": Exchange(
        _USED | {"plaintext": b"hello".hex()}, {"scheme": "eciespy", "ciphertext": _HELLO_IN_ECIES}
    ),
    "batch": Exchange(
        {"results": [_AGREED, _SIGNED | {"audit_seq": 7}]},
        {
            "operations": [
                {"op": "ecdh", "key": "example", **_AGREEING},
                {"op": "sign", "key": "example", **_SIGNING},
            ]
        },
    ),
    "export_key": Exchange(
        _USED
        | {
            "scheme": "hpke",
            "suite": "hkdf-sha256/aes-128-gcm",
            "info": b"lutlock key export v1".hex(),
            "ciphertext": _EXPORTED,
        },
        {
            "recipient_public_key": "03"
            "51a7580833898ea1b183cbd7350a4099078c6ef1c1e18e970cd7683035f25e7d",
            "recipient_curve": "P-256",
        },
    ),
    "disable_key": Exchange(_KEY | _RECORDED | {"state": "disabled"}),
    "enable_key": Exchange(_KEY | _RECORDED),
    "delete_key": Exchange(
        _KEY
        | _RECORDED
        | {"state": "pending_deletion", "delete_at": "2027-02-01T13:46:09.584071Z"},
        query={"days": 30},
    ),
    "restore_key": Exchange(_KEY | _RECORDED),
    "move_key": Exchange(
        _KEY | _RECORDED | {"protection": "device", "device": _IDENTITY, "exportable": False}
    ),
    "set_alias": Exchange(_ALIAS | _RECORDED, {"key": "example"}),
    "list_aliases": Exchange({"aliases": [_ALIAS], "next": None}, query=_FIRST),
    "delete_alias": Exchange(_ALIAS | _RECORDED),
    "create_token": Exchange(
        _TOKEN | _RECORDED | {"token": "lutlock1_" + "0" * 64, "secret_access_key": None},
        _GRANTED | {"actions": ["sign"], "ttl_seconds": 86_400},
    ),
    "list_tokens": Exchange({"tokens": [_TOKEN], "next": None}, query={"after": _ADMIN_ID}),
    "resume_token": Exchange(_TOKEN | _RECORDED),
    "revoke_token": Exchange(_TOKEN | _RECORDED | {"state": "revoked"}),
    "read_audit": Exchange(
        {"records": [_RECORD], "next": 6}, query={"key": "example", "action": "sign", **_FIRST}
    ),
    "read_audit_head": Exchange(_HEAD),
    "read_status": Exchange(
        {
            "version": "0.1.0",
            "devices": [_DEVICE],
            "seal": _UNSEALED,
            "audit": {"writable": True, "head": _HEAD},
        }
    ),
    "zeroise_device": Exchange(_RECORDED, {"device": _PORT}),
    "healthz": Exchange({"status": "ok"}),
    "readyz": Exchange({"status": "ok"}),
    "read_seal": Exchange(_UNSEALED),
    "seal": Exchange(_UNSEALED | {"state": "sealed"}),
    "unseal": Exchange(_UNSEALED, {"material": "00" * 32}),
}
