"""The pool and device keys, in one process with the real RTL."""

import asyncio
import gc
import subprocess
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from lutlock_driver import address, supervisor
from lutlock_driver import keys as blobs
from lutlock_driver.channel import Channel
from lutlock_driver.commands import COMMAND_HEADER, Command, Opcode, Status
from lutlock_driver.description import DeviceInfo
from lutlock_driver.device import Device
from lutlock_driver.session import Credentials
from lutlock_fpga.simulator import launcher
from lutlock_service.backends.fallback import Pin
from lutlock_service.custody import DeviceState
from lutlock_service.devices import pool
from lutlock_service.devices.doorkeeper import Simulators
from lutlock_service.devices.enrolling import Enrolling
from lutlock_service.devices.slot import Slot
from lutlock_service.errors import Code
from lutlock_service.hsm import Hsm
from lutlock_service.keys.key import Origin, Protection, Usage
from lutlock_service.keys.protection import ProtectionRule
from lutlock_service.operations.aliases import SetAlias
from lutlock_service.operations.device_keys import MoveKey
from lutlock_service.operations.ecdh import Ecdh, OneTimeEcdh
from lutlock_service.operations.life_cycle import DisableKey
from lutlock_service.operations.sign import Sign
from lutlock_service.schemes.signatures import Scheme, Terms
from lutlock_service.seal import Wrapper
from lutlock_service.store import database
from tests.driver.puppet import ONE
from tests.service.harness import refusal_of, running, sql, verified
from tests.service.peer import Peer

PEER = Peer()
DEVICE = {"protection": Protection.DEVICE}


@asynccontextmanager
async def serving(directory, *slots, **settings):
    slots = slots or [Slot("sim")]
    async with (
        asyncio.timeout(120),
        running(directory, slots, simulators=Simulators.ENROL, **settings) as service,
    ):
        yield service


def ecdh(key, pin=None):
    return Ecdh(key=key.id, peer_public_key=PEER.public_key, pin=pin)


async def assert_works(service, key, backend="simulator"):
    reply = await service.run(ecdh(key))
    assert (reply.result.hex(), reply.backend) == (PEER.secret_with(key.public_key), backend)


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.02)


async def blob_of(service, name):
    admission = await service.custodian.admit()
    return (await service.key(name)).reveal(Wrapper(admission.keys.wrapping))


async def test_host_keys_overflow_to_software_and_leave_room_for_device_keys(
    directory, monkeypatch
):
    monkeypatch.setattr(pool, "OVERFLOW_LIMIT", 6)
    monkeypatch.setattr(pool, "QUEUE_LIMIT", 9)
    async with serving(directory, slot := Slot("sim")) as service:
        host, held = await service.create(), await service.create(**DEVICE)
        for key in (host, held):
            await assert_works(service, key)
        before = slot.counters.completed
        requests = [*[ecdh(host)] * 8, *[ecdh(held)] * 4, ecdh(host, Pin.DEVICE)]
        *served, held_too, pinned = await asyncio.gather(
            *map(service.run, requests), return_exceptions=True
        )
        backends = ["simulator"] * 6 + ["software"] * 2 + ["simulator"] * 3
        assert [each.backend for each in served] == backends
        assert (held_too.code, pinned.code) == (Code.DEVICE_BUSY, Code.DEVICE_BUSY)
        [status] = (await service.custodian.status()).devices
        assert (status.state, status.queued) == (DeviceState.IN_SERVICE, 0)
        assert vars(status.counters) == {"completed": before + 9, "failed": 0, "overflowed": 4}


async def test_jobs_are_shared_out_and_survive_a_failure_while_all_queues_are_full(
    directory, monkeypatch
):
    monkeypatch.setattr(pool, "QUEUE_LIMIT", 5)
    first, second = Slot("sim"), Slot("sim:fast")
    async with serving(directory, first, second) as service:
        key = await service.create(**DEVICE)
        await assert_works(service, key)
        replies = asyncio.gather(*(assert_works(service, key) for _ in range(10)))
        await asyncio.sleep(0)
        assert (first.queued, second.queued) == (5, 5)
        first.device.fail("the test pulled its cable")
        await replies
        assert (first.counters.failed, second.counters.completed) == (5, 10)


