"""What the same weeks of earlier years say about this window."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints, filled, mean, median
from tracker.stats.model import priors
from tracker.stats.model.forecast import Forecast
from tracker.stats.model.levels import Levels
from tracker.stats.model.regression import DEGREES_OF_FREEDOM, Ridge, t_cdf, t_weights
from tracker.stats.model.series import DailySeries
from tracker.stats.model.timing import Timing

_ORDINARY_Z, _CLEAR_Z = 2, 3
_WEEKS_BEFORE, _WINDOW_PARTS = 3, 6  # The points of a course.
_FLAT = 1 / 3  # A course that strays by less, against the noise, has no shape to speak of.
_CLOSE_MATCH = 0.6  # Last year's course seldom leaves less of this one's by chance. It usually leaves 1.4.
_PLAUSIBLE_LIFT = 0.3
# Last year's error joins this one's, and more so the worse their courses match.
_SEASON_SCALE, _SEASON_SCALE_POWER = 1.2, 0.15
_T_975 = 2.776  # With four degrees of freedom.
_LEVELS = (0.025, 0.5, 0.975)
_STEPS = 64


@dataclass(frozen=True)
class OwnSeason:
    """With this ``chance``, the error holds a season of the size ``gap``, and has another scale."""

    chance: float = 0.0
    gap: float = 0.0
    scale_factor: float = 1.0

    def quantiles(self, lowest: float, highest: float) -> Floats:
        """The error's 2.5%, 50% and 97.5% points, given the outer two as they are with no season."""

        def share_below(errors: Floats) -> Floats:
            return t_cdf(_T_975 * errors / np.where(errors > 0, highest, -lowest))

        plain = np.array([lowest, 0, highest])
        # Each point of a mixture lies between those of its two parts.
        tried = np.sort(np.linspace(plain, self.gap + self.scale_factor * plain, _STEPS), axis=0)
        if_season = share_below((tried - self.gap) / self.scale_factor)
        shares = self.chance * if_season + (1 - self.chance) * share_below(tried)
        return np.array([*map(np.interp, _LEVELS, shares.T, tried.T)]) if self.chance else plain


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


def courses(series: DailySeries, levels: Levels, shares: Floats) -> Floats:
    """The tested pages' logs around the change, net of the site's: a row for this year, and one for last.

    The weeks before the change and the window are each centred, so a steady lift has no say.
    """
    timing = series.timing
    before = timing.day - 7 * np.arange(_WEEKS_BEFORE, -1, -1)
    during = np.linspace(timing.first, timing.end, min(timing.window, _WINDOW_PARTS) + 1).astype(int)
    first, end = np.append(before[:-1], during[:-1]), np.append(before[1:], during[1:])
    lags = np.array([[0], [timing.year_lags[0]]])
    logs = levels.level((first - lags).ravel(), (end - lags).ravel())
    controls = logs[:, series.tested :]
    site = filled(median(controls - mean(controls), axis=1)) if series.controls else 0
    years = (mean(logs[:, : series.tested], shares, axis=1) - site).reshape(2, -1).T
    years[np.isnan(years).any(axis=1)] = np.nan
    return filled(np.vstack([part - mean(part) for part in np.split(years, [len(before) - 1])])).T


def own_season(
    error: float, earlier: Floats, usual: float, courses: Floats, *, noise: float, scale: float, then: float
) -> OwnSeason:
    """Whether the tested pages' errors in ``earlier`` years were a season of their own, or one-offs.

    ``error`` is already net of the ``usual`` repeat, and is unknown while the window is still to come.
    ``scale`` is that of its noise, ``then`` the same a year ago, and ``noise`` the same in calm weeks.
    """
    years = earlier[~np.isnan(earlier)]
    if not years.size:
        return OwnSeason()
    has_two = years.size > 1
    twice = has_two * abs(float(_agreed(years[0], years[-1]))) / noise
    this, last = courses
    shape, left = (np.hypot(np.sqrt(np.mean(each**2)), _FLAT * noise) for each in (this, this - last))
    signs = {
        "intercept": 1.0,
        "size": np.log1p(abs(years.mean()) / noise),
        "shape": np.log(shape / noise),
        "misfit": np.log(left / shape),
        "close_match": max(np.log(_CLOSE_MATCH * shape / left), 0),
        "change_in_scale": abs(np.log(filled(np.array(then / scale), 1))),
        "two_years": has_two,
        "both_years": np.log1p(twice),
        "clear_in_both": np.log(max(twice / _CLEAR_Z, 1)),
        "gap_between_years": np.log1p(np.ptp(years) / noise),
    }
    odds = np.exp(sum(slope * signs[name] for name, slope in priors.SEASON_LOG_ODDS.items()))
    gap = float(years.mean()) - usual
    if not np.isnan(error):
        # The lift that each explanation needs. Heavy tails, so that an enormous one settles nothing.
        if_season, if_not = t_weights(np.array([error - gap, error]) / np.hypot(_PLAUSIBLE_LIFT, scale))
        odds *= (if_season / if_not) ** ((DEGREES_OF_FREEDOM + 1) / 2)
    scale_factor = _SEASON_SCALE * float(left / scale) ** _SEASON_SCALE_POWER
    return OwnSeason(float(odds / (1 + odds)), gap, scale_factor)


def _agreed(one: Floats, other: Floats) -> Floats:
    """The smaller of two moves in the same direction, or else 0."""
    return np.where(one * other > 0, np.sign(one) * np.minimum(np.abs(one), np.abs(other)), 0)
