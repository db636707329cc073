import pytest

from .puppet import Puppet


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def puppet():
    puppet = Puppet()
    yield puppet
    puppet.unplug()
