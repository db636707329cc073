"""Device keys on the RTL: how they are made, what a blob binds, and what the device refuses."""

import asyncio
import contextlib

import pytest

from lutlock_driver.commands import Command, Option, Status
from lutlock_driver.curves import CURVES, P192, SECP256K1
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure, Refused
from lutlock_driver.keys import DeviceKey, HostKey, Origin, Usage
from lutlock_driver.session import Credentials
from lutlock_fpga import root_store
from lutlock_fpga.simulator import launcher
from lutlock_service.backends import software

from . import reference
from .reference import CHECK_VALUE, CREDENTIALS, ROOT

pytestmark = pytest.mark.anyio

G = SECP256K1.generator
KEY = HostKey(SECP256K1, bytes(range(1, 33)))
BLOB = DeviceKey(reference.wrap(bytes([1, 0, Usage.ECDH | Usage.SIGN, 0]), KEY.scalar))


@contextlib.asynccontextmanager
async def opened(simulator, credentials=CREDENTIALS):
    device = await Device.open(simulator.url, credentials=credentials, deadline=120)
    yield device
    await device.close()


async def refusal(call):
    with pytest.raises(Refused) as refused:
        await call
    return refused.value.status


async def test_the_identity_and_the_check_value_follow_from_the_root(fast):
    assert (fast.info.identity, await fast.enrol()) == (root_store.identity(ROOT), CHECK_VALUE)


async def test_a_blob_is_its_scalar_under_the_wrapping_key(fast):
    made = [await fast.generate(SECP256K1, Usage.ECDH) for _ in range(3)]
    made += [await fast.import_key(KEY) for _ in range(2)]
    for key, public in made:
        assert software.public_key(SECP256K1, reference.unwrap(key.encoded)) == public
        assert await fast.public_key(key) == await fast.ecdh(key, G) == public
    assert len({public for _, public in made}) == 4
    assert len({key.encoded[4:16] for key, _ in made}) == 5
    assert {key.origin for key, _ in made[:3]} == {Origin.SIMULATED}
    assert {key.origin for key, _ in made[3:]} == {Origin.SIMULATED | Origin.IMPORTED}


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
async def test_multi_makes_and_opens_a_key_on_each_curve(multi, curve):
    key, public = await multi.generate(curve, Usage.ECDH)
    assert software.public_key(curve, reference.unwrap(key.encoded)) == public
    assert await multi.ecdh(key, curve.generator) == public


async def test_a_blob_outlives_a_change_of_profile(fast, multi):
    key, public = await fast.import_key(KEY)
    assert await multi.public_key(key) == public


async def test_every_changed_bit_of_a_blob_is_refused(fast):
    blob = int.from_bytes(BLOB.encoded)
    changed = [
        (blob ^ 1 << bit).to_bytes(len(BLOB.encoded)) for bit in range(8 * len(BLOB.encoded))
    ]
    answers = await asyncio.gather(
        *(fast.ask(Command.PUBLIC_KEY, each, Option.WRAPPED) for each in changed)
    )
    for each, answer in zip(changed, answers, strict=True):
        expected = Status.BAD_CURVE if each[1] else Status.BAD_KEY
        assert (answer.status, answer.payload) == (expected, b"")
    assert await fast.public_key(BLOB) == software.public_key(SECP256K1, KEY.scalar)


async def test_a_blob_is_bound_to_its_curve(multi):
    """P-256's keys are as long as secp256k1's."""
    as_p256 = DeviceKey(bytes([1, 3]) + BLOB.encoded[2:])
    assert await refusal(multi.public_key(as_p256)) == Status.BAD_KEY


async def test_a_key_does_only_what_it_was_made_for(fast):
    for_ecdh, _ = await fast.generate(SECP256K1, Usage.ECDH)
    for_signing, _ = await fast.generate(SECP256K1, Usage.SIGN)
    assert await refusal(fast.sign_ecdsa(for_ecdh, bytes(32))) == Status.BAD_USAGE
    assert await refusal(fast.sign_schnorr(for_ecdh, bytes(32))) == Status.BAD_USAGE
    assert await refusal(fast.ecdh(for_signing, G)) == Status.BAD_USAGE


async def test_neither_form_of_key_passes_as_the_other(fast):
    with_origin = KEY.encoded[:3] + b"\1" + KEY.encoded[4:]
    for command, key, options in [
        (Command.PUBLIC_KEY, KEY.encoded, Option.WRAPPED),
        (Command.PUBLIC_KEY, b"\1" + KEY.encoded[1:], Option.WRAPPED),
        (Command.PUBLIC_KEY, BLOB.encoded, 0),
        (Command.PUBLIC_KEY, b"\0" + BLOB.encoded[1:], 0),
        *((each, BLOB.encoded, o) for each in (Command.IMPORT, Command.GENERATE) for o in (0, 1)),
        *((each, with_origin, 0) for each in (Command.IMPORT, Command.GENERATE)),
    ]:
        assert (await fast.ask(command, key, options)).status == Status.BAD_KEY


