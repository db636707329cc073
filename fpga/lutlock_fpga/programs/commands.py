"""The whole program of the `fast` profile: dispatch, each command, and the checks around them."""

from lutlock_driver.commands import INFO_REPLY, RANDOMNESS_SIZE, Opcode, Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import Condition
from lutlock_fpga.microcode.program import Field, Program, Test
from lutlock_fpga.microcode.units import Units
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs import fixed_base, variable_base
from lutlock_fpga.programs.inversion import invert
from lutlock_fpga.programs.points import X_SCALE, Z_SCALE, P, Point, PointVariable, curve_residue
from lutlock_fpga.programs.scalar import SplitScalar

_SIZE = SECP256K1.size
_BLINDING_SIZE = 4

CURVE = Field(0, 2, secret=False)
BLINDING = Field(CURVE.end, _BLINDING_SIZE), Field(CURVE.end + _BLINDING_SIZE, _BLINDING_SIZE)
MASK = Field(BLINDING[1].end, RANDOMNESS_SIZE - 2 * _BLINDING_SIZE)
SCALAR = Field(MASK.end, _SIZE)
PEER = Field(SCALAR.end, _SIZE, secret=False), Field(SCALAR.end + _SIZE, _SIZE, secret=False)
RESULT = Field(0, _SIZE), Field(_SIZE, _SIZE)

_FAILED = Test(Condition.FAILED)


def build(units: Units, *, blinded: bool = True) -> Program:
    """Only benchmarks leave out the scalar's blinding; no build of the device does."""
    program = Program(units)
    scalar = SplitScalar(program, SCALAR, BLINDING if blinded else ())
    result = PointVariable(program)
    entries = {opcode: Block() for opcode in (Opcode.ECDH, Opcode.PUBLIC_KEY, Opcode.INFO)}
    admit, release = Block(), Block()

    program.label(program.on_command)
    for opcode, entry in entries.items():
        program.jump(entry, Test(Condition.OPCODE_IS, literal=opcode))
    program.require(Test(Condition.NEVER), Status.BAD_OPCODE)
    program.jump(program.on_cleanup)

    program.label(entries[Opcode.INFO])
    program.require(Test(Condition.LENGTH_IS, literal=0), Status.BAD_LENGTH)
    info = INFO_REPLY.pack(Profile.FAST, 1 << SECP256K1.wire_id)
    program.store(program.constant(int.from_bytes(info)), Field(0, len(info)))
    program.jump(program.on_cleanup)

    with program.subroutine(admit):
        _check_curve_and_scalar(program)

    program.label(entries[Opcode.PUBLIC_KEY])
    program.require(Test(Condition.LENGTH_IS, literal=SCALAR.end), Status.BAD_LENGTH)
    program.jump(program.on_cleanup, _FAILED)
    program.call(admit)
    program.jump(program.on_cleanup, _FAILED)
    fixed_base.multiply(program, scalar, _mask(program), result)
    program.jump(release)

    program.label(entries[Opcode.ECDH])
    program.require(Test(Condition.LENGTH_IS, literal=PEER[1].end), Status.BAD_LENGTH)
    program.jump(program.on_cleanup, _FAILED)
    program.call(admit)
    result.set(_checked_peer(program))
    program.jump(program.on_cleanup, _FAILED)
    variable_base.multiply(program, scalar, result.get(), result)

    program.label(release)
    _release(program, scalar, result)

    program.label(program.on_cleanup)
    program.wipe_and_finish()
    return program


def _check_curve_and_scalar(program: Program) -> None:
    # secp256k1's id is zero.
    program.require(Test(Condition.IS_ZERO, program.load(CURVE)), Status.BAD_CURVE)
    k = program.load(SCALAR)
    program.require(Test(Condition.NOT_ZERO, k), Status.BAD_SCALAR)
    program.require(Test(Condition.BELOW_N, k), Status.BAD_SCALAR)


def _mask(program: Program) -> Value:
    """A random factor for projective coordinates, never zero (Coron, "Resistance against
    differential power analysis for elliptic curve cryptosystems")."""
    return program.value(program.load(MASK)) + 1


def _checked_peer(program: Program) -> Point:
    """The peer's point, masked and on the scaled curve. The cofactor is 1, so its order is n."""
    coordinates = []
    for field in PEER:
        coordinate = program.load(field)
        program.require(Test(Condition.BELOW_P, coordinate), Status.BAD_POINT)
        coordinates.append(program.value(coordinate))
    x, y = coordinates
    mask = _mask(program)
    _require_zero(program, curve_residue(x, y), Status.BAD_POINT)
    return Point(x * X_SCALE * mask, y * mask, mask * Z_SCALE)


def _release(program: Program, scalar: SplitScalar, result: PointVariable) -> None:
    """Writes the affine result. The link sends it only if the status is still OK at the end."""

    def meanwhile() -> None:
        x, y, z = result.get()
        result.set(Point(x * (Z_SCALE * pow(X_SCALE, -1, P)), y * Z_SCALE, z))
        _require_zero(program, scalar.residue(), Status.FAULT)

    first, second = invert(program, result.get().z, meanwhile)
    written = [
        program.value(program.store(coordinate * first * second, field))
        for coordinate, field in zip(result.get(), RESULT, strict=False)
    ]
    _require_zero(program, curve_residue(*written), Status.FAULT)


def _require_zero(program: Program, value: Value, otherwise: Status) -> None:
    program.require(Test(Condition.IS_ZERO, program.reduce(value)), otherwise)
