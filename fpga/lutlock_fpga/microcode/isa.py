"""The core's instruction set. The RTL's copy is generated from here.

One instruction issues every cycle and none waits for a unit: the compiler knows each unit's latency
and pads with `NOP`. So a program's running time depends only on its jumps.
"""

from dataclasses import dataclass
from enum import IntEnum, IntFlag

from lutlock_fpga.packing import pack

FIELD_BITS = {"op": 5, "dst": 7, "a": 10, "b": 8, "mode": 6, "number": 13}
"""The fields of an instruction, most significant first. A parity bit follows them."""


# One address space holds field values. `dst` reaches the working registers, `b` the constants
# too, and `a` everything, so no instruction can overwrite a constant.
ZERO = 0
"""Never written, and the default of every address field."""
WORKING = range(1, 1 << FIELD_BITS["dst"])
CONSTANTS = range(WORKING.stop, 1 << FIELD_BITS["b"])
ROWS = range(CONSTANTS.stop, 1 << FIELD_BITS["a"])
"""Constant tables with one row for each value of the loop counter, counted from the top."""

DIGIT_BITS = 4
"""A window v of a scalar stands for the odd digit 2v - 15."""
TABLE_SIZE = 1 << (DIGIT_BITS - 1)
"""A table has an entry for each magnitude 1, 3 … 15."""
ROW_SIZE = 2 * TABLE_SIZE

DIVSTEPS_PER_ROUND = 59

DELAY_SLOTS = 2
"""Instructions that still issue after a jump."""
COMMAND_VECTOR = 0
"""Where a command starts."""
CLEANUP_VECTOR = 1 + DELAY_SLOTS
"""Where the core goes after reset, and when it finds its own control flow corrupted."""


class Op(IntEnum):
    NOP = 0
    """In a build that has pauses, it lasts `number` further cycles."""
    ADD = 1
    """dst ← a + b, scaled and signed by `mode` (see `AddMode`)."""
    ADD_PRODUCT = 2
    """The same, with the multiplier's result in place of a."""
    COPY_INTEGER = 3
    """dst ← the integer register."""
    COPY_MATRIX = 4
    """dst ← entry `number` of the divsteps matrix, in reading order."""
    LOOKUP = 5
    """dst ← the entry of table a for the digit's magnitude. `number` holds `Lookup` flags."""
    MULTIPLY = 6
    """Starts a · b."""
    DIGIT = 7
    """digit ← the window of a that the loop counter names."""
    LOAD = 8
    """integer ← `mode` words of the request, ending at word `number`. b is a bound."""
    REDUCE = 9
    """integer ← a mod b, without its `mode` lowest words."""
    STORE = 10
    """integer ← a mod b, which also goes to `mode` words of the reply, ending at word `number`."""
    DIVSTEPS_START = 11
    """Runs one round of divsteps from f = b, g = a."""
    DIVSTEPS = 12
    """Runs one more round."""
    COUNT = 13
    """counter ← `number`."""
    COUNT_DOWN = 14
    """counter ← counter - 1. At zero it is a fault, since only a flipped bit leads there."""
    REQUIRE = 15
    """Unless condition `mode` holds, or the command has failed already: status ← b."""
    JUMP = 16
    """Goes to `number` if condition `mode` holds."""
    CALL = 17
    RETURN = 18
    FINISH = 19
    MODULUS = 20
    """A Montgomery multiplier takes modulus a, with `mode` digits. b is -1/a mod 2^16.

    `number` is 1 if b is not one, which makes each digit take a second cycle.
    """

    # Only a research build has the rest.
    DIVIDE = 21
    """Starts b / a on divider `number`."""
    WAIT = 22
    """Lasts until every divider has finished."""
    COPY_QUOTIENT = 23
    """dst ← the result of divider `number`."""
    SET_CONSTANT = 24
    """The constant at b ← the integer register."""


WRITES_REGISTER = {
    *(Op.ADD, Op.ADD_PRODUCT, Op.LOOKUP),
    *(Op.COPY_INTEGER, Op.COPY_MATRIX, Op.COPY_QUOTIENT),
}


class AddMode(IntFlag):
    """Above two bits that shift a left.

    A negation is an inversion and a carry, kept apart on purpose. A cleanly negated point is still
    on the curve, whereas one flipped bit here leaves garbage, which the final check catches.
    """

    INVERT_A = 4
    INVERT_B = 8
    CARRY = 16


MAX_SHIFT = 3


class Lookup(IntFlag):
    SIGNED = 1
    """Negates the entry if the digit is negative."""
    BY_ROW = 2
    """The table is in the row that the loop counter names."""


class Condition(IntEnum):
    NEVER = 0
    ALWAYS = 1
    OPCODE_IS = 2
    """The request's opcode equals b."""
    LENGTH_IS = 3
    """The request has `number` bytes."""
    LENGTH_REACHES = 4
    FAILED = 5
    COUNTING = 6
    """The counter is not zero. A jump on this condition also decrements it."""
    IS_ZERO = 7
    """This and those below describe the integer, before any words were dropped."""
    NOT_ZERO = 8
    BELOW = 9
    """What the integer unit was given, before any reduction, is in 0 … b - 1."""


@dataclass(frozen=True)
class Instruction:
    op: Op = Op.NOP
    dst: int = ZERO
    a: int = ZERO
    b: int = ZERO
    mode: int = 0
    number: int = 0

    def reads(self, register: int) -> bool:
        if self.op == Op.LOOKUP:
            return register in range(self.a, self.a + TABLE_SIZE)
        return self.op not in (Op.REQUIRE, Op.JUMP) and register in (self.a, self.b)

    def encode(self, address: int) -> int:
        """The ROM word. Its parity covers its address, and so the program counter too."""
        word = pack(self, FIELD_BITS)
        return word << 1 | (word.bit_count() + address.bit_count()) & 1
