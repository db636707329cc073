"""Field values under construction: Python's operators on them append operations to a block.

Every value knows whether it depends on a secret. Python's own `if` and `[]` refuse all of them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn

from lutlock_fpga.microcode.graph import Block, CompileError, LeakError, Operation
from lutlock_fpga.microcode.isa import MAX_SHIFT, ZERO, AddMode, Instruction, Op

Source = Operation | int
"""The operation that makes a value, or the address where it lies when the block starts."""


class Emitter:
    """Appends operations to one block, and works out their data dependencies."""

    def __init__(self, block: Block, constant: Callable[[int], int]) -> None:
        self.block = block
        self.units = block.units
        self._open = True
        self._constant = constant

    def constant(self, integer: int) -> Value:
        return Value(self, self._constant(integer), secret=False)

    def element(self, integer: int) -> Value:
        """A constant of the field, in the multiplier's form."""
        return self.constant(integer * self.units.radix % self.units.modulus)

    def emit(
        self, op: Op, a: Source = ZERO, b: Source = ZERO, *, mode: int = 0, number: int = 0
    ) -> Operation:
        if not self._open:
            raise CompileError("a value cannot outlive its block: keep it in a Variable")
        instruction = Instruction(op, mode=mode, number=number)
        operation = Operation(instruction, self.units.latency(instruction))
        for name, source in (("a", self._landed(a)), ("b", self._landed(b))):
            if isinstance(source, Operation):
                setattr(operation, name, source)
                operation.after.append((source, source.latency))
            else:
                operation.instruction = replace(operation.instruction, **{name: source})  # type: ignore[arg-type]
        self.block.operations.append(operation)
        return operation

    def add(self, a: Source, a_factor: int, b: Source = ZERO, b_factor: int = 1) -> Operation:
        """a·a_factor + b·b_factor, straight from the multiplier if a is a product and can be."""
        mode = abs(a_factor).bit_length() - 1
        if a_factor < 0:
            mode |= AddMode.INVERT_A | AddMode.CARRY
        if b_factor < 0:
            mode |= AddMode.INVERT_B | AddMode.CARRY
        if isinstance(a, Operation) and self.can_take(a, b):
            return self._take(a, b, mode)
        return self.emit(Op.ADD, a, b, mode=mode)

    def can_take(self, product: Source, addend: Source) -> bool:
        """Whether an addition can catch `product` on its way out of the multiplier.

        One chance is kept for a plain copy. An addend that was written first cannot depend on the
        product, so it can always be ready in time.
        """
        if not isinstance(product, Operation) or product.instruction.op != Op.MULTIPLY:
            return False
        order = self.block.operations
        sums = sum(not _is_copy(taker) for taker in product.takers)
        return sums < self.units.product_interval - 1 and (
            isinstance(addend, int) or order.index(addend) < order.index(product)
        )

    def _take(self, product: Operation, addend: Source, mode: int) -> Operation:
        taker = self.emit(Op.ADD_PRODUCT, b=addend, mode=mode)
        taker.product = product
        product.takers.append(taker)
        return taker

    def _landed(self, source: Source) -> Source:
        """A product reaches a register only when something needs it there."""
        if isinstance(source, int) or source.instruction.op != Op.MULTIPLY:
            return source
        return next(filter(_is_copy, source.takers), None) or self._take(source, ZERO, 0)

    def close(self, assigned: Mapping[int, Source]) -> None:
        """Ends the block, with each source in its register once the old value there has been read.

        The operation that makes a value writes the register itself, unless it must come too early.
        """
        landed = {register: self._landed(source) for register, source in assigned.items()}
        writers = {
            register: source if isinstance(source, Operation) else self.emit(Op.ADD, source)
            for register, source in landed.items()
        }
        for register, writer in writers.items():
            readers = [op for op in self.block.operations if op.instruction.reads(register)]
            too_early = any(op is not writer and op.waits_for(writer) for op in readers)
            if too_early or writer.instruction.dst != ZERO:
                writer = self.emit(Op.ADD, writer)
            writer.instruction = replace(writer.instruction, dst=register)
            # The write falls in the last cycle of the latency, and a read must come before it.
            writer.after += [(op, 2 - writer.latency) for op in readers if op is not writer]
        self._open = False


def _is_copy(taker: Operation) -> bool:
    return taker.b is None and taker.instruction.b == ZERO and taker.instruction.mode == 0


@dataclass(frozen=True, eq=False)
class Value:
    """`factor` times `source`. A factor of ±1, 2, 4 or 8 rides on the next addition for free."""

    emitter: Emitter
    source: Source
    secret: bool
    factor: int = 1

    def plain(self, emitter: Emitter) -> Source:
        """This value as an operand, in the block that `emitter` is building."""
        if emitter is not self.emitter:
            raise CompileError("a value cannot outlive its block: keep it in a Variable")
        return self.source if self.factor == 1 else emitter.add(self.source, self.factor)

    def __mul__(self, other: Value | int) -> Value:
        if isinstance(other, int) and other.bit_count() == 1 and abs(other) <= 1 << MAX_SHIFT:
            fits = abs(self.factor * other) <= 1 << MAX_SHIFT
            base = self if fits else self._settled()
            return replace(base, factor=base.factor * other)
        if isinstance(other, int) and abs(other) == 3:
            return (2 * self + self) * (other // 3)
        other = self._coerce(other)
        a = self.plain(self.emitter)
        product = self.emitter.emit(Op.MULTIPLY, a, other.plain(self.emitter))
        return Value(self.emitter, product, self.secret or other.secret)

    def __add__(self, other: Value | int) -> Value:
        # Only operand a can be shifted or be a product, and only one operand can be negated.
        a, b = self, self._coerce(other)
        if abs(b.factor) > 1 or (abs(a.factor) == 1 and a.emitter.can_take(b.source, a.source)):
            a, b = b, a
        if abs(b.factor) > 1 or (a.factor < 0 and b.factor < 0) or b.emitter is not a.emitter:
            b = replace(b, source=b.plain(a.emitter), factor=1)
        total = a.emitter.add(a.source, a.factor, b.source, b.factor)
        return Value(a.emitter, total, a.secret or b.secret)

    def __neg__(self) -> Value:
        return self * -1

    def __sub__(self, other: Value | int) -> Value:
        return self + -other

    __rmul__ = __mul__
    __radd__ = __add__

    def __bool__(self) -> NoReturn:
        raise self._misuse("a branch")

    def __eq__(self, other: object) -> NoReturn:
        raise self._misuse("a branch")

    def __index__(self) -> NoReturn:
        raise self._misuse("an address")

    def _misuse(self, what: str) -> CompileError:
        if self.secret:
            return LeakError(f"{what} depends on a secret")
        return CompileError(f"{what} in Python cannot depend on a value that only the core has")

    def _settled(self) -> Value:
        return replace(self, source=self.plain(self.emitter), factor=1)

    def _coerce(self, other: Value | int) -> Value:
        return other if isinstance(other, Value) else self.emitter.element(other)
