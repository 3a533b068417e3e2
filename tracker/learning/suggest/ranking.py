"""Which tests are worth most: by the clicks they should gain, and by what they would teach."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import islice, product
from math import inf, sqrt

from tracker.learning.rules.evidence import USUAL_ERROR
from tracker.learning.rules.models import Rule, rules_about
from tracker.learning.suggest.candidates import Candidate
from tracker.learning.suggest.constraints import Situation
from tracker.learning.suggest.posterior import Pending, Posterior, posterior_of
from tracker.stats.pooling import MIN_TAU, PRIOR_SD, SAME_WINDOW

ENOUGH_PRECISION = 0.15  # A standard error up to which one test is worth pooling.
GROUPS_TRIED = 5  # Later groups hold ever quieter pages.
EXPLORATION = 1.0  # What moving the posterior is worth, against the same amount of expected lift.
# Traffic counts by a root: in full, the few largest pages would get every kind of change, good or not.
TRAFFIC_POWER = 1 / 3
REPEAT_DISCOUNT = 0.5
LARGEST_GROUP = 20
GROUPS_A_SITE = 12  # A small site gets smaller groups, so that several tests can run beside their controls.


@dataclass(frozen=True)
class Target:
    """Pages of one section. Those that have an opportunity share its kind, and come first."""

    members: tuple[Candidate, ...]
    daily: float
    log_se: float

    @classmethod
    def of(cls, members: Sequence[Candidate]) -> "Target":
        daily = sum(member.daily for member in members)
        return cls(tuple(members), daily, joint_error([member.log_se for member in members]))

    @property
    def section(self) -> str:
        return self.members[0].section

    @property
    def pages(self) -> tuple[str, ...]:
        return tuple(member.page for member in self.members)

    def prior_lift(self, change: str) -> float:
        """The log lift that the pages' opportunities promise for this change. Second choices get half."""
        first = self.members[0].opportunity
        if not first or change not in first.kinds:
            return 0.0
        weighted = sum(page.opportunity.prior_lift * page.daily for page in self.members if page.opportunity)
        return weighted / self.daily / (1 + first.kinds.index(change))


def joint_error(errors: Sequence[float]) -> float:
    """Roughly the standard error of pages that are tested together."""
    return float(((1 + SAME_WINDOW * (len(errors) - 1)) / sum(error**-2 for error in errors)) ** 0.5)


def form_targets(candidates: Iterable[Candidate], largest_group: int) -> Iterator[Target]:
    """``candidates`` are of one section and come busiest first, so a group's pages are alike in size."""
    small: defaultdict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        if candidate.log_se <= ENOUGH_PRECISION:
            yield Target((candidate,), candidate.daily, candidate.log_se)
        else:
            small[candidate.opportunity.code if candidate.opportunity else None].append(candidate)
    plain = small.pop(None, [])
    yield from islice(_groups(plain, largest_group), GROUPS_TRIED)
    for promising in small.values():
        # Where too few pages share an opportunity, plain ones make up the numbers.
        groups = islice(_groups([*promising, *plain], largest_group), GROUPS_TRIED)
        yield from (group for group in groups if group.members[0].opportunity)


def _groups(candidates: Iterable[Candidate], largest: int) -> Iterator[Target]:
    group: list[Candidate] = []
    for candidate in candidates:
        group.append(candidate)
        if len(group) == largest or Target.of(group).log_se <= ENOUGH_PRECISION:
            yield Target.of(group)
            group.clear()
    if group:
        yield Target.of(group)


@dataclass(frozen=True)
class Option:
    """``repeat`` marks pages on which the same kind of change was made lately.

    ``stake`` is the traffic of the section's busiest page: what a test teaches serves the whole section.
    """

    change: str
    target: Target
    posterior: Posterior
    repeat: bool
    stake: float

    @property
    def expected(self) -> float:
        """The log lift. A page's opportunity stands in for evidence, and gives way as the evidence grows."""
        return self.posterior.mean + self.target.prior_lift(self.change) * (self.posterior.sd / PRIOR_SD) ** 2

    @property
    def information_gain(self) -> float:
        """How far its result is likely to move the posterior."""
        variance = self.posterior.sd_after_pending**2
        return variance / sqrt(variance + self.target.log_se**2 + MIN_TAU**2)

    def worth(self) -> float:
        gain = self.expected * self.target.daily**TRAFFIC_POWER
        knowledge = EXPLORATION * self.information_gain * self.stake**TRAFFIC_POWER
        return float((gain + knowledge) * (REPEAT_DISCOUNT if self.repeat else 1))


def rank(candidates: Sequence[Candidate], rules: Sequence[Rule], situation: Situation) -> Iterator[Option]:
    """Tests that can all run at once: none shares a page, and each is chosen as if those before it ran."""
    schedule = _Schedule(candidates, rules, situation)
    lanes = list(product(situation.kinds, schedule.sections))
    # A choice leaves the other lanes worth no more than before, so only the leading one needs a fresh look.
    queue = [(-inf, lane) for lane in range(len(lanes))]
    while queue:
        _, lane = heappop(queue)
        best = max(schedule.options(*lanes[lane]), key=Option.worth, default=None)
        if best is None or best.worth() <= 0:
            continue
        entry = (-best.worth(), lane)
        if not queue or entry <= queue[0]:
            yield best
            schedule.take(best)
            if schedule.half_taken:
                return
        heappush(queue, entry)


class _Schedule:
    """The pages that are still free, and the tests whose results are awaited."""

    def __init__(self, candidates: Sequence[Candidate], rules: Sequence[Rule], situation: Situation) -> None:
        self._situation = situation
        self._rules = {kind: [rule for rule in rules if rule.change == kind] for kind in situation.kinds}
        self._errors = {candidate.page: candidate.log_se for candidate in candidates}
        self._largest_group = min(LARGEST_GROUP, max(2, len(candidates) // GROUPS_A_SITE))
        self.sections = defaultdict(list)
        for candidate in candidates:
            self.sections[candidate.section].append(candidate)
        running = [test for test in situation.tests if test.open]
        self._pending = [Pending(test.change, test.section, self._error_of(test.pages)) for test in running]
        self._taken = {page for test in running for page in test.pages}

    @property
    def half_taken(self) -> bool:
        """The other half stays untouched, to measure against."""
        return len(self._taken & self._errors.keys()) >= len(self._errors) / 2

    def take(self, option: Option) -> None:
        self._taken.update(option.target.pages)
        self._pending.append(Pending(option.change, option.target.section, option.target.log_se))

    def options(self, change: str, section: str) -> Iterator[Option]:
        situation, month = self._situation, self._situation.today.month
        rules = self._rules[change]
        in_frame = [
            rule for rule in rules if (rule.source, rule.metric) == (situation.source, situation.metric)
        ]
        posterior = posterior_of(change, section, month, in_frame, self._pending)
        if any(rule.forbids(section, month) for rule in rules_about(rules, change, posterior.tag)):
            return
        candidates = self.sections[section]
        free = defaultdict(list)
        for candidate in candidates:
            if candidate.page not in self._taken and situation.allows(candidate.page, change, posterior.tag):
                free[situation.tried_lately(candidate.page, change)].append(candidate)
        for repeat, alike in sorted(free.items()):
            for target in form_targets(alike, self._largest_group):
                yield Option(change, target, posterior, repeat, candidates[0].daily)

    def _error_of(self, pages: Sequence[str]) -> float:
        return joint_error([self._errors.get(page, USUAL_ERROR) for page in pages])
