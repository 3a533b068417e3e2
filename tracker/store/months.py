"""How daily numbers are kept: a row for each page's month, and coverage to say what no row means."""

from calendar import monthrange
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import compress

import numpy as np
from sqlalchemy import bindparam
from sqlmodel import col, delete, insert, select

from tracker.days import Span
from tracker.metrics import POSITION
from tracker.stats.arrays import Floats, Ints, Mask
from tracker.store.series import Coverage, Series, coverage, revision, series_id
from tracker.store.tables.daily import CoverageRow, MonthRow
from tracker.store.transaction import Transaction

_PACKED = np.dtype("<f8")


def month_of(day: date) -> Span:
    return Span.starting(day.replace(day=1), monthrange(day.year, day.month)[1])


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


def read_month(tx: Transaction, stored_id: int | None, month: Span) -> tuple[Ints, Floats]:
    query = select(MonthRow.page_id, MonthRow.packed).filter_by(
        series_id=stored_id, month=month_number(month)
    )
    rows = tx.session.connection().execute(query).all()
    ids, packed = zip(*rows, strict=True) if rows else ((), ())
    return np.array(ids, np.int64), np.frombuffer(b"".join(packed), _PACKED).reshape(len(rows), len(month))


def write_month(tx: Transaction, stored_id: int, month: Span, ids: Ints, values: Floats) -> None:
    place = f"{stored_id:d}, {month_number(month):d}"
    connection = tx.session.connection()
    # Straight to the driver: a large import writes half a million of these.
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    rows = [(page, days.tobytes()) for page, days in zip(ids.tolist(), values.astype(_PACKED), strict=True)]
    if rows:
        connection.exec_driver_sql(
            f"INSERT INTO daily (series_id, month, page_id, packed) VALUES ({place}, {mark}, {mark}) "
            "ON CONFLICT (series_id, month, page_id) DO UPDATE SET packed = excluded.packed",
            rows,
        )


def delete_rows(tx: Transaction, stored_id: int, month: Span, ids: Ints) -> None:
    rows = delete(MonthRow).filter_by(series_id=stored_id, month=month_number(month))
    if len(ids):
        chosen = rows.where(col(MonthRow.page_id) == bindparam("page"))
        tx.session.connection().execute(chosen, [{"page": page} for page in ids.tolist()])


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
