"""The level and the scatter of every series over any span of days, on the log scale."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints, divided, filled, mean, median, span
from tracker.stats.model.series import DailySeries
from tracker.stats.model.timing import LOOKBACK_DAYS

_OFFSET = 1.0  # In events.
_MIN_SCATTER = 0.01
_SCATTER_PRIOR_DAYS = 3  # A few days say little about their own scatter, so the usual one counts as more.
_MAX_PAIR_VARIANCE = 12  # Times the median pair's.
_MAX_WEEKDAY_FACTOR, _MIN_WEEKDAY_FACTOR = 3, 0.05
_WEEKDAY_PRIOR_PRECISION = 50  # Of the prior that all weekdays are alike.
_WEEKDAY_PAGE_VARIANCE = 0.01  # Between pages, so that no one page sets the common pattern.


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

    def __init__(self, series: DailySeries) -> None:
        day = series.timing.day
        values, weights = (
            span(grid, day - LOOKBACK_DAYS, day, 0) for grid in (series.values, series.weights)
        )
        weekdays = (np.arange(len(series.values)) - day) % 7
        self.weekday_factors = _weekday_factors(values, weights).take(weekdays, axis=0)
        """Days × series: what each weekday usually brings, around 1."""
        self.values = series.values / self.weekday_factors
        self.weights = series.weights * self.weekday_factors
        self.dispersion = _dispersion(values, weights)
        """Variance over mean, the size of one event: about 1 for clicks, an order's worth for revenue."""
        self._is_ratio = series.is_ratio
        self._offset = _OFFSET * self.dispersion * (weights > 0).sum(axis=0) / weights.sum(axis=0)
        logs = self.values + self._offset
        np.log(logs, out=logs)
        weighted = self.weights * logs
        logs *= weighted
        counted = np.where(self.weights > 0, 1.0, 0.0)
        terms = (self.weights, self.weights * self.values, weighted, logs, counted)
        self._weights, self._totals, self._logs, self._squares, self._days = (
            _RunningTotals(t, day) for t in terms
        )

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
        days = self._days.between(first, end)
        usual = self.dispersion * per_weight * days / typical
        variance = (days * seen + _SCATTER_PRIOR_DAYS * usual) / (days - 1 + _SCATTER_PRIOR_DAYS)
        scatter = np.sqrt(variance + _MIN_SCATTER**2) / np.sqrt(days.clip(1))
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
        return np.log(np.maximum(level, self.dispersion / 2 * per_weight))


def _dispersion(values: Floats, weights: Floats) -> Floats:
    """From pairs of days a week apart, or next to each other if that gives less."""
    totals, estimates = values * weights, []
    for lag in (1, 7):
        gaps = (values[lag:] - values[:-lag]) ** 2
        both = weights[lag:] * weights[:-lag]
        pairs = divided(gaps * both, (totals[lag:] + totals[:-lag]) * (both > 0))
        estimates.append(mean(np.minimum(pairs, _MAX_PAIR_VARIANCE * median(pairs))))
    usual_day = totals.sum(axis=0) / (weights > 0).sum(axis=0)
    dispersion: Floats = np.maximum(filled(np.fmin(*estimates), usual_day), 1e-6 * usual_day)
    return dispersion


def _weekday_factors(values: Floats, weights: Floats) -> Floats:
    """Weekdays × series. Each series' own pattern is shrunk towards the common one as far as it is noisy."""
    values, weights = (grid.reshape(-1, 7, grid.shape[1]) for grid in (values, weights))
    per_day = filled(divided(weights.sum(axis=1), (values * weights).sum(axis=1)))[:, None]
    shares, weights = np.minimum(values * per_day, _MAX_WEEKDAY_FACTOR), weights * (per_day > 0)
    own, squares = (
        divided((weights * each).sum(axis=0), weights.sum(axis=0)) for each in (shares, shares**2)
    )
    noise = filled(mean(divided(np.abs(squares - own**2), (weights > 0).sum(axis=0) - 1.0)), 1) + 1e-6
    own /= mean(own)
    pattern = filled(mean(own - 1, 1 / (noise + _WEEKDAY_PAGE_VARIANCE), axis=1))[:, None]
    common = 1 + pattern / (1 + _WEEKDAY_PRIOR_PRECISION / (1 / noise).sum())
    gaps = filled(own - common)
    reliability = np.maximum(1 - noise / ((gaps**2).mean(axis=0) + 1e-12), 0)
    factors: Floats = np.maximum(common + reliability * gaps, _MIN_WEEKDAY_FACTOR)
    factors /= factors.mean(axis=0)
    return factors


class _RunningTotals:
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
