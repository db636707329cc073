"""The formulas are plain arithmetic, so here they run on integers, against libsecp256k1."""

import itertools

import pytest
from coincurve import PublicKey

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.programs.points import X_SCALE, Z_SCALE, P, add, add_affine, double
from lutlock_fpga.programs.weierstrass import Point

N = SECP256K1.n
MULTIPLES = [0, 1, 2, N - 1, N - 2, (N + 1) // 2, 3**150]
"""Their sums include every case that other formulas get wrong: P + P, P - P and infinity."""


def multiple(k, mask):
    if k % N == 0:
        return Point(0, mask, 0)
    x, y = PublicKey.from_secret((k % N).to_bytes(32)).point()
    return Point(x * X_SCALE * mask, y * mask, Z_SCALE * mask)


def normalised(point):
    """No point of the curve has Y = 0, infinity included."""
    return [coordinate * pow(point.y, -1, P) % P for coordinate in point]


@pytest.mark.parametrize(("a", "b"), list(itertools.product(MULTIPLES, repeat=2)))
def test_addition_is_complete(a, b):
    p, q, expected = multiple(a, 5**100), multiple(b, 7**80), normalised(multiple(a + b, 1))
    assert normalised(add(p, q)) == expected
    if b:
        x, y, _ = multiple(b, pow(Z_SCALE, -1, P))
        assert normalised(add_affine(p, x, y)) == expected


@pytest.mark.parametrize("k", MULTIPLES)
def test_doubling_is_complete(k):
    assert normalised(double(multiple(k, 5**100))) == normalised(multiple(2 * k, 1))
