"""Rows by day, page and search query, in and out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
from sqlmodel import col, select

from tracker.days import ALL_DAYS, Span
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.sources.query_table import QUERY_METRICS, QueryTable
from tracker.sources.rows import jump_links, sum_cells
from tracker.stats.arrays import Floats, Ints
from tracker.stats.query_rows import QueryCoverage, QueryRows
from tracker.store.query_blocks import NO_ROWS, Block, read_block, read_blocks, replace_block
from tracker.store.query_texts import (
    ensure_queries,
    queries_where as queries_where,
    query_texts as query_texts,
)
from tracker.store.series import ensure_pages, page_ids
from tracker.store.site import adopt_site
from tracker.store.tables.queries import OverwrittenQueriesRow, QueryDayRow
from tracker.store.transaction import Transaction

_QUERY_BITS = 32  # A row's key is its page's id above its query's.


@dataclass(frozen=True)
class QueryDay:
    coverage: QueryCoverage
    """For the site as a whole. It is unknown if only some pages were fetched."""
    rows: int
    revision: int


def query_days(tx: Transaction, source: str, within: Span = ALL_DAYS) -> dict[date, QueryDay]:
    """The days on which any page's queries are known, oldest first."""
    day, coverage = col(QueryDayRow.day), col(QueryDayRow.site_coverage)
    query = select(day, coverage, col(QueryDayRow.rows), col(QueryDayRow.revision)).filter_by(source=source)
    query = query.where(day.between(within.first, within.last), coverage + QueryDayRow.pages > 0)
    return {
        each: QueryDay(QueryCoverage(site), rows, revision)
        for each, site, rows, revision in tx.session.exec(query.order_by(day))
    }


def load_queries(
    tx: Transaction,
    source: str,
    days: Span,
    pages: Collection[str] | None = None,
    queries: Collection[int] | None = None,
) -> QueryRows | None:
    """None if the source has no queries on those days.

    The pages are sorted: those that were named, or else those that have any of the rows. The rows come day by
    day, and a page's rows of one day are together.
    """
    if not query_days(tx, source, days):
        return None
    id_of = page_ids(tx)
    page_filter = None if pages is None else np.array([id_of[key] for key in pages if key in id_of], np.int64)
    query_filter = None if queries is None else np.fromiter(queries, np.int64)
    parts, listings = [], {}
    for day, block in read_blocks(tx, source, days):
        offset = (day - days.first).days
        page, query, numbers = block.rows(page_filter, query_filter)
        parts.append((page, query, np.full(len(page), offset), *numbers))
        listings[offset] = block.listing()
    page, *columns = (np.concatenate(column) for column in zip(*parts, strict=True))

    if pages is None:
        present = set(np.flatnonzero(np.bincount(page)).tolist())
        pages = [key for key, page_id in id_of.items() if page_id in present]
    keys = sorted(set(pages))
    # Pages that were never stored get ids that no block lists.
    ids = np.array([id_of.get(key, -1 - index) for index, key in enumerate(keys)], np.int64)
    coverage = np.zeros((len(keys), len(days)), np.int8)
    for offset, listing in listings.items():
        coverage[:, offset] = listing.coverage_of(ids)
    index_of = np.zeros(ids.max(initial=0) + 1, np.int64)
    index_of[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
    query, offsets, clicks, impressions, position = columns
    return QueryRows(keys, days, index_of[page], query, offsets, clicks, impressions, position, coverage)


def store_queries(
    tx: Transaction,
    source: str,
    table: QueryTable,
    *,
    fetched: Iterable[date] = (),
    overwritten: list[OverwrittenQueriesRow] | None = None,
) -> bool:
    """Returns whether anything changed.

    A complete day replaces what was stored for the table's pages. On any other an absent row is unknown, so
    the stored one stays. ``fetched`` names the days that a service was asked for: its answer speaks for them
    even without rows, and if it is about the whole site, also for the pages that it does not name.
    """
    rows, fetched = table.rows, set(fetched)
    site = adopt_site(tx, rows.addresses)
    keys = [site.key(address) for address in rows.addresses]
    id_of = ensure_pages(tx, keys)
    page_of_address = np.array([id_of[key] for key in keys], np.int64)
    own_pages, is_jump_link = np.unique(page_of_address), jump_links(rows.addresses)
    query_ids = ensure_queries(tx, table.queries)
    is_named = np.fromiter(map(bool, table.queries), bool, len(table.queries))

    changed = False
    for day in sorted(rows.days_with_rows | fetched):
        chosen = np.flatnonzero(rows.day == day.toordinal())
        chosen = chosen[is_named[table.query[chosen]]]
        address = rows.address[chosen]
        key = page_of_address[address] << _QUERY_BITS | query_ids[table.query[chosen]]
        key, cell = np.unique(key, return_inverse=True)
        columns = {name: rows.values[name][chosen] for name in QUERY_METRICS if name in rows.values}
        sums = sum_cells(cell, len(key), columns, is_jump_link[address])
        numbers = [sums.get(name, np.full(len(key), np.nan)) for name in (CLICKS, IMPRESSIONS, POSITION)]
        was_shown = (numbers[0] > 0) | (numbers[1] != 0)  # Exports list rows of zeros too.
        key, numbers = key[was_shown], [column[was_shown] for column in numbers]

        old = read_block(tx, source, day)
        coverage = QueryCoverage.COMPLETE if day in rows.complete_days else QueryCoverage.TOP_ROWS
        replaced = np.union1d(own_pages, old.pages) if rows.all_pages and day in fetched else own_pages
        new = _merged(old, key, numbers, coverage, replaced, rows.all_pages)
        changed |= replace_block(tx, source, day, old, new, overwritten)
    return changed


def forget_queries(tx: Transaction, source: str, days: Span, pages: Ints | None = None) -> set[date]:
    """Make them unknown, for those pages or for all. Returns the days that changed."""
    changed = set()
    for day in query_days(tx, source, days):
        old = read_block(tx, source, day)
        if replace_block(tx, source, day, old, NO_ROWS if pages is None else old.without(pages)):
            changed.add(day)
    return changed


def _merged(
    old: Block, key: Ints, numbers: list[Floats], coverage: QueryCoverage, own_pages: Ints, all_pages: bool
) -> Block:
    page, query, old_numbers = old.rows()
    old_key = page << _QUERY_BITS | query
    is_replaced = np.isin(page, own_pages) if coverage == QueryCoverage.COMPLETE else np.isin(old_key, key)
    key = np.concatenate([old_key[~is_replaced], key])
    order = np.argsort(key, kind="stable")
    numbers = [
        np.concatenate([kept[~is_replaced], new])[order]
        for kept, new in zip(old_numbers, numbers, strict=True)
    ]
    pages = np.union1d(old.pages, own_pages)
    known = old.coverage_of(pages)
    known = np.where(np.isin(pages, own_pages), np.maximum(known, coverage), known)
    site = max(old.site_coverage, coverage) if all_pages else old.site_coverage
    page, query = np.divmod(key[order], 1 << _QUERY_BITS)
    return Block.of(site, pages, known, page, query, numbers)
