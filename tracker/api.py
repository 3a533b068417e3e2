"""The tracker, for programs."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from tracker.app import traffic
from tracker.app.add import AddedHypothesis, HypothesisInput, add, redirects_in
from tracker.app.measure import measure
from tracker.app.project import Project
from tracker.app.rules import DEFAULT_LIMIT, Suggestion, find_rules, next_tests
from tracker.app.wording import PROGRAM
from tracker.errors import TrackerError
from tracker.hypotheses.models import Hypothesis
from tracker.learning.rules.models import Rule
from tracker.next_steps import worded_by
from tracker.reports.traffic.models import Explanation, QueryList


class Tracker:
    """A project, found as the command finds it. Records have the fields that ``--json`` shows.

    Every expected failure is a ``TrackerError``.
    """

    @worded_by(PROGRAM)
    def __init__(self, config: str | Path | None = None, *, author: str | None = None) -> None:
        self._project = Project.open(config, author)

    @worded_by(PROGRAM)
    def add(
        self,
        pages: str | Sequence[str] = (),
        change: str | None = None,
        *,
        window: str | int | None = None,
        on: date | None = None,
        tag: str | None = None,
        why: str | None = None,
        source: str | None = None,
        metric: str | None = None,
        queries: str | None = None,
        non_brand: bool = False,
        planned: bool = False,
        before: str | None = None,
        after: str | None = None,
        moved_from: str | None = None,
        redirects: Mapping[str, str] | str | Path | None = None,
    ) -> AddedHypothesis:
        """Record a change that has been made. The same call again returns the same hypothesis.

        It also has ``warnings``, ``notes`` and an ``outlook``. A migration gives ``moved_from``, or in
        place of ``pages`` its ``redirects``: old addresses with their new ones, or a file of them.
        """
        request = HypothesisInput(
            pages=[pages] if isinstance(pages, str) else pages,
            changes=[change] if change else [],
            window=window,
            on=on,
            tag=tag,
            why=why,
            sources=[source] if source else [],
            metric=metric,
            filters={"queries": queries},
            non_brand=non_brand,
            planned=planned,
            before=before,
            after=after,
            moved_from=moved_from,
            redirects=redirects_in(redirects),
        )
        return add(self._project, request).hypothesis

    @worded_by(PROGRAM)
    def measure(self, id: int | None = None) -> list[Hypothesis]:
        """Measure all that is due, or one hypothesis, from the stored data."""
        measured = measure(self._project, id)
        if measured.failures:
            raise TrackerError(" ".join(measured.failures))
        return measured.looked_at

    @worded_by(PROGRAM)
    def rules(self) -> list[Rule]:
        """What the outcomes have taught, as it stands today."""
        return find_rules(self._project).rules

    @worded_by(PROGRAM)
    def suggest(self, limit: int = DEFAULT_LIMIT) -> list[Suggestion]:
        """The tests to run next, best first."""
        return next_tests(self._project, limit)

    @worded_by(PROGRAM)
    def explain(
        self,
        page: str | None = None,
        *,
        since: date | None = None,
        until: date | None = None,
        source: str | None = None,
        limit: int = traffic.DEFAULT_ROWS,
    ) -> Explanation:
        """Where the clicks went in those days, against as many before them."""
        return traffic.explain(self._project, page, since, until, source, limit)

    @worded_by(PROGRAM)
    def queries(
        self,
        page: str | None = None,
        *,
        since: date | None = None,
        until: date | None = None,
        source: str | None = None,
        limit: int | None = None,
    ) -> QueryList:
        """The queries that pages are found by, those that several compete for, and the hidden share."""
        return traffic.queries(self._project, page, since, until, source, limit)
