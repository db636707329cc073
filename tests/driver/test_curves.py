"""The constants from which the microcode is made, against OpenSSL's."""

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import CURVES
from lutlock_driver.openssl import GROUPS


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
def test_a_curve_is_openssls(curve):
    """G and -G give p and the generator, and two points with different x give a and b."""
    group = GROUPS[curve]
    keys = (ec.derive_private_key(k, group).public_key() for k in (1, 2, group.group_order - 1))
    generator, doubled, negated = (key.public_numbers() for key in keys)
    assert (curve.n, curve.p.bit_length()) == (group.group_order, group.key_size)
    assert (curve.gx, curve.gy, curve.p) == (generator.x, generator.y, generator.y + negated.y)
    for point in (generator, doubled):
        assert (point.y**2 - point.x**3 - curve.a * point.x - curve.b) % curve.p == 0


def test_the_wire_ids_count_up_from_zero():
    assert [curve.wire_id for curve in CURVES] == list(range(len(CURVES)))
