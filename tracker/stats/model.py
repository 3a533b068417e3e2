"""From daily series to one lift and its interval, in logs."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.cases import Cases, cases_of
from tracker.stats.daily import ENOUGH_CONTROLS, Daily
from tracker.stats.forecast import Forecast, forecast
from tracker.stats.levels import Levels
from tracker.stats.neighbours import Neighbours
from tracker.stats.regression import robust_weights, sizes
from tracker.stats.season import own_season, usual_repeats, years_before

_USUAL_TAILS = np.array([-2.2, 2.45])  # The 2.5% and 97.5% points of one page's error, in scales.
_GROUP_TAILS = np.array([-2.05, 2.05])
_TAIL_CASES = 150
_CALM_CONTROLS = 25
_GROUP_CASES = 6
_MARGIN = 1.04


@dataclass(frozen=True, eq=False)
class Fit:
    """``log_lift`` is 0 if the window is still to come."""

    log_lift: float
    low: float
    high: float
    season: float
    page_lifts: Floats
    """For each tested series, what happened minus what was expected."""
    daily: Daily
    levels: Levels
    cases: Cases
    site_move: float

    @property
    def log_se(self) -> float:
        return (self.high - self.low) / (2 * 1.96)


def fit(daily: Daily) -> Fit:
    levels = Levels(daily)
    cases = cases_of(daily, levels)
    plain = forecast(daily, cases)
    earlier = years_before(plain.errors, cases.cuts, daily.timing)
    repeats = usual_repeats(plain, earlier)
    errors = plain.errors - repeats
    z = errors / plain.scales
    placebo_size = float(filled(mean(sizes(z), plain.is_placebo, axis=None), 1))

    tested = slice(daily.tested)
    now = np.vstack([errors[0], repeats[0], earlier[:, 0]])
    if daily.controls >= ENOUGH_CONTROLS:
        is_control = np.arange(errors.shape[1]) >= daily.tested
        neighbours = Neighbours(cases.weekly_moves, errors[0], plain.scales[0], is_control)
        now = neighbours.unexplained(now)
        shares = _shares(filled(now[0, tested]), plain.scales[0, tested])
        scale = neighbours.scale_of(shares) * _togetherness(z, plain, shares, cases)
        seen = sizes(neighbours.surprises[plain.is_placebo[0]])
        scale *= (seen.sum() + _CALM_CONTROLS * placebo_size) / (len(seen) + _CALM_CONTROLS)
    else:
        shares, scale = np.ones(1), plain.scales[0, 0]

    error, usual, *years = mean(now[:, tested], shares, axis=1)
    error = float(filled(error))
    noise = scale * min(
        1,
        daily.timing.noise_factor
        * (shares @ cases.volatility[0, tested])
        / (shares @ plain.scales[0, tested]),
    )
    season = own_season(error, np.array(years), usual, noise, scale)
    lowest, highest = scale * _tails(z[plain.is_placebo] / placebo_size, plain.worth, shares)
    lift = error - season.shift
    return Fit(
        lift,
        float(lift - highest + season.below),
        float(lift - lowest + season.above),
        float(usual + season.shift),
        now[0, tested] - season.shift,
        daily,
        levels,
        cases,
        plain.site_move,
    )


def _shares(errors: Floats, scales: Floats) -> Floats:
    """Each page's part in a group's lift: more for a steady page, less for one that strays from the rest."""
    centre = median(errors)
    for _ in range(5):
        weights = robust_weights((errors - centre) / scales) / scales**2
        centre = mean(errors, weights)
    shares: Floats = weights / weights.sum()
    return shares


def _togetherness(z: Floats, plain: Forecast, shares: Floats, cases: Cases) -> float:
    """How much more the tested pages' past errors added up than their weekly moves would suggest."""
    if len(shares) == 1:
        return 1.0
    tested = len(shares)
    parts = shares * plain.scales[0, :tested]
    past = filled(z[1:, :tested]).clip(-2.5, 2.5)
    apart = past**2 @ parts**2
    site = 1 / (plain.scales[0, tested:] ** -2).sum()
    ratios = divided((past @ parts) ** 2, apart + site * (apart > 0))
    seen = plain.worth * ~np.isnan(ratios)
    excess = (seen @ filled(ratios) + _GROUP_CASES) / (seen.sum() + _GROUP_CASES)
    return float(max(1, excess) ** TOG)


TOG = 0.35


def _tails(z: Floats, worth: float, shares: Floats) -> Floats:
    """The 2.5% and 97.5% points of the error, in scales. Few placebo cases make them wider."""
    count = worth * len(z)
    seen = np.quantile(z, [0.025, 0.975]) if len(z) else 0
    one_page = (count * seen + _TAIL_CASES * _USUAL_TAILS) / (count + _TAIL_CASES)
    tails: Floats = _GROUP_TAILS + (one_page - _GROUP_TAILS) * np.linalg.norm(shares)
    return tails * _MARGIN * (1 + 2 / (count + 3))
