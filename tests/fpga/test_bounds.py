import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lutlock_fpga.bounds import limbs, montgomery, secp256k1, serial
from lutlock_fpga.bounds.limbs import Range

each_datapath = pytest.mark.parametrize("datapath", [secp256k1, montgomery, serial])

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


@each_datapath
def test_the_format_is_closed_under_every_operation(datapath):
    stages = datapath.stages()
    assert limbs.hull(stages["Limb"]).bits == limbs.hull(stages["Factor"]).bits == limbs.LIMB_BITS


@each_datapath
def test_a_datapath_that_could_overflow_is_refused(datapath):
    with pytest.raises(OverflowError, match="over 18 bits"):
        datapath.stages(max_shift=12)
