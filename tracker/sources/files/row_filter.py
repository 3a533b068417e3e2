"""Tell the rows that are data from totals and remarks, and stop at a row that is neither."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from enum import StrEnum

import numpy as np

from tracker.errors import UsageError
from tracker.next_steps import Field
from tracker.pages import SITE, Site
from tracker.phrases import phrase
from tracker.sources.files import headers
from tracker.sources.files.columns import Column, DataRows, Slice, derived, read_columns
from tracker.sources.files.dates import checked_date, read_date
from tracker.sources.files.headers import CHANNEL, DATE, HOST, NTH_DAY, PAGE, is_total, spelled, words
from tracker.sources.files.layout import Layout

_UNSET = words("not set; none; undefined; не задано; не определено; не определена")
_BROKEN_ROW = re.compile(r"\s*(/|http|\d+([-/.]|$)|\d{8})")


class LeftOut(StrEnum):
    TOTALS = "totals"
    REMARKS = "not data"
    NO_PAGE = "naming no page"
    OTHER_PAGES = "(other)"


def data_rows(layout: Layout) -> Iterator[DataRows]:
    """A table by query comes in slices, and any other whole."""
    follows_data = False
    for part in read_columns(layout.table, whole=layout.query is None):
        data = _data_in(layout, part, follows_data)
        follows_data |= bool(len(data.numbers))
        yield data


def _data_in(layout: Layout, part: Slice, follows_data: bool) -> DataRows:
    """Most rows have a date and a page, and pass by column. Only the others are looked at one by one."""
    table, numbers, sizes, columns = layout.table, part.numbers, part.sizes, part.columns
    dates, addresses = _dates(layout, columns), _addresses(layout, columns)
    is_data = (sizes == table.width) & dates.each(lambda cell: bool(read_date(cell)))
    is_data &= addresses.each(lambda cell: not (_why_no_page(layout, cell) or _page_fault(layout, cell)))
    for index, test in _total_tests(layout):
        is_data &= ~columns[index].each(test)

    left_out: dict[str, list[int]] = defaultdict(list)
    if not is_data.all():
        cells = [column.only(~is_data).each(str, object) for column in (dates, addresses, *columns)]
        doubtful = zip(numbers[~is_data].tolist(), sizes[~is_data].tolist(), *cells, strict=True)
        dates, addresses, *columns = (column.only(is_data) for column in (dates, addresses, *columns))
        numbers = numbers[is_data]
        first, last = numbers[[0, -1]].tolist() if is_data.any() else (np.inf, 0)
        first, last = 0 if follows_data else first, last if part.is_last else np.inf
        for number, size, day, address, *row in doubtful:
            if size <= table.width and not any(map(str.strip, row)):
                continue
            reason = _why_left_out(layout, row, day, address, is_at_edge=not first < number < last)
            if reason in (None, LeftOut.REMARKS) and number > first and _is_another_header(layout, row, day):
                raise table.error(
                    number, phrase("a table with other columns starts here. Save each table on its own.")
                )
            if reason:
                left_out[reason].append(number)
                continue
            table.check_size(number, size)
            checked_date(table, number, day)
            raise table.error(number, _page_fault(layout, address) or "")
    if SITE in addresses.cells and addresses.cells != [SITE]:
        number = int(numbers[addresses.first_rows[addresses.cells.index(SITE) or 1]])
        raise table.error(number, phrase("the site's totals are mixed with pages. Save them apart."))
    return DataRows(numbers, columns, dates, addresses, left_out)


def _dates(layout: Layout, columns: Sequence[Column]) -> Column:
    first = layout.first_day
    if first is None:
        return columns[layout.columns[DATE]]
    if NTH_DAY not in layout.columns:
        return derived(lambda _: str(first), columns[0])
    return derived(
        lambda cell: str(first + timedelta(int(cell))) if re.fullmatch(r"\d{1,4}", cell) else cell,
        columns[layout.columns[NTH_DAY]],
    )


def _addresses(layout: Layout, columns: Sequence[Column]) -> Column:
    if not layout.has_pages:
        return derived(lambda _: "", columns[0])
    pages = columns[layout.columns[PAGE]]
    levels = [index for index, word in enumerate(layout.table.words) if word in headers.PAGE_LEVELS]
    if layout.columns[PAGE] in levels:  # Each level holds the address so far.
        pages = derived(lambda *cells: max(cells, key=len), *(columns[index] for index in levels))
    return derived(_on_host, columns[layout.columns[HOST]], pages) if HOST in layout.columns else pages


def _on_host(host: str, path: str) -> str:
    return f"//{host.rpartition('//')[2].strip('/ ')}{path}" if "." in host and path[:1] == "/" else path


def _total_tests(layout: Layout) -> list[tuple[int, Callable[[str], bool]]]:
    """For the columns whose query, device, country or channel may say "total"."""
    parts = layout.split_by((*headers.SPLITS, *headers.COLUMNS[CHANNEL]))
    return [(index, is_total) for index in parts] + [
        # People do search for "total", but engines report queries in lower case.
        (index, lambda cell: not cell.islower() and is_total(cell))
        for index in layout.split_by(headers.QUERIES)
    ]


def _why_left_out(
    layout: Layout, row: Sequence[str], day: str, address: str, *, is_at_edge: bool
) -> LeftOut | None:
    if is_total(address) or any(test(row[index]) for index, test in _total_tests(layout)):
        return LeftOut.TOTALS
    if read_date(day):
        return _why_no_page(layout, address)
    if is_total(day) or is_total(row[0]):
        return LeftOut.TOTALS
    if not any(map(str.isdigit, "".join(row[index] for index in layout.metrics.values()))):
        return None if _BROKEN_ROW.match(day) or _BROKEN_ROW.match(address) else LeftOut.REMARKS
    # Numbers without a label are totals only above or below all the data.
    return LeftOut.TOTALS if is_at_edge and not day.strip() and not address.strip() else None


def _is_another_header(layout: Layout, row: Sequence[str], day: str) -> bool:
    found = [spelled(cell) for cell in row]
    is_header = len(headers.KNOWN.intersection(found)) > 1 and not read_date(day)
    return is_header and found != layout.table.words[: len(found)]


def _why_no_page(layout: Layout, address: str) -> LeftOut | None:
    if is_total(address):
        return LeftOut.TOTALS
    if not layout.has_pages or address.startswith("/"):
        return None
    if address.strip() == LeftOut.OTHER_PAGES:
        return LeftOut.OTHER_PAGES
    # Analytics leaves some landing pages blank, and the bulk export anonymised ones. Elsewhere it is a slip.
    header = layout.table.words[layout.columns[PAGE]]
    may_be_blank = header in (*headers.LANDING_PAGES, *headers.PAGE_LEVELS) or layout.is_bulk_export
    is_unset = spelled(address) in _UNSET or "-app://" in address or (may_be_blank and not address.strip())
    return LeftOut.NO_PAGE if is_unset else None


def _page_fault(layout: Layout, address: str) -> str | None:
    if not layout.has_pages:
        return None
    try:
        Site().key(address)
    except UsageError as error:
        return error.message
    if " " in address.strip().partition("/")[0]:
        return phrase(
            "{address!r} is not a path or URL. Name the right column with {field}.",
            address=address[:60],
            field=Field("column", "page=HEADER"),
        )
    return None
