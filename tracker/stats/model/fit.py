"""From daily series to one lift and its interval, in logs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import hypot, isnan

import numpy as np

from tracker.stats.arrays import Floats, divided, filled, mean
from tracker.stats.model.features import Observations, observe
from tracker.stats.model.forecast import Forecast, forecast
from tracker.stats.model.group import as_group
from tracker.stats.model.levels import Levels
from tracker.stats.model.placebos import sum_up
from tracker.stats.model.season import courses, own_season, season_regression, years_before
from tracker.stats.model.series import DailySeries
from tracker.stats.placebos import Placebos
from tracker.stats.pooling import Z_95
from tracker.stats.year_ago import YearAgo

_PAGE_QUANTILES = np.array([-2.2, 2.45])  # The 2.5% and 97.5% points of one page's standardised error.
_GROUP_QUANTILES = np.array([-2.05, 2.05])
_QUANTILE_PLACEBOS = 150  # With this many placebos, the site's own quantiles count as much as those.
_MARGIN = 1.04  # The model was fitted to the placebos that calibrate it, so they flatter it a little.


@dataclass(frozen=True, eq=False)
class Fit:
    """If the window is still to come, only the interval's reach around ``log_lift`` means anything."""

    log_lift: float
    low: float
    high: float
    season: float
    page_lifts: Floats
    """For each tested series, what happened minus what was expected."""
    control_move: float
    """What the controls say that the tested pages' site and sections did."""
    year_ago: YearAgo | None
    sum_up_placebos: Callable[[], Placebos]
    """Only a result that is stored needs them."""
    shares: Floats
    """Of each tested series in the lift."""
    scales: Floats
    """Of each series' error."""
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

    errors = np.vstack([adjusted.errors[0], repeats[0], earlier[:, 0]])
    group = as_group(errors, adjusted, series, observed.weekly_moves)
    shares, scale, scales = group.shares, group.scale, plain.scales[0, tested]
    error, usual, *years = mean(group.residuals, shares, axis=1).tolist()
    then = scale * _scale_ratio_a_year_ago(plain, observed, series, shares)
    # A season swells the scale, so whether last year was unusual is judged by calmer weeks.
    calm = series.timing.noise_factor * float(shares @ (observed.volatility[0, tested] / scales))
    noise, shapes = scale * min(1, calm), courses(series, levels, shares)
    season = own_season(error, np.array(years), usual, shapes, noise=noise, scale=scale, then=then)

    lowest, highest = _quantiles(adjusted, shares).tolist()
    least, shift, most = season.quantiles(scale * lowest, scale * highest).tolist()
    error = float(filled(np.array(error)))
    se_per_scale = (highest - lowest) / (2 * Z_95)
    year_ago = YearAgo(
        years[0], se_per_scale * then, error + usual - years[0], se_per_scale * hypot(scale, then)
    )
    return Fit(
        log_lift=error - shift,
        low=error - most,
        high=error - least,
        season=usual + shift,
        page_lifts=group.residuals[0] - shift,
        control_move=float(shares @ plain.control_moves[tested]),
        year_ago=None if isnan(years[0]) else year_ago,
        sum_up_placebos=partial(sum_up, adjusted, observed, series, group, se_per_scale),
        shares=shares,
        scales=plain.scales[0],
        series=series,
        levels=levels,
        observed=observed,
    )


def _scale_ratio_a_year_ago(
    forecast: Forecast, observed: Observations, series: DailySeries, shares: Floats
) -> float:
    """The scale of the tested series' mean error then, over its scale now. Some may lack that year."""
    errors, scales = (
        years_before(grid, observed.dates, series.timing)[0, 0, : series.tested]
        for grid in (forecast.errors, forecast.scales)
    )
    known = shares * ~np.isnan(errors)
    then = divided(np.sqrt(known**2 @ scales**2), known.sum())
    return float(then / np.linalg.norm(shares * forecast.scales[0, : series.tested]))


def _quantiles(forecast: Forecast, shares: Floats) -> Floats:
    """The 2.5% and 97.5% points of the standardised error."""
    z = np.sort(forecast.placebo_z)
    count, tail = forecast.placebo_weight * len(z), len(z) // 40
    seen = z[[tail, -1 - tail]] / forecast.mean_size if len(z) else 0
    one_page = (count * seen + _QUANTILE_PLACEBOS * _PAGE_QUANTILES) / (count + _QUANTILE_PLACEBOS)
    quantiles: Floats = _GROUP_QUANTILES + (one_page - _GROUP_QUANTILES) * (shares @ shares)
    few_placebos = 1 + 2 / (count + 3)  # As Student's t widens the normal.
    return quantiles * _MARGIN * few_placebos
