"""Dates as services and spreadsheets spell them. A column is read in one order of day and month."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from tracker.days import PLAUSIBLE_YEARS
from tracker.sources.files.options import DATE_ORDERS
from tracker.sources.files.tables import Table

_YMD = "ymd"
_MUCH_CLOSER = 5
_LANGUAGES = ("en", "ru", "de", "es", "fr")
_SPREADSHEET_EPOCH = date(1899, 12, 30)

_TIME = re.compile(r"[t,\s]+(\d\d?:\d\d)(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|gmt)?([+-]\d\d:?(\d\d)?)?$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年]\s?(\d\d?)[-/.月]\s?(\d\d?)[.日]?|(\d{4})(\d\d)(\d\d)(?:\.0)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)")
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,?\s+(?=\d+[-/.]\d+[-/.]\d)")
_MONTH = re.compile(r"(19|20)\d\d-?\d\d|([^\W\d]+\.?[ -]|\d\d?/)(19|20)\d\d")
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")


@dataclass(frozen=True)
class Spelling:
    by_order: dict[str, date]
    """The day that it is under each order in which it is a day at all."""
    time: str | None
    is_utc: bool


class DateColumn:
    """Numbers a column's distinct cells as they come, and tells their days once all are seen."""

    def __init__(self, table: Table, order: str | None) -> None:
        self.codes: dict[str, int] = {}
        self._table, self._order = table, order
        self._seen: list[tuple[int, str, Spelling]] = []

    def add(self, number: int, cell: str) -> None:
        if cell in self.codes:
            return
        spelling = read_date(cell, self._order)
        if spelling is None:
            order = f" in the order {self._order}" if self._order else ""
            problem = f"cannot read the date {cell[:60]!r}{order}" if cell.strip() else "the date is empty"
            raise self._table.error(number, f"{problem}. Write a real day, such as 2026-03-31.")
        self.codes[cell] = len(self._seen)
        self._seen.append((number, cell, spelling))

    @property
    def has_times(self) -> bool:
        return len({spelling.time for _, _, spelling in self._seen} - {None}) > 1

    @property
    def may_be_midnights(self) -> bool:
        """Scripts write a date as its midnight in UTC, which east of Greenwich falls on the day before."""
        return not self.has_times and all(
            spelling.is_utc and "12:00" < (spelling.time or "") < "23:59" for _, _, spelling in self._seen
        )

    def days(self) -> list[date]:
        """By code."""
        order = self._order or self._evident_order()
        days = [spelling.by_order[order] for _, _, spelling in self._seen]
        if not self._order:
            self._check_year_is_last(order, days)
        return days

    def _check_year_is_last(self, order: str, days: list[date]) -> None:
        """26/03/01, 26/03/02 and 26/03/03 are hardly one day of three years."""
        read = (read_date(cell, _YMD) for _, cell, _ in self._seen)
        year_first = [spelling.by_order[_YMD] for spelling in read if spelling]
        if not days or len(year_first) < len(days):
            return
        if _MUCH_CLOSER * (max(year_first) - min(year_first)) < max(days) - min(days):
            number, cell, _ = self._seen[0]
            raise self._table.error(
                number,
                f"{cell!r} is ambiguous: it may be {days[0]} or {year_first[0]} (year first). "
                f"Give --date-order {order} or --date-order {_YMD}.",
            )

    def _evident_order(self) -> str:
        proofs: dict[str, tuple[int, str]] = {}
        for number, cell, spelling in self._seen:
            if len(spelling.by_order) == 1:
                [order] = spelling.by_order
                proofs.setdefault(order, (number, cell))
        if len(proofs) > 1:
            (first, one), (number, other) = proofs.values()
            raise self._table.error(
                number,
                f"{other!r} has day and month the other way round from {one!r} in row {first}. "
                "Write all dates one way, or give --date-order.",
            )
        if proofs:
            return next(iter(proofs))
        for number, cell, spelling in self._seen:
            if len(set(spelling.by_order.values())) > 1:
                raise self._table.error(
                    number,
                    "{!r} is ambiguous: it may be {dmy} (day first) or {mdy} (month first). "
                    "Give --date-order dmy or --date-order mdy.".format(cell, **spelling.by_order),
                )
        return DATE_ORDERS[0]


def read_date(cell: str, order: str | None = None) -> Spelling | None:
    text = unicodedata.normalize("NFKC", cell).strip().lstrip("'").casefold()
    text = _WEEKDAY.sub("", text)
    time = _TIME.search(text)
    candidates = _candidates(text[: time.start()] if time else text, order)
    by_order = {name: day for name, parts in candidates.items() if (day := _day(*parts))}
    if not by_order or (order and order not in by_order):
        return None
    return Spelling(by_order, time and time[1] + (time[4] or ""), bool(time and time[5] and not time[6]))


def is_period(cell: str) -> bool:
    """Whether it names a month or a range of days."""
    ends = [cell[: dash.start()] for dash in re.finditer("[-–—~]", cell) if read_date(cell[dash.end() :])]
    return any(map(read_date, ends)) or bool(_MONTH.fullmatch(cell.strip()))


def _candidates(text: str, order: str | None) -> dict[str, tuple[int, ...]]:
    """Year, month and day under each order."""
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), _full_year(match[4])
        if order == _YMD and len(match[4]) == 2:
            return {_YMD: (_full_year(match[1]), second, int(match[4]))}
        if match[2] == "." and not order and second <= 12:  # With points, the day comes first everywhere.
            return {"dmy": (year, second, first)}
        return {"dmy": (year, second, first), "mdy": (year, first, second)}
    parts: tuple[int, ...] | None
    if match := _YEAR_FIRST.fullmatch(text):
        parts = tuple(int(part) for part in match.groups() if part)
    elif match := _SERIAL.fullmatch(text):
        parts = (_SPREADSHEET_EPOCH + timedelta(int(match[1]))).timetuple()[:3]
    else:
        parts = _with_month_name(text)
    return dict.fromkeys(DATE_ORDERS, parts) if parts else {}


def _with_month_name(text: str) -> tuple[int, ...] | None:
    numbers, names = re.findall(r"\d+", text), re.findall(r"[^\W\d_]+", text)
    if len(numbers) != 2 or not names:
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    # The last one, since a weekday comes first and the Spanish Tuesday is "mar".
    month = next((_months()[name] for name in reversed(names) if name in _months()), None)
    return (_full_year(year), month, int(day)) if month and len(year) in (2, 4) and len(day) <= 2 else None


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        spelling: month
        for language in _LANGUAGES
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for month, name in get_month_names(width, context, language).items()
        for spelling in (name.casefold().rstrip("."), name.casefold()[:3])
        if spelling != "jui"  # June or July, in French.
    }


def _full_year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) == 2 else 0)


def _day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if year in PLAUSIBLE_YEARS else None
    except ValueError:
        return None
