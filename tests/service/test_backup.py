import asyncio
import io
import random

import pytest

from lutlock.cli import backup as command
from lutlock_service import clock
from lutlock_service.access.tokens import Role, TokenState
from lutlock_service.audit.walk import Tampered
from lutlock_service.backup import file
from lutlock_service.backup.restore import restore
from lutlock_service.data_directory import DataDirectory
from lutlock_service.devices.doorkeeper import Simulators
from lutlock_service.devices.slot import Slot
from lutlock_service.errors import Code, SetupError
from lutlock_service.keys.key import KeyState, Protection
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.life_cycle import EnableKey
from lutlock_service.store import database, schema
from tests.service.harness import refusal_of, running, sql, verified
from tests.service.peer import Peer


def backup_of(directory):
    with database.transaction(directory.database, writable=False) as connection:
        file.write(connection, written := io.BytesIO())
    return written.getvalue()


def restore_into(directory, data, **options):
    backup = file.Backup(io.BytesIO(data))
    return restore(backup, directory.unseal(backup.header.seal), directory, **options)


@pytest.fixture
def source(directory):
    async def use():
        async with running(directory) as service:
            for name in ("alice", "bob"):
                await service.create(name)

    asyncio.run(use())
    return directory


@pytest.fixture
def target(source, tmp_path, database_url):
    return DataDirectory.at(tmp_path / "new", database_url, source.unseal_key)


async def test_a_restore_revives_no_access_and_finishes_no_deletion(source, target):
    async with running(source) as service:
        token, gone = await service.token(Role.USER), await service.token(Role.USER)
        await service.change((await service.caller(gone)).token, state=TokenState.REVOKED)
        due = {
            "state": KeyState.PENDING_DELETION,
            "delete_at": clock.now(),
            "restores_to": "active",
        }
        await service.change(await service.key("bob"), **due)
        data, then = backup_of(source), verified(source)
    assert b"alice" not in data
    assert restore_into(target, data)[1:4] == (2, 1, None)

    async with running(target) as service:
        await service.hsm.reaper.sweep()
        bob = await service.key("bob")
        assert (bob.state, bob.delete_at, bool(bob.wrapped_scalar)) == ("disabled", None, True)
        assert (await refusal_of(service.caller(token))).code is Code.UNAUTHENTICATED
    states = sql(target, "SELECT state FROM tokens ORDER BY id")
    assert states == [("suspended",), ("suspended",), ("revoked",), ("active",)]
    assert verified(target, saved=then).generation == 2
    with pytest.raises(Tampered, match="from before a restore"):
        verified(target, saved=verified(source))
    with pytest.raises(SetupError, match="not empty"):
        restore_into(target, data)


