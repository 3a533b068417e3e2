"""The services whose exports are recognised, and how to get daily numbers per page out of each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION
from tracker.sources.files import headers
from tracker.sources.files.dates import read_date
from tracker.sources.files.headers import DATE, PAGE, SUM_POSITION, words
from tracker.sources.files.tables import Table


@dataclass(frozen=True)
class Service:
    name: str
    engine: str | None
    advice: str


SEARCH_CONSOLE = Service(
    "Search Console",
    "google",
    "In Search Console, open Performance, filter by the page's exact URL, choose daily dates without a "
    "comparison, export, and import the whole download.",
)
BING = Service("Bing Webmaster Tools", "bing", "Export Search Performance by date, one file for each page.")
WEBMASTER = Service(
    "Yandex Webmaster",
    "yandex",
    "In Query monitoring, switch to the view by URL and by day, and download that.",
)
GA4 = Service("GA4", None, "In GA4, export an exploration with the rows Date and Landing page, and Sessions.")
METRICA = Service(
    "Yandex Metrica", None, "In Metrica, export a table of visits grouped by visit date and landing page."
)
PLAUSIBLE = Service(
    "Plausible", None, "In Plausible, filter by the page, export by day, and import that with --page."
)
TABLE = Service(
    "table",
    None,
    "Export a row for each day and page, with columns such as date, page and clicks, or name its columns "
    "with --column, as in --column date=HEADER.",
)

_GA4_WORDS = words(
    "nth day; page path and screen class; landing page + query string; landingPagePlusQueryString; "
    "screenPageViews; totalUsers; active users; engaged sessions; session default channel group"
)
_INDEXING_WORDS = words("not indexed; не проиндексировано")


def service_of(table: Table, named: Mapping[str, int]) -> Service:
    found = set(table.words)
    if found.intersection(_GA4_WORDS) or (stated_days(table)[0] and CLICKS not in named):
        return GA4
    if found.intersection(words("визиты; интервал дат визита")):
        return METRICA
    if "visitors" in found and found.intersection(words("bounce_rate; visit_duration; total_time_on_page")):
        return PLAUSIBLE
    if "avgctr" in found:
        return BING
    return SEARCH_CONSOLE if _is_search_console(table, named) else TABLE


def stated_days(table: Table) -> tuple[date | None, date | None]:
    """The first and last day in the ``#`` lines that GA4 puts above a table."""
    remarks = " ".join(row[0] for row in table.above if row and row[0].startswith("#"))
    days = [read.by_order["dmy"] for text in re.findall(r"\b\d{8}\b", remarks) if (read := read_date(text))]
    return (days[-2], days[-1]) if len(days) > 1 else (None, None)


def _is_search_console(table: Table, named: Mapping[str, int]) -> bool:
    is_chart = PAGE not in named and named.keys() - {DATE} == {CLICKS, IMPRESSIONS, CTR, POSITION}
    is_comparison = sum(word.endswith("ctr") for word in table.words) == 2
    marks = (*headers.TOP_PAGES, *headers.FILTER_HEADERS, *_INDEXING_WORDS)
    return is_chart or is_comparison or SUM_POSITION in named or any(word in marks for word in table.words)
