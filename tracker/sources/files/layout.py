"""What a table of metrics holds, going by its header and first rows."""

import re
from dataclasses import dataclass
from datetime import date

from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION
from tracker.phrases import phrase
from tracker.sources.files import headers
from tracker.sources.files.dates import is_period, read_date
from tracker.sources.files.headers import (
    CHANNEL,
    DATE,
    HOST,
    IGNORE,
    NTH_DAY,
    PAGE,
    QUERY,
    SUM_POSITION,
    spelled,
)
from tracker.sources.files.models import ReadOptions
from tracker.sources.files.numbers import read_numbers
from tracker.sources.files.services import (
    GA4,
    TABLE,
    WEBMASTER,
    ExportService,
    NoDailyDataError,
    is_indexing_report,
    service_of,
    stated_days,
    with_days_as_rows,
)
from tracker.sources.files.tables import ExportTable, name_columns

_NOT_METRICS = {*headers.COLUMNS, QUERY} - {*headers.METRICS, SUM_POSITION}
# Numbers that do not add up over rows and days: rates, means, ids and parts of a date.
_NOT_ADDITIVE = re.compile(
    r"(^|_)(rate|ratio|avg|average|mean|median|per|pct|percent|share|duration|time|timestamp|depth|score|rank"
    r"|posi\w*|pozycja|ctr|cr|cpc|id|index|row|no|n|unnamed|is|status|code|year|quarter|month|week|weekday|day|date|hour"
    r"|доля|отказы|глубина|время|конверсия|средн\w+|год|месяц|неделя)(_|$)"
)
# Numbers that name a part of a day's traffic.
_NUMBERED_PART = re.compile(r"hour|час|region|регион|is_\w+|\w+_(id|code)")


@dataclass(frozen=True)
class Layout:
    table: ExportTable
    service: ExportService
    columns: dict[str, int]
    """Every column that is read, by our name for it."""
    metrics: dict[str, int]
    splits: list[int]
    """Text columns such as query or device. Rows that differ in them are parts of one page's day."""
    first_day: date | None
    """What ``Nth day`` counts from, or else the one day of a table without dates."""
    query: int | None
    """The column of search queries, if its rows are to be kept."""

    @property
    def has_pages(self) -> bool:
        return PAGE in self.columns

    @property
    def is_bulk_export(self) -> bool:
        return SUM_POSITION in self.metrics

    @property
    def unread(self) -> tuple[str, ...]:
        used = {*self.columns.values(), *self.splits}
        return tuple(cell for index, cell in enumerate(self.table.header) if cell and index not in used)

    def split_by(self, words: tuple[str, ...]) -> list[int]:
        return [index for index in self.splits if self.table.words[index] in words]


def layout_of(found: ExportTable, options: ReadOptions, only_day: date | None = None) -> Layout:
    """``only_day`` dates a table that has no date column."""
    table = with_days_as_rows(found, options.columns)
    named = name_columns(table, headers.COLUMNS, options.columns)
    service = service_of(table, named) if table is found else WEBMASTER
    ignored = {spelled(header) for header, name in options.columns.items() if name == IGNORE}
    unnamed = [
        index
        for index, word in enumerate(table.words)
        if word and word not in ignored and index not in named.values()
    ]
    numeric = [index for index in unnamed if not _is_dimension(table, index) and _holds_numbers(table, index)]
    metrics = {name: index for name, index in named.items() if name not in _NOT_METRICS}
    if service is TABLE:
        metrics |= {name: index for name, index in _own_metrics(table, numeric).items() if name not in named}
    if POSITION in metrics or IMPRESSIONS not in metrics:
        metrics.pop(SUM_POSITION, None)

    first, last = stated_days(table)
    queries = [index for word in headers.QUERIES for index in unnamed if table.words[index] == word]
    # In Yandex's view by URL, the query is only the page's most frequent one.
    is_by_query = table is found and not options.site and metrics.keys() & {CLICKS, IMPRESSIONS}
    layout = Layout(
        table=table,
        service=service,
        columns={name: index for name, index in named.items() if name not in (CTR, SUM_POSITION)} | metrics,
        metrics=metrics,
        splits=[index for index in unnamed if index not in numeric]
        + [named[name] for name in (CHANNEL, headers.SEARCH_TYPE, HOST, QUERY) if name in named],
        first_day=None
        if DATE in named
        else only_day or (first if NTH_DAY in named or first == last else None),
        query=named.get(QUERY, next(iter(queries), None)) if is_by_query else None,
    )
    if table.width and DATE not in named and not (layout.first_day and layout.has_pages):
        known = _why_no_dates(layout)
        reason = known or phrase("it has no date column, only {columns}", columns=table.listed)
        raise NoDailyDataError(table.name, reason, service, is_list=not known)
    if fault := _why_not_daily(layout):
        raise NoDailyDataError(table.name, fault, service)
    return layout


def _is_dimension(table: ExportTable, index: int) -> bool:
    is_known = table.words[index] in (*headers.QUERIES, *headers.SPLITS)
    return is_known or bool(_NUMBERED_PART.fullmatch(_metric_name(table.header[index])))


def _holds_numbers(table: ExportTable, index: int) -> bool:
    cells = [row[index] for row in table.sample if any(map(str.isalnum, row[index]))]
    _, is_text = read_numbers(cells)
    return 2 * int(is_text.sum()) < len(cells)


def _own_metrics(table: ExportTable, numeric: list[int]) -> dict[str, int]:
    names = {_metric_name(table.header[index]): index for index in numeric if "%" not in table.header[index]}
    return {
        name: index
        for name, index in names.items()
        if name.isidentifier() and not _NOT_ADDITIVE.search(name) and table.words[index] not in headers.KNOWN
    }


def _metric_name(header: str) -> str:
    return re.sub(r"\W+", "_", re.sub("(?<=[a-z])(?=[A-Z])", "_", header)).strip("_").lower()


def _why_not_daily(layout: Layout) -> str | None:
    table, columns = layout.table, layout.columns
    if not table.width:
        return phrase("it is empty")
    if DATE in columns and any(is_period(row[columns[DATE]]) for row in table.sample[:3]):
        return phrase("its rows are weeks or months")
    if not layout.has_pages and sum(cell.startswith(("/", "http")) for cell in table.header) > 1:
        return phrase("its pages run across the columns, which do not say what they count")
    if not layout.metrics:
        return _comparison(table) or phrase(
            "none of its columns ({columns}) holds a metric", columns=table.listed
        )
    if not layout.has_pages and is_indexing_report(table, columns):
        return phrase("it is a page-indexing report")
    return None


def _why_no_dates(layout: Layout) -> str | None:
    table = layout.table
    if comparison := _comparison(table):
        return comparison
    if "utc" in table.words[0]:
        return phrase("its rows are hours")
    if set(table.words).intersection(headers.PERIODS):
        return phrase("its rows are weeks or months")
    if NTH_DAY in layout.columns and layout.service is GA4:
        return phrase("it is a snapshot of the whole site")
    if sum(bool(read_date(cell)) for cell in table.header) > 1:
        return phrase("its days run across the columns, which do not say what they count")
    return phrase("it has no row of headers") if any(map(read_date, table.header)) else None


def _comparison(table: ExportTable) -> str | None:
    periods = [word for word in table.words if word.endswith(headers.METRICS[CLICKS])]
    return (
        phrase("it compares two periods")
        if len(periods) == 2 and not headers.KNOWN.intersection(periods)
        else None
    )