async def test_a_key_goes_only_to_a_device_with_its_root_secret(directory):
    with launcher.child(root=b"r" * 32) as other:
        slots = Slot("sim"), Slot(other.url)
        async with serving(directory, *slots) as service:
            await service.caller()  # Once it is cached, the two requests keep their order.
            keys = await asyncio.gather(*(service.create(**DEVICE) for _ in range(2)))
            assert [key.device for key in keys] == [slot.status().identity for slot in slots]
            await asyncio.gather(*(assert_works(service, keys[1]) for _ in range(4)))
            assert [vars(slot.counters) for slot in slots] == [
                {"completed": completed, "failed": 0, "overflowed": 0} for completed in (2, 6)
            ]
            other.process.kill()
            refusal = await refusal_of(service.run(ecdh(keys[1])))
            assert (refusal.code, keys[1].device in refusal.detail) == ("device_unavailable", True)
            await assert_works(service, keys[0])


async def test_a_wrong_public_key_on_the_curve_expels_the_device(directory, monkeypatch):
    honest, slot = Device.public_key, Slot("sim")

    async def wrong_once(device, _key):
        monkeypatch.undo()
        return await honest(device, ONE)

    async with serving(directory, slot) as service:
        monkeypatch.setattr(Device, "public_key", wrong_once)
        key = await service.create()
        await until(lambda: slot.device)
        await assert_works(service, key)
        monkeypatch.setattr(Device, "public_key", wrong_once)
        pinned = OneTimeEcdh(curve="secp256k1", peer_public_key=PEER.public_key, pin=Pin.DEVICE)
        assert (await refusal_of(service.run(pinned))).code is Code.DEVICE_UNAVAILABLE
    created = sql(directory, "SELECT backend FROM audit WHERE action = 'create_key'")
    [first, *_] = sql(directory, "SELECT detail FROM audit WHERE action = 'device_down'")
    assert (created, first) == ([("software",)], ("sim: the device returned a wrong public key",))


@pytest.mark.parametrize(
    ("place", "code"),
    [(-1, "device_unavailable"), (3, "device_unavailable"), (None, "internal_error")],
    ids=["scalar", "origin", "another key's"],
)
async def test_a_blob_that_does_not_reproduce_its_public_key_is_not_stored(
    directory, monkeypatch, place, code
):
    honest = Device.generate

    async def spoilt(device, *arguments):
        blob, point = await honest(device, *arguments)
        if place is None:
            return (await honest(device, *arguments))[0], point
        changed = bytearray(blob.encoded)
        changed[place] ^= blobs.Origin.SIMULATED
        return blobs.DeviceKey(bytes(changed)), point

    monkeypatch.setattr(Device, "generate", spoilt)
    async with serving(directory) as service:
        assert (await refusal_of(service.create(**DEVICE))).code == code
    assert sql(directory, "SELECT id FROM keys") == []


async def test_a_blob_binds_the_usage_and_the_later_twins_random_nonces(directory):
    terms = Terms(
        scheme=Scheme.ECDSA, digest=bytes(32), message=None, hash=None, format=None, taproot=None
    )
    async with serving(directory) as service:

        async def signs_alike(name):
            first, second = [await service.run(Sign(key=name, terms=terms)) for _ in range(2)]
            assert first.backend == "simulator"
            return first.result == second.result

        def imported(name, scalar, curve="secp256k1", **fields):
            private_key = Peer(scalar).private_key
            return service.create(
                name, curve=curve, private_key=private_key, usage=[Usage.SIGN], **fields
            )

        await service.create("opener", usage=[Usage.DECRYPT], **DEVICE)
        assert (await blob_of(service, "opener")).usage == blobs.Usage.ECDH
        await imported("alone", 0xA11CE, **DEVICE)
        assert (await blob_of(service, "alone")).usage == blobs.Usage.SIGN
        assert await signs_alike("alone")

        await imported("first", 0xB0B, "P-256")
        await imported("later", 0xB0B, **DEVICE)
        await imported("moved", 0xB0B)
        assert not await signs_alike("moved")
        await service.run(MoveKey("moved"))
        # The host's import commits while the device is still at work on the other.
        await asyncio.gather(imported("raced", 0xCA7, **DEVICE), imported("won", 0xCA7, "P-256"))
        for name in ("later", "moved", "raced"):
            assert blobs.Usage.RANDOM_NONCES in (await blob_of(service, name)).usage
            assert not await signs_alike(name)


