"""The queries that pages are found by, and those that several pages compete for."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np

from tracker.days import Span
from tracker.metrics import CLICKS, IMPRESSIONS
from tracker.reports.traffic.models import Contest, QueryList, QueryTotal
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled
from tracker.stats.panel import cut
from tracker.stats.query_rows import QueryCoverage, QueryRows
from tracker.store.daily import load_panel
from tracker.store.query_rows import load_queries, query_texts
from tracker.store.series import Series
from tracker.store.transaction import Transaction

# A page competes for a query with this much of its impressions. A stray showing is no competition.
_COMPETING_SHARE, _COMPETING_IMPRESSIONS = 0.1, 10
# A sitelink shares its result's top position and is seldom clicked. It competes with nothing.
_SITELINK_POSITION, _SITELINK_CTR = 2.5, 0.03


def list_queries(
    tx: Transaction, source: str, days: Span, pages: Sequence[str] | None, most: int | None
) -> QueryList:
    """Of those pages, or of all. Most clicks come first, and ``most`` limits both lists."""
    own = load_queries(tx, source, days, pages)
    rows = load_queries(tx, source, days, queries=np.unique(own.query).tolist()) if own and pages else own
    if not own or not rows:
        return QueryList(source=source, days=days)
    pairs, wanted = _Pairs.of(rows), set(own.pages)
    is_own = np.array([page in wanted for page in rows.pages])[pairs.page]
    order = np.lexsort((-filled(pairs.impressions), -filled(pairs.clicks)))
    listed = order[is_own[order]]
    rivals: dict[int, list[int]] = {}
    for pair in order[pairs.competing()[order]].tolist():
        rivals.setdefault(int(pairs.query[pair]), []).append(pair)
    contests = [each for each in rivals.values() if is_own[each].any()]
    texts = query_texts(
        tx, set(pairs.query[[*listed[:most], *(each[0] for each in contests[:most])]].tolist())
    )
    hidden = {metric: _hidden(tx, Series(source, metric), own) for metric in (CLICKS, IMPRESSIONS)}
    hidden_share = dict(zip(own.pages, divided(*hidden[CLICKS]), strict=True))

    def total(pair: int) -> QueryTotal:
        page, query = rows.pages[pairs.page[pair]], int(pairs.query[pair])
        return QueryTotal(
            page=page,
            query=texts[query],
            clicks=_known(pairs.clicks[pair]),
            impressions=_known(pairs.impressions[pair]),
            position=_known(pairs.position[pair]),
            competing_pages=tuple(
                rows.pages[pairs.page[each]] for each in rivals.get(query, ()) if each != pair
            ),
            page_hidden_share=_known(hidden_share.get(page, np.nan)),
        )

    return QueryList(
        source=source,
        days=days,
        known_days=int((own.coverage != QueryCoverage.UNKNOWN).any(axis=0).sum()),
        top_rows_only=bool((own.coverage == QueryCoverage.TOP_ROWS).any()),
        hidden_clicks=_known(divided(*hidden[CLICKS].sum(axis=1))),
        hidden_impressions=_known(divided(*hidden[IMPRESSIONS].sum(axis=1))),
        count=len(listed),
        queries=tuple(map(total, listed[:most].tolist())),
        competing_count=len(contests),
        competing=tuple(
            Contest(texts[pairs.query[each[0]]], tuple(map(total, each))) for each in contests[:most]
        ),
    )


@dataclass(frozen=True, eq=False)
class _Pairs:
    """The days added up, for each page and query."""

    page: Ints
    query: Ints
    clicks: Floats
    impressions: Floats
    position: Floats

    @classmethod
    def of(cls, rows: QueryRows) -> "_Pairs":
        added = rows.totals()
        added = added.only(np.lexsort((added.page, added.query)))
        return cls(added.page, added.query, added.clicks, added.impressions, added.position)

    def competing(self) -> Mask:
        shown = filled(self.impressions)
        least = np.maximum(_COMPETING_SHARE * np.bincount(self.query, shown), _COMPETING_IMPRESSIONS)
        is_sitelink = (self.position < _SITELINK_POSITION) & (self.clicks < _SITELINK_CTR * shown)
        counts = (shown >= least[self.query]) & ~is_sitelink
        competing: Mask = counts & (np.bincount(self.query, counts)[self.query] > 1)
        return competing


def _hidden(tx: Transaction, series: Series, rows: QueryRows) -> Floats:
    """For each page, what no query accounts for and its total, on the days for which both are known."""
    panel = load_panel(tx, series, since=rows.days.first)
    if panel is None:
        return np.zeros((2, len(rows.pages)))
    totals = cut(panel, rows.pages, rows.days).values
    known = ~np.isnan(totals) & (rows.coverage != QueryCoverage.UNKNOWN)
    values = filled(rows.clicks if series.metric == CLICKS else rows.impressions) * known[rows.page, rows.day]
    total = totals.sum(axis=1, where=known)
    return np.array([np.maximum(total - np.bincount(rows.page, values, len(total)), 0), total])


def _known(value: float | Floats) -> float | None:
    return None if isnan(value) else float(value)
