"""The whole program of the `fast` profile."""

from lutlock_driver.commands import Status
from lutlock_driver.curves import SECP256K1
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import Condition
from lutlock_fpga.microcode.program import Field, Program, Test
from lutlock_fpga.microcode.units import Units
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs import fixed_base, lift, request, variable_base
from lutlock_fpga.programs.inversion import Inverter
from lutlock_fpga.programs.order import Divider
from lutlock_fpga.programs.points import X_SCALE, Z_SCALE, P, add
from lutlock_fpga.programs.scalar import SplitScalar
from lutlock_fpga.programs.weierstrass import Point, PointVariable

CURVES = (SECP256K1,)


def build(units: Units, *, blinded: bool = True) -> Program:
    """Only benchmarks leave out the scalar's blinding; no build of the device does."""
    program = Program(units)
    blinding = request.BLINDING if blinded else ()
    scalar = SplitScalar(program, request.operand(SECP256K1, 0), blinding)
    result, divider = PointVariable(program), Divider(program)
    entries = {opcode: Block() for opcode in (Opcode.PUBLIC_KEY, Opcode.ECDH, *Opcode)}
    admit, from_generator, release = Block(), Block(), Block()
    program.label(program.on_command)
    request.dispatch(program, entries)

    def check_curve() -> None:
        # secp256k1's id is zero.
        program.require(Test(Condition.IS_ZERO, program.load(request.CURVE)), Status.BAD_CURVE)

    def peer(mask: Value) -> Point:
        x, y = request.checked_peer(program, SECP256K1)
        return Point(x * X_SCALE * mask, y * mask, mask * Z_SCALE)

    with program.subroutine(admit):
        check_curve()
        request.check_scalar(program, SECP256K1)
    divider.subroutines()

    program.label(entries[Opcode.LIFT])
    request.check_length(program, SECP256K1, Opcode.LIFT)
    check_curve()
    lift.answer(program, *result.variables[:2])

    program.label(entries[Opcode.DIVIDE])
    request.check_length(program, SECP256K1, Opcode.DIVIDE)
    program.call(admit)
    program.store(divider.divide(), Field(0, SECP256K1.size))
    program.jump(program.on_cleanup)

    program.label(entries[Opcode.TWEAK])
    request.check_length(program, SECP256K1, Opcode.TWEAK)
    program.jump(from_generator)

    program.label(entries[Opcode.PUBLIC_KEY])
    request.check_length(program, SECP256K1, Opcode.PUBLIC_KEY)
    program.label(from_generator)
    program.call(admit)
    program.jump(program.on_cleanup, request.FAILED)
    fixed_base.multiply(program, scalar, request.mask(program, SECP256K1), result)
    program.jump(release, request.opcode_is(Opcode.PUBLIC_KEY))
    result.set(add(result.get(), peer(program.constant(1))))
    program.jump(release)

    program.label(entries[Opcode.ECDH])
    request.check_length(program, SECP256K1, Opcode.ECDH)
    program.call(admit)
    result.set(peer(request.mask(program, SECP256K1)))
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
