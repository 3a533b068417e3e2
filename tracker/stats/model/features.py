"""The moves of the test and of its placebos (the same test on earlier dates), and what predicts them."""

from dataclasses import dataclass

import numpy as np

from tracker.days import BASELINE_DAYS, YEAR_DAYS
from tracker.stats.arrays import Floats, Ints, filled, mean, median, span
from tracker.stats.model.levels import Levels, Period
from tracker.stats.model.regression import t_weights
from tracker.stats.model.sections import SectionEffects
from tracker.stats.model.series import DailySeries
from tracker.stats.model.timing import MIN_BASELINE_DAYS, Timing

_MAX_OBSERVATIONS = 1500  # Beyond it, placebo dates are spaced wider.
_SHORT_WEEKS, _MEDIAN_WEEKS, _LONG_WEEKS = 8, 26, 52
_AFTERMATH_WEEKS = 7
_VOLATILITY_PRIOR_WEEKS = 2
_VOLATILITY_PER_SCATTER = 2.2  # A week's move against the baseline's scatter, when days are independent.
_MIN_WEEKLY_MOVE = 0.001
_COLLAPSE = 0.7  # A last week at under half the baseline is more than a dip.
_COLLAPSE_Z = 2  # On a quiet page, it must also be this far beyond chance.
_FALL_DAYS, _BEFORE_FALL_DAYS = 21, 84
_SPIKINESS_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class Observations:
    """Dates × series, in logs. The first date is that of the change, and the rest are placebo dates."""

    dates: Ints
    baseline: Period
    moves: Floats
    """From the baseline to the window."""
    move_features: dict[str, Floats]
    scale_features: dict[str, Floats]
    volatility: Floats
    """The usual size of a week's move."""
    weekly_moves: Floats
    """Weeks × series, the latest first, net of what the site and the section did."""


def observe(series: DailySeries, levels: Levels) -> Observations:
    timing = series.timing
    dates = _dates(timing, series.values.shape[1])
    before = levels.period(dates - BASELINE_DAYS, dates)
    during = levels.period(dates + timing.lead, dates + timing.horizon)
    scatter = filled(during.scatter * np.sqrt(timing.window / BASELINE_DAYS), before.scatter)
    spikiness = filled(during.spikiness, before.spikiness)

    week_ends = np.arange(timing.day, 0, -7)
    weeks, week = levels.level(week_ends - 7, week_ends), (timing.day - dates) // 7
    weekly_moves = weeks - span(weeks, 1, len(weeks) + 1)
    if series.controls:
        weekly_moves -= filled(median(weekly_moves[:, series.tested :], axis=1))[:, None]
    if len(series.section_names) > 1:
        weekly_moves = _net_of_sections(weekly_moves, series)
    short, long = _volatilities(weekly_moves, week, _VOLATILITY_PER_SCATTER * before.scatter)
    volatility = np.sqrt(short * long)

    def last(days: int) -> Floats:
        return filled(levels.level(dates - days, dates) - before.level)

    last_week = filled(weeks[week] - before.level)
    half_year = span(weeks, 0, len(weeks) + _MEDIAN_WEEKS).T
    half_year = half_year.take(week[:, None] + np.arange(_MEDIAN_WEEKS), axis=1)
    median_week = filled(median(half_year, axis=2).T - before.level)
    fall_began = dates - _FALL_DAYS
    fall = levels.average(fall_began, dates) - levels.average(dates - _BEFORE_FALL_DAYS, fall_began)
    week_se = np.sqrt(levels.dispersion * before.per_weight * (BASELINE_DAYS / 7) / np.exp(before.level))
    move_features = {
        "last_3_days": last(3),
        "last_week": last_week,
        "collapse": filled(np.minimum(last_week + np.maximum(_COLLAPSE, _COLLAPSE_Z * week_se), 0)),
        "last_8_weeks": last(8 * 7),
        "last_16_weeks": last(16 * 7),
        "last_year": last(YEAR_DAYS),
        "median_week": median_week,
        "median_week_if_lower": np.minimum(median_week, 0),
        "recent_fall": np.minimum(filled(fall), 0),
        "log_volatility": np.log(volatility),
        "baseline_spikiness": before.spikiness,
        "window_spikiness": spikiness,
    }
    scale_features = {
        "intercept": np.ones_like(scatter),
        "window_scatter": np.log(scatter),
        "rise_in_scatter": np.log(np.maximum(scatter / before.scatter, 1)),
        "window_spikiness": np.log(np.maximum(spikiness, 0) / volatility + _SPIKINESS_FLOOR),
        "short_volatility": np.log(short),
        "long_volatility": np.log(long),
        "distance_from_median_week": np.log1p(np.abs(median_week) / volatility),
        "side_of_median_week": np.arcsinh(median_week / volatility),
        "distance_from_last_week": np.log1p(np.abs(last_week) / volatility),
        "distance_from_last_3_days": np.log1p(np.abs(move_features["last_3_days"]) / volatility),
    }
    moves = during.level - before.level
    # These weeks choose the neighbours that explain last year's window too, so they must not reach it.
    since_year_ago = (timing.year_lags[0] - timing.horizon) // 7 - _AFTERMATH_WEEKS
    recent = weekly_moves[: np.clip(since_year_ago, _SHORT_WEEKS, _LONG_WEEKS)]
    return Observations(dates, before, moves, move_features, scale_features, volatility, recent)


def _dates(timing: Timing, series: int) -> Ints:
    """Evenly spaced, so that each has its like a year earlier. Placebo windows end before the change."""
    step = next((days for days in (7, 14) if series * timing.day / days <= _MAX_OBSERVATIONS), 28)
    lags = np.arange(step, min(timing.day - MIN_BASELINE_DAYS, timing.year_lags[-1]) + 1, step)
    dates: Ints = timing.day - np.append(0, lags[lags >= timing.horizon])
    return dates


def _net_of_sections(weekly_moves: Floats, series: DailySeries) -> Floats:
    sizes = filled(mean(np.abs(weekly_moves)), 1) + _MIN_WEEKLY_MOVE
    precisions = filled(t_weights(weekly_moves / sizes) / sizes**2)
    precisions[:, : series.tested] = 0
    moves = filled(weekly_moves)
    net = SectionEffects(moves, precisions, series.sections).net(moves)
    return np.where(np.isnan(weekly_moves), np.nan, net)


def _volatilities(weekly_moves: Floats, week: Ints, prior: Floats) -> tuple[Floats, Floats]:
    """The mean size of a weekly move over a short and a long span before each date."""
    known = ~np.isnan(weekly_moves)
    sizes, ages = np.abs(filled(weekly_moves)), np.arange(len(known)) - week[:, None]

    def over(weeks: int, prior: Floats) -> Floats:
        inside = 1.0 * ((ages >= 0) & (ages < weeks))
        total = inside @ sizes + _VOLATILITY_PRIOR_WEEKS * prior
        size: Floats = total / (inside @ known + _VOLATILITY_PRIOR_WEEKS)
        return size

    short = over(_SHORT_WEEKS, prior)
    return short, over(_LONG_WEEKS, short)
