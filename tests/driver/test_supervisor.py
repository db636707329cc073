"""The supervisor, with the simulated device to kill, freeze and garble."""

import asyncio
import contextlib
import os
import signal

import pytest

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure, Refused
from lutlock_driver.frames import encode_request
from lutlock_driver.keys import HostKey
from lutlock_driver.serial_port import SerialAddress
from lutlock_driver.supervisor import Supervisor, Unwelcome
from lutlock_fpga.simulator import launcher

from .puppet import ONE, G

pytestmark = pytest.mark.anyio


class Changes(asyncio.Queue):
    def __call__(self, device, reason):
        self.put_nowait((device is not None, reason))

    async def expect(self, in_service, reason=""):
        change = await asyncio.wait_for(self.get(), 60)
        assert change[0] == in_service, change
        assert reason in change[1]


@contextlib.contextmanager
def plugged_in(link, profile=Profile.FAST):
    with launcher.child(profile) as simulator:
        link.symlink_to(SerialAddress.parse(simulator.url).path)
        yield simulator
        link.unlink()


@pytest.fixture
def link(tmp_path):
    return tmp_path / "port"


@pytest.fixture
def changes():
    return Changes()


@pytest.fixture
def simulator(link):
    with plugged_in(link) as simulator:
        yield simulator


@pytest.fixture
async def supervisor(simulator, link, changes):
    async with Supervisor(f"serial://{link}", on_change=changes) as supervisor:
        await changes.expect(True)
        yield supervisor


async def assert_comes_back(supervisor, changes):
    await changes.expect(True, "known-answer")
    assert await supervisor.device.public_key(ONE) == G


def test_a_malformed_url_is_refused_at_once():
    with pytest.raises(ValueError, match="not a device URL"):
        Supervisor("ttyUSB0")


async def test_a_device_may_come_late_die_and_be_replaced(link, changes):
    async with Supervisor(f"serial://{link}", on_change=changes) as supervisor:
        await changes.expect(False, "no such port")
        for profile in Profile:
            assert supervisor.device is None
            with plugged_in(link, profile):
                await assert_comes_back(supervisor, changes)
                assert supervisor.device.info.profile == profile
            await changes.expect(False)


async def test_requests_to_a_frozen_device_fail_and_their_late_replies_match_nothing(
    simulator, supervisor, changes
):
    simulator.process.send_signal(signal.SIGSTOP)
    calls = [supervisor.device.public_key(HostKey(SECP256K1, k.to_bytes(32))) for k in range(2, 10)]
    results = await asyncio.gather(*calls, return_exceptions=True)
    assert {type(result) for result in results} == {DeviceFailure}
    assert supervisor.device is None
    await changes.expect(False, "no reply")
    simulator.process.send_signal(signal.SIGCONT)
    await assert_comes_back(supervisor, changes)


async def test_a_device_that_freezes_while_idle_is_noticed(simulator, supervisor, changes):
    simulator.process.send_signal(signal.SIGSTOP)
    await changes.expect(False, "no reply")


async def test_a_device_left_in_the_middle_of_a_frame_comes_back(link, supervisor, changes):
    port = os.open(link, os.O_WRONLY | os.O_NOCTTY)
    os.write(port, encode_request(1, 1, bytes(512))[:20])
    os.close(port)
    await changes.expect(False, "no reply")
    await assert_comes_back(supervisor, changes)


async def test_a_refusal_is_no_fault(supervisor, changes):
    with pytest.raises(Refused, match="not on the curve"):
        await supervisor.device.ecdh(ONE, G[:-1] + b"\x00")
    assert await supervisor.device.public_key(ONE) == G
    assert changes.empty()


async def test_an_unwelcome_device_is_sent_nothing_and_its_port_is_left_free(
    simulator, changes, monkeypatch
):
    async def refuse(device):
        asked.append(device._session._count)
        raise Unwelcome("a stranger")

    async def sleep(seconds):
        if seconds >= 1:
            waits.append(seconds)
            await (await Device.open(simulator.url)).close()
            if len(waits) == 5:
                done.set()
                await asyncio.Future()
        else:
            await real_sleep(seconds)

    asked, waits, done, real_sleep = [], [], asyncio.Event(), asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", sleep)
    async with Supervisor(simulator.url, admit=refuse, on_change=changes) as supervisor:
        await asyncio.wait_for(done.wait(), 60)
        assert (supervisor.device, waits) == (None, [1, 2, 4, 8, 8])
    assert asked == [1] * 5  # Its description, which ends the handshake.
    await changes.expect(False, "a stranger")
    assert changes.empty()


async def test_a_device_with_wrong_answers_never_enters_service(puppet, changes):
    async def answer_wrongly():
        await puppet.shake_hands()
        await puppet.answer_sealed(G[1:])

    answering = asyncio.create_task(answer_wrongly())
    async with Supervisor(puppet.url, on_change=changes) as supervisor:
        await answering
        await changes.expect(False, "wrong secp256k1 public key")
        assert supervisor.device is None


async def test_an_answer_that_no_device_should_give_does_not_end_the_watch(puppet, changes):
    answering = asyncio.create_task(puppet.shake_hands(status=Status.LOCKED))
    async with Supervisor(puppet.url, on_change=changes):
        await answering
        await changes.expect(False, "could not be understood (Refused)")
        await puppet.shake_hands()
