"""Which sources, metrics, pages and days the database holds."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from urllib.parse import urlencode

from sqlmodel import bindparam, col, exists, func, insert, select

from tracker.days import ALL_DAYS, Span
from tracker.store.journal import version_of
from tracker.store.memory import Watched
from tracker.store.tables.daily import CoverageRow, PageRow, SeriesRow, SourceRow
from tracker.store.tables.queries import QueryDayRow
from tracker.store.transaction import PAGES, Transaction


class Coverage(StrEnum):
    """What a fetched day speaks for."""

    SITE = "site"  # Every page: one with no row had no traffic.
    PAGES = "pages"  # Only the pages that have a value.
    EMPTY = "empty"  # Nothing: the source had no rows at all.
    DROPPED = "dropped"  # As if never fetched. It is kept for its revision alone.


_IS_KEPT = col(CoverageRow.scope) != Coverage.DROPPED.value
_SOURCES = Watched(select(SourceRow))
_REVISIONS = [
    select(func.max(row.revision)).where(col(row.day) <= bindparam("through"))
    for row in (CoverageRow, QueryDayRow)
]


@dataclass(frozen=True)
class Series:
    """``segment`` is empty for all traffic by page, ``SITE`` for the site's totals, or spells filters."""

    source: str
    metric: str
    segment: str = ""


def segment_of(filters: Mapping[str, str]) -> str:
    return urlencode(sorted(filters.items()))


def series_id(tx: Transaction, series: Series) -> int | None:
    return tx.session.exec(select(SeriesRow.id).filter_by(**vars(series))).first()


def ensure_series(tx: Transaction, series: Series) -> int:
    if (known := series_id(tx, series)) is not None:
        return known
    row = SeriesRow(**vars(series))
    tx.session.add(row)
    tx.session.flush()
    return row.id


def all_series(tx: Transaction) -> list[Series]:
    """In the order of arrival, without those that were dropped whole."""
    is_held = exists().where(col(CoverageRow.series_id) == SeriesRow.id, _IS_KEPT)
    rows = tx.session.exec(select(SeriesRow).where(is_held).order_by(col(SeriesRow.id)))
    return [Series(row.source, row.metric, row.segment) for row in rows]


def stored_metrics(tx: Transaction) -> dict[str, list[str]]:
    """Each source that has data, in the order of arrival, with its metrics."""
    metrics: dict[str, list[str]] = {}
    for row in all_series(tx):
        if row.metric not in metrics.setdefault(row.source, []):
            metrics[row.source].append(row.metric)
    return metrics


def sources_with_queries(tx: Transaction) -> set[str]:
    return set(tx.session.exec(select(QueryDayRow.source).where(QueryDayRow.rows > 0).distinct()))


def source_rows(tx: Transaction) -> dict[str, SourceRow]:
    return {row.name: row for row in tx.session.exec(select(SourceRow).order_by(col(SourceRow.id)))}


def ensure_source(tx: Transaction, name: str) -> SourceRow:
    row = source_rows(tx).get(name) or SourceRow(name=name)
    tx.session.add(row)
    return row


def page_ids(tx: Transaction) -> dict[str, int]:
    return dict(json.loads(tx.contents(PAGES)))


def ensure_pages(tx: Transaction, keys: Iterable[str]) -> dict[str, int]:
    known = page_ids(tx)
    new = [{"key": key} for key in dict.fromkeys(keys) if key not in known]
    if not new:
        return known
    tx.session.connection().execute(insert(PageRow), new)
    return page_ids(tx)


def coverage(tx: Transaction, series: Series, within: Span = ALL_DAYS) -> dict[date, Coverage]:
    """Every day that was fetched or imported, oldest first."""
    days = select(col(CoverageRow.day), col(CoverageRow.scope)).filter_by(series_id=series_id(tx, series))
    days = days.where(_IS_KEPT, col(CoverageRow.day).between(within.first, within.last))
    return {day: Coverage(scope) for day, scope in tx.session.exec(days.order_by(col(CoverageRow.day)))}


def days_with_data(tx: Transaction, series: Series, through: date | None = None) -> dict[date, Coverage]:
    """Oldest first, and as a rule none after today: a mistyped year must not pass for the end of the data."""
    scopes = coverage(tx, series, Span(date.min, through or tx.today))
    return {day: scope for day, scope in scopes.items() if scope != Coverage.EMPTY}


def revision(tx: Transaction, through: date = date.max) -> int:
    """A number that rises whenever any data up to that day changes."""
    return max(tx.session.scalar(each, {"through": through}) or 0 for each in _REVISIONS)


def data_version(tx: Transaction) -> object:
    """Equal only where the data is. A restore takes the revision back, so how the data came counts too."""
    return (
        revision(tx),
        version_of(tx, ("imported", "import_undone", "data_dropped")),
        tx.contents(_SOURCES),
    )


def query_revision(tx: Transaction, source: str, through: date) -> int:
    """The same number, as it stood when a source's rows by query last changed."""
    latest = select(func.max(QueryDayRow.revision)).filter_by(source=source).where(QueryDayRow.day <= through)
    return tx.session.exec(latest).one() or 0
