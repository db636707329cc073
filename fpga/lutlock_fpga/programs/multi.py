"""The whole program of the `multi` profile: one routine, compiled for each curve's own timing.

The scalar is blinded as k·P = (k/r)·(r·P), with a short random r (Trichina and Bellezza,
"Implementation of elliptic curve cryptography with built-in counter measures against side channel
attacks"). The usual k + r·n would leave much of k bare, since a NIST curve's order is mostly ones.
"""

from lutlock_driver.commands import Status
from lutlock_driver.curves import CURVES, SECP256K1, Curve
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import DIGIT_BITS, TABLE_SIZE, Condition
from lutlock_fpga.microcode.program import Field, Program, Test
from lutlock_fpga.microcode.units import Units
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs import digits, lift, request
from lutlock_fpga.programs.inversion import Inverter
from lutlock_fpga.programs.weierstrass import Point, PointVariable, add, double

_BLINDING = request.BLINDING[0]
_BLINDING_WINDOWS = 8 * _BLINDING.size // DIGIT_BITS


def build(units: Units) -> Program:
    program = Program(units)
    routine = _Routine(program)
    select, entries = Block(), {curve: Block() for curve in CURVES}
    program.label(program.on_command)
    request.dispatch(program, dict.fromkeys(Opcode, select))

    program.label(select)
    program.require(Test(Condition.LENGTH_REACHES, literal=request.CURVE.end), Status.BAD_LENGTH)
    program.jump(program.on_cleanup, request.FAILED)
    for curve in CURVES:  # Their ids count up from zero.
        program.jump(entries[curve], _asks_for_at_most(program, curve))
    request.refuse(program, Status.BAD_CURVE)

    for curve, entry in entries.items():
        program.label(entry)
        routine.write(curve)

    program.label(program.on_cleanup)
    program.wipe_and_finish()
    return program


def _asks_for_at_most(program: Program, curve: Curve) -> Test:
    return Test(Condition.BELOW, program.load(request.CURVE, bound=curve.wire_id + 1))