async def test_a_move_leaves_no_host_copy_on_disk_or_in_a_cache(directory):
    def on_disk(key):
        # In another process, since closing a file drops all of this one's locks on it.
        files = directory.path.glob("lutlock.db*")
        return subprocess.call(["grep", "-qF", key.wrapped_scalar, *files]) == 0

    async with serving(directory) as service:
        keys = [await service.create(exportable=True, pin=Pin.SOFTWARE) for _ in range(40)][::4]
        idle, stale = [Hsm(service.custodian, await service.custodian.admit()) for _ in range(2)]
        stale._following.cancel()
        caller = await service.caller()
        for worker in (idle, stale):
            await worker.pipeline.run(caller, ecdh(keys[0]))
        await service.run(DisableKey(keys[1].id))
        for key in keys:
            assert on_disk(key)
            moved = (await service.run(MoveKey(key.id))).result
            assert not on_disk(key)
            assert (moved.protection, moved.exportable) == (Protection.DEVICE, False)
            assert (moved.origin, moved.public_key) == (Origin.GENERATED, key.public_key)
        assert (await service.key(keys[1].id)).state == "disabled"

        last = await service.create()
        with database.transaction(directory.database, writable=False):  # As a backup holds one.
            await service.run(MoveKey(last.id))
            assert on_disk(last)
        await until(lambda: not on_disk(last))

        assert stale._cache.keys[keys[0].id].protection == Protection.HOST
        refusal = await refusal_of(stale.pipeline.run(caller, ecdh(keys[0], Pin.SOFTWARE)))
        assert refusal.code is Code.UNSUPPORTED_BACKEND
        await until(lambda: not idle._cache.keys)
        await assert_works(service, keys[0])
        for worker in (idle, stale):
            await worker.close()
    verified(directory)


async def test_a_second_try_of_a_move_does_not_follow_an_alias(directory, monkeypatch):
    honest = Device.import_key

    async def rotating(device, key):
        monkeypatch.undo()
        await service.run(SetAlias(name="current", key="new"))
        return await honest(device, key)

    async with serving(directory) as service:
        for name in ("old", "new"):
            await service.create(name)
        await service.run(SetAlias(name="current", key="old"))
        monkeypatch.setattr(Device, "import_key", rotating)
        assert (await service.run(MoveKey("current"))).result.name == "old"
        assert (await service.key("new")).protection == Protection.HOST


async def test_the_server_can_prefer_or_demand_the_device(directory):
    async with serving(directory, protection_rule=ProtectionRule.DEVICE) as service:
        assert (await service.create()).protection == Protection.DEVICE
        older = await service.create(protection=Protection.HOST)
    async with serving(directory, protection_rule=ProtectionRule.DEVICE_ONLY) as service:
        assert (await service.create(private_key=PEER.private_key)).protection == Protection.DEVICE
        refusal = await refusal_of(service.create(protection=Protection.HOST))
        assert refusal.code is Code.UNSUPPORTED_PROTECTION
        await assert_works(service, older)


async def test_a_boards_key_stops_being_device_born_before_a_simulator_opens_it(directory):
    async with serving(directory) as service:
        key = await service.create("alice", **DEVICE)
        assert key.origin == Origin.SIMULATOR
        await service.change(await service.key("alice"), origin=Origin.DEVICE)
        assert (await refusal_of(service.run(ecdh(key)))).code is Code.DEVICE_UNAVAILABLE
    async with serving(directory, Slot("sim:fast")) as service:
        assert (await service.key("alice")).origin == Origin.SIMULATOR
        await assert_works(service, key)
    assert sql(directory, "SELECT key_id FROM audit WHERE action = 'expose_key'") == [(key.id,)]


