"""Totals over many spans of days at once."""

import numpy as np

from tracker.stats.arrays import Floats, Ints


class Sums:
    """Running totals of days × series, kept by week: nearly every span is whole weeks from ``day``."""

    def __init__(self, grid: Floats, day: int) -> None:
        self._grid = grid
        self._start = day % 7
        weeks = (len(grid) - self._start) // 7
        whole = grid[self._start : self._start + 7 * weeks].reshape(weeks, 7, grid.shape[1])
        lead = grid[: self._start].sum(axis=0)
        self._weeks = np.cumsum(np.vstack([0 * lead, lead, np.ones(7) @ whole]), axis=0)

    def between(self, first: Ints, end: Ints) -> Floats:
        """Spans × series, from each ``first`` up to its ``end``. Days before the grid add nothing."""
        totals = self._before(np.concatenate([first, end]))
        return totals[len(first) :] - totals[: len(first)]

    def _before(self, days: Ints) -> Floats:
        week, odd = np.divmod(days - self._start + 7, 7)
        totals = self._weeks.take(week, axis=0, mode="clip")
        if odd.any():
            rest = (days - odd)[:, None] + np.arange(odd.max())
            counts = (rest >= 0) & (rest < days[:, None])
            totals += (1.0 * counts[:, None] @ self._grid.take(rest, axis=0, mode="clip"))[:, 0]
        return totals
