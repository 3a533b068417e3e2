"""What the same weeks of earlier years say about this window."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints, filled, mean, median
from tracker.stats.model import priors
from tracker.stats.model.forecast import Forecast
from tracker.stats.model.levels import Levels
from tracker.stats.model.regression import DEGREES_OF_FREEDOM, Ridge, t_weights
from tracker.stats.model.series import DailySeries
from tracker.stats.model.timing import Timing

_ORDINARY_Z = 2
_SHAPE_POINTS = 6  # Weeks before the change, and as many parts of the window.
_PLAUSIBLE_LIFT = 0.27
_TAKEN_SERIOUSLY = 0.12  # The interval allows in full for any explanation that is at least this likely.
_FLAT = 0.01  # Courses that differ by less, in squared logs, are alike in having no shape.
_UNEVEN = 0.1  # No season repeats exactly.


@dataclass(frozen=True)
class SeasonAdjustment:
    """A factor for the scale, a log to take off the estimate, and logs to add to its interval's ends."""

    scale_factor: float = 1.0
    shift: float = 0.0
    below: float = 0.0
    above: float = 0.0


def years_before(grid: Floats, dates: Ints, timing: Timing) -> Floats:
    """Years × dates × series: each observation's like in earlier years."""
    wanted = dates - np.array(timing.year_lags)[:, None]
    rows = np.searchsorted(-dates, -wanted).clip(max=len(dates) - 1)
    return np.where((dates[rows] == wanted)[..., None], grid[rows], np.nan)


def season_regression(forecast: Forecast, earlier: Floats) -> Ridge:
    """It predicts the part of the earlier years' errors that, on this site, tends to come again."""
    last, previous = filled(earlier)
    limit = _ORDINARY_Z * forecast.scales
    ordinary = last.clip(-limit, limit)
    features = {
        "last_year": ordinary,
        "last_year_excess": last - ordinary,
        "year_before": previous.clip(-limit, limit),
        "both_years": _agreed(last, previous),
    }
    repeats = Ridge(features, priors.SEASON)
    errors = filled(forecast.errors)
    weights = t_weights(errors / forecast.scales) / forecast.scales**2
    repeats.step(errors - repeats.predict(), forecast.placebo_weight * forecast.is_placebo * weights)
    return repeats


def shape_misfit(series: DailySeries, levels: Levels, shares: Floats) -> float:
    """How much of the tested pages' course is left once last year's is taken off: near 0 for a season.

    The weeks before the change and the window are each centred, so a steady lift has no say.
    """
    timing = series.timing
    before = timing.day - 7 * np.arange(_SHAPE_POINTS, -1, -1)
    during = np.linspace(timing.first, timing.end, min(timing.window, _SHAPE_POINTS) + 1).astype(int)
    first, end = np.append(before[:-1], during[:-1]), np.append(before[1:], during[1:])
    lags = np.array([[0], [timing.year_lags[0]]])
    logs = levels.level((first - lags).ravel(), (end - lags).ravel())
    controls = logs[:, series.tested :]
    site = filled(median(controls - mean(controls), axis=1)) if series.controls else 0
    years = (mean(logs[:, : series.tested], shares, axis=1) - site).reshape(2, -1).T
    years[np.isnan(years).any(axis=1)] = np.nan
    this, last = filled(np.vstack([part - mean(part) for part in np.split(years, [len(before) - 1])])).T
    return float(np.sqrt((((this - last) ** 2).sum() + _FLAT) / ((this**2).sum() + _FLAT)))


def own_season(
    error: float, earlier: Floats, usual: float, misfit: float, noise: float, scale: float
) -> SeasonAdjustment:
    """Allow for a season that the tested pages have to themselves.

    A large error a year ago was either a season or a one-off. Both explanations are weighed, by whether
    the year before agrees, whether the course repeats, and how large a lift each explanation would need.
    The interval holds the likely ones.
    ``error`` is already net of the ``usual`` repeat. ``noise`` is the scale of an ordinary error.
    """
    years = earlier[~np.isnan(earlier)]
    if not years.size or np.isnan(error):
        return SeasonAdjustment()
    chance = np.interp(abs(years[0]) / noise, (1.3, 2.8), (0, 0.3))
    repeat = years[0]
    if years.size > 1:
        agreed = abs(_agreed(*years))
        likeness = agreed / (np.abs(years).max() + 1e-9)
        twice = np.interp(agreed / noise, (1, 2.5), (0, 1)) * np.interp(likeness, (0.2, 0.6), (0, 0.97))
        chance = max(chance / 5, twice)
        repeat += twice * (years.mean() - repeat)
    gap = repeat - usual
    spread = np.hypot(_PLAUSIBLE_LIFT, scale)
    # Heavy tails, so that an enormous move does not settle the matter.
    odds = (t_weights((error - gap) / spread) / t_weights(error / spread)) ** ((DEGREES_OF_FREEDOM + 1) / 2)
    # Unrelated courses have a misfit of 1.4, and a season as large as the noise gives about 1.
    odds *= np.clip((1.15 / (misfit + 0.01)) ** 5, 0.5, 1e4)
    chance = chance * odds / (chance * odds + 1 - chance)
    if_season, if_not = np.minimum(np.array([chance, 1 - chance]) / _TAKEN_SERIOUSLY, 1)
    shift = chance * gap
    ends = shift - gap * np.array([if_season * (1 + _UNEVEN), (1 - if_not) * (1 - _UNEVEN)])
    scale_factor = 1 + chance * (np.clip(1.7 * misfit, 0.5, 1.3) - 1)
    return SeasonAdjustment(
        float(scale_factor), float(shift), float(min(ends.min(), 0)), float(max(ends.max(), 0))
    )


def _agreed(one: Floats, other: Floats) -> Floats:
    """The smaller of two moves in the same direction, or else 0."""
    return np.where(one * other > 0, np.sign(one) * np.minimum(np.abs(one), np.abs(other)), 0)
