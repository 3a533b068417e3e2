"""The pages of one test: a page that is big enough alone, or a group of smaller ones that are alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from tracker.learning.candidates import Candidate
from tracker.stats.pooling import SAME_WINDOW

ENOUGH_PRECISION = 0.15  # A standard error up to which one test is worth pooling.
GROUPS_TRIED = 5  # Later groups hold ever quieter pages.


@dataclass(frozen=True)
class Target:
    """Pages of one section. Those that have an opportunity share its kind, and come first."""

    members: tuple[Candidate, ...]
    daily: float
    log_se: float

    @classmethod
    def of(cls, members: Sequence[Candidate]) -> "Target":
        return cls(
            tuple(members),
            sum(each.daily for each in members),
            joint_error([each.log_se for each in members]),
        )

    @property
    def section(self) -> str:
        return self.members[0].section

    @property
    def pages(self) -> tuple[str, ...]:
        return tuple(member.page for member in self.members)

    def hope(self, change: str) -> float:
        """The log lift that the pages' opportunities promise for this change. Second choices get half."""
        first = self.members[0].opportunity
        if not first or change not in first.kinds:
            return 0.0
        hoped = sum(each.opportunity.hope * each.daily for each in self.members if each.opportunity)
        return hoped / self.daily / (1 + first.kinds.index(change))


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
        if len(group) == largest or joint_error([each.log_se for each in group]) <= ENOUGH_PRECISION:
            yield Target.of(group)
            group.clear()
    if group:
        yield Target.of(group)
