"""Which tests are worth most: by the clicks they should gain, and by what they would teach."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import sqrt

from tracker.learning.beliefs import Belief, Pending, believe
from tracker.learning.candidates import UNKNOWN_NOISE, Candidate
from tracker.learning.rules import Rule, rules_about
from tracker.learning.targets import Target, form_targets, joint_error
from tracker.stats.pooling import LEAST_SPREAD, PRIOR_SD

CURIOSITY = 1.5  # What moving a belief is worth, against the same amount of expected lift.
# Traffic counts by a root: in full, the few largest pages would get every kind of change, good or not.
TRAFFIC_POWER = 1 / 3
REPEAT_DISCOUNT = 0.1
LARGEST_GROUP = 20


@dataclass(frozen=True)
class OpenTest:
    """A test that is planned or has no result yet."""

    change: str
    section: str
    pages: tuple[str, ...]


@dataclass(frozen=True)
class Situation:
    """Everything besides rules and traffic that bears on the choice.

    ``reserved`` pages serve as controls. ``barred`` and ``tried`` map a kind of change to the pages on which
    it must not be made, and to those on which it was made lately.
    """

    today: date
    data_ends: date
    kinds: Sequence[str]
    source: str
    metric: str
    window_days: int
    open_tests: Sequence[OpenTest] = ()
    reserved: Collection[str] = ()
    barred: Mapping[str, Collection[str]] = field(default_factory=dict)
    tried: Mapping[str, Collection[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Option:
    change: str
    target: Target
    belief: Belief
    repeat: bool

    @property
    def expected(self) -> float:
        """The log lift. A page's opportunity stands in for evidence, and gives way as the evidence grows."""
        return self.belief.mean + self.target.hope(self.change) * (self.belief.sd / PRIOR_SD) ** 2

    @property
    def teaches(self) -> float:
        """How far its result is likely to move the belief."""
        doubt = self.belief.sd_after_pending**2
        return doubt / sqrt(doubt + self.target.log_se**2 + LEAST_SPREAD**2)

    @cached_property
    def worth(self) -> float:
        traffic = self.target.daily * (REPEAT_DISCOUNT if self.repeat else 1)
        return float((self.expected + CURIOSITY * self.teaches) * traffic**TRAFFIC_POWER)


def rank(candidates: Sequence[Candidate], rules: Sequence[Rule], situation: Situation) -> Iterator[Option]:
    """Tests that can all run at once: none shares a page, and each is chosen as if those before it ran."""
    errors = {each.page: each.log_se for each in candidates}
    pending = [
        Pending(test.change, test.section, joint_error([errors.get(p, UNKNOWN_NOISE) for p in test.pages]))
        for test in situation.open_tests
    ]
    taken = {page for test in situation.open_tests for page in test.pages}

    def best_for(change: str) -> Option | None:
        targets = _targets(change, candidates, rules, situation, taken)
        options = _options(change, targets, rules, situation, pending)
        return max(options, key=lambda option: option.worth, default=None)

    leaders = {change: best_for(change) for change in situation.kinds}
    while best := max(filter(None, leaders.values()), key=lambda option: option.worth, default=None):
        if best.worth <= 0:
            return
        if taken.isdisjoint(best.target.pages):
            yield best
            taken.update(best.target.pages)
            pending.append(Pending(best.change, best.target.section, best.target.log_se))
            if len(taken & errors.keys()) >= len(errors) / 2:
                return  # The other half stays untouched, to measure against.
        leaders[best.change] = best_for(best.change)


def _targets(
    change: str, candidates: Sequence[Candidate], rules: Sequence[Rule], situation: Situation, busy: set[str]
) -> list[Target]:
    skipped = busy.union(situation.reserved, situation.barred.get(change, ()))
    about = rules_about(rules, change)
    sections = {each.section for each in candidates}
    closed = {name for name in sections if any(rule.forbids(name, situation.today.month) for rule in about)}
    tried = situation.tried.get(change, ())
    free = [each for each in candidates if each.page not in skipped and each.section not in closed]
    largest = min(LARGEST_GROUP, max(2, len(candidates) // 12))
    return [
        *form_targets((each for each in free if each.page not in tried), largest),
        *form_targets((each for each in free if each.page in tried), largest),
    ]


def _options(
    change: str,
    targets: Sequence[Target],
    rules: Sequence[Rule],
    situation: Situation,
    pending: Sequence[Pending],
) -> list[Option]:
    frame = (change, situation.source, situation.metric)
    relevant = [rule for rule in rules if (rule.change, rule.source, rule.metric) == frame]
    beliefs = {
        section: believe(change, section, situation.today.month, relevant, pending)
        for section in {target.section for target in targets}
    }
    tried = situation.tried.get(change, ())
    return [Option(change, each, beliefs[each.section], each.pages[0] in tried) for each in targets]
