"""A table's days, pages and numbers as arrays, with all that the user should know about their reading."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime

import numpy as np

from tracker.days import Span
from tracker.errors import FileError
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION, is_outcome
from tracker.next_steps import Field
from tracker.sources.files import headers
from tracker.sources.files.columns import DataRows
from tracker.sources.files.completeness import find_cut
from tracker.sources.files.dates import read_date, read_days
from tracker.sources.files.duplicates import parts_of, repeating_labels
from tracker.sources.files.headers import CHANNEL, SEARCH_TYPE, SUM_POSITION, spelled
from tracker.sources.files.layout import Layout
from tracker.sources.files.models import FileReport, FileRows, ReadOptions
from tracker.sources.files.numbers import Values, read_values
from tracker.sources.files.row_filter import LeftOut, data_rows
from tracker.sources.files.services import TABLE, NoDailyDataError
from tracker.sources.rows import Rows

_COUNTED = {CHANNEL: ("organic search", headers.ORGANIC), SEARCH_TYPE: ("web search", headers.WEB)}


def parse(layout: Layout, options: ReadOptions) -> FileRows:
    """A table without a page column comes back with one empty address."""
    table, data = layout.table, data_rows(layout)
    first_row = dict(zip(data.dates.cells, data.numbers[data.dates.first_rows].tolist(), strict=True))
    days = read_days(table, first_row, options.date_order)
    values, assumed = read_values(table, data, layout.metrics, options.decimal)
    if not values:
        has = "only rows of totals" if LeftOut.TOTALS in data.left_out else "no rows with numbers"
        raise NoDailyDataError(table.name, f"it has {has}", layout.service)
    span = Span(min(days.values()), max(days.values()))
    rows = Rows(
        addresses=data.addresses.cells,
        address=data.addresses.codes.astype(np.int32),
        day=data.dates.each(lambda cell: days[cell].toordinal(), np.int32),
        values=values,
        complete_days=frozenset(() if LeftOut.OTHER_PAGES in data.left_out else span),
        all_pages=len(data.addresses.distinct) > 1,
    )
    moments = [moment for cell in days for moment in read_date(cell).values()]
    has_times = len({(each.hour, each.minute) for each in moments}) > 1
    lists_events = has_times or layout.is_bulk_export or all(map(is_outcome, values))
    splits = {index: data.columns[index] for index in layout.splits}
    labels = [] if lists_events else repeating_labels(table, rows, splits)
    part = parts_of(column for index, column in splits.items() if index not in labels)
    cut = find_cut(rows, part)  # Before other channels are zeroed, which would hide the table's order.
    notes = [*_keep_search(layout, data, values), *_notes(layout, data), *assumed]
    summed = values.pop(SUM_POSITION, None)
    if summed is not None and IMPRESSIONS in values:  # The bulk export counts positions from zero.
        values[POSITION] = summed / np.where(values[IMPRESSIONS] > 0, values[IMPRESSIONS], np.nan) + 1

    doubts = [*_about_dates(set(days.values()), moments, has_times), *_about_values(values)]
    if other := data.left_out.get(LeftOut.OTHER_PAGES):
        where = _rows_named(layout, other)
        doubts.insert(0, f"'(other)' in {where} hides some pages, so an absent row is unknown, not zero.")
    if labels:
        named = ", ".join(table.header[index] for index in labels)
        doubts.append(f"the same numbers stand under several labels, so rows are not added up over {named}.")
    report = FileReport(
        file=table.name,
        kind=layout.service.name,
        engine=layout.service.engine,
        rows=len(rows),
        columns={name: table.header[index] for name, index in layout.columns.items()},
        split_by=tuple(
            table.header[index] for index in splits if index not in (*layout.columns.values(), *labels)
        ),
        unread=layout.unread,
        notes=notes,
        warnings=[*table.warnings, *(f"{table.name}: {each}" for each in doubts)],
    )
    return FileRows(rows, part, report, lists_events, cut)


def _keep_search(layout: Layout, data: DataRows, values: Values) -> Iterator[str]:
    """Zero the rows of other channels and search types. They still show that a page and day were seen."""
    for name, (label, pattern) in _COUNTED.items():
        if name not in layout.columns:
            continue
        header = layout.table.header[layout.columns[name]]
        others = ~data.columns[layout.columns[name]].each(pattern.match)
        to_count_all = f"To count every row, give {Field('column')} {f'ignore={header}'!r}."
        if others.all():
            raise FileError(f"{layout.table.name} has no row of {label} under {header!r}. {to_count_all}")
        metric = next((each for each in values if each != POSITION), POSITION)
        total = np.nansum(values[metric])
        for column in values.values():
            column[others] = 0
        if others.any():
            kept = np.nansum(values[metric])
            yield f"Only {label} is counted: {kept:,.0f} of {total:,.0f} {metric}. {to_count_all}"


def _notes(layout: Layout, data: DataRows) -> Iterator[str]:
    unread = ", ".join(cell for cell in layout.unread if spelled(cell) not in headers.KNOWN)
    if layout.service is TABLE and unread:
        yield f"Not read, as they may not add up: {unread}. {Field('column', 'NAME=HEADER')} reads one."
    if layout.split_by(headers.QUERIES):
        yield "Rows by query leave out the queries that the engine hides, so their sums run low."
    for reason in (LeftOut.TOTALS, LeftOut.REMARKS, LeftOut.NO_PAGE):
        if reason in data.left_out:
            yield f"Left out as {reason}: {_rows_named(layout, data.left_out[reason])}."


def _about_dates(days: set[date], moments: list[datetime], has_times: bool) -> Iterator[str]:
    if has_times:
        yield "its rows have times and are added up by day. Check that the first and last day are whole."
    if len(days) > 3 and 1 in (len({day.weekday() for day in days}), len({day.day for day in days})):
        yield (
            "its dates are whole weeks or months apart, and each row is read as one day. Export by day, or "
            f"give {Field('date_order')} if day and month were mixed up."
        )
    # Scripts write a date as its midnight in UTC, which east of Greenwich falls on the day before.
    if not has_times and all(
        f"{each:%z}" == "+0000" and "12:00" < f"{each:%H:%M}" < "23:59" for each in moments
    ):
        yield "all its dates are at one late hour of UTC. If that is your midnight, each is a day too early."


def _about_values(values: Values) -> Iterator[str]:
    if CLICKS in values and (np.floor(values[CLICKS]) < values[CLICKS]).any():
        yield "some clicks are not whole numbers. Check that a spreadsheet has not taken 1.200 for 1.2."
    for metric, column in values.items():
        if metric != POSITION and not is_outcome(metric) and (blank := int(np.isnan(column).sum())):
            yield f"{metric} are empty in {blank:,} of {len(column):,} rows, and count as unknown there."


def _rows_named(layout: Layout, numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - 3:,} more" if numbers[3:] else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(layout.table.place, numbers[:3]))}{more}"
