"""Every operation that needs no device, as a call of the Python client.

Each is a function of a served store. It does what must come first, and returns the call to time.
"""

import os
import random
from functools import partial
from typing import NamedTuple

import ecies
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite

from lutlock_driver.curves import CURVES, P256, SECP256K1
from lutlock_driver.openssl import load_point
from lutlock_service.backends import software
from tests.bench.scale import filling
from tests.bench.scale.filling import BUSY_SIGNER, SELDOM, key_name

PAGE = 10
"""Of keys and aliases: all that a small store has."""


class Call(NamedTuple):
    method: str
    arguments: tuple
    fields: dict
    curve: object = SECP256K1
    scope: list | None = None
    """Of the token, if it is not the admin's."""


def call(method, *arguments, on=SECP256K1, scope=None, **fields):
    return Call(method, arguments, fields, on, scope)


def searches():
    def page(filters):
        return lambda store: call("read_audit", limit=100, **filters(store))

    def middle(store):
        return store.contents.records // 2

    def times(store):
        ends = (middle(store) // 2, middle(store) * 3 // 2)
        since, until = (next(store.client.read_audit(after=seq, limit=1)).time for seq in ends)
        return {"since": since.isoformat(), "until": until.isoformat()}

    def signed(store):
        return filling.digest(2 * random.randrange(middle(store) // 2))

    busy, seldom = key_name(BUSY_SIGNER), key_name(SELDOM)
    wanted = {
        "no filter": lambda store: {"after": middle(store)},
        "a busy key": lambda store: {"key": busy, "after": middle(store)},
        "a seldom-used key": lambda _: {"key": seldom},
        "a token": lambda store: {"principal": store.contents.signer, "after": middle(store)},
        "a retired token": lambda s: {"principal": s.contents.retired, "after": middle(s)},
        "an action": lambda store: {"action": "sign", "after": middle(store)},
        "an action never taken": lambda _: {"action": "salvage"},
        "a digest": lambda store: {"digest": signed(store)},
        "a key and times": lambda store: {"key": seldom, **times(store)},
        "key, token and action": lambda s: {
            "key": busy,
            "principal": s.contents.signer,
            "action": "sign",
        },
        "token, action: never both": lambda s: {"principal": s.contents.signer, "action": "ecdh"},
        "key, token: never both": lambda s: {"key": busy, "principal": s.contents.agreer},
    }
    return {f"audit: {label}": page(filters) for label, filters in wanted.items()}


def reads():
    exact = [key_name(number) for number in range(PAGE)]
    return {
        "show any key": lambda store: call("get_key", store.any_key()),
        "any key's public half": lambda store: call("get_public_key", store.any_key()),
        "list keys": lambda _: call("list_keys", limit=PAGE),
        "list keys, scope of a prefix": lambda _: call("list_keys", limit=PAGE, scope=["key-*"]),
        "list keys, scope of names": lambda _: call("list_keys", limit=PAGE, scope=exact),
        "list keys, scope of none": lambda _: call("list_keys", limit=PAGE, scope=["key-z*"]),
        "list aliases": lambda _: call("list_aliases", limit=PAGE),
        "list aliases, scoped": lambda _: call("list_aliases", limit=PAGE, scope=["key-*"]),
        "list tokens": lambda _: call("list_tokens", limit=4),
        "audit head": lambda _: call("read_audit_head"),
        "status": lambda _: call("read_status"),
    }


def uses():
    schnorr = {"scheme": "schnorr", "taproot": True}
    found = {
        "sign, any key": lambda store: call("sign", store.any_key(), digest=_digest()),
        "sign, any alias": lambda store: call("sign", store.any_alias(), digest=_digest()),
        "ECDH, any key": lambda store: call("ecdh", store.any_key(), _peer(SECP256K1)),
        "Taproot": lambda _: call("sign", _key_on(SECP256K1), digest=_digest(), **schnorr),
        "decrypt eciespy": _eciespy,
        "decrypt HPKE P-256": _hpke,
    }
    on_a_curve = {
        "sign": lambda curve, _: call("sign", _key_on(curve), digest=_digest(curve), on=curve),
        "verify": _verify,
        "ECDH": lambda curve, _: call("ecdh", _key_on(curve), _peer(curve), on=curve),
        "one-time ECDH": lambda curve, _: call(
            "one_time_ecdh", _peer(curve), curve=curve.name, on=curve
        ),
    }
    return found | _on_each_curve(on_a_curve)


def changes():
    """These add keys, and so come last."""

    def on_new_key(*methods):
        def prepare(store):
            key = store.client.create_key().id
            for method in methods[:-1]:
                getattr(store.client, method)(key)
            return call(methods[-1], key)

        return prepare

    def new_alias(store):
        return store.client.set_alias(_name(), store.any_key()).name

    found = {
        "disable": on_new_key("disable_key"),
        "enable": on_new_key("disable_key", "enable_key"),
        "delete": on_new_key("delete_key"),
        "restore": on_new_key("delete_key", "restore_key"),
        "export": lambda s: call(
            "export_key", s.client.create_key(exportable=True).id, _peer(P256)
        ),
        "set an alias": lambda s: call("set_alias", _name(), s.client.get_key(s.any_key()).id),
        "delete an alias": lambda store: call("delete_alias", new_alias(store)),
        "create a token": lambda _: call("create_token", "bench", role="auditor"),
        "revoke a token": lambda s: call(
            "revoke_token", s.client.create_token("bench", role="auditor").id
        ),
    }
    on_a_curve = {
        "create": lambda curve, _: call("create_key", curve=curve.name, on=curve),
        "import": lambda curve, _: call(
            "import_key", software.random_scalar(curve).hex(), curve=curve.name, on=curve
        ),
    }
    return found | _on_each_curve(on_a_curve)


def _on_each_curve(operations):
    return {
        f"{label} {curve.name}": partial(prepare, curve)
        for label, prepare in operations.items()
        for curve in CURVES
    }


def _verify(curve, store):
    key, digest = _key_on(curve), _digest(curve)
    signature = store.client.sign(key, digest=digest).signature.hex()
    return call("verify", signature=signature, key=key, digest=digest, on=curve)


def _eciespy(store):
    key = store.client.get_key(_key_on(SECP256K1))
    return call("decrypt", key.name, ecies.encrypt(key.public_key, bytes(32)), scheme="eciespy")


def _hpke(store):
    key = store.client.get_key(_key_on(P256))
    suite = Suite(KEM.P256, KDF.HKDF_SHA256, AEAD.AES_128_GCM)
    ciphertext = suite.encrypt(bytes(32), load_point(P256, key.public_key))
    return call("decrypt", key.name, ciphertext, scheme="hpke", on=P256)


def _key_on(curve):
    return key_name(CURVES.index(curve))


def _peer(curve):
    return software.public_key(curve, software.random_scalar(curve)).hex()


def _digest(curve=SECP256K1):
    return os.urandom({"P-384": 48, "P-521": 64}.get(curve.name, 32)).hex()


def _name():
    return f"bench-{os.urandom(8).hex()}"
