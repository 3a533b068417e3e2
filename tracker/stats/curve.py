"""The tested pages day by day, beside what was expected of them."""

from dataclasses import dataclass
from datetime import date, timedelta
from math import isnan

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.stats.arrays import Floats, divided, filled, mean, median, span
from tracker.stats.model import Fit
from tracker.stats.pooling import Z_95
from tracker.stats.selection import Selection
from tracker.stats.timing import YEAR_DAYS

_DAYS_BEFORE = 56
_SHAPED_BY_SEASON = 0.2


@dataclass(frozen=True)
class Curve:
    """The tested pages together, by day from ``start``. None is unknown."""

    start: date
    actual: tuple[float | None, ...]
    expected: tuple[float | None, ...]
    low: tuple[float | None, ...]
    high: tuple[float | None, ...]
    year_ago: tuple[float | None, ...]


def _together(selection: Selection) -> Floats:
    """All tested pages as one series, through the window: their sum, or for a ratio their weighted mean."""
    panel, rows = selection.panel, np.union1d(selection.tested, selection.skipped)
    values = panel.values[rows]
    if panel.weights is None:
        series = mean(values) * (~np.isnan(values)).sum(axis=0)
    else:
        series = mean(values, panel.weights[rows])
    return span(series, 0, selection.timing.end)


def expectation(selection: Selection, fit: Fit) -> tuple[float, Curve]:
    """What the window would have brought had nothing been changed, and the curve that shows it."""
    timing, whole = selection.timing, _together(selection)
    first = max(timing.day - _DAYS_BEFORE, 0)
    before, window = timing.day - first, slice(timing.first - first, None)
    actual, year_ago = whole[first:], span(whole, first - YEAR_DAYS, timing.end - YEAR_DAYS)

    shape = _shape(fit, first)
    expected = shape.copy()
    expected[:before] *= _running_level(actual[:before] / shape[:before])
    if abs(fit.season) > _SHAPED_BY_SEASON:
        expected[before:] *= _season_shape(year_ago[before:] / shape[before:])
    is_known = ~np.isnan(actual[window])
    usual_day = max(float(mean(actual[window], _day_weights(fit)[timing.first :])) + _missed(fit), 0)
    expected[before:] *= usual_day / expected[window][is_known].mean()

    # Square roots, because a quiet page's days scatter like counts and a busy one's like proportions.
    daily = np.sqrt(filled(mean((np.sqrt(divided(np.abs(actual), expected)[:before]) - 1).clip(-1, 1) ** 2)))
    reach = Z_95 * np.hypot(daily, (np.arange(len(actual)) > before) * fit.log_se / 2)
    lines = (
        actual,
        expected,
        expected * np.maximum(1 - reach, 0) ** 2,
        expected * (1 + reach) ** 2,
        year_ago,
    )
    curve = Curve(selection.panel.start + timedelta(first), *map(_as_points, lines))
    return usual_day * (1 if fit.daily.is_ratio else int(is_known.sum())), curve


def _day_weights(fit: Fit) -> Floats:
    weights: Floats = fit.daily.weights[:, : fit.daily.tested].sum(axis=1)
    return weights if fit.daily.is_ratio else np.ones_like(weights)


def _missed(fit: Fit) -> float:
    """Expected minus actual on the window's mean day. A spike is in the actual figure only."""
    daily, cases, timing = fit.daily, fit.cases, fit.daily.timing
    tested = slice(daily.tested)
    values, weights = daily.values[timing.first :, tested], daily.weights[timing.first :, tested]
    typical = (cases.baseline.level[0] + cases.moves[0])[tested] - fit.page_lifts
    expected = np.exp(typical + filled(median(cases.baseline.spikiness[:, tested])))
    if daily.is_ratio:
        return float(mean(expected - values, weights, axis=None))
    gaps = filled(expected * fit.levels.rhythm[timing.first :, tested] - values) * weights
    return float(gaps.sum() / weights.any(axis=1).sum())


def _shape(fit: Fit, first: int) -> Floats:
    """The tested pages' weekly rhythm, times the ups and downs that the controls had in common."""
    levels, tested = fit.levels, fit.daily.tested
    rhythm = mean(levels.rhythm[first:, :tested], np.exp(fit.cases.baseline.level[0, :tested]), axis=1)
    values, weights = levels.values[first:, tested:], levels.weights[first:, tested:]
    usual = mean(values, weights)
    steadiness = filled(divided(usual * weights, levels.grain[tested:]))
    site = filled(mean(np.minimum(divided(values, usual), 3), np.minimum(steadiness, 50), axis=1), 1)
    trust = steadiness.sum(axis=1) / (steadiness.sum(axis=1) + 100)
    shape: Floats = rhythm * np.maximum(1 + trust * (site - 1), 0.05)
    return shape


def _running_level(values: Floats, reach: int = 10) -> Floats:
    """The mean of the days around each day, with spikes cut down."""
    around = sliding_window_view(span(values, -reach, len(values) + reach), 2 * reach + 1)
    ceiling = np.maximum(3 * median(around, axis=1), 2 * mean(around, axis=1))
    is_sparse = median(around, axis=1) == 0
    return mean(np.minimum(around, np.where(is_sparse, np.inf, ceiling)[:, None]), axis=1)


def _season_shape(year_ago: Floats) -> Floats:
    return np.maximum(filled(divided(_running_level(year_ago, 1), mean(year_ago)), 1), 0.05)


def _as_points(line: Floats) -> tuple[float | None, ...]:
    return tuple(None if isnan(value) else value for value in line.tolist())
