"""The papers' formulas for doubling and adding points. None is complete: see `methods.Plan`."""

from abc import ABC, abstractmethod
from typing import ClassVar

from lutlock_fpga.papers.research.program import Element

Point = tuple[Element, ...]
"""One with two coordinates is affine, whatever the system."""
Ratio = tuple[Element, Element]


class Affine:
    """Each step is in two halves, with the division of a slope between them."""

    size = 2

    def slope(self, p: Point, q: Point | None) -> Ratio:
        """Of the chord, or without `q` of the tangent."""
        x, y = p
        if q:
            return q[1] - y, q[0] - x
        rise, a = 3 * (x * x), x.program.curve.a
        return rise + x.program.number(a) if a else rise, 2 * y

    def finish(self, slope: Element, p: Point, other_x: Element) -> Point:
        x = slope * slope - (p[0] + other_x)
        return x, slope * (p[0] - x) - p[1]


class InversionFree(ABC):
    size: ClassVar[int] = 3

    def lift(self, p: Point) -> Point:
        return (*p, *[p[0].program.number(1)] * (self.size - len(p)))

    @abstractmethod
    def double(self, p: Point) -> Point: ...

    @abstractmethod
    def add(self, p: Point, q: Point) -> Point:
        """`q` may be affine."""

    @abstractmethod
    def lower(self, p: Point, inverse: Element) -> Point:
        """The affine point, given the inverse of its Z."""


class Projective(InversionFree):
    """(X/Z, Y/Z), by Li's Algorithms 3 and 4."""

    def double(self, p: Point) -> Point:
        x, y, z = p
        s, yz = _tangent(x, z), 2 * (y * z)
        t = 2 * (y * yz)
        h, xt = yz * t, x * t
        k = s * s - 2 * xt
        return yz * k, s * (xt - k) - y * h, z * h

    def add(self, p: Point, q: Point) -> Point:
        (u, v, w), (x, y, z) = p, self.lift(q)
        uz, wx, vz, wz = u * z, w * x, v * z, w * z
        s, t = vz - w * y, uz - wx
        tt = t * t
        ttt = tt * t
        k = s * s * wz - tt * (uz + wx)
        return t * k, s * (uz * tt - k) - vz * ttt, wz * ttt

    def lower(self, p: Point, inverse: Element) -> Point:
        return p[0] * inverse, p[1] * inverse


class Jacobian(InversionFree):
    """(X/Z², Y/Z³), as in section 2.4.3 of Ananyi's thesis."""

    def double(self, p: Point) -> Point:
        x, y, z = p[:3]
        yy = 2 * (y * y)
        m, s = _tangent(x, self._square(p) if x.program.curve.a else z), 2 * (x * yy)
        x = m * m - 2 * s
        return x, m * (s - x) - 2 * (yy * yy), 2 * (y * z)

    def add(self, p: Point, q: Point) -> Point:
        q = self.lift(q)
        return _chord(self._scaled(p, q), self._scaled(q, p), p[2] * q[2])

    def lower(self, p: Point, inverse: Element) -> Point:
        square = inverse * inverse
        return p[0] * square, p[1] * inverse * square

    def _square(self, p: Point) -> Element:
        return p[2] * p[2]

    def _scaled(self, p: Point, q: Point) -> Point:
        """X and Y of `p`, by Z² and Z³ of `q`."""
        square = self._square(q)
        return p[0] * square, p[1] * (q[2] * square)


class Mixed(Jacobian):
    """Saves five products when it adds an affine point."""

    def add(self, p: Point, q: Point) -> Point:
        return _chord(p[:2], self._scaled(q, p), p[2]) if len(q) == 2 else super().add(p, q)


class Chudnovsky(Jacobian):
    """Keeps Z² and Z³ as well."""

    size = 5

    def double(self, p: Point) -> Point:
        return _with_powers(super().double(p))

    def add(self, p: Point, q: Point) -> Point:
        return _with_powers(super().add(p, q))

    def _square(self, p: Point) -> Element:
        return p[3]

    def _scaled(self, p: Point, q: Point) -> Point:
        return p[0] * q[3], p[1] * q[4]


class WuSchedules(Mixed):
    """Wu and Liu's Algorithms 5 and 6, for any a: 11 products and 12, with few additions."""

    def double(self, p: Point) -> Point:
        x, y, z = p
        f, zz = 2 * y, z * z
        e, ff = 3 * (x * x) + x.program.number(x.program.curve.a) * (zz * zz), f * f
        g = ff * x
        x = e * e - 2 * g
        return x, e * (g - x) - f * ff * y, z * f

    def add(self, p: Point, q: Point) -> Point:
        if len(q) != 2:
            return super().add(p, q)
        (x1, y1, z), (h, u) = p, self._scaled(q, p)
        s, t = h - x1, u - y1
        ss = s * s
        x = t * t - ss * (h + x1)
        return x, t * (x1 * ss - x) - y1 * (ss * s), s * z


Coordinates = Affine | InversionFree


def _tangent(x: Element, scale: Element) -> Element:
    """3x² + a·scale². Every curve here has a = 0 or -3."""
    return 3 * ((x - scale) * (x + scale) if x.program.curve.a else x * x)


def _chord(p: Point, q: Point, z: Element) -> Point:
    """The Jacobian sum of two points that share one Z."""
    h, r = q[0] - p[0], q[1] - p[1]
    hh = h * h
    hhh, v = h * hh, p[0] * hh
    x = r * r - (hhh + 2 * v)
    return x, r * (v - x) - p[1] * hhh, z * h


def _with_powers(p: Point) -> Point:
    square = p[2] * p[2]
    return (*p, square, square * p[2])
