"""Small programs that put the field units to work, in place of the device's own."""

from lutlock_driver.commands import Profile, Status
from lutlock_fpga import profiles
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.microcode.program import Field, Program
from lutlock_fpga.simulator import bench
from tests.fpga.core.cases import SIZE, encoded

UNITS = profiles.BUILDS[Profile.FAST].units


def compiled(body):
    """An image whose one command replies with the values that `body(program)` returns."""
    program = Program(UNITS)
    program.label(program.on_command)
    for index, value in enumerate(body(program)):
        program.store(value, Field(index * SIZE, SIZE))
    program.label(program.on_cleanup)
    program.wipe_and_finish()
    return assemble(program)


def operand(program, index):
    """Any 256 bits of the request, as they are."""
    return program.value(program.load(Field(index * SIZE, SIZE)))


def run(body, rows):
    """The RTL's results for each row of operands."""
    return bench.run(bench.build(), compiled(body), [(0, encoded(*row)) for row in rows])


def calculate(body, rows):
    results = run(body, rows)
    assert {result.status for result in results} == {Status.OK}
    return [integers(result.reply) for result in results]


def integers(reply):
    return [int.from_bytes(reply[start : start + SIZE]) for start in range(0, len(reply), SIZE)]
