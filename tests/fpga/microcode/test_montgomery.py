"""What the compiler and the interpreter do for a Montgomery datapath alone."""

from dataclasses import replace

import pytest

from lutlock_driver.commands import Profile
from lutlock_driver.curves import P192, P224, P256, SECP256K1
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.isa import Op
from lutlock_fpga.simulator import bench
from tests.fpga.field.calculator import WIDEST, Calculator
from tests.fpga.microcode.small_programs import compiled

NARROW = Calculator(Profile.MULTI, P192.p)


@pytest.mark.parametrize(
    ("curve", "negated", "cycles_a_digit"),
    [(P256, False, 1), (P224, True, 1), (SECP256K1, False, 2)],
    ids=["friendly", "negated", "general"],
)
def test_a_modulus_takes_the_sign_that_makes_it_fastest(curve, negated, cycles_a_digit):
    units = Calculator(Profile.MULTI, curve.p).units
    assert (units.negated, units.product_interval) == (negated, cycles_a_digit * units.digits)


@pytest.mark.parametrize(
    ("calculator", "safe", "unsafe", "complaint"),
    [
        (NARROW, 12, 18, "outgrow 13 words"),
        (WIDEST, 18, 27, "outgrow 34 words"),
    ],
    ids=["the multiplier's digits", "a register"],
)
def test_a_lazy_sum_that_could_overflow_is_found_even_on_zeros(calculator, safe, unsafe, complaint):
    def doubled(times):
        def body(program):
            total = calculator.operand(program, 0)
            for _ in range(times):
                total += total
            return [total]

        return body

    m = calculator.modulus
    rows = [[m // divisor] for divisor in range(2, 20)]
    expected = [[(x << unsafe) % m] for (x,) in rows]
    assert calculator.calculate(doubled(safe), rows) == [[(x << safe) % m] for (x,) in rows]

    image = calculator.compiled(doubled(unsafe))
    with pytest.raises(interpreter.Hazard, match=complaint):
        interpreter.run(image, 0, b"")
    commands = [(0, x.to_bytes(calculator.size)) for (x,) in rows]
    results = bench.run(bench.build(Profile.MULTI), image, commands)
    assert [calculator.integers(each.reply) for each in results] != expected


def test_a_value_too_long_for_one_correction_is_found():
    def body(program):
        value = NARROW.operand(program, 0)
        program.compare(8 * value)
        return []

    with pytest.raises(interpreter.Hazard, match="too long to reduce"):
        interpreter.run(NARROW.compiled(body), 0, b"")


def test_pauses_shorten_a_program_and_change_neither_its_result_nor_its_cycles():
    def body(program):
        program.use_modulus(P256.p)
        total = program.storage.variable()
        program[total] = program.lift(program.value(program.load(field)))
        program.loop(3, lambda: program.__setitem__(total, program[total] * program[total]))
        return [program[total]]

    field = Calculator(Profile.MULTI, P256.p).field(0)
    paused, padded = (
        compiled(body, units=replace(NARROW.units, pauses=pauses)) for pauses in (True, False)
    )
    assert max(each.number for each in paused.instructions if each.op == Op.NOP) > 1
    assert len(paused.instructions) < len(padded.instructions)
    command = 0, (3).to_bytes(field.size)
    first, second = (
        bench.run(bench.build(Profile.MULTI), each, [command]) for each in (paused, padded)
    )
    assert first == second
    assert int.from_bytes(first[0].reply) == 3**8
