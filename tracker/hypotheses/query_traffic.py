"""The stored query rows as a frame counts them. Only the pages and days that tests need are loaded."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, cached_property
from zlib import crc32

import numpy as np

from tracker.days import BASELINE_DAYS, YEAR_DAYS, Span
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.query_filters import BY_QUERY, query_test
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, RANK
from tracker.pages import SITE
from tracker.stats.arrays import Floats, Ints, divided, filled, mean
from tracker.stats.panel import Panel, cut
from tracker.stats.query_rows import QueryCoverage, QueryRows
from tracker.stats.rank import as_positions, rank_index
from tracker.store.query_rows import load_queries, query_days, query_texts
from tracker.store.series import segment_of
from tracker.store.transaction import Transaction

_HISTORY_DAYS = 168  # At least. It starts with a quarter, so that many tests can share what is loaded.
_OWN_SECTION_CONTROLS, _OTHER_CONTROLS = 36, 20
_CONTROLS_PER_PAGE, _MOST_CONTROLS = 2, 1000
_BUSY_WEEK = 35  # Impressions of named queries.

_Key = tuple[str, str, date]


@dataclass(eq=False)
class _Loaded:
    """Its rows are sorted by page."""

    rows: QueryRows

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {page: index for index, page in enumerate(self.rows.pages)}

    @cached_property
    def rank(self) -> Panel:
        return rank_index(self.rows)

    def of(self, pages: Sequence[str]) -> QueryRows:
        chosen = np.array([self.index_of[page] for page in pages], np.int64)
        starts, ends = (np.searchsorted(self.rows.page, chosen, side) for side in ("left", "right"))
        sizes = ends - starts
        rows = self.rows.only(np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes))
        page = np.repeat(np.arange(len(pages)), sizes)
        return replace(rows, pages=list(pages), page=page, coverage=rows.coverage[chosen])


@dataclass
class _Wanted:
    pages: set[str] = field(default_factory=set)
    last: date = date.min


class QueryTraffic:
    """A cache for one transaction. A frame without dates stands for a change made today."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.days = cache(lambda source: query_days(self.tx, source, Span(date.min, tx.today)))
        self._week = cache(self._read_week)
        self._loaded: dict[_Key, _Loaded] = {}
        self._wanted: defaultdict[_Key, _Wanted] = defaultdict(_Wanted)

    def expect(self, frame: Frame, pages: Iterable[str]) -> None:
        """Reading a day costs about the same for one page as for many, so these will be read together."""
        if days := self._history(frame):
            wanted = self._wanted[_key(frame, days)]
            wanted.pages.update(pages)
            wanted.last = max(wanted.last, days.last)

    def rows(
        self, frame: Frame, pages: Sequence[str], redirects: Mapping[str, str] | None = None
    ) -> QueryRows | None:
        """A moved page has the rows of its old addresses too, and the site has all."""
        if (days := self._history(frame)) is None:
            return None
        if SITE in pages:
            rows = self.read(frame, days)
            return None if rows is None else rows.merged([SITE], np.zeros(len(rows.pages), np.int64))
        index_of = {page: index for index, page in enumerate(pages)}
        index_of |= {old: index_of[new] for old, new in (redirects or {}).items() if new in index_of}
        if (loaded := self._load(frame, days, index_of)) is None:
            return None
        rows = loaded.of(list(index_of)).within(days)
        return rows.merged(pages, np.array(list(index_of.values()))) if redirects else rows

    def panel(
        self, frame: Frame, pages: Sequence[str], redirects: Mapping[str, str] | None = None
    ) -> Panel | None:
        days, rows = self._history(frame), self.rows(frame, pages, redirects)
        if days is None or rows is None:
            return None
        is_shared = frame.metric == RANK and not (redirects or SITE in pages)
        index = cut(self._loaded[_key(frame, days)].rank, pages, rows.days) if is_shared else None
        return self._counted(frame, rows, index)

    def every_page(self, frame: Frame) -> Panel | None:
        """The last year. On a large site this is dear, so no test asks for it."""
        held = self.days(frame.source or "")
        rows = (
            self.read(frame, Span(max(min(held), max(held) - timedelta(YEAR_DAYS)), max(held)))
            if held
            else None
        )
        return None if rows is None else self._counted(frame, rows)

    def likely_controls(self, frame: Frame, tested: Sequence[str], unfit: Collection[str]) -> list[str]:
        """Busy pages of the tested ones' sections, and some others. Different tests mostly get the same."""
        if (baseline := self._baseline(frame)) is None:
            return []
        first = min(self.days(frame.source or ""))
        sunday = baseline.last - timedelta(baseline.last.isoweekday() % 7)
        week = self._week(frame.source or "", Span.ending(sunday if sunday >= first else baseline.last, 7))
        sections, own, others = set(map(self.tx.section_of, tested)), list[str](), list[str]()
        for page in week:
            if page not in unfit:
                (own if self.tx.section_of(page) in sections else others).append(page)
        own = own[: min(max(_OWN_SECTION_CONTROLS, _CONTROLS_PER_PAGE * len(tested)), _MOST_CONTROLS)]
        return own + others[: _OTHER_CONTROLS + max(_OWN_SECTION_CONTROLS - len(own), 0)]

    def read(
        self, frame: Frame, days: Span, pages: Collection[str] | None = None, queries: Ints | None = None
    ) -> QueryRows | None:
        rows = load_queries(self.tx, frame.source or "", days, pages, queries)
        if rows is None or BY_QUERY.isdisjoint(frame.filters):
            return rows
        texts, counts = query_texts(self.tx, np.unique(rows.query)), query_test(frame.filters)
        return rows.only(np.isin(rows.query, [query for query, text in texts.items() if counts(text)]))

    def _counted(self, frame: Frame, rows: QueryRows, index: Panel | None = None) -> Panel:
        if frame.metric == RANK:
            before = rows.within(self._baseline(frame) or rows.days)
            position = float(filled(mean(before.position, before.impressions), 1))
            panel = as_positions(index or rank_index(rows), before.days, position)
        else:
            panel = _totals(rows, frame.metric)
        return replace(panel, sections=list(map(self.tx.section_of, panel.pages)))

    def _baseline(self, frame: Frame) -> Span | None:
        """Of a change that is later than the data, their last days stand in for it."""
        if not (held := self.days(frame.source or "")):
            return None
        return Span.ending(min(frame.baseline.last if frame.baseline else date.max, max(held)), BASELINE_DAYS)

    def _history(self, frame: Frame) -> Span | None:
        if (baseline := self._baseline(frame)) is None or not BY_QUERY.issuperset(frame.filters):
            return None
        held = self.days(frame.source or "")
        start = baseline.last - timedelta(max(_HISTORY_DAYS, len(frame.window or ())))
        quarter = date(start.year, start.month - (start.month - 1) % 3, 1)
        days = Span(max(quarter, min(held)), min((frame.window or baseline).last, max(held)))
        return days or None

    def _load(self, frame: Frame, days: Span, pages: Collection[str]) -> _Loaded | None:
        key = _key(frame, days)
        loaded = self._loaded.get(key)
        if loaded and loaded.rows.days.last >= days.last and all(page in loaded.index_of for page in pages):
            return loaded
        self.expect(frame, pages)
        wanted = self._wanted[key]
        if (rows := self.read(frame, Span(days.first, wanted.last), wanted.pages)) is None:
            return None
        self._loaded[key] = _Loaded(rows.only(np.argsort(rows.page, kind="stable")))
        return self._loaded[key]

    def _read_week(self, source: str, days: Span) -> list[str]:
        """The pages that were shown: the busy ones in an arbitrary but fixed order, then the rest by size."""
        if (rows := load_queries(self.tx, source, days)) is None:
            return []
        shown = np.minimum(np.bincount(rows.page, filled(rows.impressions), len(rows.pages)), _BUSY_WEEK)
        order = np.lexsort((np.array([crc32(page.encode()) for page in rows.pages]), -shown))
        return [rows.pages[index] for index in order]


def _key(frame: Frame, days: Span) -> _Key:
    return frame.source or "", segment_of(frame.filters), days.first


def _totals(rows: QueryRows, metric: str) -> Panel:
    """Where a source gives only its top rows, a day without any is unknown and not zero."""
    has_rows = rows.daily(np.ones(len(rows))) > 0
    is_known = has_rows | (rows.coverage == QueryCoverage.COMPLETE)

    def total(values: Floats) -> Floats:
        return np.where(is_known, rows.daily(values), np.nan)

    if metric in (CLICKS, IMPRESSIONS):
        return Panel(
            rows.pages, rows.days.first, total(rows.clicks if metric == CLICKS else rows.impressions)
        )
    shown = total(rows.impressions)
    summed = total(rows.clicks if metric == CTR else rows.position * rows.impressions)
    return Panel(rows.pages, rows.days.first, divided(summed, shown), shown)
