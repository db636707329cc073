"""The compiler refuses every way to make a branch or an address depend on a secret.

Each leaky program has a twin on a public input, which shows that secrecy is what is refused.
"""

import pytest

from lutlock_fpga.microcode import program as language
from lutlock_fpga.microcode.graph import Block, CompileError, LeakError
from lutlock_fpga.microcode.isa import Condition
from tests.fpga.microcode.small_programs import compiled, slot


def skip_if_zero(program, integer):
    skip = Block()
    program.jump(skip, language.Test(Condition.IS_ZERO, integer))
    program.label(skip)


def branch_on_input(program, field):
    skip_if_zero(program, program.load(field))


def branch_on_arithmetic(program, field):
    x = program.value(program.load(field))
    skip_if_zero(program, program.reduce(1 + program.constant(5) * -(x * x), drop_bits=128))


def branch_on_reply(program, field):
    skip_if_zero(program, program.store(program.value(program.load(field)), slot(0)))


def launder_through_variable(program, field):
    public = program.storage.variable(secret=False)
    program[public] = program.value(program.load(field))
    program.label(Block())
    skip_if_zero(program, program.reduce(program[public]))


@pytest.mark.parametrize(
    "body", [branch_on_input, branch_on_arithmetic, branch_on_reply, launder_through_variable]
)
def test_a_branch_on_a_secret_is_refused(body):
    compiled(lambda program: body(program, slot(0, secret=False)))
    with pytest.raises(LeakError):
        compiled(lambda program: body(program, slot(0, secret=True)))


def looked_up(program, x):
    program.digit(x)
    return program.lookup(program.storage.constant_table(range(8)))


def matrix_entry(program, x):
    program.start_divsteps(x, program.units.modulus)
    return program.matrix(1)[0]


def kept(program, x):
    variable = program.storage.variable()
    program[variable] = x
    program.label(Block())
    return program[variable]


@pytest.mark.parametrize("derive", [looked_up, matrix_entry, kept])
def test_secrecy_follows_a_value_through_every_unit(derive):
    with pytest.raises(LeakError, match="branch"):
        compiled(lambda program, x: skip_if_zero(program, program.reduce(derive(program, x))), 1)


@pytest.mark.parametrize(
    "body",
    [
        lambda program, x: [x if x else -x],
        lambda program, x: [x if x == 0 else -x],
        lambda program, x: [program[program.storage.table().entry(x)]],
        lambda program, x: program.count(x),
        lambda program, x: program.loop(x, lambda: None),
        lambda program, x: program.load(language.Field(x, 32)),
        lambda program, x: program.reduce(x, drop_bits=x),
    ],
)
def test_a_secret_cannot_steer_python_or_become_an_address(body):
    with pytest.raises(LeakError):
        compiled(body, 1)


def test_a_test_cannot_hide_its_subject():
    def body(program):
        program.load(slot(0))
        program.jump(program.on_cleanup, language.Test(Condition.IS_ZERO))

    with pytest.raises(CompileError, match="subject"):
        compiled(body)
