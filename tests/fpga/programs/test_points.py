"""The formulas are plain arithmetic, so here they run on integers, against OpenSSL."""

import itertools

import pytest

from lutlock_driver.curves import CURVES, SECP256K1
from lutlock_fpga.programs import points, weierstrass
from lutlock_fpga.programs.points import X_SCALE, Z_SCALE
from lutlock_fpga.programs.weierstrass import Point
from tests.fpga.core.cases import multiple


def factors(curve):
    """Their sums include every case that other formulas get wrong: P + P, P - P and infinity."""
    return [0, 1, 2, curve.n - 1, curve.n - 2, (curve.n + 1) // 2, 3**150 % curve.n]


def projective(curve, k, mask=1):
    if k % curve.n == 0:
        return Point(0, mask, 0)
    x, y = multiple(curve, k % curve.n)
    return Point(x * mask, y * mask, mask)


def scaled(point):
    return Point(point.x * X_SCALE, point.y, point.z * Z_SCALE)


def normalised(curve, point):
    """No point of these curves has Y = 0, infinity included."""
    return [coordinate * pow(point.y, -1, curve.p) % curve.p for coordinate in point]


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
def test_the_general_formulas_are_complete(curve):
    for a, b in itertools.product(factors(curve), repeat=2):
        p, q = projective(curve, a, 5**100), projective(curve, b, 7**80)
        expected = normalised(curve, projective(curve, a + b))
        assert normalised(curve, weierstrass.add(curve, p, q)) == expected, (a, b)
        if a == b:
            assert normalised(curve, weierstrass.double(curve, p)) == expected, a


def test_the_scaled_formulas_are_complete():
    curve = SECP256K1
    for a, b in itertools.product(factors(curve), repeat=2):
        p, q = scaled(projective(curve, a, 5**100)), scaled(projective(curve, b, 7**80))
        expected = normalised(curve, scaled(projective(curve, a + b)))
        assert normalised(curve, points.add(p, q)) == expected, (a, b)
        if a == b:
            assert normalised(curve, points.double(p)) == expected, a
        if b:
            x, y, _ = scaled(projective(curve, b, pow(Z_SCALE, -1, curve.p)))
            assert normalised(curve, points.add_affine(p, x, y)) == expected, (a, b)
