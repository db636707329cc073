import pytest

from lutlock_driver.commands import Profile
from lutlock_fpga import profiles

from .probe import Probe


@pytest.fixture
def image():
    return profiles.image(Profile.FAST)


@pytest.fixture
def probe(image):
    return Probe(image)
