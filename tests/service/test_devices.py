import asyncio

from lutlock_service.backends.devices import QUEUE_LIMIT, Slot
from lutlock_service.backends.fallback import Pin
from lutlock_service.errors import Code
from lutlock_service.operations.ecdh import Ecdh
from tests.service.harness import running
from tests.service.peer import Peer


async def test_a_full_queue_overflows_to_software_and_is_no_fault(directory):
    async with running(directory, [Slot("sim", allow_simulator=True)]) as service:
        key, peer = await service.create("alice"), Peer()
        free = Ecdh(key="alice", peer_public_key=peer.public_key)
        pinned = Ecdh(key="alice", peer_public_key=peer.public_key, pin=Pin.DEVICE)
        await service.run(free)
        requests = [*[free] * (QUEUE_LIMIT + 2), pinned]
        *served, refused = await asyncio.gather(*map(service.run, requests), return_exceptions=True)
        assert [each.backend for each in served] == ["simulator"] * QUEUE_LIMIT + ["software"] * 2
        assert {each.result.hex() for each in served} == {peer.secret_with(key.public_key)}
        assert refused.code is Code.DEVICE_BUSY
        assert (await service.run(pinned)).backend == "simulator"
