"""Plain totals and averages, adjusted for nothing."""

from datetime import date, timedelta
from itertools import compress

import numpy as np

from tracker.days import Span
from tracker.hypotheses.grids import cut, known
from tracker.hypotheses.records import BeforeAfter, Counts
from tracker.stats.arrays import mean
from tracker.stats.panel import Panel


def count(tested: Panel | None, days: Span) -> Counts:
    """A day counts only if it is known for every page."""
    columns = _known_columns(tested, days) if tested else []
    if tested is None or not columns:
        return Counts(days.first, days.last, 0, None, None)
    values = tested.values[:, columns]
    if tested.weights is None:
        total = float(values.sum())
        return Counts(days.first, days.last, len(columns), total, total / len(columns))
    average = float(mean(values, tested.weights[:, columns], axis=None))
    return Counts(days.first, days.last, len(columns), None, None if np.isnan(average) else average)


def before_after(tested: Panel | None, changed_on: date, window: Span) -> BeforeAfter:
    """The window against as many days just before the change."""
    earlier = Span.ending(changed_on - timedelta(1), len(window))
    tested = with_data(tested, earlier, window)
    before, after = count(tested, earlier), count(tested, window)
    change = after.average / before.average - 1 if before.average and after.average is not None else None
    return BeforeAfter(before, after, change)


def with_data(tested: Panel | None, *spans: Span) -> Panel | None:
    """Without the pages of a group that a span lacks altogether, which would make its every day unknown."""
    if tested is None:
        return None
    present = np.all([known(cut(tested, days=days)).any(axis=1) for days in spans], axis=0)
    return cut(tested, list(compress(tested.pages, present.flat))) if present.any() else tested


def _known_columns(tested: Panel, days: Span) -> list[int]:
    first, end = (max((days.first - tested.start).days + offset, 0) for offset in (0, len(days)))
    columns: list[int] = (
        first + np.flatnonzero(~np.isnan(tested.volumes[:, first:end]).any(axis=0))
    ).tolist()
    return columns
