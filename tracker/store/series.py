"""Which sources, metrics, pages and days the database holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from urllib.parse import urlencode

from sqlmodel import col, func, insert, select

from tracker.store.tables.daily import CoverageRow, MonthRow, PageRow, SeriesRow, SourceRow
from tracker.store.work import Work


class Scope(StrEnum):
    """What a fetched day speaks for."""

    SITE = "site"  # Every page: one with no row had no traffic.
    PAGES = "pages"  # Only the pages that have a value.
    EMPTY = "empty"  # Nothing: the source had no rows at all.


@dataclass(frozen=True)
class Series:
    """``segment`` is empty for all traffic by page, ``SITE`` for the site's totals, or spells filters."""

    source: str
    metric: str
    segment: str = ""


def segment_of(filters: Mapping[str, str]) -> str:
    return urlencode(sorted(filters.items()))


def series_id(work: Work, series: Series) -> int | None:
    return work.session.exec(select(SeriesRow.id).filter_by(**vars(series))).first()


def ensure_series(work: Work, series: Series) -> int:
    if (known := series_id(work, series)) is not None:
        return known
    row = SeriesRow(**vars(series))
    work.session.add(row)
    work.session.flush()
    return row.id


def stored_metrics(work: Work) -> dict[str, list[str]]:
    """Each source that has data, in the order of arrival, with its metrics."""
    metrics: dict[str, list[str]] = {}
    for row in work.session.exec(select(SeriesRow).order_by(col(SeriesRow.id))):
        if row.metric not in metrics.setdefault(row.source, []):
            metrics[row.source].append(row.metric)
    return metrics


def source_rows(work: Work) -> dict[str, SourceRow]:
    return {row.name: row for row in work.session.exec(select(SourceRow).order_by(col(SourceRow.id)))}


def ensure_source(work: Work, name: str) -> SourceRow:
    row = source_rows(work).get(name) or SourceRow(name=name)
    work.session.add(row)
    return row


def page_ids(work: Work) -> dict[str, int]:
    return dict(work.session.exec(select(PageRow.key, PageRow.id)).all())


def ensure_pages(work: Work, keys: Iterable[str]) -> dict[str, int]:
    known = page_ids(work)
    new = [{"key": key} for key in dict.fromkeys(keys) if key not in known]
    if not new:
        return known
    work.session.connection().execute(insert(PageRow), new)
    return page_ids(work)


def pages_in(work: Work, series: Series) -> list[str]:
    held = select(MonthRow.page_id).where(MonthRow.series_id == series_id(work, series))
    return sorted(work.session.exec(select(PageRow.key).where(col(PageRow.id).in_(held))))


def coverage(work: Work, series: Series) -> dict[date, Scope]:
    """Every day that was fetched or imported, oldest first."""
    days = select(col(CoverageRow.day), col(CoverageRow.scope)).filter_by(series_id=series_id(work, series))
    return {day: Scope(scope) for day, scope in work.session.exec(days.order_by(col(CoverageRow.day)))}


def days_with_data(work: Work, series: Series) -> dict[date, Scope]:
    """Oldest first, and none after today: a mistyped year must not pass for the end of the data."""
    scopes = coverage(work, series)
    return {day: scope for day, scope in scopes.items() if scope != Scope.EMPTY and day <= work.today}


def revision(work: Work, through: date = date.max) -> int:
    """A number that rises whenever any data up to that day changes."""
    return (
        work.session.exec(select(func.max(CoverageRow.revision)).where(CoverageRow.day <= through)).one() or 0
    )
