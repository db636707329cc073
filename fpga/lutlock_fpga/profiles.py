"""Each profile's datapath, and the program compiled for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePath

from lutlock_driver import curves
from lutlock_driver.commands import Profile
from lutlock_driver.curves import SECP256K1, Curve
from lutlock_fpga.bounds import montgomery, secp256k1, serial
from lutlock_fpga.bounds.limbs import Stages
from lutlock_fpga.microcode.assembler import Image, assemble
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.units import WORD_BITS, Units
from lutlock_fpga.papers.units import BY_NAME, UNITS, Latency, Unit
from lutlock_fpga.programs import fast, multi
from lutlock_fpga.warden import program as warden
from lutlock_fpga.warden.programs import main


class VariableTimeError(Exception):
    """A profile was given a unit whose latency would tell of its operands."""


@dataclass(frozen=True)
class Build:
    """A production build. None can be made of a unit whose latency varies."""

    curves: tuple[Curve, ...]
    units: Units
    program: Callable[[Units], Program]
    datapath: tuple[str, ...]
    """Its `field_multiplier`, its `limb_carry` and all their parts, as paths from rtl/field."""
    stages: Callable[[], Stages]
    constants: Mapping[str, int] = field(default_factory=dict)
    """For that RTL."""

    def __post_init__(self) -> None:
        modules = {PurePath(path).name for path in self.datapath}
        for unit in UNITS:
            if unit.module in modules:
                _fixed_latency(unit)


def _fixed_latency(unit: Unit) -> Latency:
    if unit.latency is None:
        raise VariableTimeError(f"no profile may have {unit.module}, since its latency varies")
    return unit.latency


_FAST = Build(
    fast.CURVES,
    Units(
        secp256k1.LIMBS, SECP256K1.p, product=10, product_interval=3, counter_bits=6, rom_bits=12
    ),
    fast.build,
    (
        *("secp256k1/field_multiplier", "secp256k1/limb_carry"),
        *("secp256k1/limb_convolver", "secp256k1/secp256k1_fold"),
    ),
    secp256k1.stages,
    {"fold_shift": secp256k1.FOLD_SHIFT, "fold_factor": secp256k1.FOLD_FACTOR},
)


def _bit_serial(name: str, copies: int) -> Build:
    """`fast`, with copies of one of the papers' units in place of its multiplier."""
    unit = BY_NAME[name]
    cycles = _fixed_latency(unit).cycles(WORD_BITS * secp256k1.LIMBS)
    return replace(
        _FAST,
        # The operands take four cycles to reach a copy, and the product one to leave it.
        units=replace(
            _FAST.units, product=cycles + 5, multipliers=copies, occupancy=cycles, pauses=True
        ),
        datapath=(
            *("serial/field_multiplier", "serial/normaliser", "secp256k1/limb_carry"),
            *("units/product_dealer", f"units/{unit.module}"),
            *("units/bit_scanner", "units/doubler", "units/reduce_once"),
        ),
        stages=serial.stages,
        constants={**_FAST.constants, "copies": copies},
    )


BUILDS = {
    Profile.FAST: _FAST,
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
        ("montgomery/field_multiplier", "montgomery/limb_carry"),
        montgomery.stages,
    ),
    Profile.NODSP: _bit_serial("li_ssmm", copies=4),
}


@cache
def image(profile: Profile) -> Image:
    build = BUILDS[profile]
    return assemble(build.program(build.units))


@cache
def warden_image(profile: Profile) -> warden.Image:
    return main.build(profile, BUILDS[profile].curves)
