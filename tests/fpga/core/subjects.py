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
NODSP = Profile.NODSP, SECP256K1
"""`fast` with another multiplier, and 16 times the cycles."""


def on(*subjects, thorough=()):
    """Those in `thorough` are left to `make thorough`."""
    return pytest.mark.parametrize(
        ("profile", "curve"),
        [
            pytest.param(*each, id=f"{each[0].label}-{each[1].name}", marks=marks)
            for listed, marks in ((subjects, ()), (thorough, pytest.mark.thorough))
            for each in listed
        ],
    )


each_profile = on(FAST, MULTI, thorough=[NODSP])
each_curve = on(*((profile, curve) for profile in Profile for curve in BUILDS[profile].curves))
each_command = pytest.mark.parametrize(
    "opcode", [Opcode.ECDH, Opcode.PUBLIC_KEY], ids=lambda opcode: opcode.name
)
