"""Ridge regression that starts from assumed slopes, and the heavy tails that traffic has."""

from collections.abc import Sequence

import numpy as np

from tracker.stats.arrays import Floats, filled
from tracker.stats.cases import Clue

_TAIL = 4.0  # Degrees of freedom of the errors' t distribution.
_LOUDEST = 5.0
_USUAL_SIZE = 0.85


class Regression:
    """With no cases it gives the priors; with many, what the site's own cases say."""

    def __init__(self, clues: Sequence[Clue]) -> None:
        self.clues = filled(np.array([clue.values for clue in clues]))
        """Clues × cuts × series."""
        self._priors = np.array([clue.prior for clue in clues])
        self._pulls = np.array([clue.doubt for clue in clues]) ** -2
        self.slopes = self._priors

    def predict(self) -> Floats:
        predicted: Floats = self.slopes @ self.clues.reshape(len(self.clues), -1)
        return predicted.reshape(self.clues.shape[1:])

    def learn(self, errors: Floats, weights: Floats) -> None:
        """Take one step to explain ``errors``, which are what the present slopes leave."""
        rows = self.clues.reshape(len(self.clues), -1)
        weighted = rows * weights.ravel()
        wanted = weighted @ errors.ravel() + self._pulls * (self._priors - self.slopes)
        self.slopes = self.slopes + np.linalg.solve(weighted @ rows.T + np.diag(self._pulls), wanted)


def robust_weights(z: Floats) -> Floats:
    """About 1 for an ordinary error, given in scales, and less for a wild one."""
    return (_TAIL + 1) / (_TAIL + z**2)


def sizes(z: Floats) -> Floats:
    """About 1 on average when the scales are right."""
    return np.minimum(np.abs(z), _LOUDEST) / _USUAL_SIZE
