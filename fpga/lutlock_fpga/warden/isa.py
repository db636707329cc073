"""The warden's instruction set. The RTL's copy is generated from here.

An instruction on strings makes `length` bytes, each from a byte of a and a byte of b. It sets the
zero flag if they are all zero.
"""

from dataclasses import dataclass
from enum import IntEnum, IntFlag

from lutlock_fpga.packing import pack

ADDRESS_BITS = 12
FIELD_BITS = {
    "op": 4,
    "source": 3,
    "sink": 4,
    "variable": 1,
    "descending": 1,
    "length": 8,
    "dst": ADDRESS_BITS,
    "a": ADDRESS_BITS,
    "b": ADDRESS_BITS,
}
MAX_LENGTH = (1 << FIELD_BITS["length"]) - 1

CONSTANTS = range(0xA00, 1 << ADDRESS_BITS)
"""The part of memory that no instruction can write."""
MAILBOX_SIZE = 512
STACK_DEPTH = 6


class Op(IntEnum):
    MOVE = 0
    XOR = 1
    AND = 2
    ADD = 3
    """From the first byte up, or if `descending` from the last. Sets the carry flag."""
    SUBTRACT = 4
    """Likewise; the carry is a borrow."""
    SELECT = 5
    """b if the carry is set, else a."""
    CIPHER = 6
    """a ^ keystream."""
    ENCRYPT = 7
    """The same, and the MAC takes the result."""
    DECRYPT = 8
    """The same, and the MAC takes a."""
    WIPE = 9
    """Zeroes `length` words of memory, and with each a word of both the core's buffers."""
    JUMP = 10
    """To a, on `Condition` b. This and those below work on no string."""
    CALL = 11
    RETURN = 12
    SIGNAL = 13
    """Raises the `Signal`s of b."""
    WAIT = 14
    """For `Event` b."""


class Source(IntEnum):
    MEMORY = 0
    REQUEST = 1
    ROOT = 2
    CORE = 3
    """Its reply."""
    DIGEST = 4
    MAC = 5
    NOISE = 6
    FACTS = 7


class Sink(IntEnum):
    NOWHERE = 0
    MEMORY = 1
    REPLY = 2
    """In whole words. Its length is what has been written."""
    CORE = 3
    """Its request."""
    HASH = 4
    CIPHER_KEY = 5
    MAC_KEY = 6
    MAC = 7
    CONTROLS = 8


class Condition(IntEnum):
    ALWAYS = 0
    ZERO = 1
    NOT_ZERO = 2
    CARRY = 3
    NO_CARRY = 4


class Signal(IntFlag):
    CLEAR = 1
    """The hash, the cipher and the MAC forget everything."""
    FINISH_HASH = 2
    START_CIPHER = 4
    START_CORE = 8
    DONE = 16
    """Ends the command, with the status in the controls."""
    ZEROISE = 32


class Event(IntEnum):
    COMMAND = 0
    CORE = 1


FACTS = {"length": 2, "opcode": 1, "simulated": 1, "verdict": 4, "zeroised": 1, "noise_failed": 1}
"""The bytes that `Source.FACTS` reads."""
VERDICT = {"status": 1, "length": 1, "addresses": 2}
"""How the core's last command ended, with the sum of the word addresses that it wrote."""
CONTROLS = {"length": 1, "status": 1, "core_command": 3}
"""The bytes that `Sink.CONTROLS` writes. `length` is that of a `variable` instruction, and
`core_command` an opcode and the length of its request."""


@dataclass(frozen=True)
class Instruction:
    op: Op = Op.JUMP
    source: Source = Source.MEMORY
    sink: Sink = Sink.NOWHERE
    variable: bool = False
    descending: bool = False
    length: int = 0
    dst: int = 0
    a: int = 0
    b: int = 0

    def encode(self) -> int:
        return pack(self, FIELD_BITS)
