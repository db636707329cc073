"""Ties the proof in `bounds` to the RTL, with operands at the very ends of the ranges it allows.

No request can spell such limbs, so they are written straight into the register file.
"""

import itertools
import random
import re

import pytest

from lutlock_driver.commands import Profile
from lutlock_driver.curves import P521
from lutlock_fpga import design
from lutlock_fpga.bounds import limbs, montgomery
from lutlock_fpga.bounds.limbs import LIMB_BITS, Range
from lutlock_fpga.bounds.secp256k1 import LIMBS, stages
from lutlock_fpga.microcode.isa import MAX_SHIFT
from lutlock_fpga.microcode.units import WORD_BITS
from tests.fpga.core import storage
from tests.fpga.core.cases import edge_elements
from tests.fpga.core.probe import WRITE_DATA, Probe

from .calculator import FOLDING, SERIAL, WIDEST, Calculator

P = FOLDING.modulus
STAGES = stages()
LIMB = STAGES["Limb"]
MOST = 1 << MAX_SHIFT

ALWAYS_MEANINGFUL = ("Limb", "Factor", "Partial", "Quad", "Column", "Product", "Sum")
"""The other stages mix unrelated passes between products. An overflow there shows in the result."""

each_multiplier = pytest.mark.parametrize("calculator", [FOLDING, SERIAL], ids=str)
"""Of secp256k1. The serial one's limbs keep to narrower ranges, but it works on the wider too."""


def formulas(a, b):
    return [a, a * b, MOST * a + b, -MOST * a + b, MOST * a - b, MOST * (a * b) + b, -(a * b) + a]


class Rig:
    """Runs `formulas` on two constants, whose words it overwrites first."""

    def __init__(self, calculator):
        self._calculator = calculator
        placeholders = (2, 3)
        image = calculator.compiled(lambda program: formulas(*map(program.constant, placeholders)))
        self._addresses = [at for at, value in image.constants.items() if value in placeholders]
        self._probe = Probe(calculator.profile, image)

    def check(self, a, b, watch=()):
        for address, spelling in zip(self._addresses, (a, b), strict=True):
            row = sum(limb % (1 << LIMB_BITS) << LIMB_BITS * i for i, limb in enumerate(spelling))
            for memory in self._probe.memories:
                if ".u_register_file." in memory.name:
                    self._probe.write(memory, address, row)
        reply, trace = self._probe.watch((0, b""), watch)
        m, radix = self._calculator.modulus, self._calculator.units.radix
        expected = formulas(*(value(each) * pow(radix, -1, m) for each in (a, b)))
        assert self._calculator.integers(reply.payload) == [x % m for x in expected], (a, b)
        return trace


def value(spelling):
    return sum(limb << WORD_BITS * index for index, limb in enumerate(spelling))


def corner(highs):
    return [bound.high if high else bound.low for bound, high in zip(LIMB, highs, strict=True)]


def regular_corners():
    """Runs of high and low limbs. The halves' difference is largest where each half is one run."""
    return [
        corner((index // run + phase) % 2 for index in range(LIMBS))
        for run in (1, 2, LIMBS // 2, LIMBS)
        for phase in (0, 1)
    ]


def respelled(integer, rng):
    """Other limbs for the same integer, all within their ranges."""
    spelling = []
    for bound in LIMB[:-1]:
        least = bound.low + (integer - bound.low) % (1 << WORD_BITS)
        spelling.append(rng.choice(range(least, bound.high + 1, 1 << WORD_BITS)))
        integer = integer - spelling[-1] >> WORD_BITS
    assert LIMB[-1].low <= integer <= LIMB[-1].high
    return [*spelling, integer]


def span(samples, bits):
    """The least and the greatest sample, in two's complement."""
    signed = [sample - (sample >> bits - 1 << bits) for sample in set(samples)]
    return Range(min(signed), max(signed))


def registers_of(stage):
    """Those that the RTL declares with the stage's type."""
    text = "".join(path.read_text() for path in design.RTL.rglob("*.sv"))
    names = re.findall(r"\w+", " ".join(re.findall(rf"\b{stage.lower()}_t ([^;=()]+);", text)))
    bits = limbs.hull(STAGES[stage]).bits
    found = [
        each.name
        for each in storage.elaborate(FOLDING.profile, Probe.TOP)[0]
        if each.name.rpartition(".")[2] in names and each.bits == bits
    ]
    assert found, f"no register has the type of {stage}"
    return found


def within(seen, proven):
    return limbs.hull([seen, proven]) == proven


@pytest.fixture(scope="module")
def rig():
    return Rig(FOLDING)


def test_every_stage_stays_within_its_proven_range_and_comes_near_its_end(rig):
    registers = {stage: registers_of(stage) for stage in ALWAYS_MEANINGFUL}
    watch = [WRITE_DATA, *set().union(*registers.values())]
    seen = {stage: Range(0, 0) for stage in registers}
    for a, b in itertools.product(regular_corners(), repeat=2):
        trace = rig.check(a, b, watch)
        for stage, names in registers.items():
            bits = limbs.hull(STAGES[stage]).bits
            seen[stage] = limbs.hull([seen[stage], *(span(trace[name], bits) for name in names)])
        written = memoryview(trace[WRITE_DATA].raw).cast("I")
        for index, bound in enumerate(LIMB):
            assert within(span(written[index::LIMBS], LIMB_BITS), bound)
    for stage, reached in seen.items():
        proven = limbs.hull(STAGES[stage])
        assert within(reached, proven), stage
        assert reached.bits >= proven.bits - 1, stage


@each_multiplier
def test_random_corners(calculator):
    rng, rig = random.Random(0), Rig(calculator)
    for _ in range(100):
        rig.check(*(corner(rng.getrandbits(1) for _ in LIMB) for _ in range(2)))


@pytest.mark.parametrize("calculator", [WIDEST, Calculator(Profile.MULTI, P521.n)], ids=str)
def test_random_corners_of_the_montgomery_datapath(calculator):
    """The top two limbs stay zero, since its sums need room to grow."""
    rng, rig, bounds = random.Random(0), Rig(calculator), montgomery.stages()["Limb"][:-2]
    for odds in [0, 1, *[0.5] * 20]:
        rig.check(
            *([each.high if rng.random() < odds else each.low for each in bounds] for _ in "ab")
        )


@each_multiplier
def test_every_spelling_of_an_edge_reduces_alike(calculator):
    """Negative values, p itself and values past 2^256 among them. The normaliser turns at 2^255."""
    rng, rig = random.Random(0), Rig(calculator)
    around = [base + step for base in (0, 2**255, P, 2**256) for step in (-2, -1, 0, 1, 2)] * 4
    spellings = [respelled(each, rng) for each in around + edge_elements(P)]
    for a, b in itertools.pairwise([*spellings, spellings[0]]):
        rig.check(a, b)
