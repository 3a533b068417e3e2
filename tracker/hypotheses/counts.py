"""Plain totals and averages, adjusted for nothing."""

from datetime import date, timedelta

import numpy as np

from tracker.days import Span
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
    before = count(tested, Span.ending(changed_on - timedelta(1), len(window)))
    after = count(tested, window)
    change = after.average / before.average - 1 if before.average and after.average is not None else None
    return BeforeAfter(before, after, change)


def _known_columns(tested: Panel, days: Span) -> list[int]:
    first, end = (max((days.first - tested.start).days + offset, 0) for offset in (0, len(days)))
    columns: list[int] = (
        first + np.flatnonzero(~np.isnan(tested.volumes[:, first:end]).any(axis=0))
    ).tolist()
    return columns
