"""The group law of secp256k1 alone, in fewer products than `weierstrass` needs.

The same complete formulas multiply by 3b = 21. Scaling X by t and Z by s, where s² = 21 and
t³ = 3s/4, turns the curve into 3Y²Z = 4X³ + Z³. There every constant is a power of two, which the
adder applies for free.
"""

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs.weierstrass import Point, terms

P = SECP256K1.p

# p is 3 mod 4 and 7 mod 9, so square and cube roots are single powers.
Z_SCALE = pow(3 * SECP256K1.b, (P + 1) // 4, P)
X_SCALE = pow(3 * Z_SCALE * pow(4, -1, P), (P + 2) // 9, P)


def double(point: Point) -> Point:
    """8 products."""
    x, y, z = point
    yy, zz = y * y, z * z
    plus, minus = yy + zz, yy - zz
    return Point(
        y=plus * plus + 4 * (zz * minus),
        z=8 * (y * z * yy),
        x=2 * (x * y * (minus - 2 * zz)),
    )


def add(p: Point, q: Point) -> Point:
    """12 products."""
    xx, yy, zz, xy, yz, xz = terms(p, q)
    return _sum(xx, yy + zz, yy - zz, xy, yz, xz)


def add_affine(p: Point, x: Value, y: Value) -> Point:
    """p + (x : y : 1), in 11 products."""
    xx, yy = p.x * x, p.y * y
    xy = -(xx + yy) + (p.x + p.y) * (x + y)
    return _sum(xx, yy + p.z, yy - p.z, xy, y * p.z + p.y, x * p.z + p.x)


def _sum(xx: Value, plus: Value, minus: Value, xy: Value, yz: Value, xz: Value) -> Point:
    """From X₁X₂, Y₁Y₂ ± Z₁Z₂ and the cross terms X₁Y₂ + X₂Y₁ and so on."""
    return Point(
        y=plus * minus + 4 * (xx * xz),
        z=yz * plus + 4 * (xx * xy),
        x=xy * minus - yz * xz,
    )