class _Routine:
    """Holds the variables, which all curves share."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._point = PointVariable(program)
        self._tables = [program.storage.table() for _ in Point._fields]
        self._entries = program.storage.variable()
        self._digits = digits.Digits(program)
        self._inverter = Inverter(program)

    def write(self, curve: Curve) -> None:
        program, scalar = self._program, self._digits
        tabulate, multiply, tweak, release = Block(), Block(), Block(), Block()
        others = {opcode: Block() for opcode in (Opcode.DIVIDE, Opcode.LIFT)}

        def multiply_point(windows: int) -> None:
            program.call(tabulate)
            program.count(windows - 1)
            program.call(multiply)

        def operand(index: int) -> Value:
            return program.lift(program.value(program.load(request.operand(curve, index))))

        program.use_modulus(curve.p)
        # A jump taken too early would pass the other checks: secp256k1 and P-256 are of one size.
        program.require(_asks_for_at_most(program, curve), Status.FAULT)
        for opcode, entry in others.items():
            program.jump(entry, request.opcode_is(opcode))
        self._admit(curve)
        scalar.start(program.value(program.load(_BLINDING)))
        multiply_point(_BLINDING_WINDOWS)

        windows = -(-curve.n.bit_length() // DIGIT_BITS)
        program.use_modulus(curve.n)
        first, second = self._inverter.invert(scalar.consumed(), lambda: None)
        scalar.recode(operand(0) * first * second, windows)
        program.use_modulus(curve.p)
        multiply_point(windows)

        # Both k and r are read afresh, so this finds a wrong digit in either multiplication.
        # -n lies in another word than n, so a spoiled modulus cannot vouch for itself.
        program.use_modulus(-curve.n)
        encoded = program.lift(program.value(program.load(_BLINDING)))
        r = 2 * encoded - digits.offset(_BLINDING_WINDOWS)
        request.require_zero(program, operand(0) - scalar.consumed() * r, Status.FAULT)

        program.use_modulus(curve.p)
        program.jump(tweak, request.opcode_is(Opcode.TWEAK))
        program.label(release)
        first, second = self._inverter.invert(self._point.get().z, lambda: None)
        (x, y, _), inverse = self._point.get(), first * second
        request.release(program, curve, x * inverse, y * inverse)
        program.jump(program.on_cleanup)

        program.label(tweak)
        peer = Point(*request.checked_peer(program, curve), program.element(1))
        self._point.set(add(curve, self._point.get(), peer))
        program.jump(release)

        with program.subroutine(tabulate):
            self._tabulate(curve)
        with program.subroutine(multiply):
            self._multiply(curve)

        program.label(others[Opcode.LIFT])
        if curve == SECP256K1:
            request.check_length(program, curve, Opcode.LIFT)
            lift.answer(program, *self._point.variables[:2])
        else:
            request.refuse(program, Status.BAD_CURVE)

        program.label(others[Opcode.DIVIDE])
        request.check_length(program, curve, Opcode.DIVIDE)
        request.check_scalar(program, curve)
        program.use_modulus(curve.n)
        first, second = self._inverter.invert(operand(0), lambda: None)
        quotient = (operand(1) + operand(2) * operand(3)) * first * second
        program.store(quotient, Field(0, curve.size))
        program.jump(program.on_cleanup)

    def _admit(self, curve: Curve) -> None:
        """Leaves the peer's point, or the generator, masked."""
        program, point = self._program, self._point
        with_peer, generator, checked = Block(), Block(), Block()
        for opcode in (Opcode.ECDH, Opcode.TWEAK):
            program.jump(with_peer, request.opcode_is(opcode))
        request.check_length(program, curve, Opcode.PUBLIC_KEY)
        program.label(generator)
        point.set(Point(*map(program.element, (curve.gx, curve.gy, 1))))
        program.jump(checked)

        program.label(with_peer)
        request.check_length(program, curve, Opcode.ECDH)
        program.jump(generator, request.opcode_is(Opcode.TWEAK))
        point.set(Point(*request.checked_peer(program, curve), program.element(1)))

        program.label(checked)
        request.check_scalar(program, curve)
        (x, y, _), mask = point.get(), request.mask(program, curve)
        point.set(Point(x * mask, y * mask, mask))
        program.jump(program.on_cleanup, request.FAILED)

    def _tabulate(self, curve: Curve) -> None:
        """P, 3P … 15P. Each is made in the last entry, as the others move down one.

        The entries are counted, since a flipped loop counter would leave other multiples of P.
        """
        program, point = self._program, self._point

        def entry(index: int) -> Point:
            return Point(*(program[table.entry(index)] for table in self._tables))

        def fill(entries: list[Point]) -> None:
            for index, multiple in enumerate(entries):
                for table, coordinate in zip(self._tables, multiple, strict=True):
                    program[table.entry(index)] = coordinate

        def extend() -> None:
            fill([*map(entry, range(1, TABLE_SIZE)), add(curve, entry(-1), point.get())])
            program[self._entries] += program.constant(1)

        fill([point.get()] * TABLE_SIZE)
        point.set(double(curve, point.get()))
        program[self._entries] = program.constant(1)
        program.loop(TABLE_SIZE - 1, extend)
        missing = TABLE_SIZE * program.constant(1) - program[self._entries]
        request.require_zero(program, missing, Status.FAULT)

    def _multiply(self, curve: Curve) -> None:
        """Fixed windows, from the one that the counter names down."""
        program, point = self._program, self._point

        def term() -> Point:
            self._digits.select()
            xs, ys, zs = self._tables
            x, y, z = program.lookup(xs), program.lookup(ys, signed=True), program.lookup(zs)
            self._digits.consume()
            return Point(x, y, z)

        def advance() -> None:
            total = point.get()
            for _ in range(DIGIT_BITS):
                total = double(curve, total)
            point.set(add(curve, total, term()))

        point.set(term())
        program.count_off(advance)
