"""What a series' site and section did, as the controls tell it: a random effect for each section."""

import numpy as np

from tracker.stats.arrays import Floats, Ints, divided, filled

_PRIOR_TAU = 0.05  # Until its past says otherwise, a site's sections drift this far apart over a window.
_PRIOR_DATES = 2
_UNSEEN_PRIOR_DATES = 8  # For a section with no controls it fades more slowly, as nothing else guards it.
_SHIFT_Z = 2.0  # A section this many standard errors from the site has moved on its own.
_LONE_SECTION_SD = 0.6  # If all controls share a section, as a share of its move: the site's, or its own?


class SectionEffects:
    """Best linear unbiased predictions, on each date, from the controls' ``moves`` and their ``precisions``.

    A section's mean is shrunk towards the site's, unless it is well measured or stands far out. No control
    has a say in its own section's mean, so its error is like that of a tested page.
    """

    variances: Floats
    """Dates × series: of the error in each series' section effect."""

    def __init__(self, moves: Floats, precisions: Floats, sections: Ints) -> None:
        self._sections, self._precisions = sections, precisions
        self._has_sections = sections.any()
        if not self._has_sections:
            self._site_shares, self.variances = _shares(precisions), np.zeros_like(moves)
            return
        self._order = np.argsort(sections, kind="stable")
        self._starts = np.searchsorted(sections[self._order], np.arange(sections.max() + 1))
        totals = self._by_section(precisions)
        seen = (totals > 0).sum(axis=1, keepdims=True)
        between = _between_variance(self._by_section(precisions * moves) * _inverse(totals), totals, seen)
        self._site_shares = _shares(precisions / (1 + between * totals)[:, sections])
        site = (self._site_shares * moves).sum(axis=1, keepdims=True)

        peers = np.maximum(totals[:, sections] - precisions, 0)
        self._per_peer = _inverse(peers)
        gaps = self._peer_means(moves) - site
        tau2 = between + np.maximum(gaps**2 - _SHIFT_Z**2 * self._per_peer, 0)
        self._reliability = tau2 * peers / (1 + tau2 * peers)
        unseen = self._unseen_variance(between, site, seen)
        self.variances = np.where(peers > 0, (seen > 1) * self._reliability * self._per_peer, unseen)

    def net(self, grid: Floats) -> Floats:
        """Dates × series, or a stack of such, less what the site and each series' section did.

        With no controls, the site does not move.
        """
        site = np.einsum("...ds,ds->...d", grid, self._site_shares)[..., None]
        net: Floats = grid - site
        if self._has_sections:
            net -= self._reliability * (self._peer_means(grid) - site)
        return net

    def _unseen_variance(self, between: Floats, site: Floats, seen: Ints) -> Floats:
        """Of a section with no controls. It is held against a mean of the others, which drifts too."""
        drifts = 1 + (self._by_section(self._site_shares) ** 2).sum(axis=1, keepdims=True)
        least = _PRIOR_TAU**2 * _UNSEEN_PRIOR_DATES / (_UNSEEN_PRIOR_DATES + len(site))
        apart = drifts * np.maximum(between * (seen > 1), least)
        variances: Floats = (seen > 0) * apart + (seen == 1) * (_LONE_SECTION_SD * site) ** 2
        return variances

    def _peer_means(self, grid: Floats) -> Floats:
        weighted = grid * self._precisions
        return (self._by_section(weighted).take(self._sections, axis=-1) - weighted) * self._per_peer

    def _by_section(self, grid: Floats) -> Floats:
        return np.add.reduceat(grid.take(self._order, axis=-1), self._starts, axis=-1)


def _inverse(precisions: Floats) -> Floats:
    """0 where there is nothing to go on."""
    return 1 / np.where(precisions > 0, precisions, np.inf)


def _shares(weights: Floats) -> Floats:
    return weights * _inverse(weights.sum(axis=1, keepdims=True))


def _between_variance(means: Floats, precisions: Floats, seen: Ints) -> Floats:
    """DerSimonian and Laird's τ² of the sections' means: each date's, or the usual one if that is more."""
    shares = _shares(precisions)
    gaps = means - (shares * means).sum(axis=1, keepdims=True)
    excess = (precisions * gaps**2).sum(axis=1, keepdims=True) - (seen - 1)
    each = filled(divided(excess, (precisions * (1 - shares)).sum(axis=1, keepdims=True) * (seen > 1)))
    past = each[1:][seen[1:] > 1]
    usual = (past.sum() + _PRIOR_DATES * _PRIOR_TAU**2) / (len(past) + _PRIOR_DATES)
    between: Floats = np.maximum(each, max(usual, 0))
    return between
