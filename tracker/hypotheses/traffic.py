"""The stored numbers as a frame counts them, and their plain totals and averages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from itertools import compress

import numpy as np

from tracker.days import Span
from tracker.hypotheses.frames import BeforeAfter, Counts, DatedFrame, Frame
from tracker.hypotheses.query_traffic import QueryTraffic
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION
from tracker.pages import SITE
from tracker.stats.arrays import Floats, divided, filled, mean
from tracker.stats.panel import Panel, added_up, cut, days_of, known, stack
from tracker.stats.query_rows import QueryCoverage
from tracker.store.daily import StoredSeries
from tracker.store.series import Coverage, Series, coverage, data_version, segment_of
from tracker.store.transaction import Transaction

# On a site with more pages, controls are sought among the busiest and a sample of the others.
_ALL_PAGES, _BUSIEST_PAGES, _SAMPLED_PAGES = 12_000, 9_000, 3_000


class Traffic:
    """A cache for one transaction. What is dearest to load outlives it, for as long as the data stands."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.version = data_version(tx), tx.today, tx.sections
        self.queries = QueryTraffic(tx)
        self._series: dict[Series, StoredSeries] = {}
        self._listed: dict[Series, frozenset[str]] = {}
        self._panels: dict[Series, Panel | None] = {}
        self._sums: dict[Series, Panel | None] = {}
        self._scopes: dict[Series, dict[date, Coverage]] = {}

    def carried_to(self, tx: Transaction) -> "Traffic":
        """For work that takes several transactions: itself, unless the data has changed meanwhile."""
        fresh = Traffic(tx)
        if fresh.version != self.version:
            return fresh
        self.tx = self.queries.tx = tx
        return self

    def pages(self, frame: Frame, including: Sequence[str] = ()) -> Panel | None:
        """The source's pages, and those asked for. None if it has no such data.

        Of a very large site it gives only a part, so add up with ``site``.
        """
        if frame.from_queries:
            return self.queries.every_page(frame)
        return self._panel(_series(frame), including)

    def load_pages(self, frames: Iterable[Frame]) -> None:
        """Ahead of need."""
        for series in {_series(frame) for frame in frames if not frame.from_queries}:
            self._panel(series, ())

    def site(self, frame: Frame) -> Panel | None:
        """The whole site as one row: the source's own totals, else the sum of its pages."""
        if (series := _series(frame)) not in self._sums:
            self._sums[series] = self._sum_of_pages(frame)
        by_page = self._sums[series]
        totals = self.site_totals(frame)
        if by_page is None or totals is None:
            return by_page or totals
        # The two are never spliced, because sources count a site and its pages differently.
        days = frame.compared if isinstance(frame, DatedFrame) else None
        return max(totals, by_page, key=lambda panel: int(known(cut(panel, days=days)).sum()))

    def site_totals(self, frame: Frame) -> Panel | None:
        return None if frame.filters else self._panel(replace(_series(frame), segment=SITE), ())

    def of(
        self, frame: Frame, pages: Sequence[str], redirects: Mapping[str, str] | None = None
    ) -> Panel | None:
        """The tested pages alone. A moved page is counted under its old addresses too."""
        if frame.from_queries:
            return self.queries.panel(frame, pages, redirects)
        if SITE in pages:
            return self.site(frame)
        addresses = {page: [page] for page in pages}
        for old, new in (redirects or {}).items():
            addresses.get(new, []).append(old)
        named = dict.fromkeys(address for each in addresses.values() for address in each)
        panel = self._panels.get(_series(frame))
        if panel is None or not panel.row_of.keys() >= named.keys():
            panel = self._load(_series(frame), list(named))
        return panel and (_merged(panel, addresses) if redirects else cut(panel, pages))

    def coverage(self, frame: Frame) -> dict[date, Coverage]:
        if frame.from_queries:
            return {
                day: Coverage.SITE if held.coverage == QueryCoverage.COMPLETE else Coverage.PAGES
                for day, held in self.queries.days(frame.source or "").items()
            }
        series = _series(replace(frame, metric=IMPRESSIONS) if frame.metric == CTR else frame)
        if series not in self._scopes:
            self._scopes[series] = coverage(self.tx, series)
        return self._scopes[series]

    def _stored(self, series: Series) -> StoredSeries:
        if series not in self._series:
            read = partial(StoredSeries, self.tx, series)
            self._series[series] = self.tx.keep(("series", series), self.version, read)
        return self._series[series]

    def _sum_of_pages(self, frame: Frame) -> Panel | None:
        series, scopes, sums, has_every_page = _series(frame), self.coverage(frame), [], []
        pages = self._stored(_basis(series)).pages
        for first in range(0, len(pages) or 1, _BUSIEST_PAGES):
            if (panel := self._load(series, pages[first : first + _BUSIEST_PAGES])) is None:
                return None
            is_known = known(panel)
            has_every_page.append(is_known[is_known.any(axis=1)].all(axis=0))
            sums.append(added_up(panel, str(first), partial=True))
        total = added_up(stack(sums), SITE, partial=True) if sums[1:] else replace(sums[0], pages=[SITE])
        is_whole = np.array([scopes.get(day) == Coverage.SITE for day in days_of(total)])
        if frame.source in self.tx.config.fetched_sources:
            # A service may say that it withheld rows, and yet have sent one for every page that it knows.
            is_whole |= np.all(has_every_page, axis=0)
        if not is_whole.any():
            return None
        blank = np.where(is_whole, 0, np.nan)
        weights = None if total.weights is None else total.weights + blank
        return replace(total, values=total.values + blank, weights=weights)

    def _panel(self, series: Series, including: Sequence[str]) -> Panel | None:
        """What one test asks for is not kept, or it would be among the next one's controls."""
        if (listed := self._listed.get(series)) is None:
            listed = self.tx.keep(("listed", series), self.version, partial(self._list_pages, series))
            self._listed[series] = listed
        if not listed.issuperset(including):
            return self._load(series, sorted(listed.union(including)))
        if series not in self._panels:
            self._panels[series] = self.tx.keep(
                ("panel", series), self.version, lambda: self._load(series, sorted(listed))
            )
        return self._panels[series]

    def _list_pages(self, series: Series) -> frozenset[str]:
        pages = self._stored(_basis(series)).pages
        if len(pages) <= _ALL_PAGES:
            return frozenset(pages)
        shown = series.metric in (CTR, POSITION) and self._stored(replace(series, metric=IMPRESSIONS))
        by_size = np.argsort(-(shown or self._stored(_basis(series))).totals(pages), kind="stable")
        busiest, others = np.split(by_size, [_BUSIEST_PAGES])
        sampled = others[np.linspace(0, len(others) - 1, _SAMPLED_PAGES).astype(np.int64)]
        return frozenset(pages[row] for row in (*busiest, *sampled))

    def _load(self, series: Series, pages: Sequence[str]) -> Panel | None:
        if not (stored := self._stored(_basis(series))):
            return None
        panel = replace(stored.panel(pages), sections=list(map(self.tx.section_of, pages)))
        if series.metric not in (CTR, POSITION):
            return panel
        if not (impressions := self._stored(replace(series, metric=IMPRESSIONS))):
            ones = np.where(np.isnan(panel.values), np.nan, 1.0)
            return None if series.metric == CTR else replace(panel, weights=ones)
        weights = impressions.panel(pages, stored.days).values
        values = divided(panel.values, weights) if series.metric == CTR else panel.values
        weights[np.isnan(values) & (weights > 0)] = np.nan
        return replace(panel, values=values, weights=weights)


