"""Scalars and points. What takes more than an addition goes to the core."""

from lutlock_driver.commands import Status
from lutlock_driver.curves import Curve
from lutlock_fpga.core_commands import (
    OPERANDS_OFFSET,
    RANDOMNESS_SIZE,
    SHAPES,
    Opcode,
    request_size,
)
from lutlock_fpga.warden import isa
from lutlock_fpga.warden.isa import Event, Op, Signal
from lutlock_fpga.warden.program import Label, Operand, Test
from lutlock_fpga.warden.programs.context import Context
from lutlock_fpga.warden.programs.drbg import Generator
from lutlock_fpga.warden.strings import CONTROLS, CORE_REPLY, CORE_REQUEST, FACTS, String


def order(curve: Curve) -> bytes:
    return curve.n.to_bytes(curve.size)


class Arithmetic:
    def __init__(self, p: Context, generator: Generator) -> None:
        self._p, self._generator = p, generator
        self._mask = p.secrets.new(RANDOMNESS_SIZE)
        self._difference = p.scratch.new(p.widest.size)
        self._on_bad_point = p.scratch.new(1, secret=False)
        self._failed = Label()

    def start(self) -> None:
        self._generator.generate(self._mask)

    def compute(self, curve: Curve, opcode: Opcode, *operands: Operand) -> String:
        """The core's result, until its next command. Any refusal is a `FAULT`, but see `blame`."""
        p, end, size = self._p, request_size(curve, opcode), SHAPES[opcode][1] * curve.size
        p.move(CORE_REQUEST[:2], curve.wire_id.to_bytes(2))
        p.move(CORE_REQUEST[OPERANDS_OFFSET:end], *operands)
        p.move(CONTROLS["core_command"], bytes([opcode]) + end.to_bytes(2))
        p.call(self._run, size)
        return CORE_REPLY[:size]

    def blame(self, status: Status) -> None:
        """The points of this command come from the host, so a bad one is refused with `status`."""
        self._p.move(self._on_bad_point, status)

    def check_scalar(self, curve: Curve, scalar: String, otherwise: Label) -> None:
        """Discloses only whether it is in 1 … n - 1."""
        p = self._p
        p.jump(otherwise, p.is_zero(scalar.disclosed))
        p.jump(otherwise, ~p.below(scalar.disclosed, order(curve)))

    def draw_scalar(self, curve: Curve, scalar: String) -> None:
        """By rejection sampling: FIPS 186-5, appendix A.2.2, but for its addition of one."""
        again = self._p.label()
        self._generator.generate(scalar)
        if spare_bits := -curve.n.bit_length() % 8:
            self._p.combine(Op.AND, scalar[0], scalar[0], 0xFF >> spare_bits)
        self.check_scalar(curve, scalar, again)

    def reduce(self, curve: Curve, dst: String, value: String) -> Test:
        """Subtracts n once, if it can be. Returns the carry, which says that it could not."""
        difference = self._difference[: curve.size]
        below = self._p.subtract(difference, value, order(curve))
        self._p.select(below, dst, then=value, otherwise=difference)
        return below

    def write_failure(self) -> None:
        p = self._p
        p.label(self._failed)
        p.require(
            p.equal(FACTS["verdict"].fields(isa.VERDICT)["status"], Status.BAD_POINT), Status.FAULT
        )
        p.require(~p.is_zero(self._on_bad_point), Status.FAULT)
        p.move(p.status, self._on_bad_point)
        p.jump(p.on_refusal)

    def _run(self, reply_size: int) -> None:
        p = self._p
        p.call(self._start_and_wait)
        whole = bytes([Status.OK, reply_size]) + sum(range(reply_size // 2)).to_bytes(2)
        p.jump(self._failed, ~p.equal(FACTS["verdict"], whole))

    def _start_and_wait(self) -> None:
        """The next command's mask is drawn while the core works, and so costs no time."""
        p = self._p
        p.move(CORE_REQUEST[2:OPERANDS_OFFSET], self._mask)
        p.signal(Signal.START_CORE)
        self._generator.generate(self._mask)
        p.wait(Event.CORE)
