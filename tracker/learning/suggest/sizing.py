"""How many pages and days a test needs to give an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf

from tracker.hypotheses.power import REALISTIC_LIFT
from tracker.learning.suggest.candidates import Candidate
from tracker.learning.suggest.constraints import Design, Situation
from tracker.stats.power import log_se_that_detects

LARGE_LIFT = 2 * REALISTIC_LIFT  # A test that cannot show even this will seldom have a verdict.
LONGER_WINDOW = 42
LARGEST_GROUP = 30

_GROUPS_A_SITE = 12  # A small site gets smaller groups, so that several tests can run beside their controls.
_SHARED_NOISE = 0.05  # The correlation of two pages' errors. It only guides the search for a size.
_WORTH_GROWING = 0.9  # More pages must cut the detectable lift by a tenth.


@dataclass(frozen=True)
class Target:
    """Pages of one section. Those that have an opportunity come first."""

    members: tuple[Candidate, ...]

    @property
    def section(self) -> str:
        return self.members[0].section

    @property
    def pages(self) -> tuple[str, ...]:
        return tuple(member.page for member in self.members)

    @property
    def daily(self) -> float:
        return sum(member.daily for member in self.members)

    @property
    def size(self) -> float:
        return sum(member.size for member in self.members)

    @property
    def log_se(self) -> float:
        return joint_error([member.log_se for member in self.members])


def joint_error(errors: Sequence[float]) -> float:
    """Roughly the standard error of pages that are tested together."""
    return float(((1 + _SHARED_NOISE * (len(errors) - 1)) / sum(error**-2 for error in errors)) ** 0.5)


def usual_group(candidates: Sequence[Candidate]) -> int:
    return min(LARGEST_GROUP, max(2, len(candidates) // _GROUPS_A_SITE))


def steadiest(candidates: Iterable[Candidate], most: int) -> Target:
    """The best that one test of these pages can do."""
    return Target(tuple(sorted(candidates, key=lambda candidate: candidate.log_se)[:most]))


def roughly_enough(pages: Sequence[Candidate]) -> Target:
    """The first few that should show a realistic lift, by their quick errors. Else all of them."""
    enough = log_se_that_detects(REALISTIC_LIFT)
    groups = (Target(tuple(pages[:count])) for count in range(1, len(pages)))
    return next((group for group in groups if group.log_se <= enough), Target(tuple(pages)))


def sized(pages: Sequence[Candidate], usual: int, situation: Situation) -> Design:
    """The first few pages, and a window, that show a realistic lift or come nearest, as ``plan`` judges."""

    def first(count: int, days: int = situation.window_days) -> Design:
        return Design(Target(tuple(pages[:count])).pages, situation.metric, days)

    def lift(design: Design) -> float:
        return situation.detectable_lift(design) or inf

    count = len(roughly_enough(pages[:usual]).members)
    best = first(count)
    while lift(best) > REALISTIC_LIFT and count < min(usual, len(pages)):
        count = min(2 * count, usual)
        if lift(first(count)) < max(REALISTIC_LIFT, _WORTH_GROWING * lift(best)):
            best = first(count)
    if lift(best) <= LARGE_LIFT:
        return best
    # More than the usual pages or days slow all other learning, so they have to turn no answer into one.
    larger = [first(min(2 * usual, len(pages))), first(len(pages))]
    longer = [replace(design, window_days=LONGER_WINDOW) for design in (best, larger[-1])]
    for design in (*larger, *(longer if situation.window_days < LONGER_WINDOW else ())):
        is_frozen = any(situation.frozen(page, design.window_days) for page in design.pages)
        if not is_frozen and lift(design) <= min(LARGE_LIFT, _WORTH_GROWING * lift(best)):
            return design
    return best
