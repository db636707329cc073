"""Every unit of the papers, at each of its widths, against Python's integers.

The bench is built with all of Verilator's warnings, so this is also their lint.
"""

import itertools
import math
import random

import pytest

from lutlock_driver.curves import CURVES, P192, P224, P256, P384, P521
from lutlock_fpga.papers import bench, rtl
from lutlock_fpga.papers.bench import Operation
from lutlock_fpga.papers.rns import BASES, Bases, Op
from lutlock_fpga.papers.units import BY_NAME, COMPARED_WIDTH, UNITS, Format, Kind

NIST = [curve.p for curve in (P192, P224, P256, P384, P521)]


def each(wanted):
    cases = [(unit, width) for unit in UNITS if wanted(unit) for width in unit.widths]
    return pytest.mark.parametrize(
        ("unit", "width"), cases, ids=[f"{unit.name}-{width}" for unit, width in cases]
    )


def primes(width):
    return [curve.p for curve in CURVES if curve.p.bit_length() == width]


def moduli(unit, width):
    if unit.nist_only:
        return [prime for prime in NIST if prime.bit_length() <= width]
    return [*primes(width), 2**127 - 1]


def pairs(bound, rng, count):
    """Edges against each other, then random values, then words that are all ones or all zeros."""

    def striped():
        return (
            sum(rng.choice([0, 2**32 - 1]) << i for i in range(0, bound.bit_length(), 32)) % bound
        )

    top = 1 << (bound - 1).bit_length() - 1
    yield from itertools.product([0, 1, bound - 1], repeat=2)
    yield from [(2, bound // 2), (bound // 2 + 1, 2), (top, top), (top - 1, top - 1)]
    yield from ((rng.randrange(bound), rng.randrange(bound)) for _ in range(count))
    yield from ((striped(), striped()) for _ in range(count))


def expected(unit, width, operation):
    a, b, modulus = operation.a, operation.b, operation.modulus
    if unit.kind == Kind.ADDER:
        return (a - b if operation.mode else a + b) % modulus
    if unit.kind == Kind.DIVIDER:
        return b * pow(a, -1, modulus) % modulus if a else 0
    return a * b * pow(unit.radix(width), -1, modulus) % modulus


@each(lambda unit: unit.format != Format.RNS)
def test_a_unit_agrees_with_integers_and_keeps_its_latency(unit, width):
    rng = random.Random(f"{unit.name} {width}")
    count = 4 if unit.bit_serial or unit.kind == Kind.DIVIDER else 40
    operations = [
        Operation(a, b, modulus, mode)
        for modulus in moduli(unit, width)
        for a, b in pairs(modulus, rng, count)
        for mode in range(2 if unit.kind == Kind.ADDER else 1)
    ]
    results = bench.run(unit, width, operations)
    assert [each.value for each in results] == [expected(unit, width, each) for each in operations]

    cycles = [each.cycles for each in results]
    if unit.constant_time:
        bits = [each.modulus.bit_length() if unit.nist_only else width for each in operations]
        assert cycles == [unit.latency.cycles(n) for n in bits]
    elif unit.kind == Kind.MULTIPLIER:
        assert cycles == [max(each.b.bit_length(), 1) + 1 for each in operations]
    else:
        assert min(cycles) < width < max(cycles) < 5 * width


@each(lambda unit: unit.bit_serial)
def test_a_bit_serial_unit_is_within_two_cycles_of_its_paper(unit, width):
    prime = primes(width)[0]
    [result] = bench.run(unit, width, [Operation(prime - 1, prime - 1, prime)])
    assert abs(result.cycles - (unit.reported.cycles - COMPARED_WIDTH + width)) <= 2


def test_two_more_rounds_let_montgomery_take_unreduced_operands():
    unit, modulus = BY_NAME["hossain_montgomery"], 2**255 - 19
    operations = [Operation(a, b, modulus) for a, b in pairs(2 * modulus, random.Random(0), 8)]
    results = bench.run(unit, 256, operations)
    assert [each.value for each in results] == [expected(unit, 256, each) for each in operations]


def test_no_source_is_left_out():
    used = rtl.sources(["engine", *(unit.module for unit in UNITS)])  # A research build's top.
    assert set(used) == {*rtl.FOLDER.rglob("*.sv"), *rtl.SHIPPED.glob("*.sv")}


def coprime(bases):
    return math.lcm(*bases.first, *bases.second) == math.prod(bases.first + bases.second)


def test_our_bases_are_coprime_and_none_of_the_papers_shape_for_384_bits_is():
    assert all(coprime(bases) for bases in BASES.values())
    usable = [k for k in range(1, 26) if coprime(Bases(54, (0, k)))]
    assert not any(coprime(Bases(54, (0, *ks))) for ks in itertools.combinations(usable, 7))


def run_rns(width, prime, operations):
    """With the prime's constants loaded first."""
    rows = BASES[width].constants(prime)
    loads = [Operation(row, number, prime, Op.LOAD) for number, row in enumerate(rows)]
    return bench.run(BY_NAME["wu_multiplier"], width, loads + operations)[len(loads) :]


RNS_PRIMES = pytest.mark.parametrize(
    ("width", "prime"),
    [(width, prime) for width in BASES for prime in primes(width)],
    ids=lambda value: f"{value:x}"[-8:] if value > 1000 else value,
)


@RNS_PRIMES
def test_an_rns_product_is_below_3p_in_both_bases(width, prime):
    bases, rng = BASES[width], random.Random(prime)
    limit = math.isqrt(bases.radix * prime)
    cases = [*pairs(prime, rng, 30), *pairs(3 * prime, rng, 30), *pairs(limit, rng, 30)]
    operations = [Operation(bases.encode(a), bases.encode(b), prime) for a, b in cases]
    for (a, b), result in zip(cases, run_rns(width, prime, operations), strict=True):
        least = a * b * pow(bases.radix, -1, prime) % prime
        assert result.value in [bases.encode(least + i * prime) for i in range(3)]
        assert result.cycles == BY_NAME["wu_multiplier"].latency.cycles(width)


@RNS_PRIMES
def test_values_convert_to_rns_and_back(width, prime):
    bases, rng = BASES[width], random.Random(prime)
    channels = len(bases.exponents)
    integers = [*itertools.chain(*pairs(1 << width, rng, 10)), *bases.first, *bases.second]
    # Two words whose fold is as great as a channel's can be, which random ones never come near.
    word = 1 << bases.channel_bits
    highs = [*(m - 1 for m in bases.first), *(word - (word >> k) - 1 for k in bases.exponents[1:])]
    integers += [high * word + word - 1 for high in highs]
    lazy = [*itertools.chain(*pairs(3 * prime, rng, 10)), prime - 1, prime, 2 * prime]
    operations = [Operation(value, 0, prime, Op.TO_RNS) for value in integers]
    operations += [Operation(bases.encode(value), 0, prime, Op.FROM_RNS) for value in lazy]
    assert run_rns(width, prime, operations) == [
        *(bench.Result(bases.encode(value), 2 * channels + 3) for value in integers),
        *(bench.Result(value % prime, channels * (channels + 7) + 4) for value in lazy),
    ]


@each(lambda unit: unit.format == Format.RNS and unit.kind == Kind.ADDER)
def test_rns_sums_and_differences_are_exact(unit, width):
    bases, bias = BASES[width], 3 * primes(width)[0]
    # Each residue of -1 is the greatest that its channel can hold.
    cases = [*pairs(bias, random.Random(width), 20), (-1, -1), (-1, 0), (0, -1), (-1, 1)]
    operations = [
        Operation(*map(bases.encode, (a, b, bias)), subtract)
        for a, b in cases
        for subtract in (0, 1)
    ]
    assert bench.run(unit, width, operations) == [
        bench.Result(bases.encode(value), unit.latency.cycles(width))
        for a, b in cases
        for value in (a + b, a - b + bias)
    ]
