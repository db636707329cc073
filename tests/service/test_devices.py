import asyncio

import pytest

from lutlock_driver.device import Device
from lutlock_service.backends.fallback import Pin
from lutlock_service.devices.doorkeeper import Simulators
from lutlock_service.devices.slot import Slot
from lutlock_service.errors import Code, Refusal
from lutlock_service.operations.ecdh import Ecdh, OneTimeEcdh
from tests.driver.puppet import ONE
from tests.service.harness import running, sql
from tests.service.peer import Peer


async def test_a_wrong_public_key_on_the_curve_expels_the_device(directory, monkeypatch):
    honest, slot = Device.public_key, Slot("sim")

    async def wrong_once(device, _key):
        monkeypatch.undo()
        return await honest(device, ONE)

    async with (
        running(directory, [slot], simulators=Simulators.ENROL) as service,
        asyncio.timeout(30),
    ):
        monkeypatch.setattr(Device, "public_key", wrong_once)
        key, peer = await service.create("alice"), Peer()
        reply = await service.run(Ecdh(key="alice", peer_public_key=peer.public_key))
        assert reply.result.hex() == peer.secret_with(key.public_key)

        while slot.device is None:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        monkeypatch.setattr(Device, "public_key", wrong_once)
        pinned = OneTimeEcdh(curve="secp256k1", peer_public_key=peer.public_key, pin=Pin.DEVICE)
        with pytest.raises(Refusal) as refused:
            await service.run(pinned)
        assert refused.value.code is Code.DEVICE_UNAVAILABLE
    assert sql(directory, "SELECT backend FROM audit WHERE action = 'create_key'") == [
        ("software",)
    ]
    [first, *_] = sql(directory, "SELECT detail FROM audit WHERE action = 'device_down'")
    assert first == ("sim: the device returned a wrong public key",)
