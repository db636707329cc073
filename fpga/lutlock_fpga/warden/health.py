"""The entropy that the noise source is taken to have, and the cutoffs of SP 800-90B that follow."""

import math
from itertools import accumulate

MIN_ENTROPY = 0.5
"""Bits in a sample. This is assumed, not measured."""
FALSE_ALARM_BITS = 30
"""An alarm stops the device, so a false one must be rare: one in 2^30 samples at most."""
WINDOW = 1024


def repetition_cutoff(false_alarm_bits: int = FALSE_ALARM_BITS) -> int:
    """Section 4.4.1."""
    return 1 + math.ceil(false_alarm_bits / MIN_ENTROPY)


def proportion_cutoff(false_alarm_bits: int = FALSE_ALARM_BITS) -> int:
    """Section 4.4.2: one more than the binomial distribution's critical value."""
    p = 2**-MIN_ENTROPY
    chances = (math.comb(WINDOW, k) * p**k * (1 - p) ** (WINDOW - k) for k in range(WINDOW + 1))
    return 1 + sum(total < 1 - 2**-false_alarm_bits for total in accumulate(chances))
