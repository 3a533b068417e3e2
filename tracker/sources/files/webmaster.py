"""Yandex Webmaster's query monitoring, which has a column for each day and metric."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.sources.files import headers
from tracker.sources.files.headers import DATE, spelled, words
from tracker.sources.files.layout import NoDailyDataError
from tracker.sources.files.naming import listed
from tracker.sources.files.services import WEBMASTER
from tracker.sources.files.tables import Batch, Table
from tracker.sources.files.targets import is_page

_DAY = re.compile(r"\d+([./-]\d+){1,2}")
_DEMAND = "demand"
_MEASURES = {word: name for name in (CLICKS, IMPRESSIONS, POSITION) for word in headers.METRICS[name]}
_MEASURES |= dict.fromkeys(words("demand; спрос"), _DEMAND)


def is_query_monitoring(table: Table) -> bool:
    return bool(_dated_columns(table))


def by_day(table: Table, given: Mapping[str, str]) -> Table:
    """The same numbers with a row for each page and day. ``given`` holds the user's names for columns."""
    dated = _dated_columns(table)
    days = list(dict.fromkeys(day for day, _ in dated))
    if table.words[0] in headers.QUERIES or (days[0], _DEMAND) in dated:
        reason = "it is the view by query, which shows only the most frequent page of each"
        raise NoDailyDataError(table.name, reason, WEBMASTER.advice)
    names = [name for name in (CLICKS, IMPRESSIONS, POSITION) if all((day, name) in dated for day in days)]
    known = {*headers.PAGES, *headers.QUERIES, *map(spelled, given)}
    labels = [index for index, word in enumerate(table.words) if word in known]
    if all(table.words[index] in headers.QUERIES for index in labels):
        reason = f"it has no page column, only {listed(table)}"
        raise NoDailyDataError(table.name, reason, "Name it with --column page=HEADER.")
    places = {day: [*labels, *(dated[day, name] for name in names)] for day in days}
    header = [DATE, *(table.header[index] for index in labels), *names]
    return replace(table, header=header, batches=partial(_batches, table, places))


def _dated_columns(table: Table) -> dict[tuple[str, str], int]:
    """By day and measure, from headers such as ``2026-03-01_shows`` and ``Клики 01.03.2026``."""
    return {
        (day[0], measure): index
        for index, cell in enumerate(table.header)
        if (day := _DAY.search(cell)) and (measure := _MEASURES.get(spelled(cell.replace(day[0], ""))))
    }


def _batches(table: Table, places: dict[str, list[int]]) -> Iterator[Batch]:
    for number, row in table.rows():
        if len(row) == 1 and not is_page(row[0]):
            continue  # A remark.
        table.check_spill(number, row)
        if len(row) < table.width:
            raise table.error(number, "it has fewer cells than the header. Download the file again.")
        yield [number] * len(places), [[day, *(row[index] for index in at)] for day, at in places.items()]
