"""Each profile's datapath, and the program compiled for it."""

from functools import cache

from lutlock_driver.commands import Profile
from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.assembler import Image, assemble
from lutlock_fpga.microcode.units import Units
from lutlock_fpga.programs import commands

UNITS = {
    Profile.FAST: Units(
        modulus=SECP256K1.p,
        add=4,
        product=10,
        product_interval=3,
        digit=4,
        integer_overhead=3,
        test_delay=2,
        divsteps_overhead=3,
    )
}


@cache
def image(profile: Profile) -> Image:
    return assemble(commands.build(UNITS[profile]))
