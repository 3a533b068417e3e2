"""What the latest imports overwrote, kept so that they can be taken back exactly."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from io import BytesIO

import numpy as np
from sqlmodel import col, delete, select

from tracker.days import Span, month_of
from tracker.stats.arrays import Floats, Ints
from tracker.store.months import (
    absent_page,
    delete_rows,
    month_number,
    read_month,
    values_of,
    write_coverage,
    write_month,
)
from tracker.store.query_blocks import Block, write_block
from tracker.store.series import Coverage, Series, coverage, ensure_series
from tracker.store.tables.daily import OverwrittenRow, SeriesRow
from tracker.store.tables.queries import OverwrittenQueriesRow
from tracker.store.transaction import Transaction

KEPT_IMPORTS = 10

_TABLES = OverwrittenRow, OverwrittenQueriesRow


@dataclass(frozen=True)
class Overwritten:
    months: list[OverwrittenRow] = field(default_factory=list)
    queries: list[OverwrittenQueriesRow] = field(default_factory=list)


def overwrite(
    tx: Transaction,
    series: Series,
    month: Span,
    ids: Ints,
    values: Floats,
    scopes: Mapping[date, Coverage],
    overwritten: Overwritten | None = None,
) -> None:
    """Write some pages' month. ``scopes`` names every day that changes.

    An import passes ``overwritten``, to collect what was there. Any other writer makes those days its own,
    so that no undo brings back what it replaced or removed.
    """
    stored_id = ensure_series(tx, series)
    place = {"series_id": stored_id, "month": month_number(month)}
    if overwritten is None:
        taken = set(map(str, scopes))
        for row in tx.session.exec(select(OverwrittenRow).filter_by(**place)):
            row.days = {day: None if day in taken else scope for day, scope in row.days.items()}
    elif scopes or len(ids):
        old_scopes, (held, old_values) = coverage(tx, series, month), read_month(tx, stored_id, month)
        is_written = np.isin(held, ids)
        days: dict[str, str | None] = {
            str(day): old_scopes.get(day, Coverage.DROPPED).value for day in scopes
        }
        packed = _pack(held, held[is_written], old_values[is_written])
        overwritten.months.append(OverwrittenRow(**place, days=days, packed=packed))
    write_month(tx, stored_id, month, ids, values)
    write_coverage(tx, stored_id, scopes)


def keep_for_undo(tx: Transaction, entry_id: int, overwritten: Overwritten) -> None:
    for rows in (overwritten.months, overwritten.queries):
        for row in rows:
            row.entry_id = entry_id
        tx.session.add_all(rows)
    for older in undoable(tx)[:-KEPT_IMPORTS]:
        _discard(tx, older)


def undoable(tx: Transaction) -> list[int]:
    """The journal's entries of the imports that can be taken back, oldest first."""
    return sorted({each for table in _TABLES for each in tx.session.exec(select(table.entry_id).distinct())})


def take_back(tx: Transaction, entry_id: int) -> tuple[set[date], set[date]]:
    """Returns the days that were put back, and those that another writer has changed since."""
    restored, left = set[date](), set[date]()
    query = select(OverwrittenRow).filter_by(entry_id=entry_id).order_by(col(OverwrittenRow.id).desc())
    for row in tx.session.exec(query).all():
        days = {date.fromisoformat(day): scope for day, scope in row.days.items()}
        scopes = {day: Coverage(scope) for day, scope in days.items() if scope}
        _put_back(tx, row, scopes)
        restored |= scopes.keys()
        left |= days.keys() - scopes.keys()
    days_query = select(OverwrittenQueriesRow).filter_by(entry_id=entry_id)
    for kept in tx.session.exec(days_query.order_by(col(OverwrittenQueriesRow.id).desc())).all():
        if kept.packed is not None:
            write_block(tx, kept.source, kept.day, Block.unpacked(kept.packed))
        (left if kept.packed is None else restored).add(kept.day)
    _discard(tx, entry_id)
    return restored, left


def _put_back(tx: Transaction, row: OverwrittenRow, scopes: dict[date, Coverage]) -> None:
    named = tx.session.get_one(SeriesRow, row.series_id)
    series, month = (
        Series(named.source, named.metric, named.segment),
        month_of(date(*divmod(row.month, 100), 1)),
    )
    held, written, old_values = _unpack(row.packed)
    absent = absent_page(series, month, coverage(tx, series, month) | scopes)
    ids, values = read_month(tx, row.series_id, month)
    is_new = ~np.isin(ids, held)
    is_changed = is_new | np.isin(ids, written)
    is_restored = is_changed[:, None] & np.array([day in scopes for day in month])
    values = np.where(is_restored, values_of(ids, written, old_values, absent), values)
    is_needless = is_new & np.isclose(values, absent, rtol=0, atol=0, equal_nan=True).all(axis=1)
    write_month(tx, row.series_id, month, ids[is_changed & ~is_needless], values[is_changed & ~is_needless])
    delete_rows(tx, row.series_id, month, ids[is_needless])
    write_coverage(tx, row.series_id, scopes)


def _discard(tx: Transaction, entry_id: int) -> None:
    for table in _TABLES:
        tx.session.exec(delete(table).filter_by(entry_id=entry_id))


def _pack(*arrays: Ints | Floats) -> bytes:
    with BytesIO() as file:
        for array in arrays:
            np.save(file, array)
        return zlib.compress(file.getvalue(), level=1)


def _unpack(packed: bytes) -> tuple[Ints, Ints, Floats]:
    with BytesIO(zlib.decompress(packed)) as file:
        return np.load(file), np.load(file), np.load(file)
