"""One lift from several tested pages."""

import numpy as np

from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.forecast import Forecast
from tracker.stats.regression import robust_weights

_LOUDEST = 2.5
_WEEKS_PER_CASE = 8  # Weekly moves are many, but are only a stand-in for errors over a whole window.


def shares_of(errors: Floats, scales: Floats) -> Floats:
    """Each page's part in the lift: more for a steady page, less for one that strays from the rest."""
    centre = median(errors)
    for _ in range(4):
        weights = robust_weights((errors - centre) / scales) / scales**2
        centre = weights @ errors / weights.sum()
    shares: Floats = weights / weights.sum()
    return shares


def togetherness(shares: Floats, forecast: Forecast, weekly_moves: Floats) -> float:
    """The variance of the group's error, over what it would be if its pages moved independently."""
    tested = len(shares)
    if tested == 1:
        return 1.0
    parts = shares * forecast.scales[0, :tested]
    # Every error is net of the same estimate of the site's move, and that is allowed for elsewhere.
    site = 1 / (forecast.scales[0, tested:] ** -2).sum() / (parts @ parts)
    past = (forecast.errors / forecast.scales)[1:, :tested]
    weeks = divided(weekly_moves[:, :tested], 1.25 * mean(np.abs(weekly_moves[:, :tested])))
    ratios, counts = [1 + site], [0.5]
    for z, worth in ((past, forecast.worth), (weeks, 1 / _WEEKS_PER_CASE)):
        z = filled(z).clip(-_LOUDEST, _LOUDEST)
        ratios.append(filled(divided(((z @ parts) ** 2).sum(), (z**2 @ parts**2).sum())))
        counts.append(worth * z.any(axis=1).sum())
    return float(max(1, np.average(ratios, weights=counts) - site))
