"""What every profile does with a request: where its fields lie, and the checks on them."""

from collections.abc import Mapping

from lutlock_driver.commands import Status
from lutlock_driver.curves import Curve
from lutlock_fpga.core_commands import RANDOMNESS_SIZE, Opcode, request_size
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import Condition
from lutlock_fpga.microcode.program import Field, Integer, Program, Test
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs.weierstrass import curve_residue

_BLINDING_SIZE = 4

CURVE = Field(0, 2, secret=False)
BLINDING = Field(CURVE.end, _BLINDING_SIZE), Field(CURVE.end + _BLINDING_SIZE, _BLINDING_SIZE)
MASK = Field(BLINDING[1].end, RANDOMNESS_SIZE - 2 * _BLINDING_SIZE)

FAILED = Test(Condition.FAILED)


def operand(curve: Curve, index: int) -> Field:
    """The first is the scalar."""
    return Field(MASK.end + index * curve.size, curve.size)


def dispatch(program: Program, entries: Mapping[Opcode, Block]) -> None:
    """Goes to the opcode's entry, or refuses it."""
    for opcode, entry in entries.items():
        program.jump(entry, opcode_is(opcode))
    refuse(program, Status.BAD_OPCODE)


def opcode_is(opcode: Opcode) -> Test:
    return Test(Condition.OPCODE_IS, literal=opcode)


def refuse(program: Program, status: Status) -> None:
    program.require(Test(Condition.NEVER), status)
    program.jump(program.on_cleanup)


def check_length(program: Program, curve: Curve, opcode: Opcode) -> None:
    """Leaves at once if it is wrong, so that nothing past the end is read."""
    size = request_size(curve, opcode)
    program.require(Test(Condition.LENGTH_IS, literal=size), Status.BAD_LENGTH)
    program.jump(program.on_cleanup, FAILED)


def check_scalar(program: Program, curve: Curve) -> None:
    k = program.load(operand(curve, 0), bound=curve.n)
    program.require(Test(Condition.NOT_ZERO, k), Status.BAD_SCALAR)
    program.require(Test(Condition.BELOW, k), Status.BAD_SCALAR)


def checked_peer(program: Program, curve: Curve) -> tuple[Value, Value]:
    """Every curve here has cofactor 1, so a point on it has order n."""
    coordinates = []
    for index in (1, 2):
        coordinate = program.load(operand(curve, index), bound=curve.p)
        program.require(Test(Condition.BELOW, coordinate), Status.BAD_POINT)
        coordinates.append(program.lift(program.value(coordinate)))
    x, y = coordinates
    require_zero(program, curve_residue(curve, x, y), Status.BAD_POINT)
    return x, y


def mask(program: Program, curve: Curve) -> Value:
    """A random factor for projective coordinates, never zero (Coron, "Resistance against
    differential power analysis for elliptic curve cryptosystems")."""
    shorter_than_p = Field(MASK.offset, min(MASK.size, curve.size - 2))
    return program.value(program.load(shorter_than_p)) + program.constant(1)


def release(program: Program, curve: Curve, x: Value, y: Value) -> None:
    """Writes a point, and checks it as written. The link sends it only if the status stays OK."""

    def read_back(stored: Integer) -> Value:
        coordinate = program.value(stored)
        # A register wider than the field could hold x ± p, which is on the curve just as x is.
        if WORD_BITS * program.units.words > curve.p.bit_length():
            program.require(Test(Condition.BELOW, program.compare(coordinate)), Status.FAULT)
        return program.lift(coordinate)

    x = read_back(program.store(x, Field(0, curve.size)))
    stored = program.store(y, Field(curve.size, curve.size))
    # No point has y = 0. A unit that made every value zero would pass all the other checks.
    program.require(Test(Condition.NOT_ZERO, stored), Status.FAULT)
    y = read_back(stored)
    require_zero(program, curve_residue(curve, x, y), Status.FAULT)


def require_zero(program: Program, value: Value, otherwise: Status) -> None:
    program.require(Test(Condition.IS_ZERO, program.reduce(value)), otherwise)
