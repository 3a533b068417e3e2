"""Fetch the days that one source owes. Each span is stored before the next, so a stop loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from tracker.app.ingest import sync_state
from tracker.app.ingest.sync_state import SyncState, days_in
from tracker.app.project import Project
from tracker.app.transactions import Writing
from tracker.days import Span, spans_of
from tracker.errors import SourceError
from tracker.hypotheses.load import list_hypotheses
from tracker.metrics import is_outcome
from tracker.phrases import Phrase, phrase
from tracker.sources.base import Filters, Source
from tracker.sources.rows import Rows
from tracker.store.daily import forget_days, store_rows
from tracker.store.months import days_with_traffic
from tracker.store.series import Coverage, Series, all_series, coverage, segment_of
from tracker.store.site import other_site, site_for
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
    query_days: int = 0
    """How many days came with rows by query."""
    query_days_left: int = 0
    """How many days' queries are left for later runs."""

    @property
    def notices(self) -> list[str]:
        """Everything short of a failure that a person should hear of."""
        return [self.named(self.paused), *self.warnings] if self.paused else self.warnings

    def named(self, message: str) -> Phrase:
        return phrase("{source}: {message}", source=self.source, message=message)

    def tell(self, tx: Transaction, action: str, message: str) -> None:
        """Warn now, and keep it in the journal."""
        self.warnings.append(self.named(message))
        tx.log(action, self.warnings[-1], source=self.source)


def refuse_negative(rows: Rows, span: Span) -> None:
    for metric, values in rows.values.items():
        if not is_outcome(metric) and (values < 0).any():  # Refunds can make orders or revenue negative.
            raise SourceError(
                phrase(
                    "It sent negative {metric} for {days}, so none of that reply was stored.",
                    metric=metric,
                    days=span,
                )
            )


def refuse_other_site(tx: Transaction, rows: Rows) -> None:
    if other := other_site(tx, rows.rows_by_address(), site := site_for(tx, rows.addresses)):
        raise SourceError(
            phrase(
                "Its pages are on {other}, but this project's site is {host}, so they were not stored. "
                "Check the source's settings. If that host is this site's, add it to `live.hosts`.",
                other=other,
                host=site.host,
            )
        )


