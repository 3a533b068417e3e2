"""The services whose exports are recognised, and how to get daily numbers per page out of each."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date

from tracker.errors import FileError
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION
from tracker.next_steps import Field
from tracker.phrases import Phrase, phrase
from tracker.sources.files import headers
from tracker.sources.files.dates import read_date
from tracker.sources.files.headers import DATE, PAGE, SUM_POSITION, spelled, words
from tracker.sources.files.page_lists import is_page
from tracker.sources.files.tables import ExportTable, ListedTable


@dataclass(frozen=True)
class ExportService:
    name: str
    engine: str | None
    advice: Callable[[], Phrase]
    """Made when it is needed, since it may name an input."""


SEARCH_CONSOLE = ExportService(
    "Search Console",
    "google",
    lambda: phrase(
        "In Search Console, open Performance, filter by the page's exact URL, choose daily dates without a "
        "comparison, export, and import the whole download."
    ),
)
BING = ExportService(
    "Bing Webmaster Tools",
    "bing",
    lambda: phrase("Export Search Performance by date, one file for each page."),
)
WEBMASTER = ExportService(
    phrase("Yandex Webmaster"),
    "yandex",
    lambda: phrase("In Query monitoring, switch to the view by URL and by day, and download that."),
)
GA4 = ExportService(
    "GA4",
    None,
    lambda: phrase("In GA4, export an exploration with the rows Date and Landing page, and Sessions."),
)
METRICA = ExportService(
    phrase("Yandex Metrica"),
    None,
    lambda: phrase("In Metrica, export a table of visits grouped by visit date and landing page."),
)
PLAUSIBLE = ExportService(
    "Plausible",
    None,
    lambda: phrase(
        "In Plausible, filter by the page, export by day, and import that with {field}.", field=Field("page")
    ),
)
TABLE = ExportService(
    phrase("table"),
    None,
    lambda: phrase(
        "Export a row for each day and page, with columns such as date, page and clicks, or name its "
        "columns, as in {field}.",
        field=Field("column", "date=HEADER"),
    ),
)

_GA4_WORDS = words(
    "nth day; page path and screen class; landing page + query string; landingPagePlusQueryString; "
    "screenPageViews; totalUsers; active users; engaged sessions; session default channel group"
)
_INDEXING_WORDS = words("not indexed; не проиндексировано")
_DAY = re.compile(r"\d+([./-]\d+){1,2}")
_DEMAND = "demand"
_MEASURES = {word: name for name in (CLICKS, IMPRESSIONS, POSITION) for word in headers.METRICS[name]}
_MEASURES |= dict.fromkeys(words("demand; спрос"), _DEMAND)


class NoDailyDataError(FileError):
    """A table of another kind. Beside one that does hold daily numbers, it is passed over."""

    def __init__(self, name: str, reason: str, service: ExportService, *, is_list: bool = False) -> None:
        """``is_list`` means that nothing in it speaks of time at all."""
        super().__init__(
            phrase(
                "{file} holds no daily per-page data: {reason}. {advice}",
                file=name,
                reason=reason,
                advice=service.advice(),
            )
        )
        self.reason, self.service, self.is_list = reason, service, is_list


def service_of(table: ExportTable, named: Mapping[str, int]) -> ExportService:
    found = set(table.words)
    if found.intersection(_GA4_WORDS) or (stated_days(table)[0] and CLICKS not in named):
        return GA4
    if found.intersection(words("визиты; интервал дат визита")):
        return METRICA
    if "visitors" in found and found.intersection(words("bounce_rate; visit_duration; total_time_on_page")):
        return PLAUSIBLE
    if "avgctr" in found:
        return BING
    is_chart = PAGE not in named and named.keys() - {DATE} == {CLICKS, IMPRESSIONS, CTR, POSITION}
    is_comparison = sum(word.endswith("ctr") for word in table.words) == 2
    is_marked = found.intersection((*headers.TOP_PAGES, *headers.FILTER_HEADERS, *_INDEXING_WORDS))
    return SEARCH_CONSOLE if is_chart or is_comparison or is_marked or SUM_POSITION in named else TABLE


def is_indexing_report(table: ExportTable, named: Mapping[str, int]) -> bool:
    """In any language, its chart has a day, two counts of pages, and impressions."""
    is_shaped_so = table.width == 4 and named.get(IMPRESSIONS) == 3 and named.get(DATE) == 0
    is_unnamed = not headers.KNOWN.intersection(table.words[1:3])
    return (
        is_shaped_so and is_unnamed and all(row[1].isdigit() or not row[1] for row in table.sample)
    ) or bool(set(table.words).intersection(_INDEXING_WORDS))


def stated_days(table: ExportTable) -> tuple[date | None, date | None]:
    """The first and last day in the ``#`` lines that GA4 puts above a table."""
    remarks = " ".join(row[0] for row in table.above if row and row[0].startswith("#"))
    days = [read["dmy"].date() for text in re.findall(r"\b\d{8}\b", remarks) if (read := read_date(text))]
    return (days[-2], days[-1]) if len(days) > 1 else (None, None)


def with_days_as_rows(table: ExportTable, given: Mapping[str, str]) -> ExportTable:
    """For Yandex Webmaster's headers, such as ``2026-03-01_shows``. Other tables are left as they are."""
    dated = {
        (day[0], measure): index
        for index, cell in enumerate(table.header)
        if (day := _DAY.search(cell)) and (measure := _MEASURES.get(spelled(cell.replace(day[0], ""))))
    }
    if not dated:
        return table
    days = list(dict.fromkeys(day for day, _ in dated))
    if table.words[0] in headers.QUERIES or (days[0], _DEMAND) in dated:
        reason = phrase("it is the view by query, which shows only the most frequent page of each")
        raise NoDailyDataError(table.name, reason, WEBMASTER)
    names = [name for name in (CLICKS, IMPRESSIONS, POSITION) if all((day, name) in dated for day in days)]
    known = {*headers.PAGES, *headers.QUERIES, *map(spelled, given)}
    labels = [index for index, word in enumerate(table.words) if word in known]
    if all(table.words[index] in headers.QUERIES for index in labels):
        unnamed = replace(
            WEBMASTER, advice=lambda: phrase("Name it with {field}.", field=Field("column", "page=HEADER"))
        )
        raise NoDailyDataError(
            table.name, phrase("it has no page column, only {columns}", columns=table.listed), unnamed
        )
    places = {day: [*labels, *(dated[day, name] for name in names)] for day in days}
    header = [DATE, *(table.header[index] for index in labels), *names]
    rows = []
    for number, row in table.rows():
        if len(row) > 1 or is_page(row[0]):  # Or else it is a remark.
            table.check_size(number, table.size_of(row))
            rows += [(number, [day, *(row[index] for index in at)]) for day, at in places.items()]
    return ListedTable(table.name, table.above, header, rows, warnings=table.warnings)
