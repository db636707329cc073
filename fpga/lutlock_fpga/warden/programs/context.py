"""What every part of the program shares: the memory, and the way a command ends."""

from collections.abc import Sequence

from lutlock_driver import keys
from lutlock_driver.commands import (
    ANSWER_HEADER,
    COMMAND_HEADER,
    DESCRIPTION,
    MAX_SCHNORR_MESSAGE,
    Status,
)
from lutlock_driver.curves import SECP256K1, Curve
from lutlock_fpga.warden import isa
from lutlock_fpga.warden.program import Label, Operand, Program, Test
from lutlock_fpga.warden.strings import String, Zone

HASH_SIZE = 32


class Context(Program):
    def __init__(self, curves: Sequence[Curve]) -> None:
        super().__init__()
        self.widest = widest = max(curves, key=lambda curve: curve.size)
        self.constant(bytes(widest.size))  # Every shorter run of zeros then shares these.

        self.scratch = Zone(range(0x780))
        """Wiped after every command, so a command finds it all zero."""
        self.secrets = Zone(range(0x780, 0x9C0))
        """Wiped when the device stops."""
        self.description = Zone(range(0x9C0, isa.CONSTANTS.start)).new(DESCRIPTION.size).disclosed
        self.model, self.condition, self.traits, self.identity = self.description.split(3, 1, 1, 33)

        with_point = keys.size(widest) + 2 * widest.size
        with_message = keys.size(SECP256K1) + HASH_SIZE + MAX_SCHNORR_MESSAGE
        self.message = self.scratch.new(COMMAND_HEADER.size + max(with_point, with_message))
        self.command, self.options = self.message.disclosed.split(1, 1)
        self.arguments = self.message[COMMAND_HEADER.size :]
        self.answer = self.scratch.new(ANSWER_HEADER.size + with_point, secret=False)
        self.status, self.recovery_id = self.answer.split(1, 1)
        self.message_size, self.answer_size = (self.scratch.new(1, secret=False) for _ in range(2))

        self.on_refusal, self.on_answer = Label(), Label()
        self._refusals: dict[Status, Label] = {}

    def refusal(self, status: Status) -> Label:
        """Where to go in order to end the command so, from any depth of calls."""
        return self._refusals.setdefault(status, Label())

    def require(self, test: Test, otherwise: Status) -> None:
        self.jump(self.refusal(otherwise), ~test)

    def take_arguments(self, *sizes: int) -> list[String]:
        """Those of a sealed command, which must be all that it has."""
        self.require(
            self.equal(self.message_size, COMMAND_HEADER.size + sum(sizes)), Status.BAD_LENGTH
        )
        return self.arguments.split(*sizes)

    def respond(self, *parts: Operand) -> None:
        """Ends a sealed command with this answer."""
        size = ANSWER_HEADER.size + sum(len(self.constant(part)) for part in parts)
        if parts:
            self.move(self.answer[ANSWER_HEADER.size : size], *parts)
        self.move(self.answer_size, size)
        self.jump(self.on_answer)

    def write_refusals(self) -> None:
        for status, label in self._refusals.items():
            self.label(label)
            self.move(self.status, status)
            self.jump(self.on_refusal)
