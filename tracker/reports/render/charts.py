"""Pictures, as SVG to put inside a page. Only HTML imports this module, because Matplotlib is slow to load.

Every line differs in pattern or weight as well as in colour. Text stays text, so that the page's style
sheet can enlarge it on a phone; the margins leave room for that.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from io import StringIO
from math import log1p
from threading import Lock
from typing import Any
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from tracker.days import Span
from tracker.hypotheses.wording import amount, percent
from tracker.metrics import CTR, LOWER_IS_BETTER
from tracker.phrases import phrase
from tracker.reports.document import ForestPlot
from tracker.reports.models import Timeline
from tracker.reports.traffic.models import Explanation
from tracker.reports.translate import Language

Line = NDArray[np.float64]

# The legend in templates/report.css repeats these.
_INK, _MUTED, _GRID = "#17202a", "#5b6672", "#e2e6ea"
_BLUE, _BAND, _WINDOW, _YEAR_AGO, _UPDATE = "#1f62b0", "#c5daf2", "#eceff2", "#8b939c", "#d08a1d"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 12,
    "text.color": _INK,
    "axes.edgecolor": _MUTED,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "xtick.major.pad": 9,
    "ytick.major.size": 0,
}
_DRAWING = Lock()  # Matplotlib's settings and fonts are shared by the whole process.
_WIDTH, _POINTS_AN_INCH = 680, 72
_DIGIT_WIDTH = 13
_TALLEST = 2.5  # Times the usual high. A spike beyond it would flatten everything else.
_HEADROOM = 1.25  # For earlier days, and for last year.
_ROOM_FOR_A_DATE = 0.2  # Of the width.
_NAMED_TESTS = 12
_NAME_LENGTH = 42
_LOSSES = (-0.02, -0.05, -0.1, -0.2, -0.3, -0.5, -0.75, -0.9, -0.99)
_GAINS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5, 10, 100)


def timeline(plot: Timeline, say: Language, name: str) -> str:
    """Actual against expected. ``name`` must be unique on the page."""
    curve, frame = plot.curve, plot.frame
    lines = curve.actual, curve.expected, curve.low, curve.high, curve.year_ago
    actual, expected, low, high, year_ago = np.array(lines, float)
    compared = max(0, (frame.baseline.first - curve.start).days)
    levels = _levels(np.array([actual, low, high]), year_ago, compared, frame.metric)
    labels = [
        say.figure(f"{level * 100:g}%" if frame.metric == CTR else f"{level:,.12g}") for level in levels
    ]
    with _canvas(name, 280, left=10 + _DIGIT_WIDTH * max(map(len, labels)), top=28) as (figure, axes):
        axes.fill_between(np.arange(len(actual)), low, high, color=_BAND, lw=0)
        axes.plot(expected, color=_BLUE, lw=1.5, ls=(0, (4, 2)))
        _draw_lines(axes, actual, year_ago)
        _mark_days(axes, plot, Span.starting(curve.start, len(actual)), say)
        _label_levels(axes, levels, labels, actual, frame.metric, say)
        return _svg(figure, name)


def traffic(told: Explanation, say: Language, name: str) -> str:
    """The latest weeks and the same weeks a year earlier, with the days that are explained shaded."""
    drawn, actual, year_ago = told.daily.days, *np.array([told.daily.values, told.daily.year_ago], float)
    levels = _levels(actual[None], year_ago, 0, told.metric)
    labels = [say.figure(f"{level:,.12g}") for level in levels]
    with _canvas(name, 220, left=10 + _DIGIT_WIDTH * max(map(len, labels)), top=10) as (figure, axes):
        _draw_lines(axes, actual, year_ago)
        _shade(axes, drawn, told.days, [update.days for update in told.daily.search_updates])
        dates = {drawn.first: "left", drawn.last: "right"}
        for day in (told.earlier_days.first, told.days.first):
            if all(abs((day - other).days) > _ROOM_FOR_A_DATE * len(drawn) for other in dates):
                dates[day] = "center"
        _label_dates(axes, drawn, dates, say)
        _label_levels(axes, levels, labels, actual, told.metric, say)
        return _svg(figure, name)


def forest(plot: ForestPlot, say: Language, name: str) -> str:
    """A row for each test, above what they say together. A halving is drawn as long as a doubling."""
    tests, named = plot.tests, len(plot.tests) <= _NAMED_TESTS
    step = 46.0 if named else min(10, 420 / len(tests))
    rows = 36 + step * np.arange(len(tests))
    pooled = rows[-1] + 48
    lifts, lows, highs = np.log1p([(test.lift, test.low, test.high) for test in tests]).T
    with _canvas(name, pooled + 52, left=2, top=0) as (figure, axes):
        axes.hlines(rows, lows, highs, color=_MUTED, lw=1.5)
        sizes = [(16 + 110 * test.weight) * min(1, step / 10) for test in tests]
        axes.scatter(lifts, rows, sizes, color=_INK, marker="s", lw=0, zorder=3)
        corners = np.log1p([plot.low, plot.lift, plot.high, plot.lift])
        axes.fill(corners, pooled + np.array([0, -7, 0, 7]), color=_BLUE, lw=0, zorder=3)
        axes.axvline(0, color=_YEAR_AGO, lw=1, ls=(0, (4, 3)), zorder=0)
        for row, test in zip(rows, tests, strict=True) if named else ():
            _caption(axes, row, _short(say(test.label)), say.figure(percent(test.lift)), "normal")
        _caption(axes, pooled, say(phrase("Together")), say.figure(percent(plot.lift)), "bold")
        ticks = _lift_ticks(axes, min(lows.min(), corners[0]), max(highs.max(), corners[2]))
        axes.set_xticks(np.log1p(ticks), [say.figure(f"{tick:+,.0%}") if tick else "0" for tick in ticks])
        axes.set_yticks([])
        axes.set_ylim(pooled + 18, 0)
        return _svg(figure, name)


def _draw_lines(axes: Axes, actual: Line, year_ago: Line) -> None:
    axes.plot(year_ago, color=_YEAR_AGO, lw=1.5, ls=(0, (0.1, 2.2)), dash_capstyle="round", zorder=1.9)
    axes.plot(actual, color=_INK, lw=2, marker="o", ms=2.5, markevery=_alone(actual).tolist())


def _mark_days(axes: Axes, plot: Timeline, drawn: Span, say: Language) -> None:
    """The window, the search updates, the change and the dates."""
    _shade(axes, drawn, plot.frame.window, [update.days for update in plot.search_updates])
    change = (plot.changed_on - drawn.first).days
    share = change / len(drawn)
    side = "right" if share > 0.85 else "left" if share < 0.15 else "center"
    axes.axvline(change, color=_INK, lw=1)
    axes.text(change, 1.03, say(phrase("change")), transform=axes.get_xaxis_transform(), ha=side)
    dates = {plot.changed_on: side}
    if share > _ROOM_FOR_A_DATE:
        dates[drawn.first] = "left"
    if 1 - share > _ROOM_FOR_A_DATE:
        dates[drawn.last] = "right"
    _label_dates(axes, drawn, dates, say)


def _shade(axes: Axes, drawn: Span, window: Span, updates: list[Span]) -> None:
    def edges(days: Span) -> tuple[float, float]:
        return (days.first - drawn.first).days - 0.5, (days.last - drawn.first).days + 0.5

    axes.set_xlim(*edges(drawn))
    axes.axvspan(*edges(window), color=_WINDOW, lw=0, zorder=0)
    for update in updates:
        axes.axvspan(*edges(update), 0.965, 1, fc=_UPDATE, ec="white", lw=1, zorder=1.8)


def _label_dates(axes: Axes, drawn: Span, alignments: dict[date, str], say: Language) -> None:
    axes.set_xticks(
        [(day - drawn.first).days for day in alignments], [say.day(day, "d MMM") for day in alignments]
    )
    for label, alignment in zip(axes.get_xticklabels(), alignments.values(), strict=True):
        label.set(horizontalalignment=alignment)


def _label_levels(
    axes: Axes, levels: list[float], labels: list[str], actual: Line, metric: str, say: Language
) -> None:
    axes.set_yticks(levels, labels)
    axes.set_ylim(levels[0], levels[-1])
    axes.yaxis.set_inverted(metric in LOWER_IS_BETTER)
    if (actual > levels[-1]).any():
        _mark_peak(axes, actual, levels[-1], say.figure(amount(np.nanmax(actual), metric)))
    axes.grid(axis="y", color=_GRID)
    axes.set_axisbelow(True)


def _mark_peak(axes: Axes, actual: Line, edge: float, label: str) -> None:
    """Say how far a line goes that leaves the picture."""
    day = int(np.nanargmax(actual))
    late = day > len(actual) / 2
    while day != (0 if late else len(actual) - 1) and actual[day] > edge:
        day += -1 if late else 1
    inverted = axes.yaxis_inverted()
    axes.text(
        day,
        0.05 if inverted else 0.87,
        f"{'↓' if inverted else '↑'}{label}",
        transform=axes.get_xaxis_transform(),
        ha="right" if late else "left",
    )


def _levels(lines: Line, year_ago: Line, compared: int, metric: str) -> list[float]:
    """Round values for the vertical axis, to suit the days from ``compared`` on. Counts start at zero."""
    recent = np.nan_to_num(lines[:, compared:]).max(axis=0)
    roomy = min(_HEADROOM * recent.max(), _TALLEST * np.percentile(recent, 90)) or recent.max() or 1
    top = min(np.nanmax(np.append(lines, year_ago), initial=0) or 1, roomy)
    bottom = (
        np.nanmin(lines, initial=top) if metric in LOWER_IS_BETTER else min(0, np.nanmin(lines[0], initial=0))
    )
    levels = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(bottom, top)
    return [round(level, 9) + 0.0 for level in levels]


def _alone(line: Line) -> NDArray[np.bool_]:
    """The days that no line would show, because both their neighbours are unknown."""
    unknown = np.pad(np.isnan(line), 1, constant_values=True)
    alone: NDArray[np.bool_] = unknown[:-2] & unknown[2:]
    return alone


def _short(text: str) -> str:
    """The end stays: it tells similar addresses apart, or says how many more pages there are."""
    half = _NAME_LENGTH // 2
    return text if len(text) <= _NAME_LENGTH else f"{text[:half]}…{text[1 - half :]}"


def _caption(axes: Axes, row: float, left: str, right: str, weight: str) -> None:
    for edge, text, side in ((0, left, "left"), (1, right, "right")):
        axes.text(edge, row - 11, text, transform=axes.get_yaxis_transform(), ha=side, weight=weight)


def _lift_ticks(axes: Axes, low: float, high: float) -> list[float]:
    """Set the axis to hold the intervals and zero, and choose round lifts that do not crowd on it."""
    low, high = min(low, -0.02), max(high, 0.02)
    span = high - low
    axes.set_xlim(low - 0.08 * span, high + 0.08 * span)
    ticks = [0.0]
    for side in (_LOSSES, _GAINS):
        last = 0.0
        for lift in side:
            if low <= log1p(lift) <= high and abs(log1p(lift) - last) >= span / 6.5:
                ticks.append(lift)
                last = log1p(lift)
    return ticks


@contextmanager
def _canvas(name: str, height: float, *, left: float, top: float) -> Iterator[tuple[Figure, Axes]]:
    """Sizes are in the picture's own units. The user's matplotlibrc has no say."""
    right, bottom = 2, 34
    with _DRAWING, mpl.rc_context():
        # The browser draws the text, in its own fonts. The filter stays: restoring the old ones is not
        # safe beside other threads.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE | {"svg.hashsalt": name})
        figure = Figure(figsize=(_WIDTH / _POINTS_AN_INCH, height / _POINTS_AN_INCH))
        box = left / _WIDTH, bottom / height, 1 - (left + right) / _WIDTH, 1 - (top + bottom) / height
        yield figure, figure.add_axes(box)


def _svg(figure: Figure, name: str) -> str:
    """Without what only a file of its own needs, and without the ids that every picture would repeat."""
    drawn = StringIO()
    figure.savefig(
        drawn, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    root = ElementTree.fromstring(drawn.getvalue())
    for element in root.iter():
        element.tag = _unqualified(element.tag)
        element.attrib = {_unqualified(key): " ".join(value.split()) for key, value in element.attrib.items()}
        element.tail = None
        if element.tag != "text":
            element.text = None
        if element.tag == "g":
            element.attrib.pop("id", None)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-labelledby": name}
    return ElementTree.tostring(root, encoding="unicode")


def _unqualified(name: str) -> str:
    return name.rpartition("}")[2]
