"""Keep each hypothesis's traits up to date. They are stored, since finding a page's main query is dear."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from zlib import crc32

import numpy as np
from sqlmodel import func, select

from tracker.days import BASELINE_DAYS, Span
from tracker.hypotheses.frames import baseline_before
from tracker.hypotheses.live.page_diff import before_and_after
from tracker.hypotheses.live.snapshots import snapshots_of
from tracker.hypotheses.live.status import is_watched
from tracker.hypotheses.load import TRAITS_FACT, list_hypotheses
from tracker.hypotheses.models import WORDED_KINDS, Hypothesis, Trait, kinds_of
from tracker.hypotheses.query_filters import EXACT
from tracker.hypotheses.traits.text import Brand, is_worded, read_traits, usual_ending
from tracker.stats.arrays import filled
from tracker.stats.query_rows import QueryRows
from tracker.store.json_columns import encode
from tracker.store.query_rows import QueryDay, load_queries, query_days, query_texts
from tracker.store.site import site_for
from tracker.store.tables.hypotheses import HypothesisRow
from tracker.store.tables.live import SnapshotRow
from tracker.store.transaction import Transaction

_BRAND_FACT = "brand"  # As it was when the traits were last read.
_GROUP_SHARE = 0.8  # Of a group's pages must have a trait.
_CLICKS_PER_IMPRESSION = 0.01  # So that a stray click does not make a query the main one.
_LEADING_QUERIES = 20  # The first of these that is not the brand's is the main one.


@dataclass(frozen=True)
class _Rewrite:
    """The text typed for a group has no ``page``."""

    page: str | None
    before: str
    after: str


def update_traits(tx: Transaction, ids: Collection[int] | None) -> None:
    """Read again those whose text, brand or queries have changed, or whose live pages may have."""
    stored, brand = tx.fact(TRAITS_FACT) or {}, _brand(tx)
    if tx.fact(_BRAND_FACT) != encode(brand):
        tx.remember(_BRAND_FACT, encode(brand))
        ids = None
    tests = list_hypotheses(tx, ids)
    last_look = tx.session.exec(select(func.max(SnapshotRow.id))).one()
    queries = _MainQueries(tx, brand)

    def fingerprint(test: Hypothesis) -> int:
        look = last_look if is_watched(test, tx.today) else bool(last_look)
        said = test.change, test.pages, test.changed_on, test.before, test.after
        return crc32(repr((*said, brand, look, queries.version(test))).encode())

    stale = [test for test in tests if stored.get(str(test.id), {}).get("inputs") != fingerprint(test)]
    rewrites = {test.id: _rewrites(tx, test) if is_worded(test.change) else [] for test in stale}
    main = queries.of([test for test in stale if any(each.page for each in rewrites[test.id])])
    read = {
        str(test.id): {
            "inputs": fingerprint(test),
            "traits": _shared_traits(rewrites[test.id], brand, main.get(test.id, {})),
        }
        for test in stale
    }
    if read:
        tx.remember(TRAITS_FACT, stored | read)


def _brand(tx: Transaction) -> Brand:
    """The config's terms. Without any, the site's host and what its old titles usually ended with."""
    if terms := tuple(filter(str.strip, tx.config.brand_terms)):
        return Brand(terms=terms)
    host = site_for(tx).host or ""
    rows = tx.session.exec(select(HypothesisRow.pages, HypothesisRow.change, HypothesisRow.before))
    titles = {tuple(pages): old for pages, change, old in rows if old and "title" in kinds_of(change)}
    names = (host, *host.split(".")[:-1], usual_ending(titles.values()))
    return Brand(names=tuple(filter(None, names)))


def _rewrites(tx: Transaction, test: Hypothesis) -> list[_Rewrite]:
    """What the live pages showed, or else the recorded text. Of a bundle, the title counts first.

    The live text comes first, because people leave the site's name out of what they type.
    """
    field = replace(test, change=next(kind for kind in WORDED_KINDS if kind in test.kinds))
    texts = ((page, *before_and_after(field, looks)) for page, looks in snapshots_of(tx, test.pages).items())
    seen = [_Rewrite(page, old, new) for page, old, new in texts if old is not None and new is not None]
    if test.before is None or test.after is None or 2 * len(seen) >= len(test.pages):
        return seen
    return [_Rewrite(test.pages[0] if len(test.pages) == 1 else None, test.before, test.after)]


def _shared_traits(rewrites: Sequence[_Rewrite], brand: Brand, queries: Mapping[str, str]) -> list[Trait]:
    counts = Counter(
        trait
        for each in rewrites
        for trait in read_traits(each.before, each.after, brand, queries.get(each.page or ""))
    )
    return [trait for trait in Trait if counts[trait] >= max(1, _GROUP_SHARE * len(rewrites))]


class _MainQueries:
    """What brought each page the most in the weeks before its change, so no result has a say in it."""

    def __init__(self, tx: Transaction, brand: Brand) -> None:
        self._tx, self._brand = tx, brand
        self._days = cache(partial(query_days, tx))

    def version(self, test: Hypothesis) -> int:
        held = self._held(test)
        return sum(held[day].revision + 1 for day in self._baseline(test) if day in held)

    def of(self, tests: Sequence[Hypothesis]) -> dict[int, dict[str, str]]:
        """By test and page. Reading a day costs the same for many pages, so a month's tests share it."""
        found, months = {}, defaultdict(list)
        for test in tests:
            if query := test.frame.filters.get(EXACT):
                found[test.id] = dict.fromkeys(test.pages, query)
            elif self.version(test):
                months[test.frame.source or "", self._baseline(test).last.replace(day=1)].append(test)
        for (source, _), its_tests in months.items():
            baselines = sorted(map(self._baseline, its_tests))
            pages = {page for test in its_tests for page in test.pages}
            if rows := load_queries(self._tx, source, Span(baselines[0].first, baselines[-1].last), pages):
                for test in its_tests:
                    found[test.id] = self._by_page(rows.within(self._baseline(test)), set(test.pages))
        return found

    def _held(self, test: Hypothesis) -> dict[date, QueryDay]:
        return self._days(test.frame.source or "")

    def _baseline(self, test: Hypothesis) -> Span:
        """Of a change that is later than the data, their last days stand in for it."""
        last = baseline_before(test.changed_on or self._tx.today).last
        return Span.ending(min(last, next(reversed(self._held(test)), last)), BASELINE_DAYS)

    def _by_page(self, rows: QueryRows, pages: Collection[str]) -> dict[str, str]:
        worth, leading = filled(rows.clicks) + _CLICKS_PER_IMPRESSION * filled(rows.impressions), {}
        for index, page in enumerate(rows.pages):
            if page in pages:
                ids, which = np.unique(rows.query[own := rows.page == index], return_inverse=True)
                order = np.argsort(-np.bincount(which, worth[own]), kind="stable")
                leading[page] = ids[order[:_LEADING_QUERIES]].tolist()
        texts = query_texts(self._tx, {each for ids in leading.values() for each in ids})
        return {
            page: next((texts[each] for each in ids if not self._brand.is_in(texts[each])), "")
            for page, ids in leading.items()
        }
