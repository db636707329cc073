"""A `Device` on a real terminal, facing a peer that misbehaves."""

import asyncio

import pytest
from coincurve import PublicKey

from lutlock_driver.commands import Command, Profile, Status, Trait
from lutlock_driver.curves import P521, SECP256K1
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure, Refused
from lutlock_driver.keys import HostKey
from lutlock_driver.known_answers import check_known_answers

from .puppet import IDENTITY, ONE, G, description

pytestmark = pytest.mark.anyio


async def test_a_board_is_not_called_simulated(puppet):
    info = (await puppet.open()).info
    assert (info.profile, info.curves, info.simulated) == (Profile.FAST, (SECP256K1,), False)


@pytest.mark.parametrize(
    "url",
    ["/dev/ttyUSB0", "serial://", "serial:///x?baud=0", "serial:///x?bad=9600", "socket://x:1"],
)
async def test_a_malformed_url_gets_an_example(url):
    with pytest.raises(ValueError, match="like serial:///dev/ttyUSB0"):
        await Device.open(url)


async def test_a_path_that_is_no_port_is_named(tmp_path):
    with pytest.raises(DeviceFailure, match="port: there is no such port"):
        await Device.open(f"serial://{tmp_path}/port")
    (tmp_path / "file").touch()
    with pytest.raises(DeviceFailure, match=r"cannot open .*file"):
        await Device.open(f"serial://{tmp_path}/file")


async def test_a_port_has_one_owner_at_a_time(puppet):
    device = await puppet.open()
    with pytest.raises(DeviceFailure, match="another program is using it"):
        await Device.open(puppet.url)
    await device.close()
    assert (await puppet.open()).failure is None


@pytest.mark.parametrize(
    ("info", "reason"),
    [
        (b"", "did not describe itself"),
        (description(99), "profile 99"),
        (description(condition=Status.NO_ENTROPY), "entropy source"),
    ],
)
async def test_a_stranger_is_refused_and_its_port_freed(puppet, info, reason):
    with pytest.raises(DeviceFailure, match=reason):
        await asyncio.gather(Device.open(puppet.url), puppet.answer(info))
    assert (await puppet.open()).failure is None


async def test_a_simulator_cannot_be_passed_off_as_a_board_on_the_wire(puppet):
    with pytest.raises(DeviceFailure, match="description was altered"):
        await puppet.open(in_the_clear=description(), traits=Trait.SIMULATED)


async def test_a_device_must_prove_the_identity_that_it_names(puppet):
    async def impersonate():
        await puppet.answer(description())
        await puppet.answer(b"\0" + IDENTITY.public_key.format() + bytes(16))

    with pytest.raises(DeviceFailure, match="did not prove its identity"):
        await asyncio.gather(Device.open(puppet.url), impersonate())


async def test_a_reply_in_the_clear_is_no_answer(puppet):
    device = await puppet.open()
    with pytest.raises(DeviceFailure, match="not the device's own answer"):
        await asyncio.gather(device.public_key(ONE), puppet.answer(bytes([Status.OK, 0]) + G[1:]))
    assert device.failure


@pytest.mark.parametrize(
    ("key", "peer", "status"),
    [
        (HostKey(SECP256K1, bytes(31)), G, Status.BAD_SCALAR),
        (ONE, G[:-1], Status.BAD_POINT),
        (ONE, b"\x02" + G[1:33], Status.BAD_POINT),
        (ONE, b"\x06" + G[1:], Status.BAD_POINT),
        (ONE, b"", Status.BAD_POINT),
    ],
)
async def test_a_misshapen_operand_is_refused(puppet, key, peer, status):
    device = await puppet.open()
    with pytest.raises(Refused) as refusal:
        await device.ecdh(key, peer)
    assert (refusal.value.status, device.failure) == (status, None)


@pytest.mark.parametrize(
    ("status", "payload", "reason"),
    [
        (Status.FAULT, b"", "reported a fault"),
        (Status.BAD_LENGTH, b"", "status 0x03"),
        (Status.OK ^ 1, G[1:], "status 0x5b"),
        (Status.OK, G[1:-1] + b"\x00", "not on the curve"),
        (Status.OK, G[1:33], "not on the curve"),
        (Status.OK, bytes(64), "not on the curve"),
    ],
)
async def test_a_wrong_answer_ends_the_connection(puppet, status, payload, reason):
    device = await puppet.open()
    with pytest.raises(DeviceFailure, match=reason):
        await asyncio.gather(device.ecdh(ONE, G), puppet.answer_sealed(payload, status))
    assert reason in device.failure


@pytest.mark.parametrize(
    ("profile", "simulated", "command", "allowed"),
    [
        (Profile.MULTI, True, Command.ECDH, 0.5),
        (Profile.NODSP, True, Command.ECDH, 0.5),
        (Profile.MULTI, True, Command.DESCRIBE, 0.1),
        (Profile.MULTI, False, Command.ECDH, 0.1),
        (Profile.FAST, True, Command.ECDH, 0.1),
    ],
)
async def test_only_a_slow_simulator_at_work_is_given_longer(
    puppet, profile, simulated, command, allowed
):
    device = await puppet.open(deadline=0.1, profile=profile, traits=simulated)
    with pytest.raises(DeviceFailure, match=f"no reply within {allowed} s"):
        await device.ask(command)


async def test_unplugging_fails_a_request_without_a_wait(puppet):
    device = await puppet.open(deadline=3600)
    call = asyncio.create_task(device.public_key(ONE))
    await puppet.request()
    puppet.unplug()
    with pytest.raises(DeviceFailure, match="vanished"):
        await call


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"payload": G[1:]}, "wrong secp256k1 public key"),
        ({"status": Status.BAD_SCALAR}, "refused"),
    ],
)
async def test_known_answers_catch_what_the_curve_check_cannot(puppet, answer, reason):
    device = await puppet.open()
    with pytest.raises(DeviceFailure, match=reason):
        await asyncio.gather(check_known_answers(device), puppet.answer_sealed(**answer))


async def test_known_answers_reach_the_last_curve(puppet):
    def rightly(arguments):
        scalar, peer = arguments[32:64], arguments[64:] or G[1:]
        return PublicKey(G[:1] + peer).multiply(scalar).format(compressed=False)[1:]

    async def answer_rightly_and_then_not():
        for payload in (rightly, rightly, P521.generator[1:]):
            await puppet.answer_sealed(payload)

    device = await puppet.open(profile=Profile.MULTI, curves=1 | 1 << P521.wire_id)
    with pytest.raises(DeviceFailure, match="wrong P-521 public key"):
        await asyncio.gather(check_known_answers(device), answer_rightly_and_then_not())
