"""The ranges of limbs in the Montgomery datapath, for any modulus.

Its adder does not reduce, so whole values grow too. The interpreter bounds those, for each program.
"""

from lutlock_fpga.bounds import limbs as common
from lutlock_fpga.bounds.limbs import NONE, WORD, Range, Stages, either_sign, hull
from lutlock_fpga.microcode.isa import MAX_SHIFT
from lutlock_fpga.microcode.units import SIGNED_WORD

LIMBS = 34
"""521 bits, and room for a sum to grow."""

_SIGNED_WORD = Range(SIGNED_WORD.start, SIGNED_WORD.stop - 1)


def stages(max_shift: int = MAX_SHIFT) -> Stages:
    return common.fixed_point(LIMBS, _multiplier, _carried, max_shift)


def _multiplier(limbs: list[Range]) -> Stages:
    digit = hull([*limbs, _SIGNED_WORD])
    partials = [digit * limb for limb in limbs]
    multiple = _SIGNED_WORD * either_sign(WORD)
    lanes, seen = partials, partials
    for _ in range(LIMBS):
        raised = [lane + multiple for lane in lanes]
        shifted = [raised[0].carry + raised[1], *raised[2:], NONE]
        lanes = [lane + partial for lane, partial in zip(shifted, partials, strict=True)]
        seen = [hull(each) for each in zip(seen, raised, shifted, lanes, strict=True)]
    return {"Factor": [digit], "Partial": partials, "Lane": seen, "Product": _carried(seen)}


def _carried(limbs: list[Range]) -> list[Range]:
    return [WORD, *(WORD + limb.carry for limb in limbs[:-2]), _SIGNED_WORD]
