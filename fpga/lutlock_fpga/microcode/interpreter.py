"""Runs a compiled image on Python integers: the model that the RTL is tested against.

It keeps the core's timing too, and raises `Hazard` where the RTL would silently compute garbage.
Beside each value it carries a bound that holds for any request; control flow is the same for all
of them, so one run proves that no value of a command outgrows the datapath.

It is not constant time, so it is for test values only.
"""

from dataclasses import dataclass, field

from lutlock_driver.commands import MAX_PAYLOAD, Status
from lutlock_fpga.microcode import isa
from lutlock_fpga.microcode.assembler import Image
from lutlock_fpga.microcode.isa import AddMode, Condition, Instruction, Lookup, Op
from lutlock_fpga.microcode.units import SIGNED_WORD, WORD_BITS

_WORD_SIZE = WORD_BITS // 8


class Hazard(Exception):  # noqa: N818
    """An instruction used a result or a unit that was not ready for it."""


@dataclass
class Outcome:
    status: Status = Status.OK
    reply: bytes = b""
    addresses: list[int] = field(default_factory=list)
    """Of the instructions issued, one a cycle."""
    digits: list[int] = field(default_factory=list)
    """The windows that `DIGIT` took, in order."""


@dataclass(frozen=True)
class _Result[T]:
    value: T
    ready: int = 0
    exact: bool = True
    """Whether the RTL's limbs spell this very integer, rather than one congruent to it."""
    bound: int = 0
    """On the magnitude."""


def run(image: Image, opcode: int, payload: bytes) -> Outcome:
    return _Core(image, opcode, payload).run()


def divsteps(delta: int, f: int, g: int) -> tuple[int, int, int, list[int]]:
    """One round. δ is kept less 1/2. The matrix takes (f, g) to 2^steps times their new values."""
    u, v, q, r = 1, 0, 0, 1
    for _ in range(isa.DIVSTEPS_PER_ROUND):
        if g & 1 and delta >= 0:
            delta, f, g, u, v, q, r = -delta - 1, g, -f, q, r, -u, -v
        if g & 1:
            g, q, r = g + f, q + u, r + v
        delta, g, u, v = delta + 1, g // 2, 2 * u, 2 * v
    return delta, f, g, [u, v, q, r]


