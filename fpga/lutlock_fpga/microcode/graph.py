"""A program before scheduling: basic blocks of operations, and what must come before what."""

from dataclasses import dataclass, field

from lutlock_fpga.microcode.isa import Instruction
from lutlock_fpga.microcode.units import Units


class CompileError(Exception):
    """The program asks for something that the core cannot do."""


class LeakError(CompileError):
    """A branch or an address of the program depends on a secret."""


@dataclass(eq=False)
class Operation:
    """An instruction whose cycle, and perhaps whose registers, are still open."""

    instruction: Instruction
    latency: int
    a: Operation | None = None
    """Where given, the operation whose result register fills field a. Likewise b."""
    b: Operation | None = None
    after: list[tuple[Operation, int]] = field(default_factory=list)
    """Operations that must issue first, each by at least so many cycles."""
    takers: list[Operation] = field(default_factory=list)
    """For a multiplication: the additions that take its product as it passes."""
    product: Operation | None = None
    """For such an addition: its multiplication."""

    @property
    def leader(self) -> Operation:
        """A multiplication and its takers are scheduled together, as a group that it names."""
        return self.product or self

    def needs(self) -> list[Operation]:
        """The other groups that must be placed before the one that this operation leads."""
        earlier = (op.leader for member in (self, *self.takers) for op, _ in member.after)
        return [leader for leader in dict.fromkeys(earlier) if leader is not self]

    def waits_for(self, other: Operation) -> bool:
        """Whether this operation has to issue after `other`, or along with it."""
        if self is other.product:
            return False
        seen: set[Operation] = set()
        frontier = {self.leader}
        while frontier:
            seen |= frontier
            frontier = {need for group in frontier for need in group.needs()} - seen
        return other.leader in seen


@dataclass(eq=False)
class Block:
    """Straight-line code. Every result has landed by the time the next block starts."""

    operations: list[Operation] = field(default_factory=list)
    exit: Operation | None = None
    """A jump, or the like. Without one, control falls into the next block."""
    target: Block | None = None
    repeats: int = 1
    units: Units = field(init=False)
    """As they are set where the block is placed."""


class Latch:
    """The one result that a unit holds. Keeps its writes and reads in program order."""

    def __init__(self, hold: int = 1) -> None:
        """`hold` is for how many cycles after a read issues the value must stay."""
        self._hold = hold
        self._reader: Operation | None = None
        self.writer: Operation | None = None

    def read(self, operation: Operation, delay: int = 0) -> None:
        self._follow(operation, 1, delay)
        self._reader = operation

    def write(self, operation: Operation) -> None:
        self._follow(operation, self._hold, 0)
        self.writer, self._reader = operation, None

    def _follow(self, operation: Operation, gap: int, delay: int) -> None:
        if self.writer:
            operation.after.append((self.writer, self.writer.latency + delay))
        if self._reader:
            operation.after.append((self._reader, gap))
