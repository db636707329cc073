"""The papers' whole designs: each is a research build, a curve, a set of formulas and a method."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from lutlock_driver.curves import P192, P224, P256, P384, P521, SECP256K1, Curve
from lutlock_fpga.papers import coordinates, methods
from lutlock_fpga.papers.coordinates import Coordinates
from lutlock_fpga.papers.methods import Method, Plan
from lutlock_fpga.papers.plan_runner import run_plan
from lutlock_fpga.papers.research.datapath import Datapath
from lutlock_fpga.papers.research.device import Outcome, ResearchDevice
from lutlock_fpga.papers.units import BY_NAME, Paper, Reported
from lutlock_fpga.synthesis import Placement

AFFINE, PROJECTIVE = coordinates.Affine(), coordinates.Projective()
JACOBIAN, MIXED = coordinates.Jacobian(), coordinates.Mixed()


@dataclass(frozen=True)
class Configuration:
    name: str
    paper: Paper
    datapath: Datapath
    curve: Curve
    system: Coordinates
    method: Method
    reported: Reported

    @property
    def constant_time(self) -> bool:
        units = self.datapath.multiplier, self.datapath.divider
        regular = self.method is methods.combined
        return regular and all(unit.constant_time for unit in units if unit)

    def multiply(
        self, device: ResearchDevice, scalar: int, point: tuple[int, int] | None = None
    ) -> Outcome:
        """x and y of a multiple of `point`, or of the generator. Not for a secret scalar."""
        curve, plan = self.curve, Plan(self.curve.n)
        fixed = self.method is methods.fixed_base and not point
        result = self.method(plan, scalar, plan.generator() if fixed else plan.input())
        inputs = [] if fixed else [point or (curve.gx, curve.gy)]
        return run_plan(device, curve, self.system, plan, inputs, [result])


def typical_scalar(curve: Curve) -> int:
    """What the papers assume: every bit, half of them ones, and a third of its NAF's digits."""
    rng, bits = random.Random(0), curve.n.bit_length()
    while True:
        scalar = rng.randrange(1 << bits - 1, curve.n)
        digits = sum(map(bool, methods.non_adjacent_form(scalar)))
        if (scalar.bit_count(), digits) == (bits // 2, bits // 3):
            return scalar


def _li() -> Iterator[Configuration]:
    """Li gives every product of a formula its own multiplier. Four keep up with them all."""
    reported = {  # Affine, projective and Jacobian: cycles, MHz and ALMs.
        "imm": ((402_146, 13.5, 14_828), (396_550, 17.17, 30_286), (369_079, 14.11, 27_861)),
        "ssmm": ((402_146, 20.16, 15_096), (396_550, 29.97, 29_826), (369_079, 21.23, 28_993)),
        "ssmmpre": ((402_146, 20.02, 16_782), (396_550, 29.36, 37_508), (369_079, 20.75, 35_840)),
        "ssmmcsa": ((403_166, 19.56, 18_372), (398_080, 21.81, 47_083), (370_502, 16.79, 44_624)),
    }

    def configuration(
        name: str, unit: str, curve: Curve, system: Coordinates, paper: Reported
    ) -> Configuration:
        multipliers, dividers = (2, 2) if system is AFFINE else (4, 1)
        datapath = Datapath(
            256, BY_NAME[f"li_{unit}"], multipliers, BY_NAME["li_divider"], dividers
        )
        return Configuration(name, Paper.LI, datapath, curve, system, methods.right_to_left, paper)

    systems: tuple[Coordinates, ...] = AFFINE, PROJECTIVE, JACOBIAN
    for unit, rows in reported.items():
        for system, (cycles, mhz, alms) in zip(systems, rows, strict=True):
            paper = Reported("Cyclone V", cycles, mhz, f"{alms:,} ALMs")
            yield configuration(
                f"li_{type(system).__name__.lower()}_{unit}", unit, SECP256K1, system, paper
            )
    # Li gives no figure for it, but calls it almost the same.
    paper = Reported("Cyclone V", reported["ssmm"][1][0])
    yield configuration("li_projective_ssmm_p256", "ssmm", P256, PROJECTIVE, paper)


def _hossain() -> Iterator[Configuration]:
    designs: dict[str, tuple[str, int, Coordinates, Method]] = {
        "affine": ("hossain_montgomery", 1, AFFINE, methods.left_to_right),
        "jacobian": ("hossain_interleaved", 4, MIXED, methods.combined),
    }
    for name, curve, cycles, mhz, slices in (
        ("affine", P224, 429_700, 140.7, 8_400),
        ("affine", P256, 560_700, 119.2, 9_300),
        ("jacobian", P224, 304_600, 128.9, 9_700),
        ("jacobian", P256, 397_300, 121.5, 11_300),
    ):
        unit, copies, system, method = designs[name]
        datapath = Datapath(8 * curve.size, BY_NAME[unit], copies, BY_NAME["hossain_inverter"])
        label = f"hossain_{name}_{_short(curve)}"
        paper = Reported("Kintex-7", cycles, mhz, f"{slices:,} slices")
        yield Configuration(label, Paper.HOSSAIN, datapath, curve, system, method, paper)


def _islam() -> Iterator[Configuration]:
    """The paper stops at the multipliers, so each gets the plainest design that can use it."""
    for design in ("design_1", "design_2"):
        datapath = Datapath(256, BY_NAME[f"islam_{design}"])
        name, method, paper = (
            f"islam_jacobian_{design}",
            methods.left_to_right,
            Reported("Virtex-7"),
        )
        yield Configuration(name, Paper.ISLAM, datapath, P256, MIXED, method, paper)


def _ananyi() -> Iterator[Configuration]:
    """The thesis's one build is told its prime. A narrow one compares with the other papers'."""
    wide, narrow = (
        Datapath(width, BY_NAME["ananyi_multiplier"], divider=BY_NAME["ananyi_inverter"])
        for width in (521, 256)
    )
    chip, mhz, binary = "Virtex-II Pro", 40, methods.left_to_right
    for name, system, milliseconds in (
        ("affine", AFFINE, (25.68, 34.46, 44.53, 102.74, 194.38)),
        ("jacobian", MIXED, (6.83, 8.27, 9.79, 29.81, 69.84)),
    ):
        for curve, time in zip((P192, P224, P256, P384, P521), milliseconds, strict=True):
            paper = Reported(chip, round(time * mhz * 1e3), mhz)
            builds = {f"ananyi_{name}_{_short(curve)}": wide}
            builds |= {f"ananyi_narrow_{name}": narrow} if curve == P256 else {}
            for label, datapath in builds.items():
                yield Configuration(label, Paper.ANANYI, datapath, curve, system, binary, paper)
    # The thesis describes these, and times none.
    for name, other, method in (
        ("projective", PROJECTIVE, binary),
        ("chudnovsky", coordinates.Chudnovsky(), binary),
        ("right_to_left", MIXED, methods.right_to_left),
        ("naf", MIXED, methods.naf),
        ("window_naf", MIXED, methods.window_naf),
        ("sliding_window", MIXED, methods.sliding_window),
        ("fixed_base", MIXED, methods.fixed_base),
    ):
        label = f"ananyi_narrow_{name}"
        yield Configuration(label, Paper.ANANYI, narrow, P256, other, method, Reported(chip))


def _wu() -> Iterator[Configuration]:
    for curve, paper in (
        (P192, Reported("Virtex-II Pro", 89_984, 79.3, "17,747 slices")),
        (P256, Reported("Virtex-4", 105_785, 100, "21,572 slices")),
        (P384, Reported("Virtex-4", 201_143, 99, "35,109 slices")),
    ):
        name, datapath = f"wu_{_short(curve)}", Datapath(8 * curve.size, BY_NAME["wu_multiplier"])
        system = coordinates.WuSchedules()
        yield Configuration(name, Paper.WU, datapath, curve, system, methods.naf, paper)


def _short(curve: Curve) -> str:
    return curve.name.replace("-", "").lower()


CONFIGURATIONS = {each.name: each for each in (*_li(), *_hossain(), *_islam(), *_ananyi(), *_wu())}

ROUTED = {
    "li_projective_ssmm": Placement(seed=2),
    "hossain_jacobian_p256": Placement(),
    "islam_jacobian_design_1": Placement(),
    "ananyi_narrow_jacobian": Placement(placer="static"),
    "wu_p192": Placement(),
}
"""One for each paper. Any other that shares its build gets its clock too.

The usual placements of Li's and Ananyi's are too congested to route.
"""
