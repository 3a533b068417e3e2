"""The tested series' errors as one, given what the controls did: each series' share, and the scale."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.model.forecast import Forecast
from tracker.stats.model.gaussian_process import GaussianProcess
from tracker.stats.model.regression import relative_sizes, t_weights
from tracker.stats.model.series import DailySeries

_WINDOW_CONTROLS = 25  # With this many, the scale of this window's controls counts as much as the placebos'.
_ROUNDS = 4
_MAX_Z = 2.5
_WEEKS_PER_PLACEBO = 8  # Weekly moves are many, but are only a stand-in for errors over a whole window.
_INDEPENDENCE_PLACEBOS = 0.5  # What the prior that a group's pages move independently counts for.
_DRIFT_THAT_LASTS = 0.6  # Of the common drift in a long past. The rest is known from the controls.
# A short past understates it, and may not show it at all.
_FEW_PLACEBOS, _UNSEEN_DRIFT = 7, 2
_SD_PER_MEAN_ABS = 1.25


@dataclass(frozen=True, eq=False)
class Group:
    residuals: Floats
    """What the controls leave of the errors of each tested series."""
    shares: Floats
    scale: float
    """Of the error of their weighted mean."""
    size: float
    """The mean size of a standardised error in this window, as far as the scale allows for it."""


def as_group(errors: Floats, forecast: Forecast, series: DailySeries, weekly_moves: Floats) -> Group:
    """``errors`` has a column for each series. Its first row is the test's own, and the rest follow suit."""
    scales = forecast.scales[0]
    if not series.has_enough_controls:
        section = _section_variance(np.ones(1), forecast, series)
        return Group(errors[:, :1], np.ones(1), float(np.sqrt(scales[0] ** 2 + section)), forecast.mean_size)
    process = GaussianProcess(weekly_moves, errors[0], scales, np.arange(len(scales)) >= series.tested)
    residuals = process.residuals(errors)[:, : series.tested]
    shares = _shares(filled(residuals[0]), scales[: series.tested])
    sizes = relative_sizes(process.loo_residuals[forecast.is_placebo[0]])
    size = (sizes.sum() + _WINDOW_CONTROLS * forecast.mean_size) / (len(sizes) + _WINDOW_CONTROLS)
    drift = size**2 * _common_variance(shares, forecast, weekly_moves)
    # The group's own past and the site's sections are two views of one risk, so they are not added.
    common = np.hypot(drift, _section_variance(shares, forecast, series))
    return Group(
        residuals, shares, float(np.sqrt(size**2 * process.variance_of(shares) + common)), float(size)
    )


def _shares(errors: Floats, scales: Floats) -> Floats:
    """Each page's part in a robust mean: more for a steady page, less for one that strays from the rest."""
    centre = median(errors)
    for _ in range(_ROUNDS):
        weights = t_weights((errors - centre) / scales) / scales**2
        centre = weights @ errors / weights.sum()
    shares: Floats = weights / weights.sum()
    return shares


def _common_variance(shares: Floats, forecast: Forecast, weekly_moves: Floats) -> float:
    """What the variance of the group's error gains from how its pages have moved together."""
    tested = len(shares)
    if tested == 1:
        return 0.0
    parts = shares * forecast.scales[0, :tested]
    # Every error is net of the same estimate of the site's move, and that is allowed for elsewhere.
    site = 1 / (forecast.scales[0, tested:] ** -2).sum() / (parts @ parts)
    past = (forecast.errors / forecast.scales)[1:, :tested]
    weeks = divided(weekly_moves[:, :tested], _SD_PER_MEAN_ABS * mean(np.abs(weekly_moves[:, :tested])))
    inflations, counts = [1 + site], [_INDEPENDENCE_PLACEBOS]
    for z, weight in ((past, forecast.placebo_weight), (weeks, 1 / _WEEKS_PER_PLACEBO)):
        z = filled(z).clip(-_MAX_Z, _MAX_Z)
        inflations.append(filled(divided(((z @ parts) ** 2).sum(), (z**2 @ parts**2).sum())))
        counts.append(weight * z.any(axis=1).sum())
    excess = max(0.0, float(np.average(inflations, weights=counts) - site - 1))
    doubt = (_FEW_PLACEBOS * excess + _UNSEEN_DRIFT * (1 - shares @ shares)) / sum(counts)
    return float((_DRIFT_THAT_LASTS * excess + doubt) * (parts @ parts))


def _section_variance(shares: Floats, forecast: Forecast, series: DailySeries) -> float:
    """What it gains from not knowing what the pages' sections did, beyond what each page's scale holds."""
    variances = forecast.section_variances[:, : series.tested]
    usual = median(variances)
    now = variances[0] if forecast.has_window else usual
    by_section = np.bincount(series.sections[: series.tested], shares * np.sqrt(now))
    return max(float(by_section @ by_section - shares**2 @ usual), 0.0)
