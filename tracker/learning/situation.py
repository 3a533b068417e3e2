"""Everything besides rules and traffic that bears on the choice of the next test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from tracker.hypotheses.records import BASELINE_DAYS

LATELY_DAYS = 180


@dataclass(frozen=True)
class KnownTest:
    """A hypothesis, as far as it matters here. It is ``open`` from being planned until it has a result."""

    change: str
    section: str
    pages: tuple[str, ...]
    last_touched: date | None
    open: bool = False
    failed: bool = False
    controls: tuple[str, ...] = ()

    def touched_within(self, days: int, today: date) -> bool:
        return self.last_touched is not None and (today - self.last_touched).days <= days


@dataclass(frozen=True)
class Situation:
    """``forbidden`` says whether a lesson blocks a page, kind of change and tag."""

    today: date
    data_ends: date
    kinds: Sequence[str]
    source: str
    metric: str
    window_days: int
    tests: Sequence[KnownTest] = ()
    forbidden: Callable[[str, str, str | None], bool] = lambda page, change, tag: False

    @cached_property
    def busy(self) -> set[str]:
        """Pages under test, and those whose last change would fall inside a new test's baseline."""
        unsettled = (
            each for each in self.tests if each.open or each.touched_within(BASELINE_DAYS, self.today)
        )
        return {page for test in unsettled for page in test.pages}

    @cached_property
    def reserved(self) -> set[str]:
        return {page for test in self.tests if test.open for page in test.controls}

    def failed(self, change: str) -> set[str]:
        return {page for test in self._tests_of(change) if test.failed for page in test.pages}

    def tried_lately(self, change: str) -> set[str]:
        recent = (test for test in self._tests_of(change) if test.touched_within(LATELY_DAYS, self.today))
        return {page for test in recent for page in test.pages}

    def _tests_of(self, change: str) -> list[KnownTest]:
        return [test for test in self.tests if set(change.split("+")) & set(test.change.split("+"))]
