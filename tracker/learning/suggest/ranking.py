"""The order of the work: roll-outs, then the tests that are worth most, with no kind crowding the list."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from heapq import heappop, heappush
from itertools import product
from math import inf
from typing import NamedTuple

from tracker.learning.rules.evidence import USUAL_ERROR
from tracker.learning.rules.models import Rule, RuleStatus, advise
from tracker.learning.suggest.candidates import Candidate
from tracker.learning.suggest.constraints import Situation
from tracker.learning.suggest.options import TRAFFIC_POWER, Action, Option, head_start, worth
from tracker.learning.suggest.posterior import Pending, Posterior, best_rule, posterior_of
from tracker.learning.suggest.roll_out import roll_out
from tracker.learning.suggest.sizing import (
    LARGE_LIFT,
    LARGEST_GROUP,
    Target,
    joint_error,
    roughly_enough,
    sized,
    steadiest,
    usual_group,
)
from tracker.stats.power import log_se_that_detects

_TESTED_SHARE = 1 / 3  # Another third rests after the last tests, and the third is left as controls.
_KEPT_AS_CONTROLS = 15  # In each section, or a third of a smaller one.
_COARSER = 3  # On a noisy site, a test may have this many times the error of the best that the site allows.


def rank(candidates: Sequence[Candidate], rules: Sequence[Rule], situation: Situation) -> Iterator[Option]:
    """Work that can all run at once: none shares a page, and each is chosen as if those before it ran."""
    schedule, listed = _Schedule(candidates, rules, situation), Counter[str]()
    while True:
        crowding = {kind for kind, count in listed.items() if 2 * count > listed.total()}
        if (option := schedule.next(crowding) or schedule.next(())) is None:
            return
        listed[option.change] += 1
        yield option


class _Lane(NamedTuple):
    """The tests of one kind in one section. Lanes sort by the turn in which they are to be listed."""

    listed: int
    minus_worth: float
    place: int
    change: str
    section: str


class _Draft(NamedTuple):
    """A test that is still to be sized, from the first of these pages."""

    worth: float
    pages: Sequence[Candidate]
    posterior: Posterior


class _Schedule:
    """The pages that are still free, and the tests whose results are awaited."""

    def __init__(self, candidates: Sequence[Candidate], rules: Sequence[Rule], situation: Situation) -> None:
        self._situation, self._month = situation, situation.today.month
        self._rules = rules
        live = [rule for rule in rules if rule.source == situation.source and not rule.lapsed]
        self._own_rules = {kind: [rule for rule in live if rule.change == kind] for kind in situation.kinds}
        self._sections = defaultdict(list)
        for candidate in candidates:
            self._sections[candidate.section].append(candidate)
        self._usual = usual_group(candidates)
        finest = min((steadiest(each, self._usual).log_se for each in self._sections.values()), default=0)
        self._coarsest = max(log_se_that_detects(LARGE_LIFT), _COARSER * finest)

        errors = {candidate.page: candidate.log_se for candidate in candidates}
        running = [test for test in situation.tests if test.open]
        self._pending = [
            Pending(test.change, test.section, joint_error([errors.get(p, USUAL_ERROR) for p in test.pages]))
            for test in running
        ]
        # A roll-out has controls of its own, and is not counted.
        tested = {page for test in running if not test.controls for page in test.pages}
        self._pages_left = _TESTED_SHARE * len(candidates) - len(tested & errors.keys())
        self._finest_listed = inf
        self._taken: set[str] = set()
        self._unsettled = set(situation.unsettled)

        lanes = list(product(situation.kinds, self._sections))
        self._roll_outs = list(self._reserve_roll_outs(lanes))
        rolled = {(option.change, option.target.section) for option in self._roll_outs}
        self._queue = [_Lane(0, -inf, place, *lane) for place, lane in enumerate(lanes) if lane not in rolled]

    def next(self, other_than: Container[str]) -> Option | None:
        for option in self._roll_outs:
            if option.change not in other_than:
                self._roll_outs.remove(option)
                return option
        return self._next_test(other_than) if self._pages_left > 0 else None

    def _reserve_roll_outs(self, lanes: Sequence[tuple[str, str]]) -> Iterator[Option]:
        """Of two in one section, the one that should gain more has the first pick of the pages."""
        drafts = [option for lane in lanes if (option := self._roll_out(*lane))]
        for draft in sorted(drafts, key=lambda option: -option.posterior.mean * option.target.size):
            if option := self._roll_out(draft.change, draft.target.section):
                self._take(option)
                yield option

    def _roll_out(self, change: str, section: str) -> Option | None:
        here = [rule for rule in self._own_rules[change] if rule.applies(section, self._month)]
        confirmed = [rule for rule in here if rule.status == RuleStatus.CONFIRMED]
        traffic = [rule for rule in confirmed if rule.metric == self._situation.traffic_metric]
        rule = best_rule(traffic) or best_rule(confirmed)
        if rule is None or any(other.harmful and other.tag in (None, rule.tag) for other in here):
            return None
        posterior = self._posterior(change, section, rule)
        pages = (each.page for each in self._sections[section])
        idle = [page for page in pages if page not in self._taken and self._situation.is_idle(page)]
        return roll_out(rule, posterior, self._free(change, rule.tag, section), idle, self._situation)

    def _next_test(self, other_than: Container[str]) -> Option | None:
        """A choice leaves the other lanes worth no more than before, so only the leader needs a new look."""
        passed, option = [], None
        while self._queue and option is None:
            lane = heappop(self._queue)
            if lane.change in other_than:
                passed.append(lane)
            elif draft := self._draft(lane.change, lane.section):
                lane = lane._replace(minus_worth=-draft.worth)
                if self._queue and lane > self._queue[0]:
                    heappush(self._queue, lane)
                elif option := self._test(lane.change, lane.section, draft):
                    heappush(self._queue, lane._replace(listed=lane.listed + 1))
        for lane in passed:
            heappush(self._queue, lane)
        return option

    def _draft(self, change: str, section: str) -> _Draft | None:
        posterior = self._posterior(change, section)
        free = self._free(change, posterior.tag, section)
        if best_rule(rule for rule in posterior.rules if rule.covers(section)):
            # Where the change works, a page that has it is a winner, even if its own test taught nothing.
            free = [each for each in free if self._situation.lacks(each.page, change, posterior.tag)]
        plain = sorted(free, key=lambda page: page.log_se / page.size**TRAFFIC_POWER)
        promising = sorted(plain, key=lambda page: -page.prior_lift(change) * page.size)
        drafts = []
        for pages in filter(None, (self._leaving_controls(order, section) for order in (promising, plain))):
            if (target := roughly_enough(pages[: self._usual])).log_se <= self._coarsest:
                value = worth(change, target, posterior, self._sections[section][0].size)
                if value > 0 and change in self._situation.worked_elsewhere:
                    value += head_start(target, posterior)
                drafts.append(_Draft(value, pages, posterior))
        return max((each for each in drafts if each.worth > 0), key=lambda each: each.worth, default=None)

    def _test(self, change: str, section: str, draft: _Draft) -> Option | None:
        design = sized(draft.pages, self._usual, self._situation)
        detectable = self._situation.detectable_lift(design)
        if detectable and detectable > max(LARGE_LIFT, _COARSER * self._finest_listed):
            return None
        self._finest_listed = min(self._finest_listed, detectable or inf)
        rules = [rule for rule in self._own_rules[change] if rule.tag in (None, draft.posterior.tag)]
        seen = {rule.metric for rule in rules if rule.evidence and rule.applies(section, self._month)}
        unseen = [rule for rule in rules if rule.metric not in seen]
        rule = best_rule(each for each in unseen if each.covers(section)) or best_rule(unseen)
        target = Target(tuple(draft.pages[: len(design.pages)]))
        option = Option(Action.RETEST if rule else Action.TEST, change, target, design, draft.posterior, rule)
        self._take(option)
        self._pages_left -= len(design.pages)
        return option

    def _take(self, option: Option) -> None:
        self._taken.update(option.design.pages, option.design.controls)
        self._unsettled.update(option.design.pages)
        self._pending.append(Pending(option.change, option.target.section, option.target.log_se))

    def _posterior(self, change: str, section: str, followed: Rule | None = None) -> Posterior:
        metric = followed.metric if followed else self._situation.metric
        rules = [rule for rule in self._own_rules[change] if rule.metric == metric]
        return posterior_of(change, section, self._month, rules, self._pending, followed)

    def _free(self, change: str, tag: str | None, section: str) -> list[Candidate]:
        situation = self._situation
        if any(advice.blocks for advice in advise(self._rules, [section], change, tag, situation.today)):
            return []
        return [
            each
            for each in self._sections[section]
            if each.page not in self._taken and situation.allows(each.page, change, tag)
        ]

    def _leaving_controls(self, pages: Sequence[Candidate], section: str) -> list[Candidate]:
        """As many of the first as one test may have. Those that are no controls anyway cost none."""
        everyone = self._sections[section]
        settled = sum(each.page not in self._unsettled for each in everyone)
        spare = settled - min(_KEPT_AS_CONTROLS, (len(everyone) + 1) // 3)
        chosen: list[Candidate] = []
        for candidate in pages:
            if len(chosen) == LARGEST_GROUP:
                break
            if candidate.page in self._unsettled or (spare := spare - 1) >= 0:
                chosen.append(candidate)
        return chosen
