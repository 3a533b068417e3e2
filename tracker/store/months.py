"""How daily numbers are kept: a block for each month, and coverage to say what a page's absence means."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import compress

import numpy as np
from sqlmodel import col, delete, insert, select

from tracker.days import Span, month_of
from tracker.metrics import POSITION
from tracker.stats.arrays import Floats, Ints, Mask
from tracker.store.month_blocks import MonthBlock
from tracker.store.packing import pack, unpack
from tracker.store.series import Coverage, Series, coverage, page_ids, revision, series_id
from tracker.store.tables.daily import CoverageRow, MonthRow
from tracker.store.transaction import Transaction


def months_of(days: Iterable[date]) -> list[Span]:
    return sorted(map(month_of, {day.replace(day=1) for day in days}))


def no_traffic(series: Series) -> float:
    """The value of a day without traffic. Such a day has no position."""
    return np.nan if series.metric == POSITION else 0.0


def absent_page(series: Series, days: Span, scopes: Mapping[date, Coverage]) -> Floats:
    return np.array([no_traffic(series) if scopes.get(day) == Coverage.SITE else np.nan for day in days])


def values_of(wanted: Ints, ids: Ints, values: Floats, absent: Floats) -> Floats:
    """A row for each wanted page: its own, or else that of an absent page."""
    rows = np.tile(absent, (len(wanted), 1))
    _, here, there = np.intersect1d(wanted, ids, assume_unique=True, return_indices=True)
    rows[here] = values[there]
    return rows


def month_number(month: Span) -> int:
    return month.first.year * 100 + month.first.month


def read_block(tx: Transaction, stored_id: int | None, month: Span) -> tuple[Ints, MonthBlock]:
    """The ids of the pages that have a row, ascending, and their values."""
    query = select(MonthRow.pages, MonthRow.packed).filter_by(series_id=stored_id, month=month_number(month))
    if row := tx.session.exec(query).first():
        return unpack(row[0])[0].astype(np.int64), MonthBlock.unpacked(row[1])
    return np.zeros(0, np.int64), MonthBlock.of(np.zeros((0, len(month))))


def read_month(tx: Transaction, stored_id: int | None, month: Span) -> tuple[Ints, Floats]:
    ids, block = read_block(tx, stored_id, month)
    return ids, block.grid()


def write_month(tx: Transaction, stored_id: int, month: Span, ids: Ints, values: Floats) -> None:
    """Other pages' rows stay."""
    if len(ids):
        old_ids, old = read_block(tx, stored_id, month)
        kept = np.flatnonzero(~np.isin(old_ids, ids))
        ids = np.concatenate([old_ids[kept], ids])
        order = np.argsort(ids, kind="stable")
        _replace_month(tx, stored_id, month, ids[order], np.vstack([old.grid(kept), values])[order])


def delete_rows(tx: Transaction, stored_id: int, month: Span, ids: Ints) -> None:
    if len(ids):
        old_ids, old = read_block(tx, stored_id, month)
        kept = np.flatnonzero(~np.isin(old_ids, ids))
        _replace_month(tx, stored_id, month, old_ids[kept], old.grid(kept))


def _replace_month(tx: Transaction, stored_id: int, month: Span, ids: Ints, values: Floats) -> None:
    place, connection = {"series_id": stored_id, "month": month_number(month)}, tx.session.connection()
    connection.execute(delete(MonthRow).filter_by(**place))
    if len(ids):
        pages = pack(ids, np.ravel(~np.isnan(values).all(axis=1)))
        connection.execute(
            insert(MonthRow), {**place, "pages": pages, "packed": MonthBlock.of(values).packed()}
        )


def write_coverage(tx: Transaction, stored_id: int, scopes: Mapping[date, Coverage]) -> None:
    if not scopes:
        return
    shared = {"series_id": stored_id, "revision": revision(tx) + 1}
    connection = tx.session.connection()
    connection.execute(
        delete(CoverageRow).filter_by(series_id=stored_id).where(col(CoverageRow.day).in_(scopes))
    )
    connection.execute(
        insert(CoverageRow), [{**shared, "day": day, "scope": scope.value} for day, scope in scopes.items()]
    )


def stored_months(tx: Transaction, series: Series) -> Iterator[tuple[Span, Floats]]:
    """One at a time, days after today included, so that even twenty years fit in memory."""
    stored_id = series_id(tx, series)
    for month in months_of(coverage(tx, series)):
        yield month, read_month(tx, stored_id, month)[1]


def days_with_traffic(tx: Transaction, series: Series) -> set[date]:
    months = stored_months(tx, series)
    return {day for month, values in months for day in days_where(month, np.nan_to_num(values) != 0)}


def days_where(days: Span, cells: Mask) -> set[date]:
    """Those on which any page's cell is true."""
    return set(compress(days, np.any(cells, axis=0).flat))


def pages_in(tx: Transaction, series: Series) -> list[str]:
    """Those of which any day is known."""
    held = set(held_pages(tx, series, only_known=True).tolist())
    return sorted(key for key, page_id in page_ids(tx).items() if page_id in held)


def held_pages(tx: Transaction, series: Series, *, only_known: bool = False) -> Ints:
    listed = map(unpack, tx.session.exec(select(MonthRow.pages).filter_by(series_id=series_id(tx, series))))
    ids = [each[is_known > 0] if only_known else each for each, is_known in listed]
    return np.flatnonzero(np.bincount(np.concatenate([np.zeros(0, np.int64), *ids])))
