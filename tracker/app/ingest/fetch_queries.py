"""Fetch the rows by query that one source owes, for as long as this run's share of its quota lasts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from datetime import date
from functools import cache

from tracker.app.ingest.fetch import Collected, OnProgress, refuse_negative, refuse_other_site
from tracker.app.ingest.query_plan import Ask, QueryPlan, totals_of
from tracker.app.ingest.sync_state import QueryState, days_in, read_query_state, write_query_state
from tracker.app.project import Project
from tracker.app.transactions import Writing, reading
from tracker.days import Span, spans_of
from tracker.phrases import phrase
from tracker.sources.base import FetchedQueries, QuerySource, QueryTraits
from tracker.sources.query_table import QueryTable
from tracker.sources.rows import is_page
from tracker.store.query_rows import query_days, store_queries
from tracker.store.series import days_with_data
from tracker.store.site import site_for

_COUNTED_DAYS = 7


def fetch_queries(
    project: Project,
    writing: Writing,
    source: QuerySource,
    collected: Collected,
    on_progress: OnProgress | None,
) -> None:
    """It writes what it achieves into ``collected`` as it goes."""
    if (traits := source.traits.queries) and source.has_queries():
        _QueryFetcher(project, writing, source, traits, collected).fetch(on_progress)


class _QueryFetcher:
    def __init__(
        self,
        project: Project,
        writing: Writing,
        source: QuerySource,
        traits: QueryTraits,
        collected: Collected,
    ) -> None:
        self._project, self._writing, self._source, self._traits = project, writing, source, traits
        self._collected, self._name = collected, collected.source
        self._last_call = source.calls + traits.calls_per_run
        self._delivered: set[date] = set()
        with reading(project) as tx:
            self._days, self._site = set(days_with_data(tx, totals_of(tx, self._name))), site_for(tx)

    def fetch(self, on_progress: OnProgress | None) -> None:
        asks = self._plan() if self._days else []
        left = Counter(day for ask in asks for day in ask.days if day in self._days)
        days, work = len(left), left.total()

        def count() -> None:
            self._collected.query_days, self._collected.query_days_left = len(self._delivered), len(+left)
            if on_progress and work:
                on_progress(
                    phrase("{source}, queries", source=self._name),
                    days * (work - (+left).total()) // work,
                    days,
                )

        count()
        for ask, part in self._parts(asks):
            self._store(part, ask.pages)
            left.subtract(part.days)
            count()
            if self._source.calls >= self._last_call:
                return

    def _plan(self) -> list[Ask]:
        state = self._state()
        with reading(self._project) as tx:
            plan = QueryPlan(tx, self._name, self._traits)
            if size := self._traits.pages_per_fetch:
                return plan.page_by_page(state, size)
            return plan.of_tests(state) if state.only_for_tests else plan.of_site(state)

    def _state(self) -> QueryState:
        """Brought level with the settings, and with the size of the site."""
        with reading(self._project) as tx:
            state, held = read_query_state(tx, self._name), query_days(tx, self._name)
        if state.definition != (definition := self._source.query_definition()):
            state = QueryState(definition, only_for_tests=state.only_for_tests, failure=state.failure)
        if not state.daily_rows:
            week = Span.ending(max(self._days), _COUNTED_DAYS)
            counts = self._source.count_queries(week)
            state = replace(state, daily_rows=sum(counts.values()) // max(len(counts), 1))
        rows = max(
            state.daily_rows * self._source.traits.history_days, sum(day.rows for day in held.values())
        )
        is_too_large = rows > self._traits.most_rows
        with self._writing() as tx:
            if is_too_large and not state.only_for_tests:
                message = phrase(
                    "{source}: Its rows by query come to about {rows:,}, over `most_query_rows`. They stay "
                    "in the warehouse, and only those that tests need are fetched.",
                    source=self._name,
                    rows=rows,
                )
                tx.log("queries_in_warehouse", message, source=self._name)
            write_query_state(tx, self._name, state := replace(state, only_for_tests=is_too_large))
        return state

    def _parts(self, asks: Sequence[Ask]) -> Iterator[tuple[Ask, FetchedQueries]]:
        spellings = self._spellings(asks)
        for ask in asks:
            addresses = (
                None if ask.pages is None else sorted(each for page in ask.pages for each in spellings[page])
            )
            for part in self._source.fetch_queries(ask.days, addresses):
                yield ask, part

    def _spellings(self, asks: Sequence[Ask]) -> Mapping[str, Set[str]]:
        """One page can be several addresses: with a slash, a tracking parameter or a jump link."""
        spellings = defaultdict(set)
        for span in spans_of(days_in(ask.days for ask in asks if ask.pages)):
            for address in filter(is_page, self._source.addresses(span)):
                spellings[self._site.key(address)].add(address)
        return spellings

    def _store(self, part: FetchedQueries, pages: Sequence[str] | None) -> None:
        asked, is_kept = self._days.intersection(part.days), cache(is_page)
        records = (record for record in part.records if record[0] in asked and is_kept(record[1]))
        table = QueryTable.of(records, part.complete_days, pages)
        refuse_negative(table.rows, part.days)
        delivered = asked & (table.rows.days_with_rows | table.rows.complete_days)
        with self._writing() as tx:
            if pages is None:
                refuse_other_site(tx, table.rows)
            store_queries(tx, self._name, table, fetched=delivered)
            write_query_state(tx, self._name, read_query_state(tx, self._name).after(asked, delivered))
        self._delivered |= delivered
