"""Everything besides rules and traffic that bears on the choice of the next work."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import product

from tracker.days import BASELINE_DAYS
from tracker.hypotheses.models import kinds_of
from tracker.hypotheses.overlaps import UNSETTLED_DAYS
from tracker.pages import SITE

LATELY_DAYS = 180


@dataclass(frozen=True)
class KnownTest:
    """A hypothesis, as far as it matters here. It is ``open`` from being planned until it has a result.

    Its ``variants`` are its tag and traits. One that ``lost`` is advised to be reverted, and has not been.
    """

    change: str
    section: str
    pages: tuple[str, ...]
    last_touched: date | None
    variants: tuple[str, ...] = ()
    open: bool = False
    won: bool = False
    lost: bool = False
    reverted: bool = False
    controls: tuple[str, ...] = ()

    def touched_within(self, days: int, today: date) -> bool:
        return self.last_touched is not None and (today - self.last_touched).days <= days


@dataclass(frozen=True)
class Design:
    """All that decides what a test can detect."""

    pages: tuple[str, ...]
    metric: str
    window_days: int
    controls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Situation:
    """``traffic_metric`` is what the source counts, and ``metric`` what new tests are judged by.

    ``forbidden`` says whether a lesson or a past failure blocks a page, kind of change and tag, or the page
    is worded that way already. ``frozen`` says whether a page is frozen today or in a window of so many days.
    """

    today: date
    data_ends: date
    kinds: Sequence[str]
    source: str
    traffic_metric: str
    metric: str
    window_days: int
    detectable_lift: Callable[[Design], float | None]
    tests: Sequence[KnownTest] = ()
    forbidden: Callable[[str, str, str | None], bool] = lambda page, change, tag: False
    frozen: Callable[[str, int], bool] = lambda page, days: False
    worked_elsewhere: frozenset[str] = frozenset()

    def allows(self, page: str, change: str, tag: str | None) -> bool:
        """The same kind of change again would replace a winner, or one that was made only lately."""
        return not (
            page in self._busy
            or any(
                test.won or test.touched_within(LATELY_DAYS, self.today)
                for test in self._in_place(page, change)
            )
            or self.frozen(page, self.window_days)
            or self.forbidden(page, change, tag)
        )

    def lacks(self, page: str, change: str, tag: str | None) -> bool:
        return all(
            tag and test.variants and tag not in test.variants for test in self._in_place(page, change)
        )

    def is_idle(self, page: str) -> bool:
        return not (page in self.unsettled or page in self._busy or self.frozen(page, self.window_days))

    @cached_property
    def unsettled(self) -> set[str]:
        """Pages that cannot be controls, for a change of their own."""
        tests = (test for test in self.tests if test.open or test.touched_within(UNSETTLED_DAYS, self.today))
        return {page for test in tests for page in test.pages}

    def _in_place(self, page: str, change: str) -> Iterator[KnownTest]:
        for kind in kinds_of(change):
            if test := self._latest.get((page, kind)):
                yield test
            # A change to the whole site that showed nothing would otherwise close its kind for months.
            if (test := self._latest.get((SITE, kind))) and test.won:
                yield test

    @cached_property
    def _latest(self) -> dict[tuple[str, str], KnownTest]:
        """Each page's last change of each kind that was not reverted."""
        made = (test for test in self.tests if test.last_touched and not test.reverted)
        return {
            page_and_kind: test
            for test in sorted(made, key=lambda test: (test.last_touched, test.won))
            for page_and_kind in product(test.pages, kinds_of(test.change))
        }

    @cached_property
    def _busy(self) -> set[str]:
        """Open tests' pages and controls, and pages whose last change or next revert would spoil a test."""
        busy = {page for test in self.tests if test.open for page in (*test.pages, *test.controls)}
        for test in self.tests:
            if test.touched_within(LATELY_DAYS if test.lost else BASELINE_DAYS, self.today):
                busy.update(test.pages)
        return busy
