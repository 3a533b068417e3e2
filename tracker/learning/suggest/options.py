"""One piece of work that could be suggested, and what it is worth."""

from dataclasses import dataclass
from enum import StrEnum
from math import sqrt

from tracker.learning.rules.models import Rule
from tracker.learning.suggest.constraints import Design
from tracker.learning.suggest.opportunities import NEAR_TOP_LIFT
from tracker.learning.suggest.posterior import Posterior
from tracker.learning.suggest.sizing import Target
from tracker.stats.pooling import MIN_TAU, PRIOR_SD

EXPLORATION = 1.0  # What moving the posterior is worth, against the same amount of expected lift.
# Traffic counts by a root: in full, the few largest pages would get every kind of change, good or not.
TRAFFIC_POWER = 1 / 3
# In the order alone, a kind that helped another site counts as much as the slightest of the opportunities.
ELSEWHERE_LIFT = NEAR_TOP_LIFT


class Action(StrEnum):
    TEST = "test"
    ROLL_OUT = "roll_out"
    RETEST = "retest"


@dataclass(frozen=True)
class Option:
    """``rule`` is the one that is rolled out or retested."""

    action: Action
    change: str
    target: Target
    design: Design
    posterior: Posterior
    rule: Rule | None = None
    held_back: tuple[str, ...] = ()


def worth(change: str, target: Target, posterior: Posterior, section_size: float) -> float:
    """What a test should gain, plus how far its result should move what is known of its whole section."""
    variance = posterior.sd_after_pending**2
    knowledge = variance / sqrt(variance + target.log_se**2 + MIN_TAU**2)
    # The pages' opportunities stand in for evidence, and give way as evidence comes or is on its way.
    promising = [each for each in target.members if each.prior_lift(change)]
    size = sum(each.size for each in promising)
    guess = sum(each.prior_lift(change) * each.size / size for each in promising) * variance / PRIOR_SD**2
    parts = (posterior.mean, target.size), (guess, size), (EXPLORATION * knowledge, section_size)
    return float(sum(lift * traffic**TRAFFIC_POWER for lift, traffic in parts))


def head_start(target: Target, posterior: Posterior) -> float:
    """The worth that success on another site adds. Like an opportunity, it gives way to evidence."""
    return float(ELSEWHERE_LIFT * (posterior.sd_after_pending / PRIOR_SD) ** 2 * target.size**TRAFFIC_POWER)
