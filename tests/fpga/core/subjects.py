"""The profiles, curves and commands that a test can be run on."""

import pytest

from lutlock_driver.commands import Profile
from lutlock_driver.curves import P192, SECP256K1
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.profiles import BUILDS

FAST = Profile.FAST, SECP256K1
MULTI = Profile.MULTI, P192
"""All of its curves run one routine, and this one takes the fewest cycles."""
SLOW_MODULUS = Profile.MULTI, SECP256K1
"""The only prime whose digits take two cycles each."""


def on(*subjects):
    names = [f"{profile.label}-{curve.name}" for profile, curve in subjects]
    return pytest.mark.parametrize(("profile", "curve"), subjects, ids=names)


each_profile = on(FAST, MULTI)
each_curve = on(*((profile, curve) for profile in Profile for curve in BUILDS[profile].curves))
each_command = pytest.mark.parametrize(
    "opcode", [Opcode.ECDH, Opcode.PUBLIC_KEY], ids=lambda opcode: opcode.name
)
