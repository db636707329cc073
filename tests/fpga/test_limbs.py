import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lutlock_fpga import limbs
from lutlock_fpga.limbs import Range

ends = st.integers(-(2**18), 2**18)
ranges = st.tuples(ends, ends, ends).map(sorted)


@settings(derandomize=True)
@given(ranges, ranges)
def test_interval_arithmetic_encloses_the_real_thing(first, second):
    a, b = (Range(low, high) for low, _, high in (first, second))
    for x, y in itertools.product(first, second):
        pairs = (a + b, x + y), (a - b, x - y), (a * b, x * y), (a * y, x * y), (a.carry, x >> 16)
        for bound, value in pairs:
            assert bound.low <= value <= bound.high
            assert -(2 ** (bound.bits - 1)) <= value < 2 ** (bound.bits - 1)


def test_the_format_is_closed_under_every_operation():
    stages = limbs.stages()
    assert limbs.hull(stages["Limb"]).bits == limbs.hull(stages["Factor"]).bits == limbs.LIMB_BITS


def test_a_datapath_that_could_overflow_is_refused():
    with pytest.raises(OverflowError, match="over 18 bits"):
        limbs.stages(max_shift=6)
