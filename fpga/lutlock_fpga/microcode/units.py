"""What the compiler must know of a build's datapath."""

from dataclasses import dataclass, replace
from typing import Self

from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND, WRITES_REGISTER, Instruction, Op

WORD_BITS = 16
"""The frame buffers and the integer unit work on words of this size."""
SIGNED_WORD = range(-1 << WORD_BITS - 1, 1 << WORD_BITS - 1)

_HEADROOM_BITS = 12
"""How much longer than the modulus a Montgomery multiplier's radix is, at least."""


@dataclass(frozen=True)
class Units:
    """A latency runs from an instruction's issue to the first issue that sees its result."""

    words: int
    """In a register."""
    modulus: int
    product: int
    product_interval: int
    """Cycles between multiplications, and so for how long each product can be read."""
    counter_bits: int
    rom_bits: int
    multipliers: int = 1
    """Copies of the multiplier, to which products are dealt in turn."""
    occupancy: int = 0
    """Cycles from a copy's taking one product to its taking the next, if it is not pipelined."""
    pauses: bool = False
    """Whether one `NOP` can stand for a run of them."""
    digits: int = 0
    """If not zero, the multiplier is Montgomery's: a value x is kept as x·`radix`."""
    negated: bool = False
    """Whether that multiplier is given the modulus's negative."""
    add: int = 4
    digit: int = 4
    integer_overhead: int = 3
    """What the integer unit takes beyond its passes over a value, at one word a cycle."""
    test_delay: int = 2
    """How much later than an integer the conditions on it can be used."""
    divsteps_overhead: int = 3

    @property
    def radix(self) -> int:
        return 1 << WORD_BITS * self.digits

    @property
    def signed_modulus(self) -> int:
        return -self.modulus if self.negated else self.modulus

    @property
    def quotient_factor(self) -> int:
        return pow(-self.signed_modulus, -1, 1 << WORD_BITS)

    def for_modulus(self, modulus: int) -> Self:
        """The same Montgomery multiplier, set to another odd modulus of either sign.

        It runs at twice the rate on one that is -1 mod 2^16, so it takes the sign that makes it so.
        """
        if modulus % (1 << WORD_BITS) == 1:
            modulus = -modulus
        digits = -(-(modulus.bit_length() + _HEADROOM_BITS) // WORD_BITS)
        units = replace(self, modulus=abs(modulus), negated=modulus < 0, digits=digits)
        interval = digits if units.quotient_factor == 1 else 2 * digits
        overhead = self.product - self.product_interval
        return replace(units, product_interval=interval, product=interval + overhead)

    def latency(self, instruction: Instruction) -> int:
        match instruction.op:
            case op if op in WRITES_REGISTER:
                return self.add
            case Op.MULTIPLY:
                return self.product
            case Op.DIGIT:
                return self.digit
            case Op.LOAD:
                return self.integer_overhead + self.words
            case Op.STORE:
                return self.integer_overhead + 2 * self.words
            case Op.REDUCE:
                return self.integer_overhead + 2 * self.words + instruction.mode
            case Op.DIVSTEPS_START | Op.DIVSTEPS:
                return self.divsteps_overhead + DIVSTEPS_PER_ROUND
            case _:
                return 1
