"""What the compiler must know of a build's datapath."""

from dataclasses import dataclass

from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND, WRITES_REGISTER, Instruction, Op

WORD_BITS = 16
"""The frame buffers and the integer unit work on words of this size."""


@dataclass(frozen=True)
class Units:
    """A latency runs from an instruction's issue to the first issue that sees its result."""

    modulus: int
    add: int
    product: int
    product_interval: int
    """Cycles between multiplications, and so for how long each product can be read."""
    digit: int
    integer_overhead: int
    """What the integer unit takes beyond its passes over a value, at one word a cycle."""
    test_delay: int
    """How much later than an integer the conditions on it can be used."""
    divsteps_overhead: int

    @property
    def words(self) -> int:
        return -(-self.modulus.bit_length() // WORD_BITS)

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
