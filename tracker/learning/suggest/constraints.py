"""Everything besides rules and traffic that bears on the choice of the next test."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import product

from tracker.days import BASELINE_DAYS
from tracker.hypotheses.models import kinds_of

LATELY_DAYS = 180
WIN_KEPT_DAYS = 90  # The same kind of change again would replace what has just won.


@dataclass(frozen=True)
class KnownTest:
    """A hypothesis, as far as it matters here. It is ``open`` from being planned until it has a result."""

    change: str
    section: str
    pages: tuple[str, ...]
    last_touched: date | None
    open: bool = False
    won: bool = False
    controls: tuple[str, ...] = ()

    def touched_within(self, days: int, today: date) -> bool:
        return self.last_touched is not None and (today - self.last_touched).days <= days


@dataclass(frozen=True)
class Situation:
    """``forbidden`` says whether a lesson or a past failure blocks a page, kind of change and tag."""

    today: date
    data_ends: date
    kinds: Sequence[str]
    source: str
    metric: str
    window_days: int
    tests: Sequence[KnownTest] = ()
    forbidden: Callable[[str, str, str | None], bool] = lambda page, change, tag: False
    detectable_lift: Callable[[Sequence[str]], float | None] = lambda pages: None

    def allows(self, page: str, change: str, tag: str | None) -> bool:
        wins = (test for test in self._tests_of(page, change) if test.won)
        just_won = any(test.touched_within(WIN_KEPT_DAYS, self.today) for test in wins)
        return not (page in self._busy or just_won or self.forbidden(page, change, tag))

    def tried_lately(self, page: str, change: str) -> bool:
        return any(test.touched_within(LATELY_DAYS, self.today) for test in self._tests_of(page, change))

    def _tests_of(self, page: str, change: str) -> Sequence[KnownTest]:
        return self._by_page_and_kind.get((page, change), ())

    @cached_property
    def _by_page_and_kind(self) -> dict[tuple[str, str], list[KnownTest]]:
        found = defaultdict(list)
        for test in self.tests:
            for page_and_kind in product(test.pages, kinds_of(test.change)):
                found[page_and_kind].append(test)
        return found

    @cached_property
    def _busy(self) -> set[str]:
        """Open tests' pages and controls, and pages whose last change would fall in a new test's baseline."""
        in_use = {page for test in self.tests if test.open for page in (*test.pages, *test.controls)}
        resting = (test.pages for test in self.tests if test.touched_within(BASELINE_DAYS, self.today))
        return in_use.union(*resting)
