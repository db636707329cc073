"""The multipliers, the adder and the integer unit of the RTL, against Python's integers."""

import itertools
import random

import pytest

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import P192, P224, P256, P521, SECP256K1
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.isa import MAX_SHIFT, Condition, Op
from lutlock_fpga.microcode.program import Test as If
from lutlock_fpga.microcode.units import WORD_BITS
from tests.fpga.core.cases import edge_elements

from .calculator import FOLDING, SERIAL, WIDEST, Calculator

FRIENDLY = [2**127 - 1, P256.p, P521.p]
NEGATED = [2**64 - 2**32 + 1, P224.p, 2**527 + 1]
GENERAL = [2**31 + 11, 3**100, -P192.n, SECP256K1.p, P521.n]
MONTGOMERY = [Calculator(Profile.MULTI, each) for each in FRIENDLY + NEGATED + GENERAL]

each_modulus = pytest.mark.parametrize("calculator", [FOLDING, SERIAL, *MONTGOMERY], ids=str)


def extremes(calculator):
    """A request may hold any bits, so some of these are not reduced."""
    m, ones = calculator.modulus, calculator.ones
    middle_digits = ones // (2**WORD_BITS - 1) << WORD_BITS - 1
    return [0, 1, m - 1, m, m + 1, middle_digits, ones - middle_digits, ones - 1, ones]


def operands(calculator):
    return extremes(calculator) + edge_elements(calculator.modulus)


def pairs(calculator):
    rng = random.Random(0)
    edges = list(itertools.product(operands(calculator), repeat=2))
    if calculator != FOLDING:
        edges = [*itertools.product(extremes(calculator), repeat=2), *rng.sample(edges, 100)]
    return edges + [[rng.randint(0, calculator.ones) for _ in "ab"] for _ in range(50)]


def sums(a, b):
    k = 1 << MAX_SHIFT
    return [a + b, 2 * a - b, -4 * a + b, k * a + b, k * a - b, -k * a + b, -a]


def products(a, b):
    """Back to back, with sums that take a product as it leaves the multiplier."""
    return [a * b, a * a, b * b, 8 * (a * b) - b, -8 * (a * b) + a, (a - b) * (a + b) * -b]


def of_two_operands(calculator, formulas):
    return lambda program: formulas(*(calculator.operand(program, index) for index in range(2)))


@each_modulus
@pytest.mark.parametrize("formulas", [sums, products])
def test_pairs_of_edge_operands(calculator, formulas):
    rows = pairs(calculator)
    results = calculator.calculate(of_two_operands(calculator, formulas), rows)
    for row, result in zip(rows, results, strict=True):
        assert result == [value % calculator.modulus for value in formulas(*row)], row


@each_modulus
def test_those_products_follow_each_other_without_a_gap(calculator):
    image = calculator.compiled(of_two_operands(calculator, products))
    issued = [image.instructions[at].op for at in interpreter.run(image, 0, b"").addresses]
    starts = [cycle for cycle, op in enumerate(issued) if op == Op.MULTIPLY]
    assert min(b - a for a, b in itertools.pairwise(starts)) == calculator.units.product_interval


@each_modulus
def test_a_long_chain_never_needs_its_carries_rippled(calculator):
    def step(x):
        return -8 * (x * x) + 5

    def body(program):
        x = program.storage.variable()
        program[x] = calculator.operand(program, 0)
        program.loop(60, lambda: program.__setitem__(x, step(program[x])))
        return [program[x]]

    expected = starts = operands(calculator)[:40]
    for _ in range(60):
        expected = [step(x) % calculator.modulus for x in expected]
    assert calculator.calculate(body, [[x] for x in starts]) == [[x] for x in expected]


def test_reducing_drops_any_number_of_words():
    shifts = range(0, FOLDING.units.words * WORD_BITS, WORD_BITS)

    def body(program):
        negated = -FOLDING.operand(program, 0)
        return [program.value(program.reduce(negated, drop_bits=shift)) for shift in shifts]

    values = operands(FOLDING)
    results = FOLDING.calculate(body, [[x] for x in values])
    assert results == [[-x % FOLDING.modulus >> shift for shift in shifts] for x in values]


@pytest.mark.parametrize(
    ("calculator", "curve"), [(FOLDING, SECP256K1), (WIDEST, P521)], ids=["fast", "multi"]
)
@pytest.mark.parametrize("bound", [None, "p", "n"])
def test_every_bit_counts_in_a_comparison(calculator, curve, bound):
    """Of a value that is loaded against a bound or, without one, reduced."""
    limit = bound and getattr(curve, bound)
    steps = [0, *(sign << bit for bit in range(8 * curve.size) for sign in (1, -1))]
    edges = 0, limit or curve.p
    values = [x for edge in edges for step in steps if 0 <= (x := edge + step) <= calculator.ones]

    def passing(condition):
        def body(program):
            if limit:
                integer = program.load(calculator.field(0), bound=limit)
            else:
                integer = program.reduce(calculator.operand(program, 0))
            program.require(If(condition, integer), Status.FAULT)
            return []

        results = calculator.run(body, [[x] for x in values])
        return {x for x, each in zip(values, results, strict=True) if each.status == Status.OK}

    zeros = {0} if limit else {x for x in values if x % curve.p == 0}
    assert passing(Condition.IS_ZERO) == zeros
    assert passing(Condition.NOT_ZERO) == set(values) - zeros
    if limit:
        assert passing(Condition.BELOW) == {x for x in values if x < limit}
