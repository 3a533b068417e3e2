"""Which rows by query to ask a source for, and in what order: what open tests need comes first."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property
from itertools import chain, compress

import numpy as np

from tracker.app.ingest.sync_state import LATE_DAYS, QueryState, days_in, open_frames
from tracker.days import ALL_DAYS, BASELINE_DAYS, Span, spans_of
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.overlaps import disturbed_pages
from tracker.hypotheses.query_needs import by_fitness, choosing_week, history_start, likely_controls
from tracker.metrics import CLICKS, IMPRESSIONS
from tracker.pages import SITE
from tracker.sources.base import QueryTraits
from tracker.stats.arrays import Floats, Mask, filled
from tracker.stats.panel import Panel, cut
from tracker.stats.query_rows import QueryCoverage
from tracker.store.daily import load_panel
from tracker.store.query_rows import load_queries, query_days
from tracker.store.series import Series, days_with_data
from tracker.store.transaction import Transaction

# Totals include hidden queries, so some pages that look busy will prove too quiet to be controls.
_SPARE_CONTROLS = 2
_JUST_MEASURED = timedelta(28)


@dataclass(frozen=True)
class Ask:
    days: Span
    pages: Sequence[str] | None = None
    """None is the whole site."""


@dataclass(frozen=True)
class _Need:
    test: Hypothesis
    baseline: Span
    compared: Span
    history: Span


def totals_of(tx: Transaction, source: str) -> Series:
    return Series(source, IMPRESSIONS if days_with_data(tx, Series(source, IMPRESSIONS)) else CLICKS)


class QueryPlan:
    """Queries are asked for only on days whose totals are stored."""

    def __init__(self, tx: Transaction, source: str, traits: QueryTraits) -> None:
        self._transaction, self._source, self._traits = tx, source, traits
        self._series = totals_of(tx, source)
        self._days = set(days_with_data(tx, self._series))
        self._held = query_days(tx, source)
        self._section_of = tx.section_of
        self._candidates = cache(self._shown_in)

    def of_site(self, state: QueryState) -> list[Ask]:
        known = {day for day, held in self._held.items() if held.coverage != QueryCoverage.UNKNOWN}
        owed = self._days - (days_in(state.asked) & known) - self._given_up(state)
        return [Ask(span) for span in self._in_order(owed)]

    def of_tests(self, state: QueryState) -> list[Ask]:
        """Their pages and controls on their days, and the stored pages on days that were revised."""
        days, wanted = Span(min(self._days), max(self._days)), list(map(self._pages_of, self._needs))
        pages = sorted({page for each in wanted for page in each})
        is_owed, row_of = np.zeros((len(pages), len(days)), bool), {page: i for i, page in enumerate(pages)}
        for need, each in zip(self._needs, wanted, strict=True):
            is_owed[[row_of[page] for page in each]] |= _mask(days, set(need.history))
        if pages:
            is_owed &= ~np.isnan(self._totals(pages, days)) & _mask(days, self._days - self._given_up(state))
            is_owed &= self._is_unknown(pages, days) | ~_mask(days, days_in(state.asked))
        revised = (self._days & self._held.keys()) - days_in(state.asked)
        asks = []
        for span in self._in_order(revised.union(compress(days, is_owed.any(axis=0).flat))):
            owed = compress(pages, is_owed[:, _mask(days, set(span))].any(axis=1).flat)
            stored = None if revised.isdisjoint(span) else load_queries(self._transaction, self._source, span)
            asks.append(Ask(span, sorted({*owed, *(stored.pages if stored else ())})))
        return asks

    def page_by_page(self, state: QueryState, size: int) -> list[Ask]:
        """For a source that sends all its few days with each page.

        The tests' pages come first. Among them, and among the rest, a page moves up as it misses days.
        """
        days = Span.ending(max(self._days), self._traits.days_per_fetch)
        pages = sorted(self._panel.pages)
        totals, row_of = self._totals(pages, days), {page: row for row, page in enumerate(pages)}
        is_missing = ~np.isnan(totals) & self._is_unknown(pages, days)
        is_revised = ~np.isnan(totals) & ~_mask(days, days_in(state.asked))
        is_owed, is_shown = (is_missing | is_revised).sum(axis=1) > 0, filled(totals).sum(axis=1) > 0

        tested = (page for need in self._needs for page in _own_pages(need.test))
        needed = [row_of[page] for page in chain(tested, *map(self._pages_of, self._needs))]
        needed.sort(key=(-is_missing.sum(axis=1)).__getitem__)
        rest = np.argsort(-(filled(totals) * is_missing).sum(axis=1), kind="stable").tolist()
        order = [pages[row] for row in dict.fromkeys(needed + rest) if is_owed[row] and is_shown[row]]
        quiet = list(compress(pages, is_owed & ~is_shown))  # They have no queries, and take no call.
        batches = [order[first : first + size] for first in range(0, len(order), size)]
        return [Ask(days, batch) for batch in (quiet, *batches) if batch]

    @cached_property
    def _hypotheses(self) -> list[Hypothesis]:
        return list_hypotheses(self._transaction)

    @cached_property
    def _needs(self) -> list[_Need]:
        """Those of open tests, the one that is due first leading, and then of those just measured."""
        today = self._transaction.today
        frames = sorted(
            open_frames(self._hypotheses, self._source, today),
            key=lambda each: each[0].remeasure_on or date.max,
        )
        frames += [
            (test, result.frame)
            for test in self._hypotheses
            for result in test.results
            if result.frame.source == self._source and today - result.measured_on <= _JUST_MEASURED
            if not test.dropped
        ]
        return [self._need(test, frame) for test, frame in frames]

    def _need(self, test: Hypothesis, frame: Frame) -> _Need:
        """Of a change that is later than the data, their last days stand in for the baseline."""
        baseline = Span.ending(
            min(frame.baseline.last if frame.baseline else date.max, max(self._days)), BASELINE_DAYS
        )
        last = (frame.window or baseline).last
        return _Need(
            test, baseline, Span(baseline.first, last), Span(history_start(baseline, frame.window), last)
        )

    def _pages_of(self, need: _Need) -> list[str]:
        test, own = need.test, _own_pages(need.test)
        if test.controls or SITE in test.pages:
            return [*own, *test.controls]
        changed_on = test.changed_on or self._transaction.today
        unfit = disturbed_pages(self._hypotheses, changed_on, need.compared.last).union(own)
        candidates = self._candidates(choosing_week(need.baseline, min(self._days)))
        return own + likely_controls(candidates, test.pages, unfit, self._section_of, _SPARE_CONTROLS)

    def _shown_in(self, week: Span) -> list[str]:
        return by_fitness(self._panel.pages, filled(cut(self._panel, days=week).values).sum(axis=1))

    def _in_order(self, days: Set[date]) -> Iterator[Span]:
        """The days that tests compare, then their history, then the rest. Within each, the latest first."""
        spans = [*(need.compared for need in self._needs), *(need.history for need in self._needs)]
        for group in dict.fromkeys([*spans, ALL_DAYS]):
            chosen = {day for day in days if day in group}
            days = days - chosen
            yield from reversed(spans_of(chosen, self._traits.days_per_fetch))

    def _given_up(self, state: QueryState) -> set[date]:
        """The days that came without any row, unless they may yet arrive."""
        return days_in(state.empty).difference(
            Span.ending(max(self._days), LATE_DAYS * self._traits.may_be_late)
        )

    @cached_property
    def _panel(self) -> Panel:
        last = max(self._days)
        since = min((need.history.first for need in self._needs), default=last) - timedelta(BASELINE_DAYS)
        return load_panel(self._transaction, self._series, self._named, since) or Panel(
            [], last, np.zeros((0, 1))
        )

    @property
    def _named(self) -> Iterable[str]:
        return (page for need in self._needs for page in (*_own_pages(need.test), *need.test.controls))

    def _totals(self, pages: Sequence[str], days: Span) -> Floats:
        return cut(self._panel, pages, days).values

    def _is_unknown(self, sorted_pages: Sequence[str], days: Span) -> Mask:
        stored = load_queries(self._transaction, self._source, days, sorted_pages, queries=())
        coverage = np.zeros((len(sorted_pages), len(days))) if stored is None else stored.coverage
        return np.asarray(coverage == QueryCoverage.UNKNOWN)


def _own_pages(test: Hypothesis) -> list[str]:
    return [page for page in (*test.pages, *test.redirects) if page != SITE]


def _mask(days: Span, chosen: Set[date]) -> Mask:
    return np.array([day in chosen for day in days])
