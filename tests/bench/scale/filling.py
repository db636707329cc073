"""Fills a store through the log's own writer, so that its keys work and its chain verifies.

The first keys are one on each curve, and the rest are on secp256k1. One token signs and another
agrees. Half of their uses fall on two busy keys, and half on any key.
"""

import hashlib
import json
import random
from itertools import islice
from typing import NamedTuple

from lutlock_driver.curves import CURVES, SECP256K1
from lutlock_service import clock, maintenance
from lutlock_service.audit.entry import Entry
from lutlock_service.audit.writer import Writer
from lutlock_service.backends import software
from lutlock_service.identifiers import new_id
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key
from lutlock_service.seal import Wrapper
from lutlock_service.store import database
from lutlock_service.store.rows import Rows

BUSY_SIGNER, BUSY_AGREER, SELDOM = range(len(CURVES), len(CURVES) + 3)
"""The numbers of three keys. The last is used `SELDOM_USES` times, however long the log is."""
SELDOM_USES = 400


class Contents(NamedTuple):
    keys: int
    records: int
    signer: str
    agreer: str
    retired: str
    """Three tokens' ids. The last signed only in the first tenth of the log."""

    @property
    def aliases(self):
        return max(10, self.keys // 10)

    def save(self, path):
        path.write_text(json.dumps(self))


def key_name(number):
    return f"key-{number * 2654435761 % 2**32:08x}"


def alias_name(number):
    return f"alias-{key_name(number)}"


def digest(number):
    """An even number's was signed once."""
    return hashlib.sha256(b"%d" % number).hexdigest()


def fill(directory, keys, records):
    directory.set_up()
    master = directory.unseal(directory.read_seal())
    tokens = [maintenance.new_admin(new_id()) for _ in range(3)]
    contents = Contents(keys, records, *(entry.row.id for entry in tokens))
    writer = Writer(master.audit_keys(), Rows(master.store_keys().rows))
    entries = _entries(contents, tokens, Wrapper(master.store_keys().wrapping))
    head = None
    with database.connect(directory.database, writable=True) as connection:
        while some := list(islice(entries, min(10_000, records // 100))):
            with connection.begin():
                head, _ = writer.append(connection, some, head)
    return contents


def _entries(contents, tokens, wrapper):
    yield from tokens
    ids, now = [], clock.now()
    for number in range(contents.keys):
        key = _key(number, wrapper)
        ids.append(key.id)
        detail = f"public_key={key.public_key}"
        yield Entry("create_key", contents.signer, key_id=key.id, detail=detail, row=key)
    for number in range(contents.aliases):
        alias = Alias(new_id(), alias_name(number), ids[number], key_name(number), now, now)
        detail = f"alias={alias.name}"
        yield Entry("set_alias", contents.signer, key_id=alias.key_id, detail=detail, row=alias)

    uses = contents.records - contents.keys - contents.aliases - len(tokens) - 1
    others, pick, request_id = ids[SELDOM + 1 :], random.Random(0).choice, bytes(8).hex()
    for number in range(uses):
        if number % 2:
            action, principal, key_id = "ecdh", contents.agreer, ids[BUSY_AGREER]
        else:
            principal = contents.retired if number < uses // 10 else contents.signer
            action, key_id = "sign", ids[BUSY_SIGNER]
        if number % (uses // SELDOM_USES) == 0:
            key_id = ids[SELDOM]
        elif number & 2:
            key_id = pick(others)
        yield Entry(action, principal, "ok", key_id, "software", request_id, digest(number))


def _key(number, wrapper):
    curve = CURVES[number] if number < len(CURVES) else SECP256K1
    scalar = software.random_scalar(curve)
    key = Key(
        id=new_id(),
        name=key_name(number),
        curve=curve.name,
        usage="ecdh sign decrypt",
        protection="host",
        exportable=False,
        origin="generated",
        state="active",
        created_at=clock.now(),
        public_key=software.public_key(curve, scalar).hex(),
    )
    return key.holding(scalar, wrapper)