class _Core:
    def __init__(self, image: Image, opcode: int, payload: bytes) -> None:
        self._image, self._units = image, image.units
        self._opcode, self._payload = opcode, payload
        self._outcome = Outcome()
        self._cycle = self._counter = self._return_address = 0
        self._registers = {at: _Result(x, bound=abs(x)) for at, x in image.constants.items()}
        self._overwritten: dict[int, _Result[int]] = {}
        self._products: list[_Result[int]] = []
        self._integer = self._tested = self._digit = _Result(0)
        self._given = self._bound = 0
        self._divsteps = _Result(divsteps(0, 0, 0))

    def run(self) -> Outcome:
        outcome = self._outcome
        upcoming = [isa.COMMAND_VECTOR + i for i in range(1 + isa.DELAY_SLOTS)]
        while True:
            address = upcoming.pop(0)
            instruction = self._image.instructions[address]
            cycles = 1 + instruction.number if instruction.op == Op.NOP else 1
            outcome.addresses += [address] * cycles
            if instruction.op == Op.FINISH:
                if outcome.status != Status.OK:
                    outcome.reply = b""
                return outcome
            following = upcoming[-1] + 1
            target = self._control(instruction, following)
            upcoming.append(following if target is None else target)
            self._compute(instruction)
            self._cycle += cycles

    def _control(self, i: Instruction, following: int) -> int | None:
        match i.op:
            case Op.COUNT:
                self._counter = i.number
            case Op.COUNT_DOWN:
                if not self._counter:
                    raise Hazard(f"the counter runs below zero in cycle {self._cycle}")
                self._counter -= 1
            case Op.REQUIRE if not self._holds(i) and self._outcome.status == Status.OK:
                self._outcome.status = Status(i.b)
            case Op.JUMP if self._holds(i):
                self._counter -= i.mode == Condition.COUNTING
                return i.number
            case Op.CALL:
                self._return_address = following
                return i.number
            case Op.RETURN:
                return self._return_address
        return None

    def _holds(self, i: Instruction) -> bool:
        integer = self._use(self._tested) if i.mode >= Condition.IS_ZERO else 0
        return {
            Condition.NEVER: False,
            Condition.ALWAYS: True,
            Condition.OPCODE_IS: self._opcode == i.b,
            Condition.LENGTH_IS: len(self._payload) == i.number,
            Condition.LENGTH_REACHES: len(self._payload) >= i.number,
            Condition.FAILED: self._outcome.status != Status.OK,
            Condition.COUNTING: self._counter != 0,
            Condition.IS_ZERO: integer == 0,
            Condition.NOT_ZERO: integer != 0,
            Condition.BELOW: 0 <= self._given < self._bound,
        }[Condition(i.mode)]

    def _compute(self, i: Instruction) -> None:
        ready = self._cycle + self._units.latency(i)
        match i.op:
            case op if op in isa.WRITES_REGISTER:
                value, bound = self._sum(i)
                if not self._units.digits and op != Op.COPY_INTEGER:
                    value, bound = value % self._units.modulus, self._units.modulus
                elif self._units.digits:
                    self._check_room(bound, self._units.words)
                if i.dst in self._registers:
                    self._overwritten[i.dst] = self._registers[i.dst]
                self._registers[i.dst] = _Result(value, ready, op == Op.COPY_INTEGER, bound)
            case Op.MULTIPLY:
                self._check_multiplier(ready, 1, self._units.product_interval)
                self._check_multiplier(ready, self._units.multipliers, self._units.occupancy)
                value, bound = self._product(self._read(i.a), self._read(i.b))
                self._products.append(_Result(value, ready, bound=bound))
            case Op.MODULUS:
                self._units = self._units.for_modulus(self._read(i.a).value)
            case Op.DIGIT:
                window = self._read(i.a, exact=True).value >> isa.DIGIT_BITS * self._counter
                self._digit = _Result(window % (1 << isa.DIGIT_BITS), ready)
                self._outcome.digits.append(self._digit.value)
            case Op.LOAD | Op.REDUCE | Op.STORE:
                self._use(self._integer)
                self._bound = self._read(i.b, exact=True).value
                self._tested = _Result(self._next_integer(i), ready + self._units.test_delay)
                dropped = WORD_BITS * i.mode if i.op == Op.REDUCE else 0
                bound = 1 << WORD_BITS * i.mode if i.op == Op.LOAD else self._bound >> dropped
                self._integer = _Result(self._tested.value >> dropped, ready, bound=bound)
            case Op.DIVSTEPS_START:
                f, g = (self._read(address, exact=True).value for address in (i.b, i.a))
                self._divsteps = _Result(divsteps(0, f, g), ready)
            case Op.DIVSTEPS:
                self._divsteps = _Result(divsteps(*self._use(self._divsteps)[:3]), ready)

    def _sum(self, i: Instruction) -> tuple[int, int]:
        """The value, and its bound."""
        match i.op:
            case Op.COPY_INTEGER:
                return self._use(self._integer), self._integer.bound
            case Op.COPY_MATRIX:
                return self._use(self._divsteps)[3][i.number], 1 << isa.DIVSTEPS_PER_ROUND
            case Op.LOOKUP:
                digit = 2 * self._use(self._digit) - (2 * isa.TABLE_SIZE - 1)
                row = self._counter * isa.ROW_SIZE if i.number & Lookup.BY_ROW else 0
                table = [self._read(i.a ^ row ^ index) for index in range(isa.TABLE_SIZE)]
                sign = -1 if digit < 0 and i.number & Lookup.SIGNED else 1
                return sign * table[abs(digit) // 2].value, max(entry.bound for entry in table)
            case Op.ADD_PRODUCT:
                emerged = (p for p in reversed(self._products) if p.ready <= self._cycle)
                a = next(emerged, self._products[0])
            case _:
                a = self._read(i.a)
        b, shift = self._read(i.b), i.mode & isa.MAX_SHIFT
        first = -self._use(a) if i.mode & AddMode.INVERT_A else self._use(a)
        second = -b.value if i.mode & AddMode.INVERT_B else b.value
        return (first << shift) + second, (a.bound << shift) + b.bound

    def _product(self, a: _Result[int], b: _Result[int]) -> tuple[int, int]:
        units = self._units
        if not units.digits:
            return a.value * b.value, a.bound * b.bound
        self._check_room(a.bound, units.digits)
        # The quotient's digits are signed, so it lies in a span of one radix that starts here.
        least = SIGNED_WORD.start * (units.radix - 1) // ((1 << WORD_BITS) - 1)
        product, modulus = a.value * b.value, units.signed_modulus
        quotient = least + (product * pow(-modulus, -1, units.radix) - least) % units.radix
        bound = (a.bound * b.bound - least * units.modulus) // units.radix + 1
        return (product + quotient * modulus) // units.radix, bound

    def _check_multiplier(self, ready: int, back: int, cycles: int) -> None:
        """A product must come so many cycles after the one that lies `back` before it."""
        if len(self._products) >= back and ready - self._products[-back].ready < cycles:
            raise Hazard(f"the multiplier is busy in cycle {self._cycle}")

    def _check_room(self, bound: int, words: int) -> None:
        """The top word is signed, and may be off by the carries that the words below still hold."""
        if bound.bit_length() > WORD_BITS * words - 2:
            raise Hazard(f"a value could outgrow {words} words in cycle {self._cycle}")

    def _next_integer(self, i: Instruction) -> int:
        end, size = (i.number + 1) * _WORD_SIZE, i.mode * _WORD_SIZE
        if i.op == Op.LOAD:
            self._given = int.from_bytes(self._payload.ljust(MAX_PAYLOAD, b"\0")[end - size : end])
            return self._given
        source = self._read(i.a)
        self._given = source.value
        if self._units.digits and source.bound > self._bound:
            raise Hazard(f"a value could be too long to reduce in cycle {self._cycle}")
        residue = source.value % self._bound if self._bound else source.value
        if i.op == Op.STORE:
            if len(self._outcome.reply) != end - size:
                raise Hazard("the reply's fields must be stored in order, with no gaps")
            self._outcome.reply += (residue % (1 << 8 * size)).to_bytes(size)
        return residue

    def _read(self, address: int, *, exact: bool = False) -> _Result[int]:
        """A register keeps its old value until the cycle in which the new one is written."""
        result = self._registers.get(address)
        if result and self._cycle < result.ready - 1:
            result = self._overwritten.get(address)
        if result is None or (exact and not result.exact):
            raise Hazard(f"address {address} has no {'exact ' * exact}value in cycle {self._cycle}")
        self._use(result)
        return result

    def _use[T](self, result: _Result[T]) -> T:
        if self._cycle < result.ready:
            raise Hazard(f"a result is read in cycle {self._cycle}, before {result.ready}")
        return result.value
