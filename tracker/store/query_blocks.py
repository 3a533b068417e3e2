"""How query rows are kept: a source's day is one block of columns, sorted by page and query."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from sqlmodel import delete, insert, select, update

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

    def coverage_of(self, pages: Ints) -> Array:
        coverage = np.full(len(pages), self.site_coverage, np.int8)
        _, here, there = np.intersect1d(pages, self.pages, assume_unique=True, return_indices=True)
        coverage[here] = self.coverage[there]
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
        chosen = runs(self.sizes, listed)
        if queries is not None:
            is_wanted = np.isin(self.columns[0][chosen], queries)
            page, chosen = page[is_wanted], chosen[is_wanted]
        clicks, impressions, steps = (column[chosen].astype(np.float64) for column in self.columns[1:])
        position = np.where(steps > 0, steps / _POSITION_STEPS, np.nan)
        return page, self.columns[0][chosen].astype(np.int64), [clicks, impressions, position]


_NONE = np.zeros(0, np.int64)
NO_ROWS = Block(QueryCoverage.UNKNOWN, _NONE, _NONE, _NONE, [_NONE] * 4)


def read_block(tx: Transaction, source: str, day: date) -> Block:
    packed = tx.session.exec(select(QueryDayRow.packed).filter_by(source=source, day=day)).first()
    return NO_ROWS if packed is None else Block.unpacked(packed)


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
