"""The whole program of the `fast` profile."""

from lutlock_driver.commands import Opcode, Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import Condition
from lutlock_fpga.microcode.program import Program, Test
from lutlock_fpga.microcode.units import Units
from lutlock_fpga.programs import fixed_base, request, variable_base
from lutlock_fpga.programs.inversion import Inverter
from lutlock_fpga.programs.points import X_SCALE, Z_SCALE, P
from lutlock_fpga.programs.scalar import SplitScalar
from lutlock_fpga.programs.weierstrass import Point, PointVariable

CURVES = (SECP256K1,)


def build(units: Units, *, blinded: bool = True) -> Program:
    """Only benchmarks leave out the scalar's blinding; no build of the device does."""
    program = Program(units)
    blinding = request.BLINDING if blinded else ()
    scalar = SplitScalar(program, request.scalar_field(SECP256K1), blinding)
    result = PointVariable(program)
    entries = {Opcode.ECDH: Block(), Opcode.PUBLIC_KEY: Block()}
    admit, release = Block(), Block()
    request.dispatch(program, Profile.FAST, CURVES, entries)

    with program.subroutine(admit):
        # secp256k1's id is zero.
        program.require(Test(Condition.IS_ZERO, program.load(request.CURVE)), Status.BAD_CURVE)
        request.check_scalar(program, SECP256K1)

    program.label(entries[Opcode.PUBLIC_KEY])
    request.check_length(program, SECP256K1, Opcode.PUBLIC_KEY)
    program.call(admit)
    program.jump(program.on_cleanup, request.FAILED)
    fixed_base.multiply(program, scalar, request.mask(program, SECP256K1), result)
    program.jump(release)

    program.label(entries[Opcode.ECDH])
    request.check_length(program, SECP256K1, Opcode.ECDH)
    program.call(admit)
    mask = request.mask(program, SECP256K1)
    x, y = request.checked_peer(program, SECP256K1)
    result.set(Point(x * X_SCALE * mask, y * mask, mask * Z_SCALE))
    program.jump(program.on_cleanup, request.FAILED)
    variable_base.multiply(program, scalar, result.get(), result)

    program.label(release)

    def meanwhile() -> None:
        x, y, z = result.get()
        result.set(Point(x * (Z_SCALE * pow(X_SCALE, -1, P)), y * Z_SCALE, z))
        request.require_zero(program, scalar.residue(), Status.FAULT)

    first, second = Inverter(program).invert(result.get().z, meanwhile)
    x, y, _ = result.get()
    request.release(program, SECP256K1, x * first * second, y * first * second)

    program.label(program.on_cleanup)
    program.wipe_and_finish()
    return program
