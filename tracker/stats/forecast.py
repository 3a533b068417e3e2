"""Learn from the site's untouched cases how a page moves by itself, and how far off that guess can be."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Mask, divided, filled, mean
from tracker.stats.cases import Cases
from tracker.stats.daily import ENOUGH_CONTROLS, Daily

_CLUE_PRIOR = np.array([0.14, 0.17, 0.14, 0.12, 0, 0.1, 0.15, -0.05, -0.1, 0.1, 0, 0.3])
_CLUE_DOUBT = np.array([0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.3, 0.5])
_WARNING_PRIOR = np.array([0.6, 0.0, 0.45, 0.17, 0.36, 0.15, 0.1])
_WARNING_DOUBT = np.array([0.35, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1])
TAIL = 4.0  # Degrees of freedom of the errors' t distribution.
_LOUDEST = 5.0
USUAL_SIZE = 0.85  # The mean size of an error, in scales.
_OWN_CASES = 15.0
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Forecast:
    """Cuts × series, like the cases."""

    errors: Floats
    """What happened minus what was predicted. For the test itself, that holds the effect."""
    scales: Floats
    site_moves: Floats
    is_placebo: Mask
    worth: float
    """What a case counts for, given that its days overlap those of the next."""


def forecast(daily: Daily, cases: Cases) -> Forecast:
    known = ~np.isnan(cases.moves + cases.warnings.sum(axis=-1))
    is_control = np.arange(known.shape[1]) >= daily.tested
    is_placebo = known & (~is_control | (daily.controls >= ENOUGH_CONTROLS))
    is_placebo[0, : daily.tested] = False
    step = np.diff(-cases.cuts[1:3]).max(initial=7)
    worth = float(min(1, step / (daily.timing.window + 14)))
    moves, warnings = np.where(known, cases.moves, 0), filled(cases.warnings)

    slopes, noise_slopes = _CLUE_PRIOR, _WARNING_PRIOR
    scales = daily.timing.noise_factor * np.exp(warnings @ noise_slopes)
    weights = known / scales**2
    for _ in range(_ROUNDS):
        shares = filled(divided(weights * is_control, (weights * is_control).sum(axis=1, keepdims=True)))
        site_moves = (shares * moves).sum(axis=1, keepdims=True)
        clues = cases.clues - shares[:, None] @ cases.clues
        errors = moves - site_moves - clues @ slopes
        weights = known * robust_weights(errors / scales) / scales**2
        slopes = improved(slopes, clues, errors, worth * is_placebo * weights, _CLUE_PRIOR, _CLUE_DOUBT)
        errors = moves - site_moves - clues @ slopes
        excess = sizes(errors / scales) - 1
        noise_slopes = improved(
            noise_slopes, warnings, excess, worth * is_placebo, _WARNING_PRIOR, _WARNING_DOUBT
        )
        scales = daily.timing.noise_factor * np.exp(warnings @ noise_slopes)
        weights = known * robust_weights(errors / scales) / scales**2

    seen = worth * is_placebo * (np.arange(len(known)) > 0)[:, None]
    excess = seen * (sizes(errors / scales) - 1)
    scales = scales * (1 + (excess.sum(axis=0) - excess) / (seen.sum(axis=0) - seen + _OWN_CASES))
    return Forecast(np.where(known, errors, np.nan), scales, site_moves[:, 0], is_placebo, worth)


def robust_weights(z: Floats) -> Floats:
    return (TAIL + 1) / (TAIL + z**2)


def sizes(z: Floats) -> Floats:
    """About 1 on average when the scales are right."""
    return np.minimum(np.abs(z), _LOUDEST) / USUAL_SIZE


def improved(
    slopes: Floats, inputs: Floats, errors: Floats, weights: Floats, prior: Floats, doubt: Floats
) -> Floats:
    """One step of a ridge regression that is drawn towards ``prior``."""
    rows = inputs.reshape(-1, len(prior))
    weighted = rows.T * weights.ravel()
    pull = doubt**-2
    step = np.linalg.solve(
        weighted @ rows + np.diag(pull), weighted @ errors.ravel() + pull * (prior - slopes)
    )
    return slopes + step
