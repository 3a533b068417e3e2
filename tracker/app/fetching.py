"""Fetch the days that one source owes. Each span is stored before the next, so a stop loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from tracker.app import owed
from tracker.app.project import Project
from tracker.app.storing import store_rows
from tracker.days import Span, spans_of
from tracker.errors import SourceError
from tracker.hypotheses.catalog import list_hypotheses
from tracker.sources.base import Filters, Source
from tracker.sources.registry import definition_of, traits_of
from tracker.sources.rows import Rows
from tracker.store.series import Scope, Series, coverage, segment_of
from tracker.store.work import Work

OnProgress = Callable[[str, int, int], None]
"""Called with a source's name, the days asked for so far, and the days to ask for."""


@dataclass
class Collected:
    source: str
    days: int = 0
    """How many days came with data, whether new or fetched again."""
    calls: int = 0
    failure: str | None = None
    paused: str | None = None
    """A spent quota, which is no failure: the next run carries on."""
    warnings: list[str] = field(default_factory=list)

    @property
    def notices(self) -> list[str]:
        """Everything short of a failure that a person should hear of."""
        return [f"{self.source}: {self.paused}", *self.warnings] if self.paused else self.warnings

    def tell(self, work: Work, action: str, message: str) -> None:
        """Warn now, and keep it in the journal."""
        self.warnings.append(f"{self.source}: {message}")
        work.log(action, self.warnings[-1], source=self.source)


class Fetcher:
    """One pass over one source. It writes what it achieves into ``done`` as it goes."""

    def __init__(self, project: Project, source: Source, done: Collected) -> None:
        self._project, self._source, self._done, self._name = project, source, done, done.source
        settings = project.config.sources[done.source]
        self._traits, self._definition = traits_of(settings), definition_of(settings)

    def fetch(self, since: date | None, on_progress: OnProgress | None) -> None:
        last = self._source.last_day(self._project.today())
        if last is None:
            return
        with self._project.writing() as work:
            plan = self._plan(work, last, since)
        asked, total = 0, sum(len(span) for _, span in plan)
        for filters, span in plan:
            if on_progress:
                on_progress(self._name, asked, total)
            rows = self._rows(span, filters)
            with self._project.writing() as work:
                self._store(work, rows, span, filters)
            asked += len(span)
        if on_progress and plan:
            on_progress(self._name, asked, total)

    def _rows(self, span: Span, filters: Filters) -> Rows:
        try:
            return self._source.fetch(span, filters).of_pages_within(span)
        except SourceError as error:
            if not filters:
                raise
            raise type(error)(f"For the tests that count only {segment_of(filters)}: {error}") from None

    def _plan(self, work: Work, last: date, since: date | None) -> list[tuple[Filters, Span]]:
        """The latest days come first, since they matter most if a quota cuts the pass short."""
        hypotheses = list_hypotheses(work)
        plan = []
        for filters in owed.segments(hypotheses, self._name, work.today):
            if not self._traits.filters.issuperset(filters):
                continue  # The source's kind was changed after the test was added.
            ledger = self._ledger(work, filters)
            if since:
                ledger = replace(ledger.reopened(Span(since, last)), first=min(since, ledger.first))
            doubted = owed.doubted_days(hypotheses, self._name, filters, work.today)
            if (
                ledger.asked
                and doubted
                and (work.today - ledger.rechecked_on).days >= owed.RECHECK_EVERY_DAYS
            ):
                ledger = replace(ledger.reopened(doubted), rechecked_on=work.today)
            owed.write_ledger(work, self._name, filters, ledger)
            spans = spans_of(ledger.owed(last, self._traits), self._traits.days_per_fetch)
            # Zeros count from the first row on, and only a pass from the oldest day finds that row in time.
            plan += [(filters, span) for span in (spans if self._traits.empty_days_are_zero else spans[::-1])]
        return plan

    def _ledger(self, work: Work, filters: Filters) -> owed.Ledger:
        first = work.today - timedelta(self._traits.history_days)
        stored = owed.read_ledger(work, self._name, filters)
        if stored is None:
            return owed.Ledger(self._definition, first)
        first = min(first, stored.first)
        if stored.definition == self._definition:
            return replace(stored, first=first)
        if not filters:
            self._done.tell(
                work, "source_redefined", "What it counts was changed, so its days are fetched again."
            )
        return owed.Ledger(self._definition, first)

    def _store(self, work: Work, rows: Rows, span: Span, filters: Filters) -> None:
        ledger = owed.read_ledger(work, self._name, filters)
        assert ledger
        zeros = self._real_zeros(work, rows, span, filters)
        rows = replace(rows, complete_days=rows.complete_days & (rows.days_with_rows | zeros))
        store_rows(
            work, self._name, rows, segment=segment_of(filters), fetched=span, empty_days_are_zero=True
        )
        known = rows.days_with_rows | rows.complete_days
        owed.write_ledger(work, self._name, filters, ledger.after(span, known, rows.warnings))
        for flag in rows.warnings:
            if flag not in ledger.flags:
                self._done.tell(
                    work, "source_flagged", f"{flag} A page without a row on such a day is unknown."
                )
        if not filters:
            self._done.days += len(known)

    def _real_zeros(self, work: Work, rows: Rows, span: Span, filters: Filters) -> set[date]:
        """The days on which no rows at all means no traffic, rather than an outage."""
        if not (filters or self._traits.empty_days_are_zero):
            return set()
        all_traffic = coverage(work, Series(self._name, next(iter(rows.values))))
        whole = {day for day, scope in all_traffic.items() if scope == Scope.SITE}
        if filters:
            return whole
        began = min(whole | rows.days_with_rows, default=date.max)
        return {day for day in span if day >= began}
