"""Daily numbers in and out, a month of all pages at a time."""

from calendar import monthrange
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
from sqlmodel import col, delete, insert, select

from tracker.days import Span
from tracker.metrics import POSITION
from tracker.pages import SITE
from tracker.sources.rows import Rows, fold
from tracker.stats.arrays import Floats, Ints, Mask
from tracker.stats.panel import Panel
from tracker.store.series import (
    Coverage,
    Series,
    coverage,
    days_with_data,
    ensure_pages,
    ensure_series,
    page_ids,
    revision,
    series_id,
)
from tracker.store.site import adopt_site
from tracker.store.tables.daily import CoverageRow, MonthRow
from tracker.store.transaction import Transaction

_PACKED = np.dtype("<f8")


@dataclass(frozen=True, eq=False)
class _Delivery:
    """What a source or a file says about one month of one metric."""

    month: Span
    pages: Ints
    """The pages that have rows in the month."""
    values: Floats
    """Pages × days of the month. NaN where the row is absent or its value blank."""
    has_row: Mask
    days: Mapping[date, Coverage]
    """The days that it speaks of."""
    complete: Mask
    """Per day, whether an absent row means no traffic."""
    speaks_for: Ints | None
    """The pages whose stored values an absent row replaces. None is all of them."""


def month_of(day: date) -> Span:
    return Span.starting(day.replace(day=1), monthrange(day.year, day.month)[1])


def load_panel(
    tx: Transaction, series: Series, also: Iterable[str] = (), since: date = date.min
) -> Panel | None:
    """The days up to today of every stored page, and of the pages in ``also``. None if there are none."""
    scopes = days_with_data(tx, series)
    months = sorted({month_of(day) for day in scopes if day >= since})
    if not months:
        return None
    stored_id = series_id(tx, series)
    blocks = [_read_month(tx, stored_id, month) for month in months]
    key_of = {page_id: key for key, page_id in page_ids(tx).items()}
    held = np.unique(np.concatenate([ids for ids, _ in blocks]))
    pages = sorted({key_of[page_id] for page_id in held.tolist()}.union(also))
    row_of_key = {key: row for row, key in enumerate(pages)}
    rows = np.array([row_of_key[key_of[page_id]] for page_id in held.tolist()], np.int64)

    whole = Span(months[0].first, months[-1].last)
    # Laid out by day, because choosing controls reads a few weeks of every page.
    values = np.tile(_absent_page(series, whole, scopes)[:, None], len(pages)).T
    for month, (ids, block) in zip(months, blocks, strict=True):
        offset = (month.first - whole.first).days
        values[rows[np.searchsorted(held, ids)], offset : offset + len(month)] = block
    first, last = max(min(scopes), since, whole.first), max(scopes)
    return Panel(pages, first, values[:, (first - whole.first).days : (last - whole.first).days + 1])


def store_rows(
    tx: Transaction,
    source: str,
    rows: Rows,
    *,
    segment: str = "",
    fetched: Iterable[date] = (),
    empty_days_are_zero: bool = False,
) -> bool:
    """Returns whether anything changed.

    ``fetched`` names the days that a service was asked for. Its answer replaces all that was stored for
    them, while a file never erases a page that it does not name.
    """
    site = adopt_site(tx, rows.addresses)
    keys = [site.key(address) for address in rows.addresses]
    if keys == [SITE]:
        segment = SITE  # Apart from the pages, or their coverage would make its missing days zeros.
    id_of = ensure_pages(tx, keys)
    page_of_address = np.array([id_of[key] for key in keys], np.int64)

    with_rows = rows.days_with_rows
    complete = rows.complete_days if empty_days_are_zero else rows.complete_days & with_rows
    scopes = dict.fromkeys(fetched, Coverage.EMPTY)
    speaks_for = None if scopes and rows.all_pages else np.unique(page_of_address)
    scopes |= dict.fromkeys(with_rows, Coverage.PAGES)
    scopes |= dict.fromkeys(complete, Coverage.SITE if rows.all_pages else Coverage.PAGES)

    months = sorted({month_of(day) for day in scopes})
    changed = False
    for month, grid in zip(months, fold(rows, page_of_address, months), strict=True):
        days = {day: scopes[day] for day in month if day in scopes}
        is_complete = np.array([day in complete for day in month])
        for metric, values in grid.values.items():
            delivery = _Delivery(month, grid.pages, values, grid.has_row, days, is_complete, speaks_for)
            changed |= _merge_month(tx, Series(source, metric, segment), delivery)
    return changed


