"""Each profile's datapath, and the program compiled for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from lutlock_driver import curves
from lutlock_driver.commands import Profile
from lutlock_driver.curves import SECP256K1, Curve
from lutlock_fpga.bounds import montgomery, secp256k1
from lutlock_fpga.bounds.limbs import Stages
from lutlock_fpga.microcode.assembler import Image, assemble
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.units import Units
from lutlock_fpga.programs import fast, multi
from lutlock_fpga.warden import program as warden
from lutlock_fpga.warden.programs import main


@dataclass(frozen=True)
class Build:
    curves: tuple[Curve, ...]
    units: Units
    program: Callable[[Units], Program]
    datapath: str
    """The folder of rtl/field that has its `field_multiplier` and `limb_carry`."""
    stages: Callable[[], Stages]
    constants: Mapping[str, int] = field(default_factory=dict)
    """For that folder's RTL."""


BUILDS = {
    Profile.FAST: Build(
        fast.CURVES,
        Units(
            secp256k1.LIMBS,
            SECP256K1.p,
            product=10,
            product_interval=3,
            counter_bits=6,
            rom_bits=12,
        ),
        fast.build,
        "secp256k1",
        secp256k1.stages,
        {"fold_shift": secp256k1.FOLD_SHIFT, "fold_factor": secp256k1.FOLD_FACTOR},
    ),
    Profile.MULTI: Build(
        curves.CURVES,
        # A product takes three cycles more than its digits do, whatever the modulus.
        Units(
            montgomery.LIMBS,
            1,
            product=3,
            product_interval=0,
            counter_bits=8,
            rom_bits=13,
            pauses=True,
        ).for_modulus(curves.P192.p),
        multi.build,
        "montgomery",
        montgomery.stages,
    ),
}


@cache
def image(profile: Profile) -> Image:
    build = BUILDS[profile]
    return assemble(build.program(build.units))


@cache
def warden_image(profile: Profile) -> warden.Image:
    return main.build(profile, BUILDS[profile].curves)
