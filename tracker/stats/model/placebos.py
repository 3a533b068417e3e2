"""Sum up a test's placebos, for the pools that it will join."""

from math import isnan

import numpy as np

from tracker.days import BASELINE_DAYS
from tracker.stats.arrays import Floats, Mask, filled, mean, median
from tracker.stats.model.features import Observations
from tracker.stats.model.forecast import Forecast
from tracker.stats.model.group import Group
from tracker.stats.model.season import years_before
from tracker.stats.model.series import DailySeries
from tracker.stats.placebos import Placebos

_MAX_Z = 4.0
_PRIOR_PLACEBOS = 30  # What it counts for that standard errors are right as they stand.
_LEAST_WEIGHT = 0.25
_FROM_SITE = 0.3  # With too few controls, the site's own move stays in every error of those days.
_CLEAR_MOVE = np.log(1.3)


def sum_up(
    forecast: Forecast, observed: Observations, series: DailySeries, group: Group, se_per_scale: float
) -> Placebos:
    tested, is_placebo = series.tested, forecast.is_placebo
    z = filled(forecast.errors / forecast.scales)
    z[0] *= forecast.mean_size / group.size  # The interval already allows for part of the window's scatter.
    squares = z.clip(-_MAX_Z, _MAX_Z) ** 2
    counts = np.where(is_placebo, forecast.placebo_weight, 0.0)
    usual = _shrunk_mean(squares, counts, se_per_scale**2)
    counts[0] = is_placebo[0]

    def weight(where: Mask) -> float:
        return round(
            float(np.clip(usual / _shrunk_mean(squares, counts * where, usual), _LEAST_WEIGHT, 1)), 3
        )

    # The last eight weeks hold the baseline and the four before it.
    trends = 2 * observed.move_features["last_8_weeks"]
    trends = trends - median(trends, axis=1)[:, None]
    seasons = filled(years_before(observed.moves, observed.dates, series.timing)[0])
    precision = (forecast.scales[:, tested:] ** -2).sum(axis=1)
    common = 1 / precision if series.controls else np.zeros(len(precision))
    own = forecast.scales[:, :tested] ** 2 @ group.shares**2
    errors = mean(forecast.errors[:, :tested], group.shares, axis=1) / np.sqrt(usual * (own + common))
    from_controls = max(common[0] / (own[0] + common[0]), 0 if series.has_enough_controls else _FROM_SITE)
    return Placebos(
        errors=_every_four_weeks(errors.clip(-_MAX_Z, _MAX_Z), observed),
        from_controls=round(float(from_controls), 3),
        scatter=round(float(usual**0.5 / se_per_scale), 3),
        on_same_days=weight(np.arange(len(squares))[:, None] == 0),
        after_trend=weight(np.abs(trends) > _CLEAR_MOVE),
        with_season=weight(np.abs(seasons) > _CLEAR_MOVE),
    )


def _shrunk_mean(squares: Floats, counts: Floats, prior: float) -> float:
    return float(((counts * squares).sum() + _PRIOR_PLACEBOS * prior) / (counts.sum() + _PRIOR_PLACEBOS))


def _every_four_weeks(errors: Floats, observed: Observations) -> tuple[float | None, ...]:
    lags = (observed.dates[0] - observed.dates).tolist()
    known = {
        lag: round(error, 1) for lag, error in zip(lags, errors.tolist(), strict=True) if not isnan(error)
    }
    return tuple(known.get(lag) for lag in range(BASELINE_DAYS, lags[-1] + 1, BASELINE_DAYS))
