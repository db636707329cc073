"""Division on the RTL's divsteps unit, against Python's integers."""

import json
import random

import pytest

from lutlock_driver.commands import Profile
from lutlock_driver.curves import CURVES, SECP256K1
from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND
from lutlock_fpga.programs.inversion import Inverter, divsteps
from tests.fpga.core.cases import edge_elements

from .calculator import FOLDING, Calculator

P = SECP256K1.p


def divide(calculator, rows):
    def body(program):
        first, second = Inverter(program).invert(calculator.operand(program, 1), lambda: None)
        return [calculator.operand(program, 0) * first * second]

    return calculator.calculate(body, rows)


def check_inverses(calculator, divisors):
    m = calculator.modulus
    for z, result in zip(divisors, divide(calculator, [(1, z) for z in divisors]), strict=True):
        assert result == [pow(z, -1, m) if z % m else 0], hex(z)


def steps_needed(g):
    """By the paper's definition, with δ doubled to keep it whole."""
    steps, delta, f = 0, 1, P
    while g:
        if delta > 0 and g & 1:
            delta, f, g = -delta, g, -f
        steps, delta, g = steps + 1, delta + 2, (g + (g & 1) * f) // 2
    return steps


def test_the_papers_division(vectors):
    example = json.loads((vectors / "li-2023-secp256k1.json").read_text())["division"]
    b, a, expected = (int(example[name], 16) for name in ("b", "a", "b_over_a"))
    assert divide(FOLDING, [(b, a)]) == [[expected]]


@pytest.mark.parametrize(
    "calculator",
    [FOLDING, *(Calculator(Profile.MULTI, m) for curve in CURVES for m in (curve.p, curve.n))],
    ids=str,
)
def test_edge_divisors(calculator):
    """Powers of two give the matrix its largest entries. Zero, and so the modulus, give zero."""
    m = calculator.modulus
    bits = range(m.bit_length()) if calculator == FOLDING else [m.bit_length() - 1]
    near_powers = [z for bit in bits for z in (1 << bit, (1 << bit) - 1, m - (1 << bit))]
    check_inverses(calculator, [*edge_elements(m), *near_powers, m, m + 1, calculator.ones])


def test_divisors_that_need_the_last_round():
    """Low bits decide the early steps. So the search keeps them, and draws ever fewer high ones."""
    rng, slowest = random.Random(0), [1]
    for kept in range(0, 256, 8):
        drawn = [
            rng.choice(slowest) % (1 << kept) | rng.getrandbits(256 - kept) << kept
            for _ in range(200)
        ]
        slowest = sorted({*slowest, *drawn}, key=lambda z: steps_needed(z % P))[-20:]
    assert steps_needed(slowest[-1] % P) > divsteps(P) - DIVSTEPS_PER_ROUND
    check_inverses(FOLDING, slowest)
