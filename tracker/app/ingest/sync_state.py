"""Which days to ask a source for. What was asked is kept apart from what came, so asking ends."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date, timedelta

from tracker.days import Span, spans_of
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.results import Verdict
from tracker.phrases import Phrase, Worded
from tracker.sources.base import Filters, Traits
from tracker.store.json_columns import decode_optional, encode
from tracker.store.series import segment_of
from tracker.store.tables.daily import SourceRow
from tracker.store.transaction import Transaction

LATE_DAYS = 14  # How long a day that came empty may still arrive.
RECHECK_EVERY_DAYS = 7
RECHECK_FOR_DAYS = 180


@dataclass(frozen=True)
class SyncState:
    """The state of collection for one source and segment."""

    definition: str
    """Of what the source counted when it was asked."""
    first: date
    """The earliest day that is wanted."""
    asked: Sequence[Span] = ()
    empty: Sequence[Span] = ()
    """The days whose latest answer had no data."""
    rechecked_on: date = date.min
    flags: tuple[Worded, ...] = ()
    """What the source has said against its own data, such as that it is sampled."""
    last_row: date | None = None
    """The latest day that has had rows. No later one counts as asked: the clock may have been ahead."""
    passes: Sequence[date] = ()
    """The last two days on which it was collected."""
    dropped: Sequence[Span] = ()
    """Days that a person removed, which only a request brings back."""
    outdated: Sequence[Span] = ()
    """Days under an earlier definition, to be given up when the first days under this one arrive."""
    unchecked: Sequence[Span] = ()
    """Days that version 0.1 stored without checking the reply."""

    @property
    def is_from_first_release(self) -> bool:
        return bool(self.asked) and not self.passes

    def owed(self, last: date, traits: Traits) -> list[date]:
        """The days never asked for, the latest ones if they get revised, and those that may still arrive."""
        asked = days_in(self.asked)
        latest = max(asked, default=last)
        settled = asked.difference(
            Span.ending(latest, traits.revised_days),
            days_in(self.empty).intersection(Span.ending(latest, LATE_DAYS)),
        )
        settled |= days_in(self.dropped)
        return [day for day in Span(self.first, last) if day not in settled]

    def reopened(self, days: Iterable[date]) -> "SyncState":
        return replace(self, asked=_without(self.asked, days))

    def from_scratch(self, days: Span) -> "SyncState":
        first, dropped = min(days.first, self.first), _without(self.dropped, days)
        return replace(self.reopened(days), first=first, dropped=dropped)

    def after(self, asked: Set[date], known: Set[date], flags: Iterable[str]) -> "SyncState":
        return replace(
            self,
            asked=spans_of(days_in(self.asked) | asked),
            empty=spans_of((days_in(self.empty) | asked) - known),
            flags=tuple(dict.fromkeys((*self.flags, *flags))),
            unchecked=_without(self.unchecked, asked),
        )


@dataclass(frozen=True)
class QueryState:
    """The state of collection for one source's rows by query."""

    definition: str = ""
    asked: Sequence[Span] = ()
    """The days that were asked for since their totals last came."""
    empty: Sequence[Span] = ()
    daily_rows: int = 0
    """Of the whole site, as first counted."""
    only_for_tests: bool = False
    """The rest stays in the warehouse."""
    owed_days: int = 0
    """What the last pass left for later ones."""
    failure: Worded | None = None

    def reopened(self, days: Set[date]) -> "QueryState":
        return replace(self, asked=_without(self.asked, days), empty=_without(self.empty, days))

    def after(self, asked: Set[date], delivered: Set[date]) -> "QueryState":
        empty = (days_in(self.empty) | asked) - delivered
        return replace(self, asked=spans_of(days_in(self.asked) | asked), empty=spans_of(empty))


def read_failure(tx: Transaction, row: SourceRow) -> str | None:
    """Version 0.1 kept only its English text."""
    return row.failure and (decode_optional(Phrase, tx.fact(f"failure:{row.name}")) or row.failure)


def write_failure(tx: Transaction, row: SourceRow, failure: str | None) -> None:
    if failure or row.failure:
        tx.remember(f"failure:{row.name}", encode(failure))
    row.failure = failure and str(failure)


def read_query_state(tx: Transaction, source: str) -> QueryState:
    return decode_optional(QueryState, tx.fact(f"queries:{source}")) or QueryState()


def write_query_state(tx: Transaction, source: str, state: QueryState) -> None:
    if state != read_query_state(tx, source):
        tx.remember(f"queries:{source}", encode(state))


def read_sync_state(tx: Transaction, source: str, segment: str = "") -> SyncState | None:
    return decode_optional(SyncState, tx.fact(f"collected:{source}:{segment}"))


def write_sync_state(tx: Transaction, source: str, segment: str, state: SyncState | None) -> None:
    tx.remember(f"collected:{source}:{segment}", encode(state))


def segments(hypotheses: Iterable[Hypothesis], source: str, today: date) -> list[Filters]:
    """All traffic, and then each part of it that a test still needs."""
    needed = {segment_of(frame.filters): frame.filters for _, frame in open_frames(hypotheses, source, today)}
    return list(({"": {}} | needed).values())


def doubted_days(hypotheses: Iterable[Hypothesis], source: str, filters: Filters, today: date) -> set[date]:
    """The days of tests that are held, unmeasurable or overdue: repaired data would release them."""
    return {
        day
        for hypothesis, frame in open_frames(hypotheses, source, today)
        if frame.filters == filters and frame.baseline and frame.window
        if (hypothesis.overdue and hypothesis.waiting_for) or hypothesis.holds or hypothesis.results
        for day in Span(frame.baseline.first, frame.window.last)
    }


def open_frames(
    hypotheses: Iterable[Hypothesis], source: str, today: date
) -> Iterator[tuple[Hypothesis, Frame]]:
    for hypothesis in hypotheses:
        closed = [
            result.frame
            for result in hypothesis.results
            if (result.verdict != Verdict.UNMEASURABLE and not result.unconfirmed)
            or (today - result.measured_on) > timedelta(RECHECK_FOR_DAYS)
        ]
        for frame in (hypothesis.frame, *hypothesis.other_frames):
            if frame.source == source and frame not in closed and not hypothesis.dropped:
                yield hypothesis, frame


def days_in(spans: Iterable[Span]) -> set[date]:
    return {day for span in spans for day in span}


def _without(spans: Iterable[Span], days: Iterable[date]) -> list[Span]:
    return spans_of(days_in(spans).difference(days))
