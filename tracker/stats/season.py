"""What the same weeks of earlier years say about this window."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints, filled, mean, median
from tracker.stats.cases import Clue
from tracker.stats.daily import Daily
from tracker.stats.forecast import Forecast
from tracker.stats.levels import Levels
from tracker.stats.regression import Regression, robust_weights
from tracker.stats.timing import Timing

_PLAUSIBLE_LIFT = 0.27
_TAKEN_SERIOUSLY = 0.12  # The interval allows in full for any reading that is at least this likely.
_FLAT = 0.01  # Courses that differ by less, in squared logs, are alike in having no shape.
_UNEVEN = 0.1  # No season repeats exactly.


@dataclass(frozen=True)
class Reading:
    """A factor for the scale, a log to take off the estimate, and logs to add to its interval's ends."""

    stretch: float = 1.0
    shift: float = 0.0
    below: float = 0.0
    above: float = 0.0


def years_before(grid: Floats, cuts: Ints, timing: Timing) -> Floats:
    """Years × cuts × series: each case's like in earlier years."""
    wanted = cuts - np.array(timing.year_lags)[:, None]
    rows = np.searchsorted(-cuts, -wanted).clip(max=len(cuts) - 1)
    return np.where((cuts[rows] == wanted)[..., None], grid[rows], np.nan)


def usual_repeats(forecast: Forecast, earlier: Floats) -> Floats:
    """The part of the earlier years' errors that, on this site, tends to come again."""
    last, previous = filled(earlier)
    limit = 2 * forecast.scales
    modest = last.clip(-limit, limit)
    repeats = Regression(
        [
            Clue(modest, 0.15),
            Clue(last - modest, 0.05),
            Clue(previous.clip(-limit, limit), 0.1, 0.05),
            Clue(_agreed(last, previous), 0.2),
        ]
    )
    errors = filled(forecast.errors)
    weights = robust_weights(errors / forecast.scales) / forecast.scales**2
    repeats.learn(errors - repeats.predict(), forecast.worth * forecast.is_placebo * weights)
    return repeats.predict()


def shape_misfit(daily: Daily, levels: Levels, shares: Floats) -> float:
    """How much of the tested pages' course is left once last year's is taken off: near 0 for a season.

    The weeks before the change and the window are each centred, so a steady lift has no say.
    """
    timing = daily.timing
    before = timing.day - 7 * np.arange(6, -1, -1)
    during = np.linspace(timing.first, timing.end, min(timing.window, 6) + 1).astype(int)
    first, end = np.append(before[:-1], during[:-1]), np.append(before[1:], during[1:])
    lags = np.array([[0], [timing.year_lags[0]]])
    logs = levels.level((first - lags).ravel(), (end - lags).ravel())
    controls = logs[:, daily.tested :]
    site = filled(median(controls - mean(controls), axis=1)) if daily.controls else 0
    years = (mean(logs[:, : daily.tested], shares, axis=1) - site).reshape(2, -1).T
    years[np.isnan(years).any(axis=1)] = np.nan
    this, last = filled(np.vstack([part - mean(part) for part in np.split(years, [len(before) - 1])])).T
    return float(np.sqrt((((this - last) ** 2).sum() + _FLAT) / ((this**2).sum() + _FLAT)))


def own_season(
    error: float, earlier: Floats, usual: float, misfit: float, noise: float, scale: float
) -> Reading:
    """Allow for a season that the tested pages have to themselves.

    A large surprise a year ago was either a season or a one-off. Both readings are weighed, by whether
    the year before agrees, whether the course repeats, and how large a lift each reading would need.
    The interval holds the likely ones.
    ``error`` is already net of the ``usual`` repeat. ``noise`` is the scale of an ordinary surprise.
    """
    years = earlier[~np.isnan(earlier)]
    if not years.size or np.isnan(error):
        return Reading()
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
    odds = ((4 + (error / spread) ** 2) / (4 + ((error - gap) / spread) ** 2)) ** 2.5
    # Unrelated courses have a misfit of 1.4, and a season as large as the noise gives about 1.
    odds *= np.clip((1.15 / (misfit + 0.01)) ** 5, 0.5, 1e4)
    chance = chance * odds / (chance * odds + 1 - chance)
    if_season, if_not = np.minimum(np.array([chance, 1 - chance]) / _TAKEN_SERIOUSLY, 1)
    shift = chance * gap
    ends = shift - gap * np.array([if_season * (1 + _UNEVEN), (1 - if_not) * (1 - _UNEVEN)])
    stretch = 1 + chance * (np.clip(1.7 * misfit, 0.5, 1.3) - 1)
    return Reading(float(stretch), float(shift), float(min(ends.min(), 0)), float(max(ends.max(), 0)))


def _agreed(one: Floats, other: Floats) -> Floats:
    """The smaller of two moves in the same direction, or else 0."""
    return np.where(one * other > 0, np.sign(one) * np.minimum(np.abs(one), np.abs(other)), 0)
