"""The language that the warden's program is written in. It refuses what would leak:

- A secret reaches a public string, the reply among them, only through the cipher.
- A jump depends on public strings alone. `select` chooses between secrets in constant time.

`String.disclosed` is the one way round both.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from lutlock_fpga.microcode.graph import CompileError, LeakError
from lutlock_fpga.warden import isa
from lutlock_fpga.warden.isa import Condition, Event, Instruction, Op, Signal, Source
from lutlock_fpga.warden.strings import CONTROLS, NOWHERE, STREAMS, String

Operand = String | bytes | int
"""An integer stands for one byte."""

_OPPOSITES = {Condition.ZERO: Condition.NOT_ZERO, Condition.CARRY: Condition.NO_CARRY}
_OPPOSITES |= {value: key for key, value in _OPPOSITES.items()}


class Label:
    pass


@dataclass(frozen=True)
class Test:
    """A flag, as the last instruction on strings left it."""

    condition: Condition
    secret: bool
    made_at: int

    def __invert__(self) -> Test:
        return replace(self, condition=_OPPOSITES[self.condition])

    @property
    def disclosed(self) -> Test:
        return replace(self, secret=False)


@dataclass(frozen=True)
class Image:
    instructions: list[Instruction]
    constants: bytes

    @property
    def rom_bits(self) -> int:
        return (len(self.instructions) - 1).bit_length()


class Program:
    def __init__(self) -> None:
        self._code: list[Instruction] = []
        self._constants = bytearray()
        self._labels: dict[Label, int] = {}
        self._targets: dict[int, Label] = {}
        self._subroutines: dict[object, Label] = {}
        self._unwritten: list[tuple[Label, Callable[[], None]]] = []
        self._callers: dict[Label, set[Label]] = {}
        self._writing = Label()

    # Strings

    def constant(self, value: Operand) -> String:
        if isinstance(value, String):
            return value
        data = bytes([value]) if isinstance(value, int) else value
        if data not in self._constants:
            self._constants += data
        address = isa.CONSTANTS.start + self._constants.index(data)
        return String(address, len(data), sink=None, secret=False)

    def move(self, dst: String, *parts: Operand) -> None:
        """The parts, one after another. They must fill `dst`, unless it is a stream."""
        strings = [self.constant(part) for part in parts]
        if dst.sink in STREAMS or len(strings) == 1:
            places = [dst] * len(strings)
        else:
            sizes = [len(string) for string in strings[:-1]]
            places = dst.split(*sizes, len(dst) - sum(sizes))
        for place, string in zip(places, strings, strict=True):
            self.combine(Op.MOVE, place, string)

    def zero(self, dst: String) -> None:
        self.move(dst, bytes(len(dst)))

    def combine(
        self, op: Op, dst: String, a: Operand, b: Operand | None = None, *, big_endian: bool = False
    ) -> Test:
        """Returns the carry of a sum or a difference, and otherwise whether the result is zero."""
        a = self.constant(a)
        b = replace(a, source=Source.MEMORY) if b is None else self.constant(b)
        if a.source is None or b.source != Source.MEMORY or dst.sink is None:
            raise CompileError("a is not readable, b is not in memory, or dst is not writable")
        if len(b) != len(a) or (dst.sink not in STREAMS and len(dst) != len(a)):
            raise CompileError(f"strings of {len(dst)}, {len(a)} and {len(b)} bytes do not match")
        secret = op != Op.ENCRYPT and (a.secret or b.secret or op in (Op.CIPHER, Op.DECRYPT))
        if secret and not dst.secret:
            raise LeakError("a secret is written to a public string")
        first = len(a) - 1 if big_endian else 0
        places = (string.address + first for string in (dst, a, b))
        self._code.append(
            Instruction(op, a.source, dst.sink, a.variable, big_endian, len(a), *places)
        )
        flag = Condition.CARRY if op in (Op.ADD, Op.SUBTRACT) else Condition.ZERO
        return Test(flag, secret, len(self._code))

    def add(self, dst: String, a: Operand, b: Operand) -> Test:
        return self.combine(Op.ADD, dst, a, b, big_endian=True)

    def subtract(self, dst: String, a: Operand, b: Operand) -> Test:
        return self.combine(Op.SUBTRACT, dst, a, b, big_endian=True)

    def select(self, carry: Test, dst: String, *, then: Operand, otherwise: Operand) -> None:
        since = self._code[carry.made_at :]
        if any(each.op in (Op.ADD, Op.SUBTRACT, Op.CALL) for each in since):
            raise CompileError("the carry has been overwritten since")
        if carry.secret and not dst.secret:
            raise LeakError("a secret chooses what is written to a public string")
        pair = {Condition.CARRY: (otherwise, then), Condition.NO_CARRY: (then, otherwise)}
        self.combine(Op.SELECT, dst, *pair[carry.condition])

    def set_length(self, byte: Operand) -> None:
        """For each `String.varying` from here on."""
        self.move(CONTROLS["length"], byte)

    def wipe(self, addresses: range) -> None:
        words = range(addresses.start, addresses.stop, 2)
        for start in range(0, len(words), isa.MAX_LENGTH):
            part = words[start : start + isa.MAX_LENGTH]
            self._code.append(
                Instruction(Op.WIPE, sink=isa.Sink.MEMORY, length=len(part), dst=part[0])
            )

    # Tests

    def equal(self, a: Operand, b: Operand) -> Test:
        return self.combine(Op.XOR, NOWHERE, a, b)

    def is_zero(self, a: String) -> Test:
        return self.combine(Op.MOVE, NOWHERE, a)

    def has(self, byte: String, bits: int) -> Test:
        return ~self.combine(Op.AND, NOWHERE, byte, bits)

    def below(self, a: Operand, b: Operand) -> Test:
        return self.subtract(NOWHERE, a, b)

    # Control

    def label(self, label: Label | None = None) -> Label:
        label = label or Label()
        self._labels[label] = len(self._code)
        return label

    def jump(self, target: Label, test: Test | None = None) -> None:
        if test and test.secret:
            raise LeakError("a branch depends on a secret")
        if test and test.made_at != len(self._code):
            raise CompileError("a test must come just before its jump")
        self._targets[len(self._code)] = target
        self._code.append(Instruction(Op.JUMP, b=test.condition if test else Condition.ALWAYS))

    @contextmanager
    def when(self, test: Test) -> Iterator[None]:
        end = Label()
        self.jump(end, ~test)
        yield
        self.label(end)

    def call(self, body: Callable[..., None], *arguments: object) -> None:
        """Calls `body(*arguments)` as a subroutine, which is written once for those arguments."""
        if (body, arguments) not in self._subroutines:
            self._subroutines[body, arguments] = entry = Label()
            self._unwritten.append((entry, partial(body, *arguments)))
        entry = self._targets[len(self._code)] = self._subroutines[body, arguments]
        self._callers.setdefault(entry, set()).add(self._writing)
        self._code.append(Instruction(Op.CALL))

    def signal(self, signal: Signal) -> None:
        self._code.append(Instruction(Op.SIGNAL, b=signal))

    def wait(self, event: Event) -> None:
        self._code.append(Instruction(Op.WAIT, b=event))

    def write_subroutines(self) -> None:
        while self._unwritten:
            self._writing, body = self._unwritten.pop(0)
            self.label(self._writing)
            body()
            self._code.append(Instruction(Op.RETURN))

    def assemble(self) -> Image:
        def depth(entry: Label) -> int:
            return 1 + max(map(depth, self._callers[entry])) if entry in self._callers else 0

        self.write_subroutines()
        if max(map(depth, self._callers), default=0) > isa.STACK_DEPTH:
            raise CompileError("calls nest deeper than the stack")
        if len(self._constants) > len(isa.CONSTANTS):
            raise CompileError("out of constants")
        code = list(self._code)
        for address, target in self._targets.items():
            if target not in self._labels:
                raise CompileError("a jump goes to a label that was never placed")
            code[address] = replace(code[address], a=self._labels[target])
        return Image(code, bytes(self._constants))
