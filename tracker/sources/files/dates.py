"""Dates as services and spreadsheets spell them. A column is read in one order of day and month."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache, partial
from typing import cast

from dateutil import parser

from tracker.days import PLAUSIBLE_YEARS
from tracker.next_steps import Field
from tracker.sources.files.models import DATE_ORDERS
from tracker.sources.files.tables import ExportTable

_DMY, _MDY, _YMD = DATE_ORDERS
_MUCH_CLOSER = 5
_LANGUAGES = ("en", "ru", "de", "es", "fr")
_FILLERS = ("г", "года", "de", "del", "er", "年", "月", "日")
_SPREADSHEET_EPOCH = date(1899, 12, 30)

_TIME = re.compile(r"[t,\s]+(\d\d?:\d\d)(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|gmt)?([+-]\d\d:?(\d\d)?)?$")
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,?\s+")
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")
_ORDER_MATTERS = re.compile(r"(\d\d?)([-/.])\s?\d\d?\2\s?(\d{4}|\d\d)")
_YEAR_FIRST = re.compile(r"\d{4}\D|\d{8}$")
_MONTH = re.compile(r"(19|20)\d\d-?\d\d|([^\W\d]+\.?[ -]|\d\d?/)(19|20)\d\d")


@dataclass(frozen=True)
class Spelling:
    by_order: Mapping[str, date]
    """The day that it is under each order in which it is a day at all."""
    time: str | None
    is_utc: bool


def read_date(cell: str, order: str | None = None) -> Spelling | None:
    text = unicodedata.normalize("NFKC", cell).strip().lstrip("'").casefold()
    clock = _TIME.search(text)
    text = text[: clock.start()] if clock else text
    by_order = _by_order(text, order) or _by_order(_WEEKDAY.sub("", text), order)
    if not by_order or (order and order not in by_order):
        return None
    is_utc = bool(clock and clock[5] and not clock[6])
    return Spelling(by_order, clock and clock[1] + (clock[4] or ""), is_utc)


def is_period(cell: str) -> bool:
    """Whether it names a month or a range of days."""
    ends = [cell[: dash.start()] for dash in re.finditer("[-–—~]", cell) if read_date(cell[dash.end() :])]
    return any(map(read_date, ends)) or bool(_MONTH.fullmatch(cell.strip()))


def spelling_of(table: ExportTable, number: int, cell: str, order: str | None = None) -> Spelling:
    if spelling := read_date(cell, order):
        return spelling
    in_order = f" in the order {order}" if order else ""
    problem = f"cannot read the date {cell[:60]!r}{in_order}" if cell.strip() else "the date is empty"
    raise table.error(number, f"{problem}. Write a real day, such as 2026-03-31.")


def read_days(table: ExportTable, first_row: Mapping[str, int], order: str | None) -> dict[str, date]:
    """The day of each of a column's distinct cells. Without an ``order``, they must show it themselves."""
    readings = {cell: spelling_of(table, row, cell, order).by_order for cell, row in first_row.items()}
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
                f"{cell!r} is ambiguous: it may be {days[cell]} or {other[cell]} (year first). "
                f"Give {Field('date_order', settled)} or {Field('date_order', _YMD)}.",
            )
    return days


def _evident_order(
    table: ExportTable, first_row: Mapping[str, int], readings: Mapping[str, Mapping[str, date]]
) -> str:
    proofs: dict[str, str] = {}
    for cell, by_order in readings.items():
        if len(by_order) == 1:
            proofs.setdefault(next(iter(by_order)), cell)
    if len(proofs) > 1:
        one, other = proofs.values()
        raise table.error(
            first_row[other],
            f"{other!r} has day and month the other way round from {one!r} in row "
            f"{table.place(first_row[one])}. Write all dates one way, or give {Field('date_order')}.",
        )
    for cell, by_order in readings.items():
        if not proofs and by_order[_DMY] != by_order[_MDY]:
            raise table.error(
                first_row[cell],
                f"{cell!r} is ambiguous: it may be {by_order[_DMY]} (day first) or {by_order[_MDY]} "
                f"(month first). Give {Field('date_order', _DMY)} or {Field('date_order', _MDY)}.",
            )
    return next(iter(proofs), _DMY)


@lru_cache(maxsize=2**13)
def _by_order(text: str, order: str | None) -> Mapping[str, date]:
    if serial := _SERIAL.fullmatch(text):
        day = _SPREADSHEET_EPOCH + timedelta(int(serial[1]))
        return dict.fromkeys(DATE_ORDERS, day) if day.year in PLAUSIBLE_YEARS else {}
    numbers = _ORDER_MATTERS.fullmatch(text)
    if numbers is None:
        text = text.removesuffix(".0")
        names_month = any(map(_words().month, re.findall(r"[^\W\d]+", text)))
        plain = _parsed(text, None) if names_month or _YEAR_FIRST.match(text) else None
        return dict.fromkeys(DATE_ORDERS, plain) if plain else {}
    days = {}
    for each in (_YMD,) if order == _YMD else (_DMY, _MDY):
        # The library falls back on another order by itself, which must not pass for this one.
        read = _parsed(text, each)
        if read and int(numbers[1]) == {_DMY: read.day, _MDY: read.month, _YMD: read.year % 100}[each]:
            days[each] = read
    is_day_first = numbers[2] == "." and not order and _DMY in days  # As it is wherever points are used.
    return {_DMY: days[_DMY]} if is_day_first else days


def _parsed(text: str, order: str | None) -> date | None:
    """The library fills in what is missing from a default, so a whole date is the same under two."""
    parse = partial(parser.parser(_words()).parse, text, dayfirst=order == _DMY, yearfirst=order == _YMD)
    try:
        one, other = (parse(datetime.combine(day, time())) for day in (date(2000, 1, 1), date(2004, 3, 3)))
    except (ValueError, ArithmeticError):
        return None
    return one.date() if one == other and one.time() == time() and one.year in PLAUSIBLE_YEARS else None


@cache
def _words() -> parser.parserinfo:
    from babel.dates import get_month_names

    names = [
        get_month_names(width, context, language)
        for language in _LANGUAGES
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
    ]
    months = [
        tuple(
            {each[month].rstrip(".")[:end] for each in names for end in (3, None)} - {"jui"}
        )  # Juin, juillet.
        for month in range(1, 13)
    ]
    words = {"MONTHS": months, "JUMP": [*parser.parserinfo.JUMP, *_FILLERS]}
    return cast(parser.parserinfo, type("Words", (parser.parserinfo,), words)())
