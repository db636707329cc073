"""The microcode language on a paper's units, which add, subtract, multiply and perhaps divide.

Nothing here is secret, and nothing is wiped.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lutlock_driver.commands import MAX_PAYLOAD
from lutlock_driver.curves import Curve
from lutlock_fpga.microcode.graph import Block, CompileError
from lutlock_fpga.microcode.isa import ZERO, Op
from lutlock_fpga.microcode.program import Field, Integer, Program
from lutlock_fpga.microcode.storage import Variable
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.papers import rns
from lutlock_fpga.papers.research.datapath import Datapath, product_latency

# A number in RNS cannot be compared, so it is never reduced but by a product. These are the bounds
# that keep it small enough for the next product, in multiples of p.
_PRODUCT = 3
_BIAS = 8
"""What the adder adds to a difference."""
_STORED = 16
"""Of whatever is in a variable."""

_DIVIDE_LATENCY = 3
"""Until `WAIT` can see that a division has begun."""


@dataclass(frozen=True, eq=False)
class Element:
    """A value of the field, in the multiplier's form. An integer factor is made of additions."""

    program: ResearchProgram
    value: Value
    bound: int = 1

    def __add__(self, other: Element) -> Element:
        return Element(self.program, self.value + other.value, self.bound + other.bound)

    def __sub__(self, other: Element) -> Element:
        minuend = self
        if self.program.datapath.in_rns and other.bound > _BIAS:  # Or it could go below zero.
            minuend += self.program.zero((other.bound - 1) // _BIAS * _BIAS)
        return Element(self.program, minuend.value - other.value, minuend.bound + _BIAS)

    def __neg__(self) -> Element:
        return self.program.zero() - self

    def __mul__(self, other: Element) -> Element:
        program = self.program
        if program.datapath.in_rns and self.bound * other.bound * program.curve.p >= program.radix:
            raise CompileError("a product could outgrow the residue number system")
        return Element(program, self.value * other.value, _PRODUCT)

    def __rmul__(self, factor: int) -> Element:
        if factor == 1:
            return self
        half = (factor // 2) * self
        return half + half + self if factor % 2 else half + half


class ResearchProgram(Program):
    """Its inputs and outputs lie in the request and the reply in the order that it names them."""

    def __init__(self, datapath: Datapath, curve: Curve) -> None:
        super().__init__(datapath.units(curve))
        self.datapath, self.curve = datapath, curve
        self.radix = datapath.multiplier.radix(datapath.width)
        self.request_size = self._written = 0
        self.label(self.on_cleanup)
        self.stop()
        self.label(self.on_command)

    def stop(self) -> None:
        self.label(Block())
        self._leave(self._emitter.emit(Op.FINISH))

    # Elements

    def number(self, integer: int) -> Element:
        return Element(self, self._encoded(integer * self.radix % self.curve.p))

    def zero(self, multiple: int = 0) -> Element:
        """As so many times p."""
        return Element(self, self._encoded(multiple * self.curve.p), multiple)

    def get(self, variable: Variable) -> Element:
        return Element(self, self[variable], _STORED)

    def set(self, variable: Variable, element: Element) -> None:
        if self.datapath.in_rns and element.bound > _STORED:
            element *= self.number(1)
        self[variable] = element.value

    def _encoded(self, integer: int) -> Value:
        return self.constant(self._bases.encode(integer) if self.datapath.in_rns else integer)

    @property
    def _bases(self) -> rns.Bases:
        return rns.BASES[self.datapath.width]

    # Division

    def divide(self, ratios: Sequence[tuple[Element, Element]]) -> list[Element]:
        """Each numerator over its denominator, all at once. This ends the block."""
        if not self.datapath.divider:
            return [numerator * self._inverse(denominator) for numerator, denominator in ratios]
        if len(ratios) > self.datapath.dividers:
            raise CompileError(f"this build cannot make {len(ratios)} divisions at once")
        for number, (numerator, denominator) in enumerate(ratios):
            a, b = (each.value.plain(self._emitter) for each in (denominator, numerator))
            self._emitter.emit(Op.DIVIDE, a, b, number=number).latency = _DIVIDE_LATENCY
        # A block of its own, since a product that came out meanwhile would be lost.
        self.label(Block())
        self._emitter.emit(Op.WAIT)
        self.label(Block())
        copies = (self._emitter.emit(Op.COPY_QUOTIENT, number=i) for i in range(len(ratios)))
        return [self._lifted(Value(self._emitter, copy, secret=False)) for copy in copies]

    def _inverse(self, element: Element) -> Element:
        """By Fermat's little theorem."""
        self._emitter.block.repeats = 0  # One long chain, which no search can shorten.
        power = element
        for bit in f"{self.curve.p - 2:b}"[1:]:
            power = power * power * element if bit == "1" else power * power
        return power

    def _lifted(self, plain: Value) -> Element:
        element = Element(self, plain)
        return element if self.radix == 1 else element * self.number(self.radix)

    # The request and the reply

    def read(self, variable: Variable) -> None:
        """The next input, which must be below p."""
        self[variable] = self.value(self._next_input(self.curve.size))
        if self.datapath.in_rns:
            self._convert(rns.Op.TO_RNS, variable)
        self.label(Block())
        if self.radix != 1:
            self.set(variable, self._lifted(self[variable]))
            self.label(Block())

    def write(self, variable: Variable) -> None:
        """The next output, as a least residue."""
        self.label(Block())
        if self.radix != 1:
            plain = self.storage.variable()
            self[plain] = self[variable] * self._encoded(1)
            variable = plain
            if self.datapath.in_rns:
                self._convert(rns.Op.FROM_RNS, variable)
            self.label(Block())
        stored = self.store(self[variable], _field(self._written, self.curve.size, "outputs"))
        stored.maker.latency += self.units.test_delay  # Its last word must leave before the end.
        self._written += self.curve.size

    def _next_input(self, size: int) -> Integer:
        self.label(Block())
        integer = self.load(_field(self.request_size, size, "inputs"))
        self.request_size += size
        return integer

    def _convert(self, op: rns.Op, variable: Variable, b: int = ZERO) -> None:
        self.label(Block())
        conversion = self._emitter.emit(Op.MULTIPLY, variable.address, b, mode=op)
        conversion.latency = product_latency(self._bases.cycles(op))
        self[variable] = Value(self._emitter, conversion, secret=False)

    # Setting a build up

    def set_constant(self, address: int) -> None:
        """The next input, a whole register wide, becomes the constant at `address`."""
        load = self._next_input(self.datapath.register_size).maker
        setting = self._emitter.emit(Op.SET_CONSTANT, b=address)
        setting.after.append((load, load.latency))
        setting.latency = self.units.add

    def set_modulus(self) -> None:
        """Gives the units the curve's prime, which they keep for later programs."""
        p = self.curve.p
        bias = self.zero(_BIAS if self.datapath.in_rns else 1).value
        self._emitter.emit(Op.MODULUS, self.storage.constant(p), bias.plain(self._emitter))
        if self.datapath.in_rns:
            scratch = self.storage.variable()
            for number, row in enumerate(self._bases.constants(p)):
                self.label(Block())
                self[scratch] = self.constant(row)
                self._convert(rns.Op.LOAD, scratch, self.storage.constant(number))


def _field(offset: int, size: int, what: str) -> Field:
    if offset + size > MAX_PAYLOAD:
        raise CompileError(f"the {what} take more than a frame's {MAX_PAYLOAD} bytes")
    return Field(offset, size, secret=False)
