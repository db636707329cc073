import random

import pytest

from lutlock_driver.commands import Profile
from lutlock_driver.device import Device
from lutlock_fpga.simulator import launcher

from .reference import CHECK_VALUE, CREDENTIALS, ROOT


@pytest.fixture
def rng():
    return random.Random(0)


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


async def _unlocked(profile):
    with launcher.child(profile, root=ROOT) as simulator:
        device = await Device.open(simulator.url, credentials=CREDENTIALS, deadline=120)
        await device.unlock(CHECK_VALUE)
        yield device
        await device.close()


@pytest.fixture(scope="module")
async def fast():
    async for device in _unlocked(Profile.FAST):
        yield device


@pytest.fixture(scope="module")
async def multi():
    async for device in _unlocked(Profile.MULTI):
        yield device
