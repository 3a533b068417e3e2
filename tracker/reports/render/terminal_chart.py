"""Days as a small chart of characters, for the terminal and for Markdown."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from math import ceil
from statistics import fmean

from tracker.hypotheses.wording import amount, metric_name
from tracker.phrases import phrase
from tracker.reports.models import Timeline
from tracker.reports.traffic.models import Explanation
from tracker.reports.translate import Language

_ROWS, _COLUMNS = 8, 72
_ACTUAL, _EXPECTED, _CHANGE = "●", "·", "│"
_BAR_ROWS, _BARS = 4, " ▁▂▃▄▅▆▇█"


def terminal_chart(plot: Timeline) -> Iterator[str]:
    curve, metric = plot.curve, plot.frame.metric
    first = max(curve.start, plot.frame.baseline.first)
    skipped = (first - curve.start).days
    length = len(curve.actual) - skipped
    days = 1 if length <= _COLUMNS else 7 * ceil(length / 7 / _COLUMNS)  # Whole weeks hide the weekly rhythm.
    actual, expected = (_averaged(line[skipped:], days) for line in (curve.actual, curve.expected))
    known = [value for value in (*actual, *expected) if value is not None]
    if not known:
        return
    low, high = min(known), max(known)
    change = (plot.changed_on - first).days // days
    grid = [[_CHANGE if column == change else " " for column in range(len(actual))] for _ in range(_ROWS)]
    for line, mark in ((expected, _EXPECTED), (actual, _ACTUAL)):
        for column, value in enumerate(line):
            if value is not None:
                grid[round((high - value) / (high - low or 1) * (_ROWS - 1))][column] = mark
    labels = [amount(high, metric), *[""] * (_ROWS - 2), amount(low, metric)]
    margin = 2 + max(map(len, labels))
    yield from (
        f"{label:>{margin}} ┤{''.join(row)}".rstrip() for label, row in zip(labels, grid, strict=True)
    )
    yield f"{'':{margin}}  {first} {first + timedelta(length - 1)!s:>{max(0, len(actual) - 11)}}"
    key = f"{_ACTUAL} {metric_name(metric)}   {_EXPECTED} expected   {_CHANGE} the change"
    yield f"{'':{margin}}  {key}" + (f"   (averages of {days} days)" if days > 1 else "")


def traffic_chart(told: Explanation, say: Language) -> Iterator[str]:
    """Bars from zero. A day without data has none, and a day with no traffic has a line."""
    drawn = told.daily.days
    days = 1 if len(drawn) <= _COLUMNS else 7 * ceil(len(drawn) / 7 / _COLUMNS)
    values = _averaged(told.daily.values[::-1], days)[::-1]  # So that the last bar is of whole weeks.
    high = max(filter(None, values), default=0)
    if not high:
        return
    eighths = [None if value is None else round(value / high * _BAR_ROWS * 8) for value in values]
    top = say.figure(amount(round(high), told.metric))
    for row in reversed(range(_BAR_ROWS)):
        bars = (
            " " if height is None else "_" if height == row == 0 else _BARS[min(max(height - 8 * row, 0), 8)]
            for height in eighths
        )
        label = top if row == _BAR_ROWS - 1 else "" if row else "0"
        yield f"{label:>{len(top)}} ┤{''.join(bars)}".rstrip()
    margin, first = " " * (len(top) + 2), say.day(drawn.first)
    yield margin + ("▔" * ceil(len(told.days) / days)).rjust(len(values)) + " " + say(phrase("these days"))
    yield f"{margin}{first} {say.day(drawn.last):>{max(0, len(values) - len(first) - 1)}}"


def _averaged(line: Sequence[float | None], days: int) -> list[float | None]:
    groups = (
        [value for value in line[at : at + days] if value is not None] for at in range(0, len(line), days)
    )
    return [fmean(group) if group else None for group in groups]
