"""What a research build can be asked, in the frames of the production link, and in the clear."""

from enum import IntEnum

from lutlock_driver.commands import DESCRIPTION, Status, Trait
from lutlock_driver.commands import Opcode as Production
from lutlock_fpga.microcode.isa import FIELD_BITS, Instruction


class Opcode(IntEnum):
    INFO = Production.INFO
    """Nothing → `SELF_DESCRIPTION`."""
    LOAD = 0x80
    """Records → nothing."""
    RUN = 0x81
    """What the program loads → what it stores."""


SELF_DESCRIPTION = DESCRIPTION.pack(0, 0, Status.OK, Trait.RESEARCH, b"")
"""No profile, no curve and no identity."""

RECORD_SIZE = 8
RECORD_FIELDS = {"address": FIELD_BITS["number"], "word": sum(FIELD_BITS.values()) + 1}


def record(address: int, instruction: Instruction) -> bytes:
    return (address << RECORD_FIELDS["word"] | instruction.encode(address)).to_bytes(RECORD_SIZE)
