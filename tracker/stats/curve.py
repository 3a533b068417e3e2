"""The tested pages day by day, beside what was expected of them."""

from dataclasses import dataclass
from datetime import date, timedelta
from math import isnan

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.days import YEAR_DAYS
from tracker.stats.arrays import Floats, divided, filled, mean, median, span
from tracker.stats.model.controls import Sample
from tracker.stats.model.fit import Fit
from tracker.stats.pooling import Z_95

_DAYS_BEFORE = 56
_SHAPED_BY_SEASON = 0.2  # With more season than this in the forecast, the window takes last year's shape.
_SMOOTHING_DAYS = 10  # On each side.
_MAX_DAY, _MIN_DAY = 3, 0.05  # Times the usual day.
_MAX_CONTROL_EVENTS = 50  # So that one busy control does not shape the curve alone.
_FLAT_PRIOR_EVENTS = 100  # With this many events a day in the controls, half of their ups and downs show.


@dataclass(frozen=True)
class Curve:
    """The tested pages together, by day from ``start``. None is unknown."""

    start: date
    actual: tuple[float | None, ...]
    expected: tuple[float | None, ...]
    low: tuple[float | None, ...]
    high: tuple[float | None, ...]
    year_ago: tuple[float | None, ...]


def _combined(sample: Sample) -> Floats:
    """All tested pages as one series, through the window: their sum, or for a ratio their weighted mean."""
    panel, rows = sample.panel, np.union1d(sample.tested, sample.skipped)
    values = panel.values[rows]
    if panel.weights is None:
        series = mean(values) * (~np.isnan(values)).sum(axis=0)
    else:
        series = mean(values, panel.weights[rows])
    return span(series, 0, sample.timing.end)


def counterfactual(sample: Sample, fit: Fit) -> tuple[float, Curve]:
    """What the window would have brought had nothing been changed, and the curve that shows it."""
    timing, whole = sample.timing, _combined(sample)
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
    noise = np.sqrt(filled(mean((np.sqrt(divided(np.abs(actual), expected)[:before]) - 1).clip(-1, 1) ** 2)))
    reach = Z_95 * np.hypot(noise, (np.arange(len(actual)) > before) * fit.log_se / 2)
    lines = (
        actual,
        expected,
        expected * np.maximum(1 - reach, 0) ** 2,
        expected * (1 + reach) ** 2,
        year_ago,
    )
    curve = Curve(sample.panel.start + timedelta(first), *map(_as_points, lines))
    return usual_day * (1 if fit.series.is_ratio else int(is_known.sum())), curve


def _day_weights(fit: Fit) -> Floats:
    weights: Floats = fit.series.weights[:, : fit.series.tested].sum(axis=1)
    return weights if fit.series.is_ratio else np.ones_like(weights)


def _missed(fit: Fit) -> float:
    """Expected minus actual on the window's mean day. A spike is in the actual figure only."""
    series, observed, timing = fit.series, fit.observed, fit.series.timing
    tested = slice(series.tested)
    values, weights = series.values[timing.first :, tested], series.weights[timing.first :, tested]
    typical = (observed.baseline.level[0] + observed.moves[0])[tested] - fit.page_lifts
    expected = np.exp(typical + filled(median(observed.baseline.spikiness[:, tested])))
    if series.is_ratio:
        return float(mean(expected - values, weights, axis=None))
    gaps = filled(expected * fit.levels.weekday_factors[timing.first :, tested] - values) * weights
    return float(gaps.sum() / weights.any(axis=1).sum())


def _shape(fit: Fit, first: int) -> Floats:
    """The tested pages' weekday factors, times the ups and downs that the controls had in common."""
    levels, tested = fit.levels, fit.series.tested
    sizes = np.exp(fit.observed.baseline.level[0, :tested])
    weekdays = mean(levels.weekday_factors[first:, :tested], sizes, axis=1)
    values, weights = levels.values[first:, tested:], levels.weights[first:, tested:]
    usual = mean(values, weights)
    events = filled(divided(usual * weights, levels.dispersion[tested:]))
    courses = np.minimum(divided(values, usual), _MAX_DAY)
    site = filled(mean(courses, np.minimum(events, _MAX_CONTROL_EVENTS), axis=1), 1)
    reliability = events.sum(axis=1) / (events.sum(axis=1) + _FLAT_PRIOR_EVENTS)
    shape: Floats = weekdays * np.maximum(1 + reliability * (site - 1), _MIN_DAY)
    return shape


def _running_level(values: Floats, reach: int = _SMOOTHING_DAYS) -> Floats:
    """The mean of the days around each day, with spikes cut down."""
    around = sliding_window_view(span(values, -reach, len(values) + reach), 2 * reach + 1)
    ceiling = np.maximum(_MAX_DAY * median(around, axis=1), 2 * mean(around, axis=1))
    is_sparse = median(around, axis=1) == 0
    return mean(np.minimum(around, np.where(is_sparse, np.inf, ceiling)[:, None]), axis=1)


def _season_shape(year_ago: Floats) -> Floats:
    return np.maximum(filled(divided(_running_level(year_ago, 1), mean(year_ago)), 1), _MIN_DAY)


def _as_points(line: Floats) -> tuple[float | None, ...]:
    return tuple(None if isnan(value) else value for value in line.tolist())
