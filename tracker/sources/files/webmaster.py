"""Yandex Webmaster's query monitoring, which has a column for each day and metric."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.sources.files import headers
from tracker.sources.files.headers import DATE
from tracker.sources.files.layout import NoDailyDataError
from tracker.sources.files.services import WEBMASTER
from tracker.sources.files.tables import Batch, Table
from tracker.sources.files.targets import is_page

_DATED = re.compile(r"(\d[\d./-]+)[_\s](clicks|shows|position|demand|ctr)", re.IGNORECASE)
_METRICS = {"clicks": CLICKS, "shows": IMPRESSIONS, "position": POSITION}


def is_query_monitoring(table: Table) -> bool:
    return any(map(_DATED.fullmatch, table.header))


def by_day(table: Table) -> Table:
    """The same numbers with a row for each page and day."""
    dated = {
        (match[1], match[2].lower()): index
        for index, cell in enumerate(table.header)
        if (match := _DATED.fullmatch(cell))
    }
    days = list(dict.fromkeys(day for day, _ in dated))
    page = next((index for index, word in enumerate(table.words) if word in headers.PAGES), None)
    if page is None or table.words[0] in headers.QUERIES or (days[0], "demand") in dated:
        reason = "it is the view by query, which shows only the most frequent page of each"
        raise NoDailyDataError(table.name, reason, WEBMASTER.advice)
    names = [name for name in _METRICS if all((day, name) in dated for day in days)]
    labels = [page, *(index for index, word in enumerate(table.words) if word in headers.QUERIES)]
    places = {day: [*labels, *(dated[day, name] for name in names)] for day in days}
    header = [DATE, *(table.header[index] for index in labels), *(_METRICS[name] for name in names)]
    return replace(table, header=header, batches=partial(_batches, table, places))


def _batches(table: Table, places: dict[str, list[int]]) -> Iterator[Batch]:
    for number, row in table.rows():
        if len(row) == 1 and not is_page(row[0]):
            continue  # A remark.
        table.check_spill(number, row)
        if len(row) < table.width:
            raise table.error(number, "it has fewer cells than the header. Download the file again.")
        yield [number] * len(places), [[day, *(row[index] for index in at)] for day, at in places.items()]
