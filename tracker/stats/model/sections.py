"""What a series' site and section did, as the controls tell it: a random effect for each section."""

import numpy as np

from tracker.stats.arrays import Floats, Ints, divided, filled

_PRIOR_TAU = 0.05  # Until its past says otherwise, a site's sections drift this far apart over a window.
_PRIOR_DATES = 2
_UNSEEN_PRIOR_DATES = 8  # For a section with no controls it fades more slowly, as nothing else guards it.
_SHIFT_Z = 2.0  # A section this many standard errors from the site has moved on its own.
_LONE_SECTION_SD = 0.6  # As a share of its move, which may be the site's or that section's alone.


class SectionEffects:
    """Best linear unbiased predictions, on each date, from the controls' ``moves`` and their ``precisions``.

    A section's mean is shrunk towards the site's, unless it is well measured or stands far out. No control
    has a say in its own section's mean, so its error is like that of a tested page.
    """

    def __init__(self, moves: Floats, precisions: Floats, sections: Ints) -> None:
        self._sections, self._precisions = sections, precisions
        self._order = np.argsort(sections, kind="stable")
        self._starts = np.flatnonzero(np.diff(sections[self._order], prepend=-1))
        totals = self._by_section(precisions)
        means = filled(divided(self._by_section(precisions * moves), totals))
        between = _between_variance(means, totals)
        past = between[1:][(totals[1:] > 0).sum(axis=1) > 1]
        usual = max((past.sum() + _PRIOR_DATES * _PRIOR_TAU**2) / (len(past) + _PRIOR_DATES), 0)
        between = np.maximum(between, usual)[:, None]

        self._site_shares = _shares(precisions / (1 + between * totals)[:, sections])
        site = (self._site_shares * moves).sum(axis=1, keepdims=True)
        peers = np.maximum(totals[:, sections] - precisions, 0)
        self._per_peer = filled(divided(np.ones_like(peers), peers))
        gaps = self._peer_means(moves) - site
        tau2 = between + np.maximum(gaps**2 - _SHIFT_Z**2 * self._per_peer, 0) * (peers > 0)
        self._reliability = tau2 * peers / (1 + tau2 * peers)

        is_lone = (totals > 0).sum(axis=1, keepdims=True) == 1
        # A section with no controls is held against a mean of the others, which drifts too.
        drifts = 1 + (self._by_section(self._site_shares) ** 2).sum(axis=1, keepdims=True)
        least = _PRIOR_TAU**2 * _UNSEEN_PRIOR_DATES / (_UNSEEN_PRIOR_DATES + len(moves))
        unseen = drifts * np.maximum(between * ~is_lone, least) + is_lone * (_LONE_SECTION_SD * site) ** 2
        unseen *= totals.any(axis=1, keepdims=True)
        self.variances = np.where(peers > 0, ~is_lone * self._reliability * self._per_peer, unseen)
        """Dates × series: of the error in each series' section effect."""

    def net(self, grid: Floats) -> Floats:
        """Dates × series, or a stack of such, less what the site and each series' section did.

        With no controls, the site does not move.
        """
        site = np.einsum("...ds,ds->...d", grid, self._site_shares)[..., None]
        net: Floats = grid - site
        if len(self._starts) > 1:
            net -= self._reliability * (self._peer_means(grid) - site)
        return net

    def _peer_means(self, grid: Floats) -> Floats:
        weighted = grid * self._precisions
        return (self._by_section(weighted)[..., self._sections] - weighted) * self._per_peer

    def _by_section(self, grid: Floats) -> Floats:
        return np.add.reduceat(grid[..., self._order], self._starts, axis=-1)


def _shares(weights: Floats) -> Floats:
    return filled(divided(weights, weights.sum(axis=1, keepdims=True)))


def _between_variance(means: Floats, precisions: Floats) -> Floats:
    """On each date, DerSimonian and Laird's τ² of the sections' means. Chance can make it negative."""
    shares = _shares(precisions)
    q = (precisions * (means - (shares * means).sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
    count = (precisions > 0).sum(axis=1)
    return filled(divided(q - (count - 1), (precisions * (1 - shares)).sum(axis=1) * (count > 1)))
