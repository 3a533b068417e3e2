"""A picture's shapes as SVG, in the data's own units. Colours and strokes are in templates/chart.css."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from math import ceil, floor, log10
from typing import Literal

Line = Sequence[float | None]
"""A value for each day. None is unknown."""
Anchor = Literal["start", "middle", "end"]

WIDTH = 680
_MOST_STEPS = 5


@dataclass(frozen=True)
class Scale:
    """Maps the values from ``first`` to ``last`` onto the picture's units from ``start`` to ``end``."""

    first: float
    last: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.first) / (self.last - self.first) * (self.end - self.start)


class Drawing:
    """``name`` is the id of its caption, and must be unique on the page."""

    def __init__(self, name: str, height: float, x: Scale, y: Scale) -> None:
        self.name, self.height, self.x, self.y = name, height, x, y
        self.top, self.bottom = sorted((y.start, y.end))
        self._shapes: list[str] = []

    def rule(self, style: str, x1: float, y1: float, x2: float, y2: float) -> None:
        self._shapes.append(f'<path class="{style}" d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"/>')

    def box(self, style: str, left: float, top: float, right: float, bottom: float, tip: str = "") -> None:
        self.polygon(style, (left, top), (right, top), (right, bottom), (left, bottom), tip=tip)

    def polygon(self, style: str, *corners: tuple[float, float], tip: str = "") -> None:
        """A browser shows the ``tip`` while the pointer is on it."""
        points = " ".join(f"{x:.1f} {y:.1f}" for x, y in corners)
        end = f"><title>{escape(tip)}</title></path>" if tip else "/>"
        self._shapes.append(f'<path class="{style}" d="M{points}Z"{end}')

    def text(self, style: str, x: float, y: float, text: str, anchor: Anchor = "start") -> None:
        self._shapes.append(
            f'<text class="{style}" x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'
        )

    def line(self, style: str, values: Line) -> None:
        """With a gap at each unknown day. A day between two gaps is a dot."""
        runs = _runs(len(values), lambda day: values[day] is not None)
        self._clipped(style, "".join(f"M{self._points(run, values)}h.1" for run in runs))

    def band(self, style: str, low: Line, high: Line) -> None:
        runs = _runs(len(low), lambda day: None not in (low[day], high[day]))
        self._clipped(
            style, "".join(f"M{self._points(run, low)} {self._points(run[::-1], high)}Z" for run in runs)
        )

    def svg(self) -> str:
        inside = f'<rect y="{self.top - 1}" width="{WIDTH}" height="{self.bottom - self.top + 2}"/>'
        return (
            f'<svg viewBox="0 0 {WIDTH} {self.height:.0f}" role="img" aria-labelledby="{self.name}">'
            f'<clipPath id="{self.name}-area">{inside}</clipPath>{"".join(self._shapes)}</svg>'
        )

    def _points(self, days: Sequence[int], values: Line) -> str:
        return " ".join(f"{self.x(day):.0f} {self.y(values[day] or 0):.0f}" for day in days)

    def _clipped(self, style: str, path: str) -> None:
        if path:
            self._shapes.append(f'<path class="{style}" clip-path="url(#{self.name}-area)" d="{path}"/>')


def round_levels(low: float, high: float) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, which take in both ends."""
    if high <= low:
        low, high = low - 1, low + 1
    unit = 10.0 ** floor(log10((high - low) / _MOST_STEPS))
    step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times * _MOST_STEPS >= high - low)
    first, last = floor(round(low / step, 9)), ceil(round(high / step, 9))
    return [round(step * count, 12) + 0.0 for count in range(first, max(last, first + 1) + 1)]


def _runs(days: int, is_known: Callable[[int], bool]) -> Iterator[list[int]]:
    return (list(run) for known, run in groupby(range(days), is_known) if known)
