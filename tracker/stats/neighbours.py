"""Use what the controls did in the window to foretell the errors of pages that usually move with them."""

import numpy as np

from tracker.stats.arrays import Floats, Mask, divided, filled, mean
from tracker.stats.regression import robust_weights

_SHARED = 0.5  # The share of an error's variance that follows the pattern of past weekly moves.
_LOUDEST_WEEK = 3.0


class Neighbours:
    """A Gaussian process over the series. Two are alike as far as their past weekly moves were.

    The window's errors are regressed on those moves and on a shift that is common to all, among the
    controls. What that leaves unknown is shared by pages that move together, so it widens a group's interval.
    """

    def __init__(self, weekly_moves: Floats, errors: Floats, scales: Floats, is_control: Mask) -> None:
        moves = filled(divided(weekly_moves, mean(np.abs(weekly_moves)))).clip(-_LOUDEST_WEEK, _LOUDEST_WEEK)
        weeks = max(len(moves), 26)  # A short past says less about who moves with whom.
        patterns = moves.T * np.sqrt(_SHARED * len(moves) / weeks / ((moves**2).sum(axis=0) + 1e-9))[:, None]
        self._scales = scales
        self._loadings = np.column_stack([patterns, 1 / scales])
        self._private = 1 - (patterns**2).sum(axis=1)
        z = filled(errors / scales)
        self.surprises = z
        """For each control, its error given all the others, in scales."""
        for _ in range(2):
            self._weights = is_control * robust_weights(self.surprises) / self._private
            precision = (self._loadings.T * self._weights) @ self._loadings
            self._doubt = np.linalg.inv(precision + np.eye(len(precision)))
            shared = ((self._loadings @ self._doubt) * self._loadings).sum(axis=1)
            kept = 1 - shared * self._weights
            self.surprises = (
                self.unexplained(z * scales) / scales / kept / np.sqrt(self._private + shared / kept)
            )

    def unexplained(self, errors: Floats) -> Floats:
        """What is left of each series' error once the controls' errors have had their say."""
        pulls = (self._weights * filled(errors / self._scales)) @ self._loadings
        left: Floats = errors - self._scales * (pulls @ self._doubt @ self._loadings.T)
        return left

    def scale_of(self, shares: Floats, togetherness: float) -> float:
        """The scale of a weighted mean of what is unexplained in the first series."""
        parts = shares * self._scales[: len(shares)]
        private = parts**2 @ self._private[: len(shares)]
        together = parts @ self._loadings[: len(shares)]
        return float(
            np.sqrt(private + together @ self._doubt @ together + (togetherness - 1) * (parts @ parts))
        )
