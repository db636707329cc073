"""Draws area against time, on logarithmic axes, as SVG."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

_WIDTH, _HEIGHT = 880, 380
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, _WIDTH - 20, 40, _HEIGHT - 50
_LETTER, _LINE = 7.4, 15
"""The room that 12-pixel text needs."""

_Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Point:
    label: str
    time: float
    luts: int
    colour: str
    solid: bool


@dataclass(frozen=True)
class Panel:
    title: str
    unit_of_time: str
    points: Sequence[Point]


def draw(panels: Sequence[Panel]) -> str:
    """One below another."""
    size = f'width="{_WIDTH}" height="{_HEIGHT * len(panels)}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
    ]
    for number, panel in enumerate(panels):
        lines += [
            f'<g transform="translate(0 {number * _HEIGHT})">',
            *_panel(panel),
            "</g>",
        ]
    return "\n".join([*lines, "</svg>\n"])


class _Axis:
    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        margin = 1.05 * (max(values) / min(values)) ** 0.12
        self._low, self._high = min(values) / margin, max(values) * margin
        self._start, self._end = start, end

    def at(self, value: float) -> float:
        fraction = math.log(value / self._low, self._high / self._low)
        return round(self._start + fraction * (self._end - self._start), 1)

    def ticks(self) -> list[float]:
        steps: Sequence[float] = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
        if self._high > 20 * self._low:
            steps = (1, 2, 5)
        if self._high < 1.5 * self._low:
            steps = tuple(fifth / 5 for fifth in range(5, 50))
        candidates = (step * 10.0**power for power in range(-3, 7) for step in steps)
        return [each for each in candidates if self._low <= each <= self._high]


def _panel(panel: Panel) -> Iterator[str]:
    points = panel.points
    time = _Axis([point.time for point in points], _LEFT, _RIGHT)
    area = _Axis([point.luts for point in points], _BOTTOM, _TOP)
    yield _text(_LEFT, _TOP - 14, panel.title, 'font-size="14" font-weight="bold"')
    yield _text(_LEFT - 8, _TOP - 14, "LUTs", 'text-anchor="end"')
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 38, panel.unit_of_time, 'text-anchor="middle"')
    for tick in time.ticks():
        yield _line(time.at(tick), _TOP, time.at(tick), _BOTTOM, "#e4e4e4")
        yield _text(time.at(tick), _BOTTOM + 18, f"{tick:,.7g}", 'text-anchor="middle"')
    for tick in area.ticks():
        yield _line(_LEFT, area.at(tick), _RIGHT, area.at(tick), "#e4e4e4")
        yield _text(_LEFT - 8, area.at(tick) + 4, f"{tick:,g}", 'text-anchor="end"')
    yield f'<path d="M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}" fill="none" stroke="#555"/>'

    places = [(time.at(point.time), area.at(point.luts)) for point in points]
    taken: list[_Box] = [(x - 6, y - 6, x + 6, y + 6) for x, y in places]
    for point, (x, y) in zip(points, places, strict=True):
        left, top, right, bottom = box = _room(x, y, len(point.label) * _LETTER, taken)
        taken.append(box)
        fill = point.colour if point.solid else "white"
        yield _line(x, y, min(max(x, left), right), min(max(y, top), bottom), point.colour)
        yield f'<circle cx="{x}" cy="{y}" r="4.5" fill="{fill}" stroke="{point.colour}"/>'
        style = f'fill="{point.colour}" text-anchor="middle"'
        yield _text((left + right) / 2, bottom - 3, point.label, style)


def _room(x: float, y: float, length: float, taken: Sequence[_Box]) -> _Box:
    """The nearest place for a label that is inside the panel, and covers nothing."""
    boxes = [
        (left, y + rise - _LINE / 2, left + length, y + rise + _LINE / 2)
        for rise in (0, 20, -20, 40, -40, 60, -60)
        for left in (x + 9, x - 9 - length, x - length / 2)
    ]

    def clashes(box: _Box) -> int:
        left, top, right, bottom = box
        outside = left < _LEFT or right > _RIGHT or top < _TOP or bottom > _BOTTOM
        return outside + sum(
            left < c and a < right and top < d and b < bottom for a, b, c, d in taken
        )

    return min(boxes, key=clashes)


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'