async def test_the_hosts_entropy_does_not_choose_the_key(fast):
    answers = [await fast.ask(Command.GENERATE, KEY.encoded) for _ in range(2)]
    assert len({KEY.scalar, *(reference.unwrap(each.payload[:64]) for each in answers)}) == 3


async def test_no_command_gives_away_a_secret(fast, rng):
    """Every command number, known or not, with a blob and with arguments of every known length."""
    shapes = [b"", bytes(32), *(BLOB.encoded + rest for rest in (b"", G[1:33], G[1:]))]
    known = [each for each in Command if each != Command.ZEROISE]
    asked = [(command, shape) for command in known for shape in shapes]
    asked += [(command, BLOB.encoded) for command in rng.sample(range(256), 40) if command > 4]
    answers = await asyncio.gather(*(fast.ask(*each, Option.WRAPPED) for each in asked))
    everything = b"".join(answer.payload for answer in answers)
    assert len(everything) > 300
    for secret in (KEY.scalar, ROOT, reference.WRAPPING_KEY):
        assert secret[:8] not in everything
    unknown = {a.status for (c, _), a in zip(asked, answers, strict=True) if c not in known}
    assert unknown == {Status.BAD_OPCODE}


async def test_bad_arguments_are_refused_with_their_cause(fast):
    for command, arguments, options, status in [
        (Command.DESCRIBE, b"\0", 0, Status.BAD_LENGTH),
        (Command.ZEROISE, b"\0", 0, Status.BAD_LENGTH),
        (Command.UNLOCK, bytes(63), 0, Status.BAD_LENGTH),
        (Command.ECDH, b"", 0, Status.BAD_LENGTH),
        (Command.ECDH, KEY.encoded + G, 0, Status.BAD_LENGTH),
        (Command.ECDH, KEY.encoded + bytes(64), 0, Status.BAD_POINT),
        (Command.ECDH, KEY.encoded + G[1:], 8, Status.BAD_OPCODE),
        (Command.SCHNORR, KEY.encoded + bytes(31), 0, Status.BAD_LENGTH),
        (Command.IMPORT, HostKey(SECP256K1, bytes(32)).encoded, 0, Status.BAD_SCALAR),
        (
            Command.IMPORT,
            HostKey(SECP256K1, SECP256K1.n.to_bytes(32)).encoded,
            0,
            Status.BAD_SCALAR,
        ),
        (Command.GENERATE, HostKey(P192, bytes(24)).encoded, 0, Status.BAD_CURVE),
    ]:
        answer = await fast.ask(command, arguments, options)
        assert (answer.status, answer.payload) == (status, b""), command.name


async def test_a_blob_needs_its_own_device_its_own_host_and_the_enrolled_check_value():
    stranger = Credentials(bytes(32))
    with launcher.child(root=bytes(32)) as other_board:
        async with opened(other_board) as device:
            assert await refusal(device.unlock(CHECK_VALUE)) == Status.BAD_CHECK_VALUE
            await device.unlock(await device.enrol())
            assert await refusal(device.public_key(BLOB)) == Status.BAD_KEY

    with launcher.child(root=ROOT) as board:
        async with opened(board) as device:
            await device.enrol()
            assert await refusal(device.generate(SECP256K1, Usage.ECDH)) == Status.LOCKED
            assert await refusal(device.import_key(KEY)) == Status.LOCKED
            await device.unlock(CHECK_VALUE)
            await device.public_key(BLOB)
        async with opened(board, stranger) as device:
            assert await refusal(device.public_key(BLOB)) == Status.LOCKED
            # The unlock secret is of no use to a host that has not proved the right identity.
            stolen = await device.ask(Command.UNLOCK, CREDENTIALS.unlock_secret + CHECK_VALUE)
            assert stolen.status == Status.BAD_CHECK_VALUE
            await device.unlock(await device.enrol())
            assert await refusal(device.public_key(BLOB)) == Status.BAD_KEY


async def test_an_unprovisioned_device_is_new_at_each_start_and_takes_host_keys_only():
    identities = set()
    for _ in range(2):
        with launcher.child() as board:
            async with opened(board) as device:
                identities.add(device.info.identity)
                assert not device.info.provisioned
                assert await refusal(device.enrol()) == Status.UNPROVISIONED
                assert await refusal(device.unlock(bytes(32))) == Status.UNPROVISIONED
                assert await refusal(device.import_key(KEY)) == Status.LOCKED
                assert await device.ecdh(KEY, G) == software.public_key(SECP256K1, KEY.scalar)
    assert len(identities) == 2


@pytest.mark.parametrize("by", ["command", "button"])
async def test_a_zeroised_device_says_so_and_does_nothing_else(by):
    with launcher.child(root=ROOT) as board:
        async with opened(board) as device:
            await device.unlock(CHECK_VALUE)
            if by == "command":
                await device.zeroise()
            else:
                board.process.send_signal(launcher.TAMPER)
            with pytest.raises(DeviceFailure, match=r"zeroised|fault"):
                await device.public_key(BLOB)
        with pytest.raises(DeviceFailure, match="zeroised"):
            await Device.open(board.url, deadline=120)
