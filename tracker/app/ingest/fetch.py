"""Fetch the days that one source owes. Each span is stored before the next, so a stop loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from tracker.app.ingest import sync_state
from tracker.app.project import Project
from tracker.app.transactions import Writing
from tracker.days import Span, spans_of
from tracker.errors import SourceError
from tracker.hypotheses.load import list_hypotheses
from tracker.sources.base import Filters, Source
from tracker.sources.rows import Rows
from tracker.store.daily import store_rows
from tracker.store.series import Coverage, Series, coverage, segment_of
from tracker.store.transaction import Transaction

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

    def tell(self, tx: Transaction, action: str, message: str) -> None:
        """Warn now, and keep it in the journal."""
        self.warnings.append(f"{self.source}: {message}")
        tx.log(action, self.warnings[-1], source=self.source)


class Fetcher:
    """One pass over one source. It writes what it achieves into ``collected`` as it goes."""

    def __init__(self, project: Project, writing: Writing, source: Source, collected: Collected) -> None:
        self._project, self._writing, self._source = project, writing, source
        self._collected, self._name, self._traits = collected, collected.source, source.traits
        self._definition = project.config.fetched_sources[self._name].definition()

    def fetch(self, since: date | None, on_progress: OnProgress | None) -> None:
        last = self._source.last_day(self._project.today())
        if last is None:
            return
        with self._writing() as tx:
            plan = self._plan(tx, last, since)
        asked, total = 0, sum(len(span) for _, span in plan)
        for filters, span in plan:
            if on_progress:
                on_progress(self._name, asked, total)
            rows = self._rows(span, filters)
            with self._writing() as tx:
                self._store(tx, rows, span, filters)
            asked += len(span)
        if on_progress and plan:
            on_progress(self._name, asked, total)

    def _rows(self, span: Span, filters: Filters) -> Rows:
        try:
            return Rows.of(self._source.fetch(span, filters)).of_pages_within(span)
        except SourceError as error:
            if not filters:
                raise
            raise type(error)(f"For the tests that count only {segment_of(filters)}: {error}") from None

    def _plan(self, tx: Transaction, last: date, since: date | None) -> list[tuple[Filters, Span]]:
        """The latest days come first, since they matter most if a quota cuts the pass short."""
        hypotheses = list_hypotheses(tx)
        plan = []
        for filters in sync_state.segments(hypotheses, self._name, tx.today):
            if not self._traits.filters.issuperset(filters):
                continue  # The source's kind was changed after the test was added.
            state = self._sync_state(tx, filters)
            if since:
                state = replace(state.reopened(Span(since, last)), first=min(since, state.first))
            doubted = sync_state.doubted_days(hypotheses, self._name, filters, tx.today)
            is_due = (tx.today - state.rechecked_on).days >= sync_state.RECHECK_EVERY_DAYS
            if state.asked and doubted and is_due:
                state = replace(state.reopened(doubted), rechecked_on=tx.today)
            sync_state.write_sync_state(tx, self._name, filters, state)
            spans = spans_of(state.owed(last, self._traits), self._traits.days_per_fetch)
            # Zeros count from the first row on, and only a pass from the oldest day finds that row in time.
            plan += [(filters, span) for span in (spans if self._traits.empty_days_are_zero else spans[::-1])]
        return plan

    def _sync_state(self, tx: Transaction, filters: Filters) -> sync_state.SyncState:
        first = tx.today - timedelta(self._traits.history_days)
        stored = sync_state.read_sync_state(tx, self._name, filters)
        if stored is None:
            return sync_state.SyncState(self._definition, first)
        first = min(first, stored.first)
        if stored.definition == self._definition:
            return replace(stored, first=first)
        if not filters:
            self._collected.tell(
                tx, "source_redefined", "What it counts was changed, so its days are fetched again."
            )
        return sync_state.SyncState(self._definition, first)

    def _store(self, tx: Transaction, rows: Rows, span: Span, filters: Filters) -> None:
        state = self._sync_state(tx, filters)
        zeros = self._real_zeros(tx, rows, span, filters)
        rows = replace(rows, complete_days=rows.complete_days & (rows.days_with_rows | zeros))
        store_rows(tx, self._name, rows, segment=segment_of(filters), fetched=span, empty_days_are_zero=True)
        known = rows.days_with_rows | rows.complete_days
        sync_state.write_sync_state(tx, self._name, filters, state.after(span, known, rows.warnings))
        for flag in rows.warnings:
            if flag not in state.flags:
                self._collected.tell(
                    tx, "source_flagged", f"{flag} A page without a row on such a day is unknown."
                )
        if not filters:
            self._collected.days += len(known)

    def _real_zeros(self, tx: Transaction, rows: Rows, span: Span, filters: Filters) -> set[date]:
        """The days on which no rows at all means no traffic, rather than an outage."""
        if not (filters or self._traits.empty_days_are_zero):
            return set()
        all_traffic = coverage(tx, Series(self._name, next(iter(rows.values))))
        whole = {day for day, scope in all_traffic.items() if scope == Coverage.SITE}
        if filters:
            return whole
        began = min(whole | rows.days_with_rows, default=date.max)
        return {day for day in span if day >= began}
