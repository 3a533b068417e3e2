"""What an interval needs beyond the estimator, which does not know what metric it is given."""

from dataclasses import replace
from math import expm1, hypot, log1p

from tracker.metrics import IMPRESSIONS, RANK
from tracker.stats.effect import Effect
from tracker.stats.pooling import Z_95

# Factors on the width, set with `tests.benchmarks.queries`. Impressions come and go in steps, as a page
# enters or leaves the results of a broad query, so calm weeks understate their risk. Rank is a robust mean
# of many queries, and has lighter tails than the traffic that the estimator was fitted to.
_MARGINS = {IMPRESSIONS: 1.35, RANK: 0.92}


def margin_of(metric: str) -> float:
    return _MARGINS.get(metric, 1.0)


def widened(effect: Effect, factor: float = 1.0, log_se: float = 0.0) -> Effect:
    """By a factor, and by an independent error that the estimator cannot see."""
    centre = effect.log_lift
    if centre is None or effect.low is None or effect.high is None or (factor, log_se) == (1, 0):
        return effect
    below, above = (hypot(factor * (log1p(end) - centre), Z_95 * log_se) for end in (effect.low, effect.high))
    return replace(
        effect, low=expm1(centre - below), high=expm1(centre + above), log_se=(below + above) / (2 * Z_95)
    )
