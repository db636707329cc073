"""Division on the RTL's divsteps unit, against Python's integers."""

import json
import random

from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND
from lutlock_fpga.programs.inversion import Inverter, divsteps
from tests.fpga.core.cases import EDGE_ELEMENTS, ONES, P

from .calculator import calculate, operand


def quotient(program):
    first, second = Inverter(program).invert(operand(program, 1), lambda: None)
    return [operand(program, 0) * first * second]


def check_inverses(divisors):
    results = calculate(quotient, [(1, z) for z in divisors])
    for z, result in zip(divisors, results, strict=True):
        assert result == [pow(z, P - 2, P)], hex(z)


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
    assert calculate(quotient, [(b, a)]) == [[expected]]


def test_edge_divisors():
    """Powers of two give the matrix its largest entries. Zero, and so p, give zero."""
    near_powers = [z for bit in range(256) for z in (1 << bit, (1 << bit) - 1, P - (1 << bit))]
    check_inverses([*EDGE_ELEMENTS, *near_powers, P, P + 1, ONES])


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
    check_inverses(slowest)
