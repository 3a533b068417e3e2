"""What each source holds, and whether it needs attention. Nothing here calls a source."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from tracker.app.ingest.sync_state import QueryState, read_failure, read_query_state, read_sync_state
from tracker.app.transactions import reads
from tracker.days import Span, spans_of
from tracker.hypotheses.source_info import SourceInfo, source_info
from tracker.next_steps import Step
from tracker.pages import SITE
from tracker.phrases import Phrase, join, phrase
from tracker.stats.query_rows import QueryCoverage
from tracker.store.months import pages_in
from tracker.store.query_rows import query_days
from tracker.store.series import Coverage, Series, data_version, days_with_data, source_rows
from tracker.store.tables.daily import SourceRow
from tracker.store.transaction import Transaction

PATIENCE_DAYS = 4  # Beyond a source's usual lag.
_JUST_COLLECTED = timedelta(days=2)


@dataclass(frozen=True)
class HeldQueries:
    first_day: date
    last_day: date
    days: int
    rows: int
    partial_days: int
    """Days that hold only the top rows, or only some pages' queries."""


@dataclass(frozen=True, kw_only=True)
class SourceHealth:
    name: str
    kind: str
    metrics: tuple[str, ...]
    first_day: date | None
    last_day: date | None
    days: int
    pages: int
    gaps: tuple[Span, ...]
    """Unknown days between the first and the last."""
    partial_days: int
    """Days that speak only for the pages that they name: sampled, cut at a limit, or a filtered export."""
    flags: tuple[str, ...]
    """What the source said against those days."""
    queries: HeldQueries | None
    collected_at: datetime | None
    failing_since: datetime | None
    failure: str | None
    days_at_risk: Phrase | None = None
    """For a source that forgets: by when it must be collected."""
    problem: Phrase | None = None
    """That it is failing, stale or about to lose days, with the fix."""
    query_days_left: int = 0
    """How many days' queries later runs have yet to fetch."""
    queries_only_for_tests: bool = False
    """The rest of the rows by query stay in the warehouse."""
    queries_failure: str | None = None

    @property
    def query_reach(self) -> str:
        """How far its rows by query reach, and why no further. Empty if it has none to give."""
        notes = []
        if held := self.queries:
            notes.append(
                phrase(
                    "It has {rows:,} rows by query, on {days:,} days from {first_day} to {last_day}.",
                    rows=held.rows,
                    days=held.days,
                    first_day=held.first_day,
                    last_day=held.last_day,
                )
            )
            if held.partial_days:
                notes.append(
                    phrase("On {count:,}, only some pages or the top rows.", count=held.partial_days)
                )
        if self.queries_only_for_tests:
            notes.append(phrase("Its queries stay in the warehouse, and only what tests need is fetched."))
        if self.query_days_left:
            notes.append(
                phrase(
                    "The queries of {count:,} of its days are still to be fetched.",
                    count=self.query_days_left,
                )
            )
        if self.queries_failure:
            notes.append(phrase("Its queries fail: {failure}", failure=self.queries_failure))
        return join(notes)


def source_health(tx: Transaction, only: str | None = None) -> list[SourceHealth]:
    rows = source_rows(tx)
    return [
        _health(tx, info, rows.get(name, SourceRow(name=name)))
        for name, info in source_info(tx).items()
        if only in (None, name)
    ]


held_data = reads(source_health)


def _health(tx: Transaction, info: SourceInfo, row: SourceRow) -> SourceHealth:
    by_page = Series(info.name, info.default_metric or "")
    page_scopes = days_with_data(tx, by_page)
    scopes = days_with_data(tx, replace(by_page, segment=SITE)) | page_scopes
    first, last = min(scopes, default=None), max(scopes, default=None)
    settings = tx.config.sources.get(info.name)
    partial_days, state = list(page_scopes.values()).count(Coverage.PAGES), read_sync_state(tx, info.name)
    health = SourceHealth(
        name=info.name,
        kind=settings.kind if settings else "import",
        metrics=info.metrics,
        first_day=first,
        last_day=last,
        days=len(scopes),
        pages=tx.keep(("pages", by_page), data_version(tx), lambda: len(pages_in(tx, by_page))),
        gaps=tuple(spans_of(set(Span(first, last)).difference(scopes))) if first and last else (),
        partial_days=partial_days,
        flags=state.flags if state and partial_days else (),
        queries=_held_queries(tx, info.name),
        collected_at=row.collected_at,
        failing_since=row.failing_since if info.fetched else None,
        failure=read_failure(tx, row) if info.fetched else None,
    )
    trouble = _trouble(tx, health) if info.fetched else None
    risk = _days_at_risk(tx, health) if info.fetched else None
    problem = phrase("{trouble} {risk}", trouble=trouble, risk=risk) if trouble and risk else trouble
    queries = read_query_state(tx, info.name) if settings and settings.traits().queries else QueryState()
    return replace(
        health,
        days_at_risk=risk,
        problem=problem,
        query_days_left=queries.owed_days,
        queries_only_for_tests=queries.only_for_tests,
        queries_failure=queries.failure,
    )


def _held_queries(tx: Transaction, source: str) -> HeldQueries | None:
    if not (days := query_days(tx, source)):
        return None
    partial = sum(day.coverage != QueryCoverage.COMPLETE for day in days.values())
    return HeldQueries(min(days), max(days), len(days), sum(day.rows for day in days.values()), partial)


def _trouble(tx: Transaction, health: SourceHealth) -> Phrase | None:
    if health.failing_since:
        return phrase(
            "{source} has been failing since {day}: {failure}",
            source=health.name,
            day=health.failing_since.astimezone(tx.config.zone).date(),
            failure=health.failure,
        )
    patience = timedelta(tx.config.sources[health.name].traits().lag_days + PATIENCE_DAYS)
    if health.last_day and tx.today - health.last_day <= patience:
        return None
    if health.collected_at and tx.now - health.collected_at < _JUST_COLLECTED:
        return phrase(
            "{source} answers, but has no recent data. Check its settings and the site's tracking.",
            source=health.name,
        )
    if health.last_day is None:
        return phrase(
            "{source} has delivered no data yet. Run `{step}`.", source=health.name, step=Step("collect")
        )
    return phrase(
        "{source} has no data after {day}. Run `{step}`, and check that it is scheduled.",
        step=Step("collect"),
        source=health.name,
        day=health.last_day,
    )


def _days_at_risk(tx: Transaction, health: SourceHealth) -> Phrase | None:
    """When a source that forgets will drop the first day that is not collected yet."""
    kept = tx.config.sources[health.name].traits().kept_days
    if kept is None or health.last_day is None:
        return None
    deadline = health.last_day + timedelta(kept)
    if tx.today > deadline:
        return phrase("It keeps only {kept} days, so each further day now loses one for good.", kept=kept)
    return phrase(
        "It keeps only {kept} days: collect by {deadline}, or days are lost for good.",
        kept=kept,
        deadline=deadline,
    )
