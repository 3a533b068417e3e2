"""Bayesian ridge regression, and the heavy tails that the errors of traffic have."""

from collections.abc import Mapping

import numpy as np

from tracker.stats.arrays import Floats, filled
from tracker.stats.model.priors import Prior

DEGREES_OF_FREEDOM = 4.0  # Of the errors' t distribution.
_MAX_Z = 5.0
_MEAN_ABS_Z = 0.85


class Ridge:
    """With no observations its slopes are the priors' means; with many, what the observations say."""

    def __init__(self, features: Mapping[str, Floats], priors: Mapping[str, Prior]) -> None:
        self.features = filled(np.array([features[name] for name in priors]))
        """Features × dates × series."""
        self._prior_means, sds = np.array(list(priors.values())).T
        self._penalties = sds**-2
        self.slopes: Floats = self._prior_means

    def predict(self) -> Floats:
        predicted: Floats = self.slopes @ self.features.reshape(len(self.features), -1)
        return predicted.reshape(self.features.shape[1:])

    def step(self, residuals: Floats, weights: Floats) -> None:
        """One Newton step, given the ``residuals`` of the present slopes."""
        rows = self.features.reshape(len(self.features), -1)
        weighted = rows * weights.ravel()
        gradient = weighted @ residuals.ravel() + self._penalties * (self._prior_means - self.slopes)
        self.slopes = self.slopes + np.linalg.solve(weighted @ rows.T + np.diag(self._penalties), gradient)


def t_weights(z: Floats) -> Floats:
    """About 1 for an ordinary standardised error, and less for a wild one."""
    return (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + z**2)


def t_cdf(z: Floats) -> Floats:
    """The share of errors below ``z``. With four degrees of freedom it has this closed form."""
    u = z / np.sqrt(DEGREES_OF_FREEDOM + z**2)
    return 0.5 + 0.75 * u - 0.25 * u**3


def relative_sizes(z: Floats) -> Floats:
    """Winsorised absolute errors, which average about 1 when the scales are right."""
    return np.minimum(np.abs(z), _MAX_Z) / _MEAN_ABS_Z
