"""The group law of any curve of prime order, without exceptions.

These are the complete formulas of Renes, Costello and Batina ("Complete addition formulas for
prime order elliptic curves"). With a = 0 or -3, multiplying by a takes additions alone.

An addend is written before the product that it joins, so that the compiler can fuse the two.
"""

from typing import NamedTuple

from lutlock_driver.curves import Curve
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.storage import Variable
from lutlock_fpga.microcode.values import Value


class Point(NamedTuple):
    x: Value
    y: Value
    z: Value


class PointVariable:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.variables: list[Variable] = [program.storage.variable() for _ in Point._fields]

    def get(self) -> Point:
        return Point(*(self._program[coordinate] for coordinate in self.variables))

    def set(self, point: Point) -> None:
        for coordinate, value in zip(self.variables, point, strict=True):
            self._program[coordinate] = value


def curve_residue(curve: Curve, x: Value, y: Value) -> Value:
    """Zero exactly if the affine point is on the curve."""
    rest = y * y - curve.b
    return rest - (x * x + curve.a if curve.a else x * x) * x


class Terms(NamedTuple):
    """Of two points: X₁X₂ and so on, and the cross terms X₁Y₂ + X₂Y₁ and so on."""

    xx: Value
    yy: Value
    zz: Value
    xy: Value
    yz: Value
    xz: Value


def terms(p: Point, q: Point) -> Terms:
    """6 products."""
    xx, yy, zz = p.x * q.x, p.y * q.y, p.z * q.z
    xy = -(xx + yy) + (p.x + p.y) * (q.x + q.y)
    yz = -(yy + zz) + (p.y + p.z) * (q.y + q.z)
    xz = -(xx + zz) + (p.x + p.z) * (q.x + q.z)
    return Terms(xx, yy, zz, xy, yz, xz)


def add(curve: Curve, p: Point, q: Point) -> Point:
    """14 products."""
    t = terms(p, q)
    minus, plus, first, second = _factors(curve, t)
    return Point(
        y=plus * minus + first * second,
        z=t.yz * plus + t.xy * first,
        x=t.xy * minus - t.yz * second,
    )


def double(curve: Curve, point: Point) -> Point:
    """13 products."""
    x, y, z = point
    t = Terms(x * x, y * y, z * z, 2 * (x * y), 2 * (y * z), 2 * (x * z))
    minus, plus, first, second = _factors(curve, t)
    return Point(
        y=plus * minus + first * second,
        z=4 * (t.yz * t.yy),
        x=t.xy * minus - t.yz * second,
    )


def _factors(curve: Curve, t: Terms) -> tuple[Value, Value, Value, Value]:
    """yy ∓ (3b·zz + a·xz), then 3·xx + a·zz, and 3b·xz + a·xx - a²·zz."""
    offset, first, second = t.zz * (3 * curve.b), 3 * t.xx, t.xz * (3 * curve.b)
    if curve.a:
        a_zz = curve.a * t.zz
        offset, first = offset + curve.a * t.xz, first + a_zz
        second += curve.a * (t.xx - a_zz)
    return t.yy - offset, t.yy + offset, first, second
