"""The ranges in the secp256k1 datapath: Karatsuba passes, the fold, and a carry that wraps."""

from collections.abc import Callable

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.bounds import limbs as common
from lutlock_fpga.bounds.limbs import NONE, WORD, Range, Stages
from lutlock_fpga.microcode.isa import MAX_SHIFT
from lutlock_fpga.microcode.units import WORD_BITS

LIMBS = 16

FOLD_SHIFT = 2
FOLD_FACTOR = (1 << WORD_BITS * LIMBS) - SECP256K1.p - (1 << WORD_BITS * FOLD_SHIFT)
"""2^256 = 2^32 + 977 (mod p): a limb above the top comes back twice, shifted and multiplied."""

_HALF = LIMBS // 2


def stages(max_shift: int = MAX_SHIFT) -> Stages:
    return closed(_multiplier, max_shift)


def closed(multiplier: Callable[[list[Range]], Stages], max_shift: int) -> Stages:
    """The stages of any multiplier that stands before this carry."""
    found = common.fixed_point(LIMBS, multiplier, _carried, max_shift)
    value = common.value(found["Limb"])
    if not -SECP256K1.p <= value.low <= value.high < 2 * SECP256K1.p:
        raise OverflowError("adding or subtracting p once does not give the least residue")
    return found


def _multiplier(limbs: list[Range]) -> Stages:
    found: Stages = {"Factor": [], "Partial": [], "Quad": [], "Column": []}
    low, high = limbs[:_HALF], limbs[_HALF:]
    falling = [a - b for a, b in zip(low, high, strict=True)]
    passes = (low, low), (high, high), (falling, [each * -1 for each in falling])
    lows, highs, middles = (_convolved(x, y, found) for x, y in passes)

    wide = lows + highs
    for index, terms in enumerate(zip(lows, highs, middles, strict=True)):
        wide[_HALF + index] += sum(terms, NONE)
    above = wide[LIMBS:]
    for index in range(FOLD_SHIFT):
        above[index] += above[LIMBS - FOLD_SHIFT + index]
    shifted = [NONE] * FOLD_SHIFT + above[:-FOLD_SHIFT]
    found["Wide"] = wide + above
    found["Folded"] = [wide[i] + shifted[i] + above[i] * FOLD_FACTOR for i in range(LIMBS)]
    found["Product"] = _carried(found["Folded"])
    return found


def _convolved(x: list[Range], y: list[Range], found: Stages) -> list[Range]:
    found["Factor"] += x + y
    found["Partial"] += [a * b for a in x for b in y]
    columns = [NONE] * LIMBS
    for rows in (range(_HALF // 2), range(_HALF // 2, _HALF)):
        for k in range(rows.start, rows.stop + _HALF - 1):
            quad = sum((x[i] * y[k - i] for i in rows if 0 <= k - i < _HALF), NONE)
            found["Quad"].append(quad)
            columns[k] += WORD
            columns[k + 1] += quad.carry
    found["Column"] += columns
    return columns


def _carried(limbs: list[Range]) -> list[Range]:
    top = limbs[-1].carry
    result = [WORD + carry for carry in (top * FOLD_FACTOR, *(each.carry for each in limbs[:-1]))]
    result[FOLD_SHIFT] += top
    return result