async def test_a_board_makes_no_device_born_key_once_a_simulator_has_had_its_root(
    directory, monkeypatch
):
    honest = DeviceInfo.read

    async def origin_on_a_board():
        """The simulator, passed off as one."""
        with monkeypatch.context() as patch:
            patch.setattr(DeviceInfo, "read", lambda text: replace(honest(text), simulated=False))
            patch.setattr(blobs.DeviceKey, "origin", blobs.Origin(0))
            consent = {"check_identity": print, "replace": False, "strand_keys": False}
            master = directory.unseal(directory.read_seal())
            await Enrolling(directory, master, "sim", **consent).run()
            async with serving(directory) as service:
                return (await service.create(**DEVICE)).origin

    assert await origin_on_a_board() == Origin.DEVICE
    root_file = directory.path / "root.key"
    root = root_file.read_bytes()
    for secret in (root, b"r" * 32):  # The second takes over the port, so only the log remembers.
        root_file.write_bytes(secret)
        async with serving(directory, slot := Slot("sim:fast")):
            assert slot.device
        root_file.write_bytes(root)
        assert await origin_on_a_board() == Origin.SIMULATOR


async def test_exposing_keys_does_not_make_an_old_row_good_again(directory):
    async with serving(directory) as service:
        await service.create("alice", **DEVICE)
        await service.change(await service.key("alice"), origin=Origin.DEVICE)
        sql(directory, "CREATE TABLE old AS SELECT * FROM keys")
        await service.run(DisableKey("alice"))
    sql(directory, "REPLACE INTO keys SELECT * FROM old")
    async with serving(directory, Slot("sim:fast")) as service:
        assert (await refusal_of(service.key("alice"))).code is Code.STORE_TAMPERED


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE enrolments SET identity = '02'", "changed outside Lutlock"),
        ("DELETE FROM enrolments", "pinned to another device"),
    ],
)
async def test_editing_an_enrolment_opens_the_port_to_no_device(directory, statement, cause):
    async with serving(directory):
        pass
    sql(directory, statement)
    async with serving(directory, slot := Slot("sim")):
        assert (slot.device, cause in slot.status().reason) == (None, True)


async def test_in_development_a_new_simulator_is_enrolled_unless_keys_need_the_old(
    directory, monkeypatch, caplog
):
    root_file, honest, sent = directory.path / "root.key", Device.ask, []

    async def noting(device, command, *arguments):
        sent.append(command)
        return await honest(device, command, *arguments)

    async with serving(directory):
        root_file.unlink()
    async with serving(directory) as service:
        await service.create(**DEVICE)
        root_file.unlink()
    monkeypatch.setattr(Device, "ask", noting)
    caplog.set_level("INFO")
    async with serving(directory, slot := Slot("sim")):
        assert slot.status().state is DeviceState.WRONG_DEVICE
    assert set(sent) == {Command.DESCRIBE}
    assert f"keep a copy of {root_file}" in caplog.text


async def assert_ended(session, url):
    """Even the session's own keys no longer reach the device."""
    channel = Channel(address.parse(url).open())
    request = session.seal(COMMAND_HEADER.pack(Command.DESCRIBE, 0))
    assert (await channel.call(Opcode.SEALED, request)).status == Status.BAD_TAG
    channel.end("done")


async def test_sealing_locks_a_device_that_is_still_being_tested(directory, monkeypatch):
    tested = asyncio.Queue()

    async def endless_test(device):
        tested.put_nowait(device)
        await asyncio.Future()

    with launcher.child(root=b"r" * 32) as simulator:
        async with serving(directory, slot := Slot(simulator.url)) as service:
            monkeypatch.setattr(supervisor, "check_known_answers", endless_test)
            slot.device.fail("a glitch")
            device = await tested.get()
            assert device.unlocked
            await service.custodian.seal()
            await assert_ended(device._session, simulator.url)


async def test_sealing_frees_the_port_and_drops_the_credentials(directory):
    def copies_in_memory():
        gc.collect()
        return sum(isinstance(each, Credentials) and each in ours for each in gc.get_objects())

    with launcher.child(root=b"r" * 32) as simulator:
        async with serving(directory, slot := Slot(simulator.url)) as service:
            key, session = await service.create(**DEVICE), slot.device._session
            ours = [Credentials(slot.device._credentials.secret)]
            assert copies_in_memory() == 2
            await service.custodian.seal()
            await until(lambda: copies_in_memory() == 1)

            await assert_ended(session, simulator.url)

            await service.custodian.unseal(directory.unseal_key.read_text())
            await assert_works(service, key)
