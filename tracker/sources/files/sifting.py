"""Tell the rows that are data from titles, totals and remarks, and number their days and pages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import reduce
from operator import iadd

from tracker.errors import UsageError
from tracker.pages import SITE, Site
from tracker.sources.files import headers
from tracker.sources.files.dates import DateColumn, read_date
from tracker.sources.files.headers import CHANNEL, DATE, HOST, NTH_DAY, PAGE, is_total, spelled, words
from tracker.sources.files.layout import Layout
from tracker.sources.files.tables import Batch, Row

Columns = Sequence[Sequence[str]]

TOTALS, REMARKS, NO_PAGE, OTHER_PAGES = "totals", "remarks", "no page", "other pages"

_UNSET = words("not set; none; undefined; не задано; не определено; не определена")
_BROKEN_ROW = re.compile(r"\s*(/|http|\d+([-/.]|$)|\d{8})")


class Sieve:
    """A row whose date and page have both been seen before needs no second look, and most rows are such."""

    def __init__(self, layout: Layout, date_order: str | None) -> None:
        self.dates = DateColumn(layout.table, date_order)
        self.pages: dict[str, int] = {}
        self.skipped: dict[str, list[int]] = defaultdict(list)
        """Row numbers, by the reason for leaving them out."""
        self._layout, self._table = layout, layout.table
        self._parts = [
            *(
                (index, is_total)
                for index in layout.is_split_by((*headers.SPLITS, *headers.COLUMNS[CHANNEL]))
            ),
            *((index, _is_total_of_queries) for index in layout.is_split_by(headers.QUERIES)),
        ]
        self._levels = [index for index, word in enumerate(self._table.words) if word in headers.PAGE_LEVELS]
        self._unlabelled: int | None = None

    def sift(self, batch: Batch) -> tuple[Sequence[int], Columns, list[int], list[int]]:
        """The data rows' numbers, their cells by column, and the codes of their days and pages."""
        numbers, rows = batch
        columns = self._by_column(rows)
        doubtful: Iterable[int] = range(len(rows))
        if columns:
            total_parts = self._total_parts(columns)
            if not total_parts and not self._unlabelled:
                with suppress(KeyError):
                    return numbers, columns, *self._codes(columns)
            # Lazy, so that only the first row with a new date or page is looked at.
            doubtful = (
                index
                for index, (day, page) in enumerate(
                    zip(self._date_cells(columns), self._addresses(columns), strict=True)
                )
                if day not in self.dates.codes or page not in self.pages or index in total_parts
            )
        dropped = {index for index in doubtful if not self._admit(numbers[index], rows[index])}
        kept = [index for index in range(len(rows)) if index not in dropped]
        if not kept:
            return [], [], [], []
        if self._unlabelled and numbers[kept[-1]] > self._unlabelled:
            self.dates.add(self._unlabelled, "")  # Neither the first row nor the last, so it is no total.
        if dropped or columns is None:
            columns = list(zip(*(rows[index][: self._table.width] for index in kept), strict=True))
        return [numbers[index] for index in kept], columns, *self._codes(columns)

    def _by_column(self, rows: list[Row]) -> Columns | None:
        """None unless every row is as wide as the header."""
        length, *others = set(map(len, rows))
        if others or length < self._table.width:
            return None
        cells: Row = reduce(iadd, rows, [])  # Slicing one long list is twice as fast as zip(*rows).
        columns = [cells[index::length] for index in range(length)]
        return None if any(map(any, columns[self._table.width :])) else columns

    def _total_parts(self, columns: Columns) -> set[int]:
        """The rows whose query, device, country or channel says "total"."""
        totals = [(columns[part], set(filter(test, set(columns[part])))) for part, test in self._parts]
        return {
            index for cells, found in totals if found for index, cell in enumerate(cells) if cell in found
        }

    def _codes(self, columns: Columns) -> tuple[list[int], list[int]]:
        days = list(map(self.dates.codes.__getitem__, self._date_cells(columns)))
        return days, list(map(self.pages.__getitem__, self._addresses(columns)))

    def _date_cells(self, columns: Columns) -> Sequence[str]:
        named, first = self._layout.columns, self._layout.first_day
        if first is None:
            return columns[named[DATE]]
        if NTH_DAY not in named:
            return [str(first)] * len(columns[0])
        cells = columns[named[NTH_DAY]]
        return [
            str(first + timedelta(int(cell))) if re.fullmatch(r"\d{1,4}", cell) else cell for cell in cells
        ]

    def _addresses(self, columns: Columns) -> Sequence[str]:
        named = self._layout.columns
        if PAGE not in named:
            return [""] * len(columns[0])
        cells = columns[named[PAGE]]
        if named[PAGE] in self._levels:  # Each level holds the address so far.
            cells = [max(levels, key=len) for levels in zip(*(columns[i] for i in self._levels), strict=True)]
        if HOST not in named:
            return cells
        pairs = zip(columns[named[HOST]], cells, strict=True)
        return [
            f"//{host.rpartition('//')[2].strip('/ ')}{path}" if "." in host and path[:1] == "/" else path
            for host, path in pairs
        ]

    def _admit(self, number: int, row: Row) -> bool:
        if not any(map(str.strip, row)):
            return False
        columns = [[cell] for cell in row + [""] * (self._table.width - len(row))]
        [day], [address] = self._date_cells(columns), self._addresses(columns)
        if reason := self._why_not_data(number, [cell for [cell] in columns], day, address):
            self.skipped[reason].append(number)
            return False
        if len(row) < self._table.width:
            raise self._table.error(
                number,
                f"it has {len(row)} of the header's {self._table.width} cells. "
                "Mend the row, or download the file again if it was cut short.",
            )
        self._table.check_spill(number, row)
        self.dates.add(number, day)
        if address not in self.pages:
            self._check_page(number, address)
            self.pages[address] = len(self.pages)
        return True

    def _why_not_data(self, number: int, row: Row, day: str, address: str) -> str | None:
        has_day = day in self.dates.codes or read_date(day) is not None
        if any(test(row[index]) for index, test in self._parts):
            return TOTALS
        if address not in self.pages and is_total(address):
            return TOTALS
        if has_day:
            return None if address in self.pages else self._why_no_page(address)
        if is_total(day) or is_total(row[0]):
            return TOTALS
        if self.pages and self._is_another_header(row):
            raise self._table.error(
                number, "a table with other columns starts here. Save each table on its own."
            )
        if not any(map(str.isdigit, "".join(row[index] for index in self._layout.metrics.values()))):
            return None if _BROKEN_ROW.match(day) or _BROKEN_ROW.match(address) else REMARKS
        if not day.strip() and not address.strip():
            self._unlabelled = self._unlabelled or (number if self.pages else None)
            return TOTALS
        return None

    def _is_another_header(self, row: Row) -> bool:
        found = [spelled(cell) for cell in row[: self._table.width]]
        return len(headers.KNOWN.intersection(found)) > 1 and found != self._table.words[: self._table.width]

    def _why_no_page(self, address: str) -> str | None:
        if not self._layout.has_pages or address.startswith("/"):
            return None
        if address.strip() == "(other)":
            return OTHER_PAGES
        # Analytics leaves the landing page of some sessions blank. Elsewhere a blank is a mistake.
        is_landing = self._table.words[self._layout.columns[PAGE]] in (
            *headers.LANDING_PAGES,
            *headers.PAGE_LEVELS,
        )
        is_unset = spelled(address) in _UNSET or "-app://" in address or (is_landing and not address.strip())
        return NO_PAGE if is_unset else None

    def _check_page(self, number: int, address: str) -> None:
        if not self._layout.has_pages:
            return
        if self.pages and SITE in (address, next(iter(self.pages))):
            raise self._table.error(number, "the site's totals are mixed with pages. Save them apart.")
        try:
            Site().key(address)
        except UsageError as error:
            raise self._table.error(number, str(error)) from None
        if " " in address.strip().partition("/")[0]:
            raise self._table.error(
                number,
                f"{address[:60]!r} is not a path or URL. Name the right column with --column page=HEADER.",
            )


def _is_total_of_queries(cell: str) -> bool:
    """People do search for "total", but engines report queries in lower case."""
    return not cell.islower() and is_total(cell)
