"""From daily series to one lift and its interval, in logs."""

from dataclasses import dataclass, replace

import numpy as np

from tracker.stats.arrays import Floats, filled, mean
from tracker.stats.cases import Cases, cases_of
from tracker.stats.daily import ENOUGH_CONTROLS, Daily
from tracker.stats.forecast import Forecast, forecast
from tracker.stats.groups import shares_of, togetherness
from tracker.stats.levels import Levels
from tracker.stats.neighbours import Neighbours
from tracker.stats.pooling import Z_95
from tracker.stats.regression import sizes
from tracker.stats.season import own_season, shape_misfit, usual_repeats, years_before

_USUAL_TAILS = np.array([-2.2, 2.45])  # The 2.5% and 97.5% points of one page's error, in scales.
_GROUP_TAILS = np.array([-2.05, 2.05])
_TAIL_CASES = 150  # With this many placebo cases, the site's own tails count as much as the usual ones.
_CALM_CONTROLS = 25  # Likewise for this window's controls against all the placebo cases.
_MARGIN = 1.04  # The model was fitted to the cases that calibrate it, so they flatter it a little.


@dataclass(frozen=True, eq=False)
class Fit:
    """``log_lift`` is 0 if the window is still to come."""

    log_lift: float
    low: float
    high: float
    season: float
    page_lifts: Floats
    """For each tested series, what happened minus what was expected."""
    site_move: float
    daily: Daily
    levels: Levels
    cases: Cases

    @property
    def log_se(self) -> float:
        return (self.high - self.low) / (2 * Z_95)


def fit(daily: Daily) -> Fit:
    levels = Levels(daily)
    cases = cases_of(daily, levels)
    plain = forecast(daily, cases)
    earlier = years_before(plain.errors, cases.cuts, daily.timing)
    repeats = usual_repeats(plain, earlier)
    seasoned = replace(plain, errors=plain.errors - repeats)

    now = np.vstack([seasoned.errors[0], repeats[0], earlier[:, 0]])
    now, shares, scale = _given_the_controls(now, seasoned, daily, cases)
    error, usual, *years = mean(now, shares, axis=1).tolist()
    # A season swells the scale, so whether last year was a surprise is judged by calmer weeks.
    calm = daily.timing.noise_factor * cases.volatility[0, : daily.tested] / plain.scales[0, : daily.tested]
    misfit = shape_misfit(daily, levels, shares)
    season = own_season(error, np.array(years), usual, misfit, scale * min(1, float(shares @ calm)), scale)

    lift = float(filled(np.array(error))) - season.shift
    lowest, highest = (scale * season.stretch * _tails(seasoned, shares)).tolist()
    low, high = lift - highest + season.below, lift - lowest + season.above
    page_lifts = now[0] - season.shift
    return Fit(lift, low, high, usual + season.shift, page_lifts, plain.site_move, daily, levels, cases)


def _given_the_controls(
    errors: Floats, forecast: Forecast, daily: Daily, cases: Cases
) -> tuple[Floats, Floats, float]:
    """What the controls leave of the tested series' ``errors``, their shares, and their mean's scale."""
    scales = forecast.scales[0]
    if daily.controls < ENOUGH_CONTROLS:
        return errors[:, :1], np.ones(1), float(scales[0])
    neighbours = Neighbours(cases.weekly_moves, errors[0], scales, np.arange(len(scales)) >= daily.tested)
    left = neighbours.unexplained(errors)[:, : daily.tested]
    shares = shares_of(filled(left[0]), scales[: daily.tested])
    scale = neighbours.scale_of(shares, togetherness(shares, forecast, cases.weekly_moves))
    seen = sizes(neighbours.surprises[forecast.is_placebo[0]])
    turbulence = (seen.sum() + _CALM_CONTROLS * _size(forecast.placebos)) / (len(seen) + _CALM_CONTROLS)
    return left, shares, float(scale * turbulence)


def _tails(forecast: Forecast, shares: Floats) -> Floats:
    """The 2.5% and 97.5% points of the error, in scales. Few placebo cases make them wider."""
    z = np.sort(forecast.placebos)
    count = forecast.worth * len(z)
    seen = z[[len(z) // 40, -1 - len(z) // 40]] / _size(z) if len(z) else 0
    one_page = (count * seen + _TAIL_CASES * _USUAL_TAILS) / (count + _TAIL_CASES)
    tails: Floats = _GROUP_TAILS + (one_page - _GROUP_TAILS) * np.linalg.norm(shares)
    return tails * _MARGIN * (1 + 2 / (count + 3))


def _size(z: Floats) -> float:
    """Never zero, even if every page is constant."""
    return float((sizes(z).sum() + 1) / (len(z) + 1))
