import asyncio
from datetime import timedelta
from time import monotonic

import pytest

from lutlock_service import clock
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import Code
from lutlock_service.keys.key import KeyState, Protection, Usage
from lutlock_service.operations import reaper
from lutlock_service.operations.aliases import SetAlias
from lutlock_service.operations.create_key import CreateKey
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.life_cycle import DeleteKey, EnableKey, RestoreKey
from tests.service.harness import refusal_of, running, sql, verified
from tests.service.peer import Peer

EXCHANGE = Ecdh(key="alice", peer_public_key=Peer().public_key)


@pytest.fixture
def directory(any_directory):
    return any_directory


@pytest.fixture
def wait(monkeypatch):
    """Lets time pass, or with `truly=False` only sets the wall clock."""
    passed = timedelta()

    def move_the_clock(truly=True, **time):
        nonlocal passed
        passed += timedelta(**time) * truly
        later = clock.after(timedelta(**time))
        monkeypatch.setattr(clock, "now", lambda: later)

    monkeypatch.setattr(reaper, "monotonic", lambda: monotonic() + passed.total_seconds())
    return move_the_clock


async def sweep_twice(service, wait):
    await service.hsm.reaper.sweep()
    wait(hours=12)
    await service.hsm.reaper.sweep()


def destructions(directory):
    query = "SELECT key_id FROM audit WHERE action = 'destroy_key' AND outcome = 'ok' ORDER BY 1"
    return [key_id for (key_id,) in sql(directory, query)]


async def test_a_key_is_destroyed_when_due_by_any_replica_and_for_good(directory, wait):
    async with running(directory) as one, running(directory) as other:
        key = await one.create("alice")
        await one.run(DeleteKey("alice"))
        wait(days=6, hours=23)
        await other.hsm.reaper.sweep()
        assert (await one.key("alice")).state == KeyState.PENDING_DELETION
        wait(hours=1)
        await sweep_twice(other, wait)

        assert sql(directory, "SELECT state, wrapped_scalar FROM keys") == [("destroyed", "")]
        for operation in (EXCHANGE, RestoreKey("alice"), EnableKey("alice"), DeleteKey("alice")):
            assert (await refusal_of(one.run(operation))).code is Code.KEY_NOT_ACTIVE
        assert (await refusal_of(one.create("alice"))).code is Code.NAME_TAKEN
    assert destructions(directory) == [key.id]
    verified(directory)


async def test_sqlite_keeps_no_copy_of_a_destroyed_key(tmp_path, wait):
    directory = DataDirectory.at(tmp_path / "data")
    directory.set_up()
    async with running(directory) as service:
        keys = [await service.create() for _ in range(60)]
        for key in keys[1:]:
            await service.run(DeleteKey(key.id))
        wait(days=7)
        await sweep_twice(service, wait)
    sql(directory, "PRAGMA wal_checkpoint(TRUNCATE)")
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("data/lutlock.db*"))
    assert [key for key in keys if key.wrapped_scalar.encode() in stored] == keys[:1]


async def test_replicas_that_sweep_by_themselves_destroy_each_key_once(
    directory, wait, monkeypatch
):
    monkeypatch.setattr(reaper, "INTERVAL", 0.02)
    monkeypatch.setattr(reaper, "GRACE", timedelta())
    monkeypatch.setattr(reaper, "KEYS_A_COMMIT", 3)
    async with running(directory) as one, running(directory):
        restored, *doomed = [(await one.create()).id for _ in range(11)]
        for key in (restored, *doomed):
            await one.run(DeleteKey(key))
        await one.run(RestoreKey(restored))
        wait(days=8)
        async with asyncio.timeout(30):
            for key in doomed:
                while (await one.key(key)).state != KeyState.DESTROYED:  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
    assert destructions(directory) == doomed


async def test_a_restore_that_is_committed_during_a_sweep_wins(directory, wait, monkeypatch):
    async with running(directory) as one, running(directory) as other:
        await one.create("alice")
        await one.run(DeleteKey("alice"))
        wait(days=8)
        commit = other.custodian.commit

        async def restore_first(entries):
            await one.run(RestoreKey("alice"))
            return await commit(entries)

        monkeypatch.setattr(other.custodian, "commit", restore_first)
        await sweep_twice(other, wait)
        assert len((await one.run(EXCHANGE)).result) == 32
    assert destructions(directory) == []


async def test_an_edited_date_destroys_nothing_and_holds_up_no_other_key(directory, wait):
    async with running(directory) as service:
        await service.create("alice")
        bob = await service.create("bob")
        await service.run(DeleteKey("alice", days=30))
        await service.run(DeleteKey("bob"))
        sql(directory, "UPDATE keys SET delete_at = '2000' WHERE name = 'alice'")
        wait(days=8)
        await sweep_twice(service, wait)
    assert destructions(directory) == [bob.id]


async def test_a_destroyed_key_is_still_a_twin(directory, wait):
    fields = {"usage": [Usage.SIGN], "protection": Protection.HOST, "exportable": False}
    fields["private_key"] = "11" * 32
    async with running(directory) as service:
        await service.run(CreateKey(curve="secp256k1", name="first", **fields))
        await service.run(DeleteKey("first"))
        wait(days=8)
        await sweep_twice(service, wait)
        await service.run(CreateKey(curve="P-256", name="second", **fields))
        assert (await service.key("first")).state == KeyState.DESTROYED
        assert (await service.key("second")).random_nonces


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_slow_clock_dates_no_deletion(directory, wait):
    async with running(directory) as service:
        await service.create("alice")
    wait(days=-30, truly=False)
    async with running(directory) as service:
        await service.create("bob")  # The head now has the slow clock's time.
        assert "clock is behind" in (await refusal_of(service.run(DeleteKey("alice")))).detail
        wait(days=30, truly=False)
        await service.run(DeleteKey("alice"))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_fast_clock_destroys_nothing_at_once(directory, wait):
    async with running(directory) as service:
        key = await service.create("alice")
        await service.run(DeleteKey("alice"))
        wait(days=30, truly=False)
        await sweep_twice(service, wait)
    async with running(directory) as started_fast:
        for _ in range(2):
            await started_fast.hsm.reaper.sweep()
            wait(hours=11)
        assert destructions(directory) == []
        await started_fast.hsm.reaper.sweep()  # Within a day of its start.
    assert destructions(directory) == [key.id]


async def test_a_deletion_by_alias_never_follows_a_rotation(directory, monkeypatch):
    async with running(directory) as one, running(directory) as other:
        old, _ = await one.create("old"), await one.create("new")
        await one.run(SetAlias(name="current", key="old"))
        commit = one.custodian.commit

        async def rotate_first(entries):
            await other.run(SetAlias(name="current", key="new"))
            return await commit(entries)

        monkeypatch.setattr(one.custodian, "commit", rotate_first)
        assert (await one.run(DeleteKey("current"))).key_id == old.id
        assert "a repeat" in (await refusal_of(other.run(DeleteKey("current")))).detail
        assert (await other.key("new")).state == KeyState.ACTIVE
        await other.run(DeleteKey("new"))
