"""Wraps a few lines of microcode into a whole program, and runs it on the interpreter."""

from lutlock_driver.commands import Profile
from lutlock_fpga import profiles
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.microcode.program import Field, Program

UNITS = profiles.BUILDS[Profile.FAST].units
P = UNITS.modulus
SIZE = 32


def slot(index, secret=True):
    return Field(SIZE * index, SIZE, secret)


def compiled(body, inputs=0, units=UNITS):
    """`body` takes the program and its input values, and returns the values to reply with."""
    program = Program(units)
    program.label(program.on_command)
    values = [program.value(program.load(slot(index))) for index in range(inputs)]
    for index, value in enumerate(body(program, *values) or []):
        program.store(value, slot(index))
    program.label(program.on_cleanup)
    program.wipe_and_finish()
    return assemble(program)


def run(image, *inputs):
    reply = interpreter.run(image, 0, b"".join(value.to_bytes(SIZE) for value in inputs)).reply
    return [int.from_bytes(reply[start : start + SIZE]) for start in range(0, len(reply), SIZE)]
