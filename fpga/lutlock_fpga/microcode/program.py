"""The language that microprograms are written in.

It upholds the constant-time rule, by refusing what breaks it:

- A jump may depend on the opcode, the loop counter, the status and public values; on nothing else.
- The only address that depends on data is that of `lookup`.
- A secret cannot be kept in a public variable.

`require` is the one declared disclosure: whether it held goes into the reply's status.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import index

from lutlock_driver.commands import Status
from lutlock_fpga.microcode.graph import Block, CompileError, Latch, LeakError, Operation
from lutlock_fpga.microcode.isa import (
    TABLE_SIZE,
    WORKING,
    ZERO,
    Condition,
    Lookup,
    Op,
)
from lutlock_fpga.microcode.storage import Storage, Table, Variable
from lutlock_fpga.microcode.units import WORD_BITS, Units
from lutlock_fpga.microcode.values import Emitter, Source, Value


@dataclass(frozen=True)
class Field:
    """Where a big-endian integer lies in a payload, in bytes."""

    offset: int
    size: int
    secret: bool = True

    @property
    def end(self) -> int:
        return self.offset + self.size


@dataclass(frozen=True)
class Integer:
    """What the integer register holds, until the next `load` or `reduce`."""

    maker: Operation
    secret: bool


@dataclass(frozen=True)
class Test:
    condition: Condition
    subject: Integer | None = None
    literal: int = 0


ALWAYS = Test(Condition.ALWAYS)


class Program:
    """Starts with the two blocks that the hardware enters: `on_command` and `on_cleanup`."""

    def __init__(self, units: Units) -> None:
        self.units = self._first_units = units
        self.storage = Storage()
        self.blocks: list[Block] = []
        self.on_command, self.on_cleanup = Block(), Block()
        self._in_subroutine = self._in_loop = False
        self._begin(Block())
        self.jump(self.on_command)
        self.jump(self.on_cleanup)

    # Values

    def constant(self, integer: int) -> Value:
        """These very limbs. In a formula, a Python integer stands for a field element instead."""
        return self._emitter.constant(integer)

    def element(self, integer: int) -> Value:
        return self._emitter.element(integer)

    def lift(self, integer: Value) -> Value:
        """An exact integer as a field element, in the multiplier's form."""
        return integer * self.units.radix

    def use_modulus(self, modulus: int) -> None:
        """Sets a Montgomery multiplier, for all that is written from here on."""
        if not self.units.digits:
            raise CompileError("this build's multiplier has a fixed modulus")
        units = self.units = self.units.for_modulus(modulus)
        self.label(Block())
        a, b = map(self.storage.constant, (units.signed_modulus, units.quotient_factor))
        self._emitter.emit(Op.MODULUS, a, b, mode=units.digits, number=units.quotient_factor != 1)
        self.label(Block())

    def __getitem__(self, variable: Variable) -> Value:
        if variable in self._assigned:
            return replace(self._assigned[variable], secret=variable.secret)
        return Value(self._emitter, variable.address, variable.secret)

    def __setitem__(self, variable: Variable, value: Value) -> None:
        if value.secret and not variable.secret:
            raise LeakError("a secret is assigned to a public variable")
        if variable.address not in WORKING:
            raise CompileError("a constant cannot be assigned")
        self._assigned[variable] = replace(value, source=value.plain(self._emitter), factor=1)

    # The integer unit: exact values, tests on them, and the frame buffers

    def load(self, field: Field, *, bound: int = 0) -> Integer:
        """`Condition.BELOW` then compares it with `bound`."""
        load = self._move(Op.LOAD, field, ZERO, self.storage.constant(bound))
        return self._new_integer(load, field.secret)

    def reduce(self, value: Value, *, drop_bits: int = 0) -> Integer:
        """The least residue of `value`, shifted right by whole words."""
        reduce = self._emitter.emit(Op.REDUCE, *self._to_reduce(value), mode=_words(drop_bits))
        return self._new_integer(reduce, value.secret)

    def compare(self, exact: Value) -> Integer:
        """`Condition.BELOW` then says whether `exact` is a least residue already."""
        modulus = self.storage.constant(self.units.modulus)
        reduce = self._emitter.emit(Op.REDUCE, exact.plain(self._emitter), modulus)
        return self._new_integer(reduce, exact.secret)

    def value(self, integer: Integer) -> Value:
        """The integer as a field value. Until it is computed on, its limbs stay exact."""
        copy = self._emitter.emit(Op.COPY_INTEGER)
        self._holding(integer).read(copy)
        return Value(self._emitter, copy, integer.secret)

    def store(self, value: Value, field: Field) -> Integer:
        """Writes the least residue of `value` to the reply, and returns it as it was written."""
        store = self._move(Op.STORE, field, *self._to_reduce(value))
        return self._new_integer(store, value.secret)

    def _to_reduce(self, value: Value) -> tuple[Source, Source]:
        if self.units.digits:  # This leaves Montgomery's form, and makes any sum short again.
            value *= self.constant(1)
        return value.plain(self._emitter), self.storage.constant(self.units.modulus)

    def _move(self, op: Op, field: Field, a: Source, b: Source) -> Operation:
        if _words(8 * field.size) > self.units.words:
            raise CompileError("the field is wider than a register")
        words, last = _words(8 * field.size), _words(8 * field.end) - 1
        return self._emitter.emit(op, a, b, mode=words, number=last)

    def _new_integer(self, maker: Operation, secret: bool) -> Integer:
        self._integer.write(maker)
        return Integer(maker, secret)

    def _holding(self, integer: Integer) -> Latch:
        if self._integer.writer is not integer.maker:
            raise CompileError("the integer register has been overwritten since")
        return self._integer

    # Digits and tables

    def digit(self, exact: Value) -> None:
        """Takes the window of `exact` that the counter names as the digit for later lookups."""
        digit = self._emitter.emit(Op.DIGIT, exact.plain(self._emitter))
        self._counter.read(digit)
        self._digit.write(digit)

    def lookup(self, table: Table, *, signed: bool = False) -> Value:
        if self._digit.writer is None:
            raise CompileError("a lookup needs a digit from its own block")
        if any(table.entry(i) in self._assigned for i in range(TABLE_SIZE)):
            raise CompileError("a table cannot be looked up in the block that fills it")
        flags = Lookup.SIGNED * signed | Lookup.BY_ROW * table.by_row
        lookup = self._emitter.emit(Op.LOOKUP, table.address, number=flags)
        self._digit.read(lookup)
        self._counter.read(lookup)
        return Value(self._emitter, lookup, secret=True)

    # Divsteps

    def start_divsteps(self, exact: Value, modulus: int) -> None:
        g, f = exact.plain(self._emitter), self.storage.constant(modulus)
        self._matrix.write(self._emitter.emit(Op.DIVSTEPS_START, g, f))

    def continue_divsteps(self) -> None:
        self._matrix.write(self._emitter.emit(Op.DIVSTEPS))

    def matrix(self, entries: int = 4) -> list[Value]:
        """Entries of the last round's transition matrix, in reading order."""
        copies = [self._emitter.emit(Op.COPY_MATRIX, number=entry) for entry in range(entries)]
        for copy in copies:
            self._matrix.read(copy)
        return [Value(self._emitter, copy, secret=True) for copy in copies]

    # Control

    def require(self, test: Test, otherwise: Status) -> None:
        """Fails the command unless `test` holds. The first failure is the one reported."""
        require = self._emitter.emit(
            Op.REQUIRE, b=otherwise, mode=test.condition, number=test.literal
        )
        self._observe(test, require)
        self._status.write(require)

    def count(self, value: int) -> None:
        if self._in_loop or index(value) not in range(1 << self.units.counter_bits):
            raise CompileError(f"the loop counter is in use, or cannot hold {value}")
        self._counter.write(self._emitter.emit(Op.COUNT, number=value))

    def loop(
        self, times: int, body: Callable[[], None], *, unroll: int = 1, resume: bool = False
    ) -> None:
        """Repeats `body`, with the counter running from `times` - 1 down to 0.

        The pipelines drain at the end of every block, and unrolling makes that rarer.
        """
        if index(times) % unroll:
            raise CompileError(f"{times} rounds cannot be unrolled {unroll} at a time")
        if resume:  # The counter is at `times`. Setting it anew would hide a flip.
            self._count_down()
        else:
            self.count(times - 1)
        self._repeat(Block(repeats=times // unroll), body, unroll)

    def count_off(self, body: Callable[[], None]) -> None:
        """The same for a subroutine, whose caller sets the counter to the number of rounds."""
        self._count_down()
        self._repeat(Block(), body, 1)

    def _count_down(self) -> None:
        self._counter.write(self._emitter.emit(Op.COUNT_DOWN))

    def _repeat(self, top: Block, body: Callable[[], None], unroll: int) -> None:
        self.label(top)
        self._in_loop = True
        for copy in range(unroll):
            if copy:
                self._count_down()
            body()
        self._in_loop = False
        self.jump(top, Test(Condition.COUNTING))

    def label(self, block: Block) -> None:
        self._emitter.close({v.address: value.source for v, value in self._assigned.items()})
        self._begin(block)

    def jump(self, target: Block, test: Test = ALWAYS) -> None:
        if test.subject and test.subject.secret:
            raise LeakError("a branch depends on a secret")
        if test.condition in (Condition.LENGTH_IS, Condition.LENGTH_REACHES):
            raise CompileError("a length can be required, but not jumped on")
        jump = self._emitter.emit(Op.JUMP, b=test.literal, mode=test.condition)
        self._observe(test, jump)
        self._status.read(jump)
        self._counter.write(jump)
        self._leave(jump, target)

    def call(self, subroutine: Block) -> None:
        if self._in_subroutine:
            raise CompileError("the core keeps one return address, so calls cannot nest")
        self._leave(self._emitter.emit(Op.CALL), subroutine)

    @contextmanager
    def subroutine(self, entry: Block) -> Iterator[None]:
        self.label(entry)
        self._in_subroutine = True
        yield
        self._in_subroutine = False
        self._leave(self._emitter.emit(Op.RETURN))

    def wipe_and_finish(self) -> None:
        """The only way to end a command. Overwrites every register of every unit with zero."""
        if self.units.digits:
            self.use_modulus(self._first_units.modulus)
        self.label(Block())
        zero = self.constant(0)
        self.digit(zero)
        self._matrix.write(self._emitter.emit(Op.DIVSTEPS_START))
        self._integer.write(self._emitter.emit(Op.REDUCE))
        # Through each copy of the multiplier, to the last registers.
        last = WORKING[-self.units.multipliers :]
        for address in WORKING:
            self[Variable(address, secret=True)] = zero * zero if address in last else zero
        self.label(Block())
        self._leave(self._emitter.emit(Op.FINISH))

    def _observe(self, test: Test, operation: Operation) -> None:
        if (test.subject is None) != (test.condition < Condition.IS_ZERO):
            raise CompileError(f"{test.condition.name} has the wrong subject")
        if test.subject:
            self._holding(test.subject).read(operation, self.units.test_delay)

    def _leave(self, operation: Operation, target: Block | None = None) -> None:
        block = self._emitter.block
        block.operations.remove(operation)
        block.exit, block.target = operation, target
        self.label(Block())

    def _begin(self, block: Block) -> None:
        self.blocks.append(block)
        block.units = self.units
        self._emitter = Emitter(block, self.storage.constant)
        self._assigned: dict[Variable, Value] = {}
        self._integer, self._digit, self._matrix, self._status = Latch(), Latch(), Latch(), Latch()
        self._counter = Latch(hold=self.units.digit)


def _words(bits: int) -> int:
    if index(bits) % WORD_BITS:
        raise CompileError(f"{bits} bits are not a whole number of words")
    return bits // WORD_BITS
