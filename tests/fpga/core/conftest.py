import random

import pytest

from lutlock_driver.commands import Profile
from lutlock_fpga import profiles

from .probe import Probe


@pytest.fixture
def rng():
    return random.Random(0)


@pytest.fixture
def image(profile):
    return profiles.image(profile)


@pytest.fixture
def probe(profile):
    return Probe(profile)


@pytest.fixture
def some(profile, curve):
    """Thins out a list for the profiles whose commands take 5 to 30 times `fast`'s cycles."""

    def some(listed, count):
        keep = len(listed) if profile == Profile.FAST else min(count, len(listed))
        return random.Random(curve.wire_id).sample(listed, keep)

    return some
