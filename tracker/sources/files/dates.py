"""Dates as services and spreadsheets spell them. A column is read in one order of day and month."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any, cast

from dateutil import parser

from tracker.days import PLAUSIBLE_YEARS
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.sources.files.models import DATE_ORDERS
from tracker.sources.files.tables import ExportTable

_DMY, _MDY, _YMD = DATE_ORDERS
_MUCH_CLOSER = 5
_LANGUAGES = ("en", "ru", "de", "es", "fr")
_FILLERS = ("г", "года", "de", "del", "er", "年", "月", "日")
_DEFAULTS = tuple(map(datetime.fromisoformat, ("2000-01-01", "2004-03-03")))
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")

_WEEKDAY = re.compile(r"^[^\W\d]+\.?,?\s+")
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")
_ORDER_MATTERS = re.compile(r"(\d\d?)([-/.])\s?\d\d?\2\s?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}\D|\d{8}(?!\d)")
_MONTH = re.compile(r"(19|20)\d\d-?\d\d|([^\W\d]+\.?[ -]|\d\d?/)(19|20)\d\d")


@lru_cache(maxsize=2**13)
def read_date(cell: str, order: str | None = None) -> Mapping[str, datetime]:
    """What it means under each order in which it is a date at all."""
    text = unicodedata.normalize("NFKC", cell).strip().lstrip("'").upper().removesuffix(".0")
    return _by_order(text, order) or _by_order(_WEEKDAY.sub("", text), order)


def is_period(cell: str) -> bool:
    """Whether it names a month or a range of days."""
    ends = [cell[: dash.start()] for dash in re.finditer("[-–—~]", cell) if read_date(cell[dash.end() :])]
    return any(map(read_date, ends)) or bool(_MONTH.fullmatch(cell.strip()))


def checked_date(table: ExportTable, row: int, cell: str, order: str | None = None) -> Mapping[str, date]:
    if by_order := read_date(cell, order):
        return {each: moment.date() for each, moment in by_order.items()}
    if not cell.strip():
        problem = phrase("the date is empty")
    elif order:
        problem = phrase("cannot read the date {cell!r} in the order {order}", cell=cell[:60], order=order)
    else:
        problem = phrase("cannot read the date {cell!r}", cell=cell[:60])
    raise table.error(row, phrase("{problem}. Write a real day, such as 2026-03-31.", problem=problem))


def read_days(table: ExportTable, first_row: Mapping[str, int], order: str | None) -> dict[str, date]:
    """The day of each of a column's distinct cells. Without an ``order``, they must show it themselves."""
    readings = {cell: checked_date(table, row, cell, order) for cell, row in first_row.items()}
    settled = order or _evident_order(table, first_row, readings)
    days = {cell: by_order[settled] for cell, by_order in readings.items()}
    if not order and days and all(read_date(cell, _YMD) for cell in days):
        # 26/03/01, 26/03/02 and 26/03/03 are hardly one day of three years.
        other = read_days(table, first_row, _YMD)
        spans = [max(each.values()) - min(each.values()) for each in (other, days)]
        if _MUCH_CLOSER * spans[0] < spans[1]:
            cell = next(iter(days))
            raise table.error(
                first_row[cell],
                phrase(
                    "{cell!r} is ambiguous: it may be {day} or {other_day} (year first). Give {order} or "
                    "{other_order}.",
                    cell=cell,
                    day=days[cell],
                    other_day=other[cell],
                    order=Field("date_order", settled),
                    other_order=Field("date_order", _YMD),
                ),
                "date_order",
            )
    return days


def _evident_order(
    table: ExportTable, first_row: Mapping[str, int], readings: dict[str, Mapping[str, date]]
) -> str:
    proofs = {order: cell for cell, read in reversed(readings.items()) if len(read) == 1 for order in read}
    if len(proofs) > 1:
        one, other = sorted(proofs.values(), key=first_row.__getitem__)
        raise table.error(
            first_row[other],
            phrase(
                "{other!r} has day and month the other way round from {one!r} in row {row}. Write all dates "
                "one way, or give {field}.",
                other=other,
                one=one,
                row=table.place(first_row[one]),
                field=Field("date_order"),
            ),
            "date_order",
        )
    for cell, by_order in readings.items():
        if not proofs and by_order[_DMY] != by_order[_MDY]:
            raise table.error(
                first_row[cell],
                phrase(
                    "{cell!r} is ambiguous: it may be {day} (day first) or {other_day} (month first). Give "
                    "{order} or {other_order}.",
                    cell=cell,
                    day=by_order[_DMY],
                    other_day=by_order[_MDY],
                    order=Field("date_order", _DMY),
                    other_order=Field("date_order", _MDY),
                ),
                "date_order",
            )
    return next(iter(proofs), _DMY)


def _by_order(text: str, order: str | None) -> Mapping[str, datetime]:
    if serial := _SERIAL.fullmatch(text):
        day = _SPREADSHEET_EPOCH + timedelta(int(serial[1]))
        return dict.fromkeys(DATE_ORDERS, day) if day.year in PLAUSIBLE_YEARS else {}
    numbers = _ORDER_MATTERS.match(text)
    if numbers is None:
        names_month = any(map(_words().month, re.findall(r"[^\W\d]+", text)))
        plain = _parsed(text, None) if names_month or _YEAR_FIRST.match(text) else None
        return dict.fromkeys(DATE_ORDERS, plain) if plain else {}
    days = {}
    for each in (order,) if order else (_DMY, _MDY):
        # The library falls back on another order by itself, which must not pass for this one.
        read = _parsed(text, each)
        if read and int(numbers[1]) == {_DMY: read.day, _MDY: read.month, _YMD: read.year % 100}[each]:
            days[each] = read
    return {_DMY: days[_DMY]} if numbers[2] == "." and _DMY in days else days  # As wherever points are used.


def _parsed(text: str, order: str | None) -> datetime | None:
    """The library fills in what is missing from a default, so a whole date is the same under two."""
    parse = partial(parser.parser(_words()).parse, dayfirst=order == _DMY, yearfirst=order == _YMD)
    try:
        one, other = (parse(text, default, tzinfos=lambda _, offset: offset) for default in _DEFAULTS)
        is_whole = one == other and (":" in text or one.time() == time())  # Or a spare number became an hour.
    except (ValueError, ArithmeticError):
        return None
    return one if is_whole and one.year in PLAUSIBLE_YEARS else None


@cache
def _words() -> parser.parserinfo:
    from babel.dates import get_month_names

    forms: Iterable[Any] = product(("wide", "abbreviated"), ("format", "stand-alone"), _LANGUAGES)
    names = [get_month_names(*form) for form in forms]
    months = [
        {each[month].rstrip(".")[:end] for each in names for end in (3, None)} for month in range(1, 13)
    ]
    words = {
        "MONTHS": [tuple(each - {"jui"}) for each in months],  # Juin and juillet.
        "JUMP": [*parser.parserinfo.JUMP, *_FILLERS],
    }
    return cast(parser.parserinfo, type("Words", (parser.parserinfo,), words)())
