"""Whoever can write to the database, and no more, gains nothing by it."""

import pytest
from sqlalchemy import select, update

from lutlock_service.access.tokens import Role
from lutlock_service.audit.verify import Tampered
from lutlock_service.errors import Code
from lutlock_service.operations.aliases import DeleteAlias, SetAlias
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.life_cycle import DisableKey
from lutlock_service.operations.tokens import RevokeToken
from lutlock_service.store import database, schema
from tests.service.harness import refusal_of, running, verified
from tests.service.peer import Peer

EXCHANGE = Ecdh(key="current", peer_public_key=Peer().public_key)
ROWS = {
    "tokens": (schema.tokens.c.name == "test", Code.UNAUTHENTICATED),
    "aliases": (schema.aliases.c.name == "current", Code.STORE_TAMPERED),
    "keys": (schema.keys.c.name == "alice", Code.STORE_TAMPERED),
}
OTHER_VALUES = {str: lambda old: f"{old}*", int: lambda old: old + 1, bool: lambda old: not old}


@pytest.fixture
def directory(any_directory):
    return any_directory


def read(directory, name):
    with database.transaction(directory.database, writable=False) as connection:
        query = select(schema.metadata.tables[name]).where(ROWS[name][0])
        return dict(connection.execute(query).one()._mapping)


def write(directory, name, row_id, values):
    table = schema.metadata.tables[name]
    with database.transaction(directory.database, writable=True) as connection:
        connection.execute(update(table).where(table.c.id == row_id).values(values))


async def prepare(service):
    await service.create("alice")
    await service.create("bob")
    await service.run(SetAlias(name="current", key="alice"))
    return await service.token(Role.USER, keys=["alice"])


@pytest.mark.parametrize("name", ROWS)
async def test_no_column_can_be_edited(directory, name):
    async with running(directory) as service:
        token = await prepare(service)
        row = read(directory, name)
        for column, old in row.items():
            other = OTHER_VALUES.get(type(old), lambda old: old[::-1] if old else "*")
            edited = row | {column: other(old)}
            write(directory, name, row["id"], edited)
            refusal = await refusal_of(service.run(EXCHANGE, token))
            assert refusal.code in (ROWS[name][1], Code.KEY_NOT_FOUND), column
            with pytest.raises(Tampered):
                verified(directory)
            write(directory, name, edited["id"], row)
        assert len((await service.run(EXCHANGE, token)).result) == 32


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("tokens", RevokeToken),
        ("aliases", lambda _: SetAlias(name="current", key="bob")),
        ("aliases", lambda _: DeleteAlias("current")),
        ("keys", DisableKey),
    ],
)
async def test_an_old_row_that_is_put_back_is_refused_and_found(directory, name, change):
    async with running(directory) as service:
        token = await prepare(service)
        old = read(directory, name)
        await service.run(change(old["id"]))
        write(directory, name, old["id"], old)
        assert (await refusal_of(service.run(EXCHANGE, token))).code is ROWS[name][1]
    with pytest.raises(Tampered, match=f"{old['id']}.* was put back"):
        verified(directory)
