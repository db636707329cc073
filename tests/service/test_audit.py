import asyncio
import subprocess

import pytest

from lutlock_service.audit import chain, log
from lutlock_service.audit.chain import Head, Record
from lutlock_service.audit.walk import Tampered
from lutlock_service.errors import Code, Refusal, SetupError
from lutlock_service.keys.key import KeyState
from lutlock_service.store import database, postgres, sqlite
from tests.service.harness import refusal_of, running, sql, verified


@pytest.fixture
def used(directory):
    """Eleven records: the token, a start, eight keys and a stop."""

    async def use():
        async with running(directory) as service:
            for number in range(8):
                await service.create(f"key-{number}")

    asyncio.run(use())
    return directory


def put_back(directory, table, row):
    sql(directory, f"DELETE FROM {table}")
    sql(directory, f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)


async def test_concurrent_requests_share_a_commit_and_a_conflict_fails_alone(directory):
    async with running(directory) as service:
        await service.caller()
        requests = [service.create(name) for name in ("a", "b", "a", None, None)]
        outcomes = await asyncio.gather(*requests, return_exceptions=True)
    assert [getattr(each, "code", None) for each in outcomes] == [
        None,
        None,
        "name_taken",
        None,
        None,
    ]
    assert len(sql(directory, "SELECT DISTINCT time FROM audit WHERE action = 'create_key'")) == 1
    assert len(sql(directory, "SELECT id FROM keys")) == 4
    assert verified(directory).seq == 8


async def test_a_key_and_its_record_are_one_transaction(directory):
    async with running(directory) as service:
        trigger = "BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'disk full'); END"
        sql(directory, f"CREATE TRIGGER broken {trigger}")
        with pytest.raises(Refusal) as error:
            await service.create("alice")
        assert error.value.code is Code.AUDIT_UNAVAILABLE
        assert sql(directory, "SELECT id FROM keys") == []
        sql(directory, "DROP TRIGGER broken")
        assert (await service.create("alice")).name == "alice"


@pytest.mark.parametrize("damage", ["rolled back", "emptied", "cut", "beheaded"])
async def test_a_server_stops_when_its_log_is_damaged_under_it(any_directory, damage):
    directory = any_directory
    async with running(directory) as service:
        await service.create("alice")
        [old] = sql(directory, "SELECT * FROM head")
        await service.create("bob")
        gone = {"emptied": "seq > 0", "beheaded": "seq = 1"}.get(damage, f"seq > {Head(*old).seq}")
        sql(directory, f"DELETE FROM audit WHERE {gone}")
        if damage == "rolled back":
            put_back(directory, "head", old)
        for request in (service.create("carol"), service.key("alice")):
            assert (await refusal_of(request)).code is Code.AUDIT_UNAVAILABLE
        await service.custodian.seal()
        unsealing = service.custodian.unseal(directory.unseal_key.read_text())
        assert (await refusal_of(unsealing)).code is Code.AUDIT_UNAVAILABLE


@pytest.mark.parametrize("name", ["lutlock.db", "lutlock.db-wal"])
async def test_an_idle_server_notices_that_its_file_has_gone(directory, name, monkeypatch):
    monkeypatch.setattr(log, "WATCH_INTERVAL", 0.01)
    monkeypatch.setattr(sqlite, "_COARSEST_TICK", 0.05)
    file, aside = directory.database.with_name(name), directory.database.with_name("aside")
    async with running(directory) as service:
        await asyncio.sleep(0.1)  # So that the folder counts as settled.
        await service.create("alice")
        file.rename(aside)
        async with asyncio.timeout(20):
            while not service.custodian._log.damaged:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        for request in (service.create("bob"), service.key("alice")):
            assert (await refusal_of(request)).code is Code.AUDIT_UNAVAILABLE
        aside.rename(file)
        await service.create("carol")


async def test_an_old_copy_written_over_the_store_is_told_from_a_vacuum(directory):
    old = directory.database.read_bytes()
    async with running(directory) as service:
        sql(directory, "CREATE TABLE ballast AS SELECT zeroblob(1000000)")
        for statement in ("DROP TABLE ballast", "VACUUM", "SELECT 1"):
            sql(directory, "PRAGMA wal_checkpoint(TRUNCATE)")
            await asyncio.gather(*(service.create() for _ in range(20)))
            sql(directory, statement)
        subprocess.run(["tee", directory.database], input=old, capture_output=True)  # noqa: ASYNC221
        assert (await refusal_of(service.create())).code is Code.AUDIT_UNAVAILABLE
        await service.custodian.seal()


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
@pytest.mark.parametrize("serving", [True, False])
async def test_a_replica_or_a_command_that_hangs_loses_the_write_lock(
    any_directory, database_url, monkeypatch, serving
):
    async with running(any_directory) as service:
        with monkeypatch.context() as patch:
            patch.setattr(postgres, "PATIENCE", 1)
            hung = database.open_engine(
                any_directory.database, writable=True, serving=serving
            ).connect()
        hung.exec_driver_sql("SELECT seq FROM head FOR UPDATE")
        await service.create("alice")
        hung.invalidate()


