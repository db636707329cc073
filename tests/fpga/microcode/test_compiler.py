import math
import random
from dataclasses import replace

import pytest

from lutlock_driver.commands import Status
from lutlock_fpga.microcode import interpreter, isa
from lutlock_fpga.microcode import program as language
from lutlock_fpga.microcode.graph import Block, CompileError
from lutlock_fpga.microcode.isa import Condition, Instruction, Op
from tests.fpga.microcode.small_programs import UNITS, P, compiled, run, slot


def random_formula(seed):
    """The same function works on Python's integers and on the compiler's values."""

    def formula(*inputs):
        rng = random.Random(seed)
        values, unused = list(inputs), set(range(len(inputs)))
        for _ in range(rng.randrange(1, 30)):
            chosen = [rng.randrange(max(0, len(values) - 5), len(values)) for _ in range(2)]
            a, b = (values[i] * rng.choice([1, 1, 1, 1, -1, 2, -4, 8, 21]) for i in chosen)
            value = rng.choice([lambda a, b: a * b, lambda a, b: a + b, lambda a, b: a - b])(a, b)
            values.append(value % P if isinstance(value, int) else value)
            unused = unused - set(chosen) | {len(values) - 1}
        return [values[i] for i in sorted(unused)]

    return formula


@pytest.mark.parametrize("seed", range(150))
def test_any_formula_compiles_to_its_value_on_any_datapath(seed):
    rng = random.Random(seed)
    units = replace(
        UNITS, add=rng.randint(2, 6), product=rng.randint(2, 14), product_interval=rng.randint(1, 5)
    )
    if seed % 2:
        units = replace(units, multipliers=rng.randint(1, 3), occupancy=rng.randint(1, 30))
    formula, inputs = random_formula(seed), [rng.randrange(P) for _ in range(3)]
    image = compiled(lambda _, *values: formula(*values), len(inputs), units)
    assert run(image, *inputs) == formula(*inputs)


@pytest.mark.parametrize("unroll", [1, 2, 6])
def test_variables_carry_values_round_a_loop(unroll):
    def body(program, a, b):
        older, newer = program.storage.variable(), program.storage.variable()
        program[older], program[newer] = a, b

        def step():
            program[older], program[newer] = program[newer], program[older] * program[newer] + 1

        program.loop(6, step, unroll=unroll)
        return [program[older], program[newer]]

    a, b = 3, P - 5
    for _ in range(6):
        a, b = b, (a * b + 1) % P
    assert run(compiled(body, 2), 3, P - 5) == [a, b]


def test_variables_can_change_places():
    def body(program, *values):
        variables = [program.storage.variable() for _ in values]
        for variable, value in zip(variables, values, strict=True):
            program[variable] = value
        program.label(Block())
        a, b, c = variables
        program[a], program[b], program[c] = program[b], program[a], program[b]
        program.label(Block())
        return [program[variable] for variable in variables]

    assert run(compiled(lambda program, x, y: body(program, x, y, x + y), 2), 5, 7) == [7, 5, 7]


def test_a_subroutine_returns_to_each_caller():
    def body(program, x):
        square, done, held = Block(), Block(), program.storage.variable()
        program[held] = x
        program.call(square)
        program[held] = program[held] + 1
        program.call(square)
        program.jump(done)
        with program.subroutine(square):
            program[held] = program[held] * program[held]
        program.label(done)
        return [program[held]]

    assert run(compiled(body, 1), 3) == [100]


def test_the_first_failure_is_reported_and_nothing_is_replied():
    def body(program, x):
        program.require(language.Test(Condition.NOT_ZERO, program.reduce(x)), Status.BAD_SCALAR)
        program.require(language.Test(Condition.NEVER), Status.BAD_POINT)
        return [x]

    for value, status in ((P, Status.BAD_SCALAR), (1, Status.BAD_POINT)):
        outcome = interpreter.run(compiled(body, 1), 0, value.to_bytes(32))
        assert (outcome.status, outcome.reply) == (status, b"")


def outlives_its_block(program, x):
    program.label(Block())
    return [x]


def stale_integer(program, x):
    first = program.reduce(x)
    program.load(slot(0))
    return [program.value(first)]


def nested_calls(program, _):
    with program.subroutine(Block()):
        program.call(Block())


def nested_loops(program, _):
    program.loop(2, lambda: program.loop(2, lambda: None))


def too_many_live_values(program, x):
    for _ in range(len(isa.WORKING) - 1):
        program.storage.variable()
    return [(x + 1) * (x + 2)]


def unused_product(_, x):
    return [x, x * x][:1]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (outlives_its_block, "outlive its block"),
        (stale_integer, "overwritten since"),
        (nested_calls, "cannot nest"),
        (nested_loops, "counter is in use"),
        (too_many_live_values, "out of registers"),
        (unused_product, "never used"),
        (lambda program, x: None, "never used"),
        (lambda program, x: [program.jump(Block()), program.store(x, slot(0))], "outlive"),
        (lambda program, x: [program.lookup(program.storage.table())], "needs a digit"),
    ],
)
def test_what_the_core_cannot_do_is_refused(body, message):
    with pytest.raises(CompileError, match=message):
        compiled(body, 1)


@pytest.mark.parametrize(
    "slower", ["add", "product", "product_interval", "integer_overhead", "divsteps_overhead"]
)
def test_the_interpreter_notices_a_schedule_that_is_too_tight(slower):
    def body(program, x, y):
        program.start_divsteps(x, program.units.modulus)
        return [program.matrix(1)[0], (x * y + y * y) * x]

    image = compiled(body, 2)
    assert len(run(image, 2, 3)) == 2
    with pytest.raises(interpreter.Hazard):
        run(replace(image, units=replace(UNITS, **{slower: getattr(UNITS, slower) + 3})), 2, 3)


def serial(copies):
    return replace(UNITS, product=260, multipliers=copies, occupancy=257, pauses=True)


def twelve_products(_, x):
    products = [(x + term) * x for term in range(1, 13)]
    return [sum(products[1:], products[0])]


@pytest.mark.parametrize("copies", [1, 2, 4, 5, 12])
def test_products_are_shared_among_the_copies_of_a_multiplier(copies):
    outcome = interpreter.run(compiled(twelve_products, 1, serial(copies)), 0, (2).to_bytes(32))
    assert int.from_bytes(outcome.reply) == sum((2 + term) * 2 for term in range(1, 13))
    # The wipe is one round more, and all else takes less than two.
    assert 1 <= len(outcome.addresses) // 257 - math.ceil(12 / copies) <= 2


@pytest.mark.parametrize("change", [{"multipliers": 3}, {"occupancy": 270}])
def test_the_interpreter_notices_a_product_dealt_to_a_busy_copy(change):
    image = compiled(twelve_products, 1, serial(4))
    with pytest.raises(interpreter.Hazard, match="busy"):
        run(replace(image, units=replace(image.units, **change)), 2)


def test_the_interpreter_notices_digits_taken_from_redundant_limbs():
    with pytest.raises(interpreter.Hazard, match="exact"):
        run(compiled(lambda program, x: program.digit(x + 1), 1), 5)


def test_parity_covers_the_word_and_its_address():
    instruction = Instruction(Op.ADD, dst=3, a=900, b=7, mode=21)
    for address in (0, 1, 6, 4095):
        assert instruction.encode(address).bit_count() % 2 == address.bit_count() % 2
    with pytest.raises(ValueError, match="dst=128"):
        Instruction(Op.ADD, dst=128).encode(0)
