"""From daily series to one lift and its interval, in logs."""

from dataclasses import dataclass, replace

import numpy as np

from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.model.features import Observations, observe
from tracker.stats.model.forecast import Forecast, forecast
from tracker.stats.model.gaussian_process import GaussianProcess
from tracker.stats.model.levels import Levels
from tracker.stats.model.regression import relative_sizes, t_weights
from tracker.stats.model.season import own_season, season_regression, shape_misfit, years_before
from tracker.stats.model.series import DailySeries
from tracker.stats.pooling import Z_95

_PAGE_QUANTILES = np.array([-2.2, 2.45])  # The 2.5% and 97.5% points of one page's standardised error.
_GROUP_QUANTILES = np.array([-2.05, 2.05])
_QUANTILE_PLACEBOS = 150  # With this many placebos, the site's own quantiles count as much as those.
_WINDOW_CONTROLS = 25  # Likewise for the scale of this window's controls, against that of all placebos.
_MARGIN = 1.04  # The model was fitted to the placebos that calibrate it, so they flatter it a little.
_GROUP_ROUNDS = 4
_MAX_GROUP_Z = 2.5
_WEEKS_PER_PLACEBO = 8  # Weekly moves are many, but are only a stand-in for errors over a whole window.
_INDEPENDENCE_PLACEBOS = 0.5  # What the prior that a group's pages move independently counts for.
_SD_PER_MEAN_ABS = 1.25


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
    series: DailySeries
    levels: Levels
    observed: Observations

    @property
    def log_se(self) -> float:
        return (self.high - self.low) / (2 * Z_95)


def fit(series: DailySeries) -> Fit:
    levels, tested = Levels(series), slice(series.tested)
    observed = observe(series, levels)
    plain = forecast(series, observed)
    earlier = years_before(plain.errors, observed.dates, series.timing)
    repeats = season_regression(plain, earlier).predict()
    adjusted = replace(plain, errors=plain.errors - repeats)

    now = np.vstack([adjusted.errors[0], repeats[0], earlier[:, 0]])
    now, shares, scale = _given_the_controls(now, adjusted, series, observed)
    error, usual, *years = mean(now, shares, axis=1).tolist()
    # A season swells the scale, so whether last year was unusual is judged by calmer weeks.
    calm = series.timing.noise_factor * observed.volatility[0, tested] / plain.scales[0, tested]
    misfit = shape_misfit(series, levels, shares)
    season = own_season(error, np.array(years), usual, misfit, scale * min(1, float(shares @ calm)), scale)

    lift = float(filled(np.array(error))) - season.shift
    lowest, highest = (scale * season.scale_factor * _quantiles(adjusted, shares)).tolist()
    low, high = lift - highest + season.below, lift - lowest + season.above
    page_lifts = now[0] - season.shift
    return Fit(lift, low, high, usual + season.shift, page_lifts, plain.site_move, series, levels, observed)


def _given_the_controls(
    errors: Floats, forecast: Forecast, series: DailySeries, observed: Observations
) -> tuple[Floats, Floats, float]:
    """What the controls leave of the tested series' ``errors``, their shares, and their mean's scale."""
    scales = forecast.scales[0]
    if not series.has_enough_controls:
        return errors[:, :1], np.ones(1), float(scales[0])
    is_control = np.arange(len(scales)) >= series.tested
    process = GaussianProcess(observed.weekly_moves, errors[0], scales, is_control)
    residuals = process.residuals(errors)[:, : series.tested]
    shares = _group_shares(filled(residuals[0]), scales[: series.tested])
    scale = process.scale_of(shares, _variance_inflation(shares, forecast, observed.weekly_moves))
    sizes = relative_sizes(process.loo_residuals[forecast.is_placebo[0]])
    size = (sizes.sum() + _WINDOW_CONTROLS * _mean_size(forecast.placebo_z)) / (len(sizes) + _WINDOW_CONTROLS)
    return residuals, shares, float(scale * size)


def _group_shares(errors: Floats, scales: Floats) -> Floats:
    """Each page's part in a robust mean: more for a steady page, less for one that strays from the rest."""
    centre = median(errors)
    for _ in range(_GROUP_ROUNDS):
        weights = t_weights((errors - centre) / scales) / scales**2
        centre = weights @ errors / weights.sum()
    shares: Floats = weights / weights.sum()
    return shares


def _variance_inflation(shares: Floats, forecast: Forecast, weekly_moves: Floats) -> float:
    """The variance of the group's error, over what it would be if its pages moved independently."""
    tested = len(shares)
    if tested == 1:
        return 1.0
    parts = shares * forecast.scales[0, :tested]
    # Every error is net of the same estimate of the site's move, and that is allowed for elsewhere.
    site = 1 / (forecast.scales[0, tested:] ** -2).sum() / (parts @ parts)
    past = (forecast.errors / forecast.scales)[1:, :tested]
    weeks = divided(weekly_moves[:, :tested], _SD_PER_MEAN_ABS * mean(np.abs(weekly_moves[:, :tested])))
    ratios, counts = [1 + site], [_INDEPENDENCE_PLACEBOS]
    for z, weight in ((past, forecast.placebo_weight), (weeks, 1 / _WEEKS_PER_PLACEBO)):
        z = filled(z).clip(-_MAX_GROUP_Z, _MAX_GROUP_Z)
        ratios.append(filled(divided(((z @ parts) ** 2).sum(), (z**2 @ parts**2).sum())))
        counts.append(weight * z.any(axis=1).sum())
    return float(max(1, np.average(ratios, weights=counts) - site))


def _quantiles(forecast: Forecast, shares: Floats) -> Floats:
    """The 2.5% and 97.5% points of the standardised error."""
    z = np.sort(forecast.placebo_z)
    count, tail = forecast.placebo_weight * len(z), len(z) // 40
    seen = z[[tail, -1 - tail]] / _mean_size(z) if len(z) else 0
    one_page = (count * seen + _QUANTILE_PLACEBOS * _PAGE_QUANTILES) / (count + _QUANTILE_PLACEBOS)
    quantiles: Floats = _GROUP_QUANTILES + (one_page - _GROUP_QUANTILES) * np.linalg.norm(shares)
    few_placebos = 1 + 2 / (count + 3)  # As Student's t widens the normal.
    return quantiles * _MARGIN * few_placebos


def _mean_size(z: Floats) -> float:
    """Never zero, even if every page is constant."""
    return float((relative_sizes(z).sum() + 1) / (len(z) + 1))
