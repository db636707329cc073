"""The entropy that the noise source is taken to have, and the cutoffs of SP 800-90B that follow."""

import math
from itertools import accumulate

MIN_ENTROPY = 0.5
"""Bits in a sample. This is assumed, not measured."""
FALSE_ALARM_BITS = 20
WINDOW = 1024

REPETITION_CUTOFF = 1 + math.ceil(FALSE_ALARM_BITS / MIN_ENTROPY)
"""Section 4.4.1."""


def proportion_cutoff() -> int:
    """Section 4.4.2: one more than the binomial distribution's critical value."""
    p = 2**-MIN_ENTROPY
    chances = (math.comb(WINDOW, k) * p**k * (1 - p) ** (WINDOW - k) for k in range(WINDOW + 1))
    return 1 + sum(total < 1 - 2**-FALSE_ALARM_BITS for total in accumulate(chances))
