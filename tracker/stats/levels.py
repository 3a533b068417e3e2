"""The level and the scatter of every series over any span of days, on the log scale."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints, divided, filled, mean, median, span
from tracker.stats.daily import Daily
from tracker.stats.sums import Sums
from tracker.stats.timing import RECENT_DAYS

_OFFSET = 1.0  # In grains.
_LEAST_SCATTER = 0.01


@dataclass(frozen=True, eq=False)
class Period:
    """Spans × series."""

    level: Floats
    spikiness: Floats
    """How far the mean day lies above the typical one."""
    scatter: Floats
    """The standard error that the level would have if its days were independent."""
    per_weight: Floats


class Levels:
    """A level is the mean of log(value + offset), with the offset taken off again.

    That is a typical day, which one viral day cannot sway. On a quiet page it tends to the plain mean,
    so zeros do no harm and a lift is not shrunk. A ratio's level is its plain weighted mean.
    """

    def __init__(self, daily: Daily) -> None:
        day = daily.timing.day
        values, weights = (span(grid, day - RECENT_DAYS, day, 0) for grid in (daily.values, daily.weights))
        self.rhythm = _weekly_rhythm(values, weights).take(np.arange(len(daily.values)) - day, 0, mode="wrap")
        """Days × series: what each weekday usually brings, around 1."""
        self.values, self.weights = daily.values / self.rhythm, daily.weights * self.rhythm
        self.grain = _grain(values, weights)
        """The size of one event: about 1 for clicks, or an order's worth for revenue."""
        self._is_ratio = daily.is_ratio
        self._offset = _OFFSET * self.grain * (weights > 0).sum(axis=0) / weights.sum(axis=0)
        logs = self.values + self._offset
        np.log(logs, out=logs)
        weighted = self.weights * logs
        logs *= weighted
        terms = (self.weights, self.weights * self.values, weighted, logs, np.sign(self.weights))
        self._weights, self._totals, self._logs, self._squares, self._days = (Sums(t, day) for t in terms)

    def level(self, first: Ints, end: Ints) -> Floats:
        """Spans × series, over the days from each ``first`` up to its ``end``."""
        return self._level(first, end, self._per_weight(first, end))

    def average(self, first: Ints, end: Ints) -> Floats:
        per_weight = self._per_weight(first, end)
        return self._log(self._totals.between(first, end) * per_weight, per_weight)

    def period(self, first: Ints, end: Ints) -> Period:
        per_weight = self._per_weight(first, end)
        level = self._level(first, end, per_weight)
        total, logs, squares = (
            sums.between(first, end) * per_weight for sums in (self._totals, self._logs, self._squares)
        )
        typical = np.exp(level)
        seen = np.maximum(squares - logs**2, 0) * (1 + self._offset / typical) ** 2
        # A few days say little about their own scatter, so the usual one counts as three more.
        days = self._days.between(first, end)
        usual = self.grain * per_weight * days / typical
        scatter = np.sqrt((days * seen + 3 * usual) / (days + 2) + _LEAST_SCATTER**2) / np.sqrt(days.clip(1))
        return Period(level, self._log(total, per_weight) - level, scatter, per_weight)

    def _per_weight(self, first: Ints, end: Ints) -> Floats:
        weight = self._weights.between(first, end)
        return 1 / np.where(weight > 1e-9, weight, np.nan)  # An empty span can leave rounding dust.

    def _level(self, first: Ints, end: Ints, per_weight: Floats) -> Floats:
        if self._is_ratio:
            return self._log(self._totals.between(first, end) * per_weight, per_weight)
        return self._log(np.exp(self._logs.between(first, end) * per_weight) - self._offset, per_weight)

    def _log(self, level: Floats, per_weight: Floats) -> Floats:
        """A span with nothing in it counts as half an event, so that it has a log."""
        return np.log(np.maximum(level, self.grain / 2 * per_weight))


def _grain(values: Floats, weights: Floats) -> Floats:
    """Variance over mean, from pairs of days a week apart, or next to each other if that gives less."""
    totals, estimates = values * weights, []
    for lag in (1, 7):
        gaps = (values[lag:] - values[:-lag]) ** 2
        both = weights[lag:] * weights[:-lag]
        pairs = divided(gaps * both, (totals[lag:] + totals[:-lag]) * (both > 0))
        estimates.append(mean(np.minimum(pairs, 12 * median(pairs))))
    usual_day = totals.sum(axis=0) / (weights > 0).sum(axis=0)
    grain: Floats = np.maximum(filled(np.fmin(*estimates), usual_day), 1e-6 * usual_day)
    return grain


def _weekly_rhythm(values: Floats, weights: Floats) -> Floats:
    """Weekdays × series. Each series' own pattern is drawn towards the common one as far as it is noisy."""
    values, weights = (grid.reshape(-1, 7, grid.shape[1]) for grid in (values, weights))
    per_day = filled(divided(weights.sum(axis=1), (values * weights).sum(axis=1)))[:, None]
    shares, weights = np.minimum(values * per_day, 3), weights * (per_day > 0)
    own, squares = (
        divided((weights * each).sum(axis=0), weights.sum(axis=0)) for each in (shares, shares**2)
    )
    noise = filled(mean(divided(np.abs(squares - own**2), (weights > 0).sum(axis=0) - 1.0)), 1) + 1e-6
    own /= mean(own)
    common = 1 + filled(mean(own - 1, 1 / (noise + 0.01), axis=1))[:, None] / (1 + 50 / (1 / noise).sum())
    gaps = filled(own - common)
    trust = np.maximum(1 - noise / ((gaps**2).mean(axis=0) + 1e-12), 0)
    rhythm: Floats = np.maximum(common + trust * gaps, 0.05)
    rhythm /= rhythm.mean(axis=0)
    return rhythm
