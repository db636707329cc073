"""The multiplier, the adder and the integer unit of the RTL, against Python's integers."""

import itertools
import random

import pytest

from lutlock_driver.commands import Status
from lutlock_fpga.microcode.isa import MAX_SHIFT, Condition
from lutlock_fpga.microcode.program import Field
from lutlock_fpga.microcode.program import Test as If
from lutlock_fpga.microcode.units import WORD_BITS
from tests.fpga.core.cases import EDGE_ELEMENTS, ONES, SIZE, N, P

from .calculator import UNITS, calculate, operand, run

OPERANDS = [*EDGE_ELEMENTS, P, P + 1, ONES - 1, ONES]
"""A request may hold any 256 bits, so some of these are not reduced."""


def pairs():
    rng = random.Random(0)
    drawn = [(rng.getrandbits(256), rng.getrandbits(256)) for _ in range(500)]
    return [*itertools.product(OPERANDS, repeat=2), *drawn]


def sums(a, b):
    factors = [1 << shift for shift in range(MAX_SHIFT + 1)]
    return [each for k in factors for each in (k * a + b, k * a - b, -k * a + b)] + [-a, a]


def products(a, b):
    """Back to back, with sums that take a product as it leaves the multiplier."""
    return [a * b, a * a, b * b, 8 * (a * b) - b, -8 * (a * b) + a, (a - b) * (a + b) * -b]


@pytest.mark.parametrize("formulas", [sums, products])
def test_every_pair_of_edge_operands(formulas):
    rows = pairs()
    results = calculate(lambda program: formulas(operand(program, 0), operand(program, 1)), rows)
    for row, result in zip(rows, results, strict=True):
        assert result == [value % P for value in formulas(*row)], row


def test_a_long_chain_never_needs_its_carries_rippled():
    def step(x):
        return -8 * (x * x) + x

    def body(program):
        x = program.storage.variable()
        program[x] = operand(program, 0)
        program.loop(60, lambda: program.__setitem__(x, step(program[x])))
        return [program[x]]

    expected = OPERANDS
    for _ in range(60):
        expected = [step(x) % P for x in expected]
    assert calculate(body, [[x] for x in OPERANDS]) == [[x] for x in expected]


def test_reducing_drops_any_number_of_words():
    shifts = range(0, UNITS.words * WORD_BITS, WORD_BITS)

    def body(program):
        negated = -operand(program, 0)
        return [program.value(program.reduce(negated, drop_bits=shift)) for shift in shifts]

    results = calculate(body, [[x] for x in OPERANDS])
    assert results == [[-x % P >> shift for shift in shifts] for x in OPERANDS]


@pytest.mark.parametrize(
    ("condition", "bound", "holds"),
    [
        (Condition.IS_ZERO, None, lambda x: x % P == 0),
        (Condition.NOT_ZERO, None, lambda x: x % P != 0),
        (Condition.IS_ZERO, P, lambda x: x == 0),
        (Condition.NOT_ZERO, P, lambda x: x != 0),
        (Condition.BELOW, P, lambda x: x < P),
        (Condition.BELOW, N, lambda x: x < N),
    ],
)
def test_every_bit_counts_in_a_comparison(condition, bound, holds):
    """Of a value that is loaded against a bound or, without one, reduced."""

    def body(program):
        if bound:
            integer = program.load(Field(0, SIZE), bound=bound)
        else:
            integer = program.reduce(operand(program, 0))
        program.require(If(condition, integer), Status.FAULT)
        return []

    steps = [0, *(sign << bit for bit in range(256) for sign in (1, -1))]
    values = [x for edge in (0, N, P) for step in steps if 0 <= (x := edge + step) <= ONES]
    results = run(body, [[x] for x in values])
    for x, result in zip(values, results, strict=True):
        assert (result.status == Status.OK) == holds(x), hex(x)
