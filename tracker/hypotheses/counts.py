"""Plain totals and averages, adjusted for nothing."""

from datetime import date, timedelta

import numpy as np

from tracker.days import Span
from tracker.hypotheses.grids import added_up, cut, known
from tracker.hypotheses.records import BeforeAfter, Counts
from tracker.stats.panel import Panel


def count(tested: Panel | None, days: Span) -> Counts:
    together = added_up(cut(tested, days=days), "") if tested else None
    known_days = int(known(together).sum()) if together else 0
    if together is None or not known_days:
        return Counts(days.first, days.last, 0, None, None)
    if together.weights is None:
        total = float(np.nansum(together.values))
        return Counts(days.first, days.last, known_days, total, total / known_days)
    weight = float(np.nansum(together.weights))
    average = float(np.nansum(together.values * together.weights)) / weight if weight else None
    return Counts(days.first, days.last, known_days, None, average)


def before_after(tested: Panel | None, changed_on: date, window: Span) -> BeforeAfter:
    """The window against as many days just before the change."""
    before = count(tested, Span.ending(changed_on - timedelta(1), len(window)))
    after = count(tested, window)
    change = after.average / before.average - 1 if before.average and after.average is not None else None
    return BeforeAfter(before, after, change)
