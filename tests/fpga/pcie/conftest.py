import pytest

from . import echo_card


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def card():
    with echo_card.run() as simulator:
        yield simulator
