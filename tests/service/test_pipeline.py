"""A batch takes turns with other requests, and a worker's copies of keys are bounded."""

import asyncio

from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_service.access import cache
from lutlock_service.backends import software
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.life_cycle import DisableKey
from tests.service.harness import running
from tests.service.peer import Peer


def counted(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *values: calls.append(name) or real(*values))
    return calls


async def test_a_request_overtakes_a_full_p521_batch(directory, monkeypatch):
    computed = counted(monkeypatch, software, "ecdh")
    exchange = Ecdh(key="wide", peer_public_key=Peer(curve=ec.SECP521R1()).public_key)
    async with running(directory) as service:
        await service.create("wide", curve="P-521")
        running_batch = service.hsm.pipeline.run_batch(await service.caller(), [exchange] * 1000)
        batch = asyncio.create_task(running_batch)
        while not computed:  # noqa: ASYNC110
            await asyncio.sleep(0)
        assert len(computed) < 100
        single = await service.run(exchange)
        assert single.audit_seq < (await batch)[0].audit_seq


async def test_a_key_is_loaded_once_until_it_is_displaced_or_a_row_changes(directory, monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 2)
    peer = Peer(curve=ec.SECP256R1())
    async with running(directory) as service:
        keys = {name: await service.create(name, curve="P-256") for name in "abc"}
        loads = counted(monkeypatch, ec, "derive_private_key")

        async def loads_for(names):
            loads.clear()
            for name in names:
                released = await service.run(Ecdh(key=name, peer_public_key=peer.public_key))
                assert released.result.hex() == peer.secret_with(keys[name].public_key)
            return len(loads)

        assert await loads_for("abab") == 2
        assert await loads_for("cbca") == 2
        await service.run(DisableKey(key="b"))
        assert not service.hsm._cache.keys
        assert await loads_for("aa") == 1
    assert not service.hsm._cache.keys
