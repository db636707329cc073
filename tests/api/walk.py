"""A request that should succeed for every route, and the roles that may make it."""

from itertools import count
from typing import NamedTuple

import ecies
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.api.checks import EVERY_USAGE
from tests.service.peer import Peer

ADMINS = {"admin"}
USERS = {"admin", "user"}
AUDITORS = {"admin", "auditor"}
EVERY_ROLE = {"admin", "user", "auditor"}
ANYONE = {*EVERY_ROLE, None}

NEED_A_DEVICE = ["move_key", "zeroise_device"]

ROLES = {
    **dict.fromkeys(["healthz", "readyz", "read_seal", "unseal"], ANYONE),
    **dict.fromkeys(["list_keys", "get_key", "get_public_key", "list_aliases"], EVERY_ROLE),
    "read_status": EVERY_ROLE,
    **dict.fromkeys(["read_audit", "read_audit_head", "list_tokens"], AUDITORS),
    **dict.fromkeys(["create_key", "import_key", "ecdh", "one_time_ecdh", "batch"], USERS),
    **dict.fromkeys(["sign", "verify", "decrypt"], USERS),
    **dict.fromkeys(["disable_key", "enable_key", "delete_key", "restore_key"], ADMINS),
    **dict.fromkeys(["export_key", "set_alias", "delete_alias"], ADMINS),
    **dict.fromkeys(["create_token", "revoke_token", "resume_token", "seal"], ADMINS),
    **dict.fromkeys(NEED_A_DEVICE, ADMINS),
}

_numbers = count()


class Step(NamedTuple):
    action: str
    method: str
    path: str
    body: dict | None
    operation: dict
    """Its part of the OpenAPI document."""

    def take(self, server, token):
        request = server.http.build_request(self.method, self.path, json=self.body)
        del request.headers["authorization"]
        if token is not None:
            request.headers["authorization"] = f"Bearer {token}"
        response = server.http.send(request)
        if self.action == "seal" and response.is_success:
            server.post("/unseal", material=(server.data / "unseal.key").read_text())
        return response

    def was_allowed(self, response):
        """The walk's server has no device, so some steps get only as far as asking for one."""
        if self.action in NEED_A_DEVICE:
            return "GET /v1/status" in response.json().get("detail", "")
        return response.is_success


def fresh_name():
    return f"walk-{next(_numbers)}"


def pem(private_key):
    public_key = private_key.public_key()
    return public_key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def steps(server):
    """One for each route in the document, with a key, an alias and a token of its own."""
    for path, methods in server.get("/openapi.json")["paths"].items():
        for method, operation in methods.items():
            action = operation["operationId"]
            assert action in ROLES, f"Say who may {action}"
            key = server.post("/v1/keys", name=fresh_name(), usage=EVERY_USAGE, exportable=True)
            names = {"key": key["name"]}
            if "{name}" in path:
                names["name"] = fresh_name()
                server.http.put(path.format(**names), json={"key": key["id"]}).raise_for_status()
            if "{id}" in path:
                names["id"] = server.post("/v1/tokens", name="spare", role="user")["id"]
            yield Step(action, method, path.format(**names), _body(action, key), operation)


def _body(action, key):
    exchange, signing = {"peer_public_key": Peer().public_key}, {"digest": "00" * 32}
    on_key = {"key": key["name"]}
    return {
        "ecdh": exchange,
        "one_time_ecdh": exchange,
        "sign": signing,
        "verify": {**on_key, **signing, "signature": "00"},
        "decrypt": {"scheme": "eciespy", "ciphertext": ecies.encrypt(key["public_key"], b"").hex()},
        "create_key": {"tags": {"team": "custody"}},
        "import_key": {"private_key": Peer().private_key},
        "batch": {"operations": [{"op": "create_key"}, {"op": "ecdh", **on_key, **exchange}, {}]},
        "export_key": {"recipient_public_key": pem(ec.generate_private_key(ec.SECP256R1()))},
        "set_alias": on_key,
        "zeroise_device": {"device": "sim"},
        "unseal": {"material": ""},
        "create_token": {"name": "walker", "role": "user"},
    }.get(action)