class Fetcher:
    """One pass over one source. It writes what it achieves into ``collected`` as it goes.

    Days without rows at the end of the data are what a clock that is ahead would see. So they are always
    asked for again, and are stored only as far as the pass of an earlier day vouches that they are over.
    """

    def __init__(self, project: Project, writing: Writing, source: Source, collected: Collected) -> None:
        self._project, self._writing, self._source = project, writing, source
        self._collected, self._name, self._traits = collected, collected.source, source.traits
        self._definition = project.config.fetched_sources[self._name].definition()
        self._trailing: set[date] = set()
        self._counted: set[date] = set()
        self._is_repair = False

    def fetch(self, since: date | None, on_progress: OnProgress | None) -> None:
        self._is_repair = since is not None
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
                self._store(tx, rows, span, segment_of(filters), last)
            asked += len(span)
        if on_progress and plan:
            on_progress(self._name, asked, total)

    def _rows(self, span: Span, filters: Filters) -> Rows:
        try:
            rows = Rows.of(self._source.fetch(span, filters)).of_pages_within(span)
        except SourceError as error:
            if not filters:
                raise
            raise type(error)(
                phrase(
                    "For the tests that count only {segment}: {error}",
                    segment=segment_of(filters),
                    error=error,
                )
            ) from None
        refuse_negative(rows, span)
        return rows

    def _plan(self, tx: Transaction, last: date, since: date | None) -> list[tuple[Filters, Span]]:
        """The latest days come first, since they matter most if a quota cuts the pass short."""
        hypotheses = list_hypotheses(tx)
        plan = []
        for filters in sync_state.segments(hypotheses, self._name, tx.today):
            if not self._traits.filters.issuperset(filters):
                continue  # The source's kind was changed after the test was added.
            state = self._sync_state(tx, segment := segment_of(filters), last)
            if since:
                state = state.from_scratch(Span(since, last))
            doubted = sync_state.doubted_days(hypotheses, self._name, filters, tx.today)
            is_due = abs(tx.today - state.rechecked_on).days >= sync_state.RECHECK_EVERY_DAYS
            if state.asked and doubted and is_due:
                state = replace(state.reopened(doubted), rechecked_on=tx.today)
            sync_state.write_sync_state(tx, self._name, segment, state)
            spans = spans_of(state.owed(last, self._traits), self._traits.days_per_fetch)
            # Zeros count from the first row on, and only a pass from the oldest day finds that row in time.
            plan += [(filters, span) for span in (spans if self._traits.empty_days_are_zero else spans[::-1])]
        return plan

    def _sync_state(self, tx: Transaction, segment: str, last: date) -> SyncState:
        state = self._without_wrong_days(tx, segment, self._stored_state(tx, segment), last)
        if state.definition != self._definition:
            if not segment:
                message = phrase("What it counts was changed, so its days are fetched again.")
                self._collected.tell(tx, "source_redefined", message)
            outdated = [*state.outdated, *state.asked] if self._traits.keeps_all_days else []
            state = SyncState(self._definition, state.first, dropped=state.dropped, outdated=outdated)
        earlier = [day for day in state.passes if day < tx.today]
        return replace(state, passes=[*earlier[-1:], tx.today])

    def _without_wrong_days(self, tx: Transaction, segment: str, state: SyncState, last: date) -> SyncState:
        """Forget the rowless days that are not over yet, and ask again for those that version 0.1 stored."""
        held = {day for series in self._series(tx, segment) for day in coverage(tx, series)}
        if not (state.is_from_first_release or max(held, default=last) > last):
            return state
        with_rows = {day for series in self._series(tx, "") for day in days_with_traffic(tx, series)}
        wrong = {day for day in held - with_rows if day > last}
        if state.is_from_first_release:
            wrong |= held - self._whole_days(tx) if segment else set()
            began, lead = min(with_rows, default=date.min), self._traits.lag_days + 1
            rowless = (day for day in days_in(state.asked) - with_rows if day > began)
            again = wrong.union(*(Span.ending(day, lead) for day in rowless))
            state = replace(
                state.reopened(again), last_row=max(with_rows, default=None), unchecked=state.asked
            )
        self._forget(tx, segment, wrong)
        return state

    def _store(self, tx: Transaction, rows: Rows, span: Span, segment: str, last: date) -> None:
        refuse_other_site(tx, rows)
        state = self._stored_state(tx, segment)
        if state.outdated and len(rows):
            self._forget(tx, segment, days_in(state.outdated))
            state = replace(state, outdated=())
        last_row = max([self._stored_state(tx, "").last_row or date.min, *rows.days_with_rows])
        carried = set() if segment else self._trailing
        days = carried.union(span)
        vouched = max(last_row, min(state.passes, default=tx.today))
        over = {day for day in days if day <= vouched}
        whole = self._may_be_whole(tx, rows, over, segment)
        rows = replace(rows, complete_days=(rows.complete_days | carried) & whole)
        changed = store_rows(tx, self._name, rows, segment=segment, fetched=over, empty_days_are_zero=True)

        known = rows.days_with_rows | rows.complete_days
        after = state.after({day for day in days if day <= last_row}, known, rows.warnings)
        if date.min < last_row < last:  # Its last rows may be those of days that have only begun.
            after = after.reopened(Span.ending(last_row, self._traits.lag_days))
        sync_state.write_sync_state(tx, self._name, segment, replace(after, last_row=last_row))
        for flag in rows.warnings:
            if flag not in state.flags:
                self._collected.tell(
                    tx,
                    "source_flagged",
                    phrase("{flag} A page without a row on such a day is unknown.", flag=flag),
                )
        if not segment:
            self._trailing = {day for day in days if day > last_row}
            self._counted |= known
            self._collected.days = len(self._counted)
            self._reopen_queries(tx, rows, changed)

    def _reopen_queries(self, tx: Transaction, rows: Rows, changed: bool) -> None:
        """A day's queries follow its totals. Where each page costs a call, only if there is cause."""
        is_dear = self._traits.queries and self._traits.queries.pages_per_fetch
        if changed or self._is_repair or not is_dear:
            state = sync_state.read_query_state(tx, self._name)
            sync_state.write_query_state(tx, self._name, state.reopened(rows.days_with_rows))

    def _may_be_whole(self, tx: Transaction, rows: Rows, days: set[date], segment: str) -> set[date]:
        """The days on which an absent row can mean no traffic, rather than an outage or a limit."""
        if segment:  # A filter sees no more than the day's rows, and may well match none of them.
            return days & self._whole_days(tx)
        if not self._traits.empty_days_are_zero:
            return set(rows.days_with_rows)
        began = min(self._whole_days(tx) | rows.days_with_rows, default=date.max)
        return {day for day in days if day >= began}

    def _whole_days(self, tx: Transaction) -> set[date]:
        scopes = (coverage(tx, series) for series in self._series(tx, ""))
        return {day for each in scopes for day, scope in each.items() if scope == Coverage.SITE}

    def _series(self, tx: Transaction, segment: str) -> list[Series]:
        return [each for each in all_series(tx) if (each.source, each.segment) == (self._name, segment)]

    def _forget(self, tx: Transaction, segment: str, days: set[date]) -> None:
        for series in self._series(tx, segment):
            forget_days(tx, series, days)

    def _stored_state(self, tx: Transaction, segment: str) -> SyncState:
        new = SyncState(self._definition, tx.today - timedelta(self._traits.history_days))
        state = sync_state.read_sync_state(tx, self._name, segment) or new
        return replace(state, first=min(new.first, state.first))