@pytest.mark.parametrize(
    "damage", ["DELETE FROM audit WHERE seq = 11", "UPDATE head SET seq = 10", "DELETE FROM head"]
)
async def test_a_log_that_does_not_match_its_head_is_not_opened(used, damage):
    sql(used, damage)
    with pytest.raises(SetupError, match="will not be extended"):
        await running(used).__aenter__()


async def test_a_flood_of_bad_tokens_is_counted(directory):
    async with running(directory) as service:
        for _ in range(200):
            with pytest.raises(Refusal):
                await service.hsm.authenticate("wrong", "request")
    details = sql(directory, "SELECT detail FROM audit WHERE outcome = 'unauthenticated'")
    assert len(details) <= 3
    assert sum(int(detail.removeprefix("count=")) for [detail] in details) == 200


@pytest.mark.parametrize("value", ["'x'", "x'ff'", "CAST(x'ff' AS TEXT)"])
def test_an_edit_to_any_column_is_named(used, value):
    for column in {*Record._fields, "hash", "tag"} - {"seq"}:
        [[original]] = sql(used, f"SELECT {column} FROM audit WHERE seq = 5")
        sql(used, f"UPDATE audit SET {column} = {value} WHERE seq = 5")
        with pytest.raises(Tampered, match="Record 5 "):
            verified(used)
        sql(used, f"UPDATE audit SET {column} = ? WHERE seq = 5", original)
    assert verified(used).seq == 11


@pytest.mark.parametrize("unseal", [True, False])
@pytest.mark.parametrize(
    ("statements", "finding"),
    [
        (["DELETE FROM audit WHERE seq = 1"], "Record 1 is missing"),
        (["DELETE FROM audit WHERE seq IN (6, 8)"], "Record 6 is missing"),
        (["DELETE FROM audit WHERE seq > 9"], "Record 10 is missing"),
        (["DELETE FROM audit"], "Record 1 is missing"),
        (
            [
                "UPDATE audit SET seq = -seq WHERE seq IN (4, 7)",
                "UPDATE audit SET seq = seq + 11 WHERE seq < 0",
            ],
            "Record 4 was edited or moved",
        ),
        (["UPDATE head SET epoch = 3"], "bad signature"),
        (["UPDATE head SET signature = CAST(signature AS BLOB)"], "bad signature"),
        (["UPDATE audit SET outcome = CAST(outcome AS BLOB) WHERE seq = 5"], "Record 5 was edited"),
        (["DELETE FROM head"], "head is missing"),
        (["DELETE FROM keys WHERE name = 'key-2'"], "last written by record 5, is missing"),
    ],
)
def test_the_first_fault_is_named(used, statements, finding, unseal):
    for statement in statements:
        sql(used, statement)
    with pytest.raises(Tampered, match=finding):
        verified(used, unseal=unseal)


def test_the_seals_bytes_do_not_pass_for_their_hex(directory):
    sql(
        directory, "UPDATE seal SET backup_key = ?", bytes.fromhex(directory.read_seal().backup_key)
    )
    with pytest.raises(Tampered, match="seal's row"):
        verified(directory, unseal=False)


def test_an_edit_is_found_when_the_chain_is_hashed_again(used):
    sql(used, "UPDATE audit SET principal = 'someone else' WHERE seq = 6")
    digest = chain.GENESIS
    for row in sql(used, "SELECT * FROM audit ORDER BY seq"):
        digest = chain.link(digest, row[:-2])
        sql(used, "UPDATE audit SET hash = ? WHERE seq = ?", digest, row[1])
    with pytest.raises(Tampered, match="Record 6 was rewritten"):
        verified(used)
    with pytest.raises(Tampered, match="rewritten at or before record 11"):
        verified(used, unseal=False)


def test_an_edited_or_added_row_is_found(used):
    fields = "'x', name, role, state, '', '', '*', NULL, NULL, NULL, NULL, seq, 1, mac"
    sql(used, f"INSERT INTO tokens SELECT {fields} FROM tokens")
    with pytest.raises(Tampered, match="Token x was made or edited"):
        verified(used)
    with pytest.raises(Tampered, match="x was written by no record"):
        verified(used, unseal=False)


async def test_an_old_row_put_back_is_found(directory):
    async with running(directory) as service:
        key = await service.create("alice")
        [old] = sql(directory, "SELECT * FROM keys")
        await service.change(await service.key("alice"), state=KeyState.DISABLED)
    put_back(directory, "keys", old)
    with pytest.raises(Tampered, match=f"{key.id}, last written by record 4, was put back"):
        verified(directory)


async def test_a_saved_head_shows_a_rollback_even_after_the_log_has_grown(used):
    early, copy = verified(used), used.database.read_bytes()
    async with running(used) as service:
        await service.create("lost")
    saved = verified(used, saved=early)
    for file in used.database.parent.glob("lutlock.db-*"):
        file.unlink()
    used.database.write_bytes(copy)
    assert verified(used) == early
    with pytest.raises(Tampered, match="Record 12 is missing"):
        verified(used, saved=saved)
    async with running(used) as service:
        await service.create("other")
    with pytest.raises(Tampered, match="differs from the saved head"):
        verified(used, saved=saved)
