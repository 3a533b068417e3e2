"""The level and the scatter of every series over any span of days, on the log scale."""

import numpy as np

from tracker.stats.arrays import Floats, Ints, divided, filled, mean, median, span
from tracker.stats.daily import Daily
from tracker.stats.timing import RECENT_DAYS

_OFFSET = 1.0  # In grains.
_LEAST_SCATTER = 0.01


class Levels:
    """A level is the mean of log(value + offset), with the offset taken off again.

    That is a typical day, which one viral day cannot sway. On a quiet page it tends to the plain mean,
    so zeros do no harm and a lift is not shrunk. A ratio's level is its plain weighted mean.
    """

    def __init__(self, daily: Daily) -> None:
        day = daily.timing.day
        values, weights = (span(grid, day - RECENT_DAYS, day) for grid in (daily.values, daily.weights))
        weights = filled(weights)
        self.rhythm = _weekly_rhythm(values, weights)[(np.arange(len(daily.values)) - day) % 7]
        """Days × series: what each weekday usually brings, around 1."""
        self.values, self.weights = daily.values / self.rhythm, daily.weights * self.rhythm
        self.grain = _grain(values, weights)
        """The size of one event: about 1 for clicks, or an order's worth for revenue."""
        self._is_ratio = daily.is_ratio
        self._offset = _OFFSET * self.grain / mean(weights, weights > 0)
        logs = np.log(self.values + self._offset)
        weighted = self.weights * logs
        terms = (self.weights, self.weights * self.values, weighted, weighted * logs, self.weights > 0)
        self._weights, self._totals, self._logs, self._squares, self._days = map(_running_total, terms)

    def level(self, first: Ints, end: Ints) -> Floats:
        """Spans × series, over the days from each ``first`` up to its ``end``."""
        if self._is_ratio:
            return self.average(first, end)
        weight = _between(self._weights, first, end)
        typical = np.exp(divided(_between(self._logs, first, end), weight)) - self._offset
        return self._log(typical, weight)

    def average(self, first: Ints, end: Ints) -> Floats:
        weight = _between(self._weights, first, end)
        return self._log(divided(_between(self._totals, first, end), weight), weight)

    def scatter(self, first: Ints, end: Ints) -> Floats:
        """The standard error that the level would have if its days were independent."""
        weight, days = _between(self._weights, first, end), _between(self._days, first, end)
        logs, squares = (divided(_between(sums, first, end), weight) for sums in (self._logs, self._squares))
        level = np.exp(self.level(first, end))
        seen = np.maximum(squares - logs**2, 0) * (1 + self._offset / level) ** 2
        # A few days say little about their own scatter, so the usual one counts as three more.
        usual = divided(self.grain, level * weight)
        return np.sqrt((seen + 3 * usual + _LEAST_SCATTER**2) / (days + 2))

    def _log(self, level: Floats, weight: Floats) -> Floats:
        """An empty span counts as half an event, so that it has a log."""
        return np.log(np.maximum(level, divided(self.grain / 2, weight)))


def _running_total(values: Floats) -> Floats:
    totals = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=totals[1:])
    return totals


def _between(totals: Floats, first: Ints, end: Ints) -> Floats:
    return totals.take(end, axis=0, mode="clip") - totals.take(first, axis=0, mode="clip")


def _grain(values: Floats, weights: Floats) -> Floats:
    """Variance over mean, from pairs of days a week apart, or next to each other if that gives less."""
    estimates = []
    for lag in (1, 7):
        one, other = values[lag:], values[:-lag]
        exposure = divided(weights[lag:] * weights[:-lag], weights[lag:] + weights[:-lag])
        pooled = divided(one * weights[lag:] + other * weights[:-lag], weights[lag:] + weights[:-lag])
        pairs = divided((one - other) ** 2 * np.where(exposure > 0, exposure, np.nan), pooled)
        estimates.append(mean(np.minimum(pairs, 12 * median(pairs))))
    usual_day = mean(values * weights, weights > 0)
    return np.maximum(filled(np.fmin(*estimates), usual_day), 1e-6 * usual_day)


def _weekly_rhythm(values: Floats, weights: Floats) -> Floats:
    """Weekdays × series. Each series' own pattern is drawn towards the common one as far as it is noisy."""
    values, weights = (grid.reshape(-1, 7, grid.shape[1]) for grid in (values, weights))
    shares = np.minimum(divided(values, mean(values, weights, axis=1)[:, None]), 3)
    own = mean(shares, weights)
    weeks = ((weights > 0) & ~np.isnan(shares)).sum(axis=0)
    scatter = divided(mean((shares - own) ** 2, weights) * weeks, weeks - 1.0)
    noise = filled(divided(mean(scatter), weeks.mean(axis=0)), 1) + 1e-6
    common = 1 + filled(mean(own - 1, 1 / (noise + 0.01), axis=1))[:, None] / (1 + 50 / (1 / noise).sum())
    gaps = filled(own - common)
    rhythm = np.maximum(
        common + gaps * np.maximum(1 - divided(noise, (gaps**2).mean(axis=0) + 1e-12), 0), 0.05
    )
    return rhythm / rhythm.mean(axis=0)
