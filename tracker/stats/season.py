"""What the same weeks of earlier years say about this window."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints, filled
from tracker.stats.cases import Clue
from tracker.stats.forecast import Forecast
from tracker.stats.regression import Regression, robust_weights
from tracker.stats.timing import Timing

_PLAUSIBLE_LIFT = 0.35
_TAKEN_SERIOUSLY = 0.15  # The interval allows in full for any reading that is at least this likely.
_UNEVEN = 0.08  # No season repeats exactly.


@dataclass(frozen=True)
class Reading:
    """Logs to take off an estimate, and then to add to the ends of its interval."""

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


def own_season(error: float, earlier: Floats, usual: float, noise: float, scale: float) -> Reading:
    """Allow for a season that the tested pages have to themselves.

    A large surprise a year ago was either a season or a one-off. Both readings are weighed, by whether
    the year before agrees and by how large a lift each would need, and the interval holds the likely ones.
    ``error`` is already net of the ``usual`` repeat. ``noise`` is the scale of an ordinary surprise.
    """
    years = earlier[~np.isnan(earlier)]
    if not years.size:
        return Reading()
    chance = np.interp(abs(years[0]) / noise, (1.5, 3), (0, 0.25))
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
    chance = chance * odds / (chance * odds + 1 - chance)
    if_season, if_not = np.minimum(np.array([chance, 1 - chance]) / _TAKEN_SERIOUSLY, 1)
    shift = chance * gap
    ends = shift - gap * np.array([if_season * (1 + _UNEVEN), (1 - if_not) * (1 - _UNEVEN)])
    return Reading(float(shift), float(min(ends.min(), 0)), float(max(ends.max(), 0)))


def _agreed(one: Floats, other: Floats) -> Floats:
    """The smaller of two moves in the same direction, or else 0."""
    return np.where(one * other > 0, np.sign(one) * np.minimum(np.abs(one), np.abs(other)), 0)
