"""Learn from the site's untouched cases how a page moves by itself, and how far off that guess can be."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Mask, divided, filled
from tracker.stats.cases import Cases
from tracker.stats.daily import ENOUGH_CONTROLS, Daily
from tracker.stats.regression import Regression, robust_weights, sizes

_ROUNDS = 2
_OWN_CASES = 15  # With this many cases of its own, a page's record counts as much as the regression.


@dataclass(frozen=True, eq=False)
class Forecast:
    """Cuts × series, like the cases."""

    errors: Floats
    """What happened minus what was predicted. For the test itself, that holds the effect."""
    scales: Floats
    is_placebo: Mask
    worth: float
    """What a case counts for, given that its days overlap those of the next."""
    site_move: float

    @property
    def placebos(self) -> Floats:
        """The errors, in scales, of the cases in which nothing was changed."""
        return (self.errors / self.scales)[self.is_placebo]


def forecast(daily: Daily, cases: Cases) -> Forecast:
    known = ~np.isnan(cases.moves)
    is_control = np.arange(known.shape[1]) >= daily.tested
    is_placebo = known & (~is_control | (daily.controls >= ENOUGH_CONTROLS))
    is_placebo[0, : daily.tested] = False
    worth = float(min(1, np.diff(-cases.cuts[1:3]).max(initial=7) / (daily.timing.window + 14)))
    counts = np.where(is_placebo, worth, 0.0)

    moves, move, noise = filled(cases.moves), Regression(cases.move_clues), Regression(cases.noise_clues)
    scales: Floats = daily.timing.noise_factor * np.exp(noise.predict())
    errors = _net_of_site(moves - move.predict(), _site_shares(known * is_control / scales**2))
    for _ in range(_ROUNDS):
        weights = known * robust_weights(errors / scales) / scales**2
        shares = _site_shares(weights * is_control)
        net_moves, move.clues = _net_of_site(moves, shares), _net_of_site(move.clues, shares)
        move.learn(net_moves - move.predict(), counts * weights)
        errors = net_moves - move.predict()
        for _ in range(2):  # Scales are not linear in their clues, so they need more steps.
            noise.learn(sizes(errors / scales) - 1, counts)
            scales = daily.timing.noise_factor * np.exp(noise.predict())

    scales = np.hypot(scales * _own_record(errors / scales, counts), filled(cases.breaks) / 2)
    site_move = shares[0] @ moves[0]
    return Forecast(np.where(known, errors, np.nan), scales, is_placebo, worth, float(site_move))


def _site_shares(weights: Floats) -> Floats:
    """Each control's part in the site's move at each cut. With no controls, the site does not move."""
    return filled(divided(weights, weights.sum(axis=1, keepdims=True)))


def _net_of_site(grid: Floats, shares: Floats) -> Floats:
    site: Floats = np.einsum("...cs,cs->...c", grid, shares)
    return grid - site[..., None]


def _own_record(z: Floats, counts: Floats) -> Floats:
    """How much larger than its scales a series' errors were at the other past cuts."""
    past = counts * (np.arange(len(z)) > 0)[:, None]
    excess = past * (sizes(z) - 1)
    factors: Floats = 1 + (excess.sum(axis=0) - excess) / (past.sum(axis=0) - past + _OWN_CASES)
    return factors
