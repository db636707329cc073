"""The ways to multiply a point, as plans that the host makes from the scalar.

A plan gives its scalar away, in its length if in nothing else. The methods are those of section 2.5
of Ananyi's thesis, after Hankerson, Menezes and Vanstone, "Guide to Elliptic Curve Cryptography".
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from itertools import count
from typing import Self

WINDOW = 4

_TABLE_POINTS = 56
"""As many as the core's constants have room for."""


@dataclass(frozen=True)
class Register:
    """A place for a point, or the negative of what is there."""

    number: int
    negated: bool = False

    def __neg__(self) -> Self:
        return replace(self, negated=not self.negated)


@dataclass(frozen=True)
class Move:
    """target ← p + q; or 2p, with no q; or just p, if it is a `copy`."""

    target: Register
    p: Register
    q: Register | None = None
    copy: bool = False


Step = tuple[Move, ...]
"""Moves that take effect in order, and that the compiler may overlap."""


class Plan:
    """It knows what multiple each register holds, so it steers round the formulas' exceptions.

    A new register holds the point at infinity.
    """

    def __init__(self, order: int) -> None:
        self.order = order
        self.steps: list[Step] = []
        self.inputs: list[Register] = []
        self.fixed: dict[Register, int] = {}
        """Multiples of the generator, which the host works out and loads as constants."""
        self._multiples: list[int] = []
        self._step: list[Move] | None = None

    def register(self, multiple: int = 0) -> Register:
        self._multiples.append(multiple)
        return Register(len(self._multiples) - 1)

    def input(self) -> Register:
        """Its logarithm is unknown, so a random one stands in."""
        self.inputs.append(self.register(1 + secrets.randbelow(self.order - 1)))
        return self.inputs[-1]

    def generator(self, multiple: int = 1) -> Register:
        register = self.register(multiple % self.order)
        self.fixed[register] = multiple % self.order
        return register

    def multiple(self, register: Register) -> int:
        return (-1 if register.negated else 1) * self._multiples[register.number] % self.order

    def check_writable(self, register: Register) -> None:
        """An input has room for only two coordinates, and a multiple of the generator has none."""
        if register.negated or register in self.inputs or register in self.fixed:
            raise ValueError("a target or an output must come from `register()`, with no sign")

    def double(self, target: Register, p: Register) -> None:
        self.add(target, p, p)

    def add(self, target: Register, p: Register, q: Register) -> None:
        self.check_writable(target)
        first, second = self.multiple(p), self.multiple(q)
        self._multiples[target.number] = (first + second) % self.order
        if not self.multiple(target):
            return
        if first and second:
            self._append(Move(target, p, None if first == second else q))
        elif (only := p if first else q) != target:
            self._append(Move(target, only, copy=True))

    @contextmanager
    def together(self) -> Iterator[None]:
        self._step = []
        yield
        step, self._step = tuple(self._step), None
        if step:
            self.steps.append(step)

    def _append(self, move: Move) -> None:
        if self._step is None:
            self.steps.append((move,))
        else:
            self._step.append(move)


Method = Callable[[Plan, int, Register], Register]
"""Plans a scalar's multiple of a point, and returns the register that will hold it."""


def _method(method: Method) -> Method:
    @wraps(method)
    def checked(plan: Plan, scalar: int, point: Register) -> Register:
        if not 0 < scalar < plan.order:
            raise ValueError("the scalar is not in 1 … n - 1")
        return method(plan, scalar, point)

    return checked


@_method
def right_to_left(plan: Plan, scalar: int, point: Register) -> Register:
    """Li's Algorithm 5. A bit's addition does not wait for its doubling."""
    total, power = plan.register(), plan.register()
    plan.add(power, power, point)
    for position, bit in enumerate(_bits(scalar), start=1):
        with plan.together():
            if bit:
                plan.add(total, total, power)
            if position < scalar.bit_length():
                plan.double(power, power)
    return total


@_method
def left_to_right(plan: Plan, scalar: int, point: Register) -> Register:
    return _by_digits(plan, _bits(scalar), point)


@_method
def combined(plan: Plan, scalar: int, point: Register) -> Register:
    """Hossain's PDPA: each bit doubles and adds at once, and chooses which result to keep."""
    total, unwanted = plan.register(), plan.register()
    for bit in reversed(_bits(scalar)):
        with plan.together():
            plan.double(total, total)
            plan.add(total if bit else unwanted, total, point)
    return total


@_method
def naf(plan: Plan, scalar: int, point: Register) -> Register:
    return _by_digits(plan, non_adjacent_form(scalar), point)


@_method
def window_naf(plan: Plan, scalar: int, point: Register) -> Register:
    return _by_digits(plan, non_adjacent_form(scalar, WINDOW), point)


@_method
def sliding_window(plan: Plan, scalar: int, point: Register) -> Register:
    """Windows of the NAF, from the top. Each ends on a digit that is not zero, and becomes it."""
    digits = non_adjacent_form(scalar)
    top = len(digits)
    while top:
        low = top - 1
        if digits[low]:
            low = next(i for i in range(max(top - WINDOW, 0), top) if digits[i])
            window = sum(digit << i for i, digit in enumerate(digits[low:top]))
            digits[low:top] = [window] + [0] * (top - low - 1)
        top = low
    return _by_digits(plan, digits, point)


@_method
def fixed_base(plan: Plan, scalar: int, point: Register) -> Register:
    """Brickell, Gordon, McCurley and Wilson, "Fast exponentiation with precomputation"."""
    if point not in plan.fixed:
        raise ValueError("the fixed-base method multiplies only the generator")
    width = next(w for w in count(WINDOW) if w * _TABLE_POINTS >= plan.order.bit_length())
    shifts = range(0, scalar.bit_length(), width)
    total, partial = plan.register(), plan.register()
    for digit in reversed(range(1, 1 << width)):
        for shift in shifts:
            if (scalar >> shift) % (1 << width) == digit:
                plan.add(partial, partial, plan.generator(plan.fixed[point] << shift))
        plan.add(total, total, partial)
    return total


def non_adjacent_form(scalar: int, width: int = 2) -> list[int]:
    """Odd signed digits below 2^(width - 1), at least `width` apart. The lowest comes first."""
    digits, half = [], 1 << width - 1
    while scalar:
        digits.append((scalar + half) % (2 * half) - half if scalar % 2 else 0)
        scalar = (scalar - digits[-1]) // 2
    return digits


def _bits(scalar: int) -> list[int]:
    return [scalar >> position & 1 for position in range(scalar.bit_length())]


def _by_digits(plan: Plan, digits: Sequence[int], point: Register) -> Register:
    """Horner's rule, for digits that are odd or zero."""
    table, twice, total = {1: point}, plan.register(), plan.register()
    if larger := range(3, max(map(abs, digits)) + 1, 2):
        plan.double(twice, point)
    for odd in larger:
        table[odd] = plan.register()
        plan.add(table[odd], twice, table[odd - 2])
    for digit in reversed(digits):
        plan.double(total, total)
        if digit:
            plan.add(total, total, table[digit] if digit > 0 else -table[-digit])
    return total
