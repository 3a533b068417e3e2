"""How query rows are kept: a source's day is one block of columns, sorted by page and query."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
from sqlmodel import col, delete, insert, select, update

from tracker.days import Span
from tracker.metrics import CLICKS
from tracker.stats.arrays import Floats, Ints
from tracker.stats.query_rows import QueryCoverage
from tracker.store.packing import Array, pack, runs, unpack
from tracker.store.series import revision
from tracker.store.tables.queries import OverwrittenQueriesRow, QueryDayRow
from tracker.store.transaction import Transaction

_POSITION_STEPS = 1_000_000  # As a whole number of these, a position takes four bytes.


@dataclass(frozen=True, eq=False)
class Block:
    """It is not compressed, so a measurement takes a few pages out of hundreds of days at little cost."""

    site_coverage: QueryCoverage
    """Of the pages that are not listed."""
    pages: Array
    """Ids, ascending."""
    coverage: Array
    sizes: Array
    """Per page, its number of rows."""
    columns: list[Array]
    """Per row: the query's id, clicks, impressions, and the position in steps, or 0 for none."""

    @classmethod
    def of(
        cls, site: QueryCoverage, pages: Ints, coverage: Array, page: Ints, query: Ints, numbers: list[Floats]
    ) -> "Block":
        """The rows are sorted by page and query, and ``pages`` has all of theirs."""
        sizes = np.bincount(np.searchsorted(pages, page), minlength=len(pages))
        listed = (sizes > 0) | (coverage != site)
        clicks, impressions, position = numbers
        steps = np.round(np.nan_to_num(position) * _POSITION_STEPS)
        return cls(site, pages[listed], coverage[listed], sizes[listed], [query, clicks, impressions, steps])

    @classmethod
    def unpacked(cls, packed: bytes) -> "Block":
        site, pages, coverage, sizes, *columns = unpack(packed)
        return cls(QueryCoverage(int(site)), pages, coverage, sizes, columns)

    def packed(self) -> bytes:
        return pack(np.array(self.site_coverage), self.pages, self.coverage, self.sizes, *self.columns)

    def listing(self) -> "Block":
        """Its coverage alone, which holds on to none of the bytes that were read."""
        return Block(self.site_coverage, self.pages.copy(), self.coverage.copy(), _NONE, [])

    def coverage_of(self, pages: Ints) -> Array:
        coverage = np.full(len(pages), self.site_coverage, np.int8)
        if len(self.pages):
            places = np.searchsorted(self.pages, pages).clip(max=len(self.pages) - 1)
            is_listed = self.pages[places] == pages
            coverage[is_listed] = self.coverage[places[is_listed]]
        return coverage

    def sums(self, metric: str, pages: Ints) -> Floats:
        """The clicks or impressions of each of these ascending pages. NaN if its queries are unknown."""
        page, _, (clicks, impressions, _) = self.rows(pages)
        sums = np.bincount(
            np.searchsorted(pages, page), clicks if metric == CLICKS else impressions, len(pages)
        )
        return np.where(self.coverage_of(pages) == QueryCoverage.UNKNOWN, np.nan, sums)

    def without(self, pages: Ints) -> "Block":
        """Their queries become unknown."""
        listed = np.union1d(self.pages, pages)
        coverage = np.where(np.isin(listed, pages), QueryCoverage.UNKNOWN, self.coverage_of(listed))
        return Block.of(self.site_coverage, listed, coverage, *self.rows(np.setdiff1d(self.pages, pages)))

    def rows(self, pages: Ints | None = None, queries: Ints | None = None) -> tuple[Ints, Ints, list[Floats]]:
        """The page, the query and the numbers of each row, or only of those pages and queries."""
        listed = np.arange(len(self.pages)) if pages is None else np.flatnonzero(np.isin(self.pages, pages))
        page = np.repeat(self.pages[listed].astype(np.int64), self.sizes[listed].astype(np.int64))
        chosen = np.arange(len(page)) if pages is None else runs(self.sizes, listed)
        if queries is not None:
            is_wanted = np.flatnonzero(np.isin(self.columns[0][chosen], queries, kind="table"))
            page, chosen = page[is_wanted], chosen[is_wanted]
        clicks, impressions, steps = (column[chosen].astype(np.float64) for column in self.columns[1:])
        position = np.where(steps > 0, steps / _POSITION_STEPS, np.nan)
        return page, self.columns[0][chosen].astype(np.int64), [clicks, impressions, position]


_NONE = np.zeros(0, np.int64)
NO_ROWS = Block(QueryCoverage.UNKNOWN, _NONE, _NONE, _NONE, [_NONE] * 4)


def read_block(tx: Transaction, source: str, day: date) -> Block:
    packed = tx.session.exec(select(QueryDayRow.packed).filter_by(source=source, day=day)).first()
    return NO_ROWS if packed is None else Block.unpacked(packed)


def read_blocks(tx: Transaction, source: str, days: Span) -> Iterator[tuple[date, Block]]:
    """Oldest first, and one at a time."""
    day = col(QueryDayRow.day)
    rows = (
        select(day, col(QueryDayRow.packed))
        .filter_by(source=source)
        .where(day.between(days.first, days.last))
    )
    for each, packed in tx.session.connection().execute(rows.order_by(day).execution_options(yield_per=8)):
        yield each, Block.unpacked(packed)


def replace_block(
    tx: Transaction,
    source: str,
    day: date,
    old: Block,
    new: Block,
    kept: list[OverwrittenQueriesRow] | None = None,
) -> bool:
    """Returns whether they differ.

    An import passes ``kept``, to collect what was there. Any other writer makes the day its own, so that no
    undo brings back what it replaced or removed.
    """
    if (before := old.packed()) == new.packed():
        return False
    if kept is None:
        tx.session.exec(update(OverwrittenQueriesRow).filter_by(source=source, day=day).values(packed=None))
    else:
        kept.append(OverwrittenQueriesRow(source=source, day=day, packed=before))
    write_block(tx, source, day, new)
    return True


def write_block(tx: Transaction, source: str, day: date, block: Block) -> None:
    row = {
        "revision": revision(tx) + 1,
        "site_coverage": int(block.site_coverage),
        "pages": int(np.count_nonzero(block.coverage)),
        "rows": len(block.columns[0]),
        "packed": block.packed(),
    }
    tx.session.exec(delete(QueryDayRow).filter_by(source=source, day=day))
    tx.session.connection().execute(insert(QueryDayRow), {"source": source, "day": day, **row})
