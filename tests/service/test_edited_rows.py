"""Whoever can write to the database, and no more, gains nothing by it."""

import pytest
from sqlalchemy import insert, select, update

from lutlock_service.access import cache
from lutlock_service.access.tokens import Role
from lutlock_service.audit import export
from lutlock_service.audit.verify import Tampered
from lutlock_service.errors import Code
from lutlock_service.operations.aliases import DeleteAlias, SetAlias
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.life_cycle import DisableKey
from lutlock_service.operations.tokens import RevokeToken
from lutlock_service.store import database, schema
from tests.service.harness import refusal_of, running, sql, verified
from tests.service.peer import Peer
from tests.service.test_archives import exported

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
        listing = getattr(service.hsm, f"list_{name}")(await service.caller(), after="", limit=9)
        assert (await refusal_of(listing)).code is Code.STORE_TAMPERED
    with pytest.raises(Tampered, match=f"{old['id']}.* was put back"):
        verified(directory)


async def test_a_key_that_took_a_hidden_aliass_name_is_refused_and_found(directory):
    async with running(directory) as service:
        await prepare(service)
        alias = read(directory, "aliases")
        sql(directory, "DELETE FROM aliases")
        await service.create("current")
        with database.transaction(directory.database, writable=True) as connection:
            connection.execute(insert(schema.aliases), alias)
        assert (await refusal_of(service.run(EXCHANGE))).code is Code.STORE_TAMPERED
    with pytest.raises(Tampered, match="current was given twice"):
        verified(directory)


@pytest.mark.parametrize(("name", "change"), [("tokens", RevokeToken), ("keys", DisableKey)])
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_row_that_was_revived_for_a_time_is_dropped_and_its_use_found(
    directory, name, change, tmp_path, monkeypatch
):
    async with running(directory) as service:
        token = await prepare(service)
        old = read(directory, name)
        seq = (await service.run(change(old["id"]))).audit_seq
        new = read(directory, name)
        write(directory, name, old["id"], old)
        sql(directory, "UPDATE audit SET changed = NULL WHERE seq = ?", seq)
        used = (await service.run(EXCHANGE, token)).audit_seq
        sql(directory, "UPDATE audit SET changed = ? WHERE seq = ?", old["id"], seq)
        write(directory, name, old["id"], new)

        later = cache.monotonic() + cache.LIFETIME
        monkeypatch.setattr(cache, "monotonic", lambda: later)
        await service.create()
        await refusal_of(service.run(EXCHANGE, token))
    finding = f"Record {used} succeeded with {old['id']} in spite of record {seq}"
    with pytest.raises(Tampered, match=finding):
        verified(directory, unseal=False)
    with pytest.raises(Tampered, match=finding):
        export.verify([exported(directory, tmp_path / "log")], public_key=None, saved=None)