def test_a_changed_or_cut_backup_restores_nothing(source, target):
    data, seeded = backup_of(source), random.Random(4)
    body = data.index(b"\n") + 1
    damaged = [b"", data[:body], data[:-1], data + b"\0", data.replace(b'"time":"2', b'"time":"1')]
    for place in seeded.sample(range(body, len(data)), 3):
        damaged.append(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    for each in damaged:
        with pytest.raises(SetupError, match=r"damaged or cut short|not one that"):
            restore_into(target, each)
    assert not target.admin_token.exists()
    assert restore_into(target, data).head.generation == 2


@pytest.mark.parametrize("field", [b'"version":', b'"revision":"'])
def test_a_backup_from_a_newer_release_is_refused(source, field):
    with pytest.raises(SetupError, match="newer Lutlock"):
        file.Backup(io.BytesIO(backup_of(source).replace(field, field + b"9", 1)))


def test_every_table_is_carried(source):
    sql(source, "INSERT INTO aliases VALUES ('a', 'a', NULL, NULL, '', '', 1, 1, x'00')")
    sql(source, "INSERT INTO enrolments VALUES ('sim', '02', 1, '00', '', 1, 1, x'00')")
    backup = file.Backup(io.BytesIO(backup_of(source)))
    carried = {table.name: rows for table, rows in backup.rows(source.unseal(backup.header.seal))}
    assert carried == {
        name: sql(source, f"SELECT * FROM {name} ORDER BY rowid")
        for name in schema.metadata.tables.keys() - {"audit_index"}
    }


async def test_a_damaged_store_is_refused_but_its_keys_can_be_salvaged(source, target):
    sql(source, "DELETE FROM audit")
    sql(source, "UPDATE keys SET exportable = 1 WHERE name = 'bob'")
    with pytest.raises(Tampered, match="Record 1 is missing"):
        restore_into(target, backup_of(source))
    assert restore_into(target, backup_of(source), salvage=True).fault
    async with running(target) as service:
        assert (await service.key("alice")).state == KeyState.ACTIVE
        assert (await refusal_of(service.key("bob"))).code is Code.KEY_NOT_FOUND
    assert verified(target).generation == 2
    restored = sql(target, "SELECT outcome FROM audit WHERE action = 'restore'")
    assert restored == [("store_tampered",)]


async def test_salvage_keeps_each_intact_secret_and_lists_every_loss(source, target):
    [(alice, public_key), (bob, _)] = sql(source, "SELECT id, public_key FROM keys ORDER BY name")
    sql(source, "UPDATE keys SET exportable = 1, seq = 'x' WHERE name = 'alice'")
    sql(source, "UPDATE keys SET wrapped_scalar = 'x' WHERE name = 'bob'")
    kept, lost = restore_into(target, backup_of(source), salvage=True).losses
    assert (alice in kept, "is kept" in kept, bob in lost, "is lost" in lost) == (True,) * 4
    async with running(target) as service:
        key = await service.key(alice)
        assert (key.state, key.exportable, key.public_key) == ("disabled", False, public_key)
        await service.run(EnableKey(alice))
        assert (await service.run(Ecdh(key=alice, peer_public_key=Peer().public_key))).result
    verified(target)


async def test_salvage_takes_no_device_keys_origin_or_nonces_from_an_edited_row(source, tmp_path):
    async with running(source, [Slot("sim")], simulators=Simulators.ENROL) as service:
        key = await service.create(private_key=Peer().private_key, protection=Protection.DEVICE)
    sql(source, "UPDATE keys SET origin = 'device', random_nonces = 1 WHERE name IS NULL")
    target = DataDirectory.at(tmp_path / "new", None, source.unseal_key)
    restore_into(target, backup_of(source), salvage=True)
    kept = sql(target, "SELECT id, origin, random_nonces FROM keys WHERE name IS NULL")
    assert kept == [(key.id, "imported", False)]


def test_no_damage_to_the_log_stops_a_salvage(source, target):
    damage = "hash = 'zz', tag = 7, version = 'x', detail = CAST(x'ff00' AS TEXT)"
    sql(source, f"UPDATE audit SET {damage} WHERE seq = 2")
    sql(source, "UPDATE head SET seq = 'x'")
    done = restore_into(target, backup_of(source), salvage=True)
    assert (bool(done.fault), done.losses) == (True, [])
    assert sql(target, "SELECT name FROM keys ORDER BY name") == [("alice",), ("bob",)]
    verified(target)


def test_a_backup_that_would_not_restore_says_so(source, tmp_path):
    sql(source, "UPDATE keys SET description = 'x' WHERE name = 'bob'")
    with pytest.raises(SystemExit, match="edited outside Lutlock"):
        command.backup(tmp_path / "backup", source.path)
    assert (tmp_path / "backup").exists()


def test_a_restore_replaces_no_admin_token(source, tmp_path):
    data, live = backup_of(source), source.admin_token.read_text()
    drill = restore_into(DataDirectory.at(source.path, f"sqlite:///{tmp_path}/drill.db"), data)
    assert source.admin_token.read_text() == live != drill.admin_token.read_text()
    for each in source.path.glob("lutlock.db*"):
        each.unlink()
    assert restore_into(source, data).admin_token.read_text() != live
    assert source.admin_token.read_text() == live
