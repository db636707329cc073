"""The ranges in the bit-serial datapath, which has secp256k1's carry and exact products."""

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.bounds import limbs as common
from lutlock_fpga.bounds import secp256k1
from lutlock_fpga.bounds.limbs import WORD, Range, Stages
from lutlock_fpga.microcode.isa import MAX_SHIFT
from lutlock_fpga.microcode.units import WORD_BITS

_MIDDLE = 1 << WORD_BITS - 1


def stages(max_shift: int = MAX_SHIFT) -> Stages:
    found = secp256k1.closed(_multiplier, max_shift)
    *lower, top = found["Limb"]
    # The normaliser adds p to a value whose top limb is below the middle of a word.
    for half, added in ((Range(top.low, _MIDDLE - 1), SECP256K1.p), (Range(_MIDDLE, top.high), 0)):
        value = common.value([*lower, half])
        if not 0 <= value.low + added <= value.high + added < 2 * SECP256K1.p:
            raise OverflowError("the normaliser does not give the least residue")
    return found


def _multiplier(limbs: list[Range]) -> Stages:
    """A product is words, but the adder takes a register's limbs through the same type."""
    return {"Factor": limbs, "Product": [common.hull([WORD, limb]) for limb in limbs]}