def _basis(series: Series) -> Series:
    """The stored series that gives it its pages and days."""
    return replace(series, metric=CLICKS) if series.metric == CTR else series


def _merged(panel: Panel, addresses: Mapping[str, Sequence[str]]) -> Panel:
    """Each page as the sum of its addresses. A day is unknown only if it is for all of them."""
    parts = cut(panel, [address for each in addresses.values() for address in each])
    starts = np.cumsum([0, *map(len, addresses.values())])[:-1]
    is_known = np.logical_or.reduceat(known(parts), starts)

    def total(values: Floats) -> Floats:
        return np.where(is_known, np.add.reduceat(filled(values), starts), np.nan)

    pages = cut(panel, list(addresses))
    if parts.weights is None:
        return replace(pages, values=total(parts.values))
    weights = total(np.where(np.isnan(parts.values), 0, parts.weights))
    return replace(pages, values=divided(total(parts.values * parts.weights), weights), weights=weights)


def _series(frame: Frame) -> Series:
    return Series(frame.source or "", frame.metric, segment_of(frame.filters))


def count(tested: Panel | None, days: Span) -> Counts:
    """A day counts only if it is known for every page."""
    columns = _known_columns(tested, days) if tested else []
    if tested is None or not columns:
        return Counts(days.first, days.last, 0, None, None)
    values = tested.values[:, columns]
    if tested.weights is None:
        total = float(values.sum())
        return Counts(days.first, days.last, len(columns), total, total / len(columns))
    average = float(mean(values, tested.weights[:, columns], axis=None))
    return Counts(days.first, days.last, len(columns), None, None if np.isnan(average) else average)


def before_after(tested: Panel | None, changed_on: date, window: Span) -> BeforeAfter:
    """The window against as many days just before the change."""
    earlier = Span.ending(changed_on - timedelta(1), len(window))
    tested = with_data(tested, earlier, window)
    before, after = count(tested, earlier), count(tested, window)
    change = after.average / before.average - 1 if before.average and after.average is not None else None
    return BeforeAfter(before, after, change)


def with_data(tested: Panel | None, *spans: Span) -> Panel | None:
    """Without the pages of a group that a span lacks altogether, which would make its every day unknown."""
    if tested is None:
        return None
    present = np.all([known(cut(tested, days=days)).any(axis=1) for days in spans], axis=0)
    return cut(tested, list(compress(tested.pages, present.flat))) if present.any() else tested


def known_through(tested: Panel) -> dict[str, date]:
    return {
        page: tested.start + timedelta(int(np.flatnonzero(days)[-1])) if days.any() else date.min
        for page, days in zip(tested.pages, known(tested), strict=True)
    }


def _known_columns(tested: Panel, days: Span) -> list[int]:
    first, end = (max((days.first - tested.start).days + offset, 0) for offset in (0, len(days)))
    return [
        first + int(column) for column in np.flatnonzero(~np.isnan(tested.volumes[:, first:end]).any(axis=0))
    ]
