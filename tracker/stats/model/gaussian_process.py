"""Use what the controls did in the window to predict the errors of pages that usually move with them."""

import numpy as np

from tracker.stats.arrays import Floats, Mask, divided, filled, mean
from tracker.stats.model.regression import t_weights

_SHARED_VARIANCE = 0.5  # The share of an error's variance that follows the pattern of past weekly moves.
_MAX_WEEKLY_Z = 3.0
_FULL_WEEKS = 26  # A shorter past says less about which pages move together.
_ROUNDS = 2


class GaussianProcess:
    """A Gaussian process over the series, with a linear kernel on their past weekly moves.

    The window's errors are regressed on those moves and on a shift that is common to all, among the
    controls. What that leaves unknown is shared by pages that move together, so it widens a group's interval.
    """

    def __init__(self, weekly_moves: Floats, errors: Floats, scales: Floats, is_control: Mask) -> None:
        moves = filled(divided(weekly_moves, mean(np.abs(weekly_moves)))).clip(-_MAX_WEEKLY_Z, _MAX_WEEKLY_Z)
        shared = _SHARED_VARIANCE * min(len(moves) / _FULL_WEEKS, 1)
        patterns = moves.T * np.sqrt(shared / ((moves**2).sum(axis=0) + 1e-9))[:, None]
        self._scales = scales
        self._loadings = np.column_stack([patterns, 1 / scales])
        self._residual_var = 1 - (patterns**2).sum(axis=1)
        self.loo_residuals = filled(errors / scales)
        """For each control, its standardised error given all the others."""
        for _ in range(_ROUNDS):
            self._weights = is_control * t_weights(self.loo_residuals) / self._residual_var
            precision = (self._loadings.T * self._weights) @ self._loadings
            self._posterior_cov = np.linalg.inv(precision + np.eye(len(precision)))
            fitted_var = ((self._loadings @ self._posterior_cov) * self._loadings).sum(axis=1)
            leverage = fitted_var * self._weights
            loo_sd = np.sqrt(self._residual_var + fitted_var / (1 - leverage))
            self.loo_residuals = self.residuals(filled(errors)) / scales / (1 - leverage) / loo_sd

    def residuals(self, errors: Floats) -> Floats:
        """Each series' error, less what the controls' errors predict for it."""
        scores = (self._weights * filled(errors / self._scales)) @ self._loadings
        residuals: Floats = errors - self._scales * (scores @ self._posterior_cov @ self._loadings.T)
        return residuals

    def variance_of(self, shares: Floats) -> float:
        """Of a weighted mean of the first series' residuals."""
        parts = shares * self._scales[: len(shares)]
        loadings = parts @ self._loadings[: len(shares)]
        return float(parts**2 @ self._residual_var[: len(shares)] + loadings @ self._posterior_cov @ loadings)