def _merge_month(tx: Transaction, series: Series, delivery: _Delivery) -> bool:
    """Lay a delivery over what is stored, day by day. Returns whether anything changed."""
    stored_id = ensure_series(tx, series)
    month, scopes = delivery.month, coverage(tx, series)
    old_ids, old_values = _read_month(tx, stored_id, month)
    ids = np.union1d(old_ids, delivery.pages)
    if delivery.speaks_for is not None and Coverage.PAGES in delivery.days.values():
        ids = np.union1d(ids, delivery.speaks_for)  # Coverage cannot vouch for their zeros, so store them.
    before = np.tile(_absent_page(series, month, scopes), (len(ids), 1))
    before[np.searchsorted(ids, old_ids)] = old_values
    after = _merged(before, ids, delivery, _nothing(series))

    differs = (before != after) & ~(np.isnan(before) & np.isnan(after))
    is_news = differs.any(axis=1) | (np.isin(ids, delivery.pages) & ~np.isin(ids, old_ids))
    _write_month(tx, stored_id, month, ids[is_news], after[is_news])
    changed_days = differs.any(axis=0)
    widened = {
        day: min(scope, scopes.get(day, scope), key=list(Coverage).index)
        for day, scope in delivery.days.items()
    }
    revised = {
        day: scope for day, scope in widened.items() if scope != scopes.get(day) or changed_days[day.day - 1]
    }
    _write_coverage(tx, stored_id, revised)
    return bool(revised)


def narrow_coverage(tx: Transaction, series: Series) -> None:
    """Record that the stored days never spoke for the whole site, only for the pages that they hold."""
    stored_id, scopes = ensure_series(tx, series), coverage(tx, series)
    whole_site = [day for day, scope in scopes.items() if scope == Coverage.SITE]
    held = np.array(tx.session.exec(select(MonthRow.page_id).filter_by(series_id=stored_id).distinct()).all())
    for month in sorted({month_of(day) for day in whole_site}):
        # Coverage will no longer vouch for the zeros of a page without rows that month.
        quiet = np.setdiff1d(held, _read_month(tx, stored_id, month)[0])
        _write_month(
            tx, stored_id, month, quiet, np.tile(_absent_page(series, month, scopes), (len(quiet), 1))
        )
    _write_coverage(tx, stored_id, dict.fromkeys(whole_site, Coverage.PAGES))


def _merged(before: Floats, ids: Ints, delivery: _Delivery, nothing: float) -> Floats:
    rows = np.searchsorted(ids, delivery.pages)
    absent = np.ones(before.shape, bool)
    absent[rows] = ~delivery.has_row
    spoken_for = np.isin(ids, ids if delivery.speaks_for is None else delivery.speaks_for)
    whole_site = np.array([delivery.days.get(day) == Coverage.SITE for day in delivery.month])
    emptied = (spoken_for[:, None] & delivery.complete) | (np.isnan(before) & whole_site)
    after = np.where(absent & emptied, nothing, before)
    after[rows] = np.where(np.isnan(delivery.values), after[rows], delivery.values)
    return after


def _nothing(series: Series) -> float:
    """The value of a day without traffic. Such a day has no position."""
    return np.nan if series.metric == POSITION else 0.0


def _absent_page(series: Series, days: Span, scopes: Mapping[date, Coverage]) -> Floats:
    return np.array([_nothing(series) if scopes.get(day) == Coverage.SITE else np.nan for day in days])


def _number(month: Span) -> int:
    return month.first.year * 100 + month.first.month


def _read_month(tx: Transaction, stored_id: int | None, month: Span) -> tuple[Ints, Floats]:
    query = select(MonthRow.page_id, MonthRow.packed).filter_by(series_id=stored_id, month=_number(month))
    rows = tx.session.connection().execute(query).all()
    ids, packed = zip(*rows, strict=True) if rows else ((), ())
    return np.array(ids, np.int64), np.frombuffer(b"".join(packed), _PACKED).reshape(len(rows), len(month))


def _write_month(tx: Transaction, stored_id: int, month: Span, ids: Ints, values: Floats) -> None:
    place = f"{stored_id:d}, {_number(month):d}"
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


def _write_coverage(tx: Transaction, stored_id: int, scopes: Mapping[date, Coverage]) -> None:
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
