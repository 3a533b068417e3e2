"""Read a table's rows into arrays, a batch at a time."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from tracker.days import Span
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION, is_outcome
from tracker.sources.files import headers, sifting
from tracker.sources.files.channels import Channels
from tracker.sources.files.headers import SUM_POSITION, spelled
from tracker.sources.files.layout import Layout, NoDailyDataError
from tracker.sources.files.numbers import NumberColumn
from tracker.sources.files.options import DECIMAL_MARKS, ReadOptions
from tracker.sources.files.reading import Account, Reading
from tracker.sources.files.services import TABLE
from tracker.sources.files.sifting import Sieve
from tracker.sources.rows import Rows

Values = dict[str, NDArray[np.float64]]


def scan(layout: Layout, options: ReadOptions) -> Reading:
    """A table without a page column comes back with one empty address."""
    table, sieve, channels = layout.table, Sieve(layout, options.date_order), Channels(layout)
    numeric = {metric: NumberColumn(table, index, metric) for metric, index in layout.metrics.items()}
    day_codes, page_codes, parts = array("i"), array("i"), array("q")
    for numbers, columns, days, pages in map(sieve.sift, table.batches()):
        if not numbers:
            continue
        day_codes.fromlist(days)
        page_codes.fromlist(pages)
        for column in numeric.values():
            column.extend(numbers, columns[column.index])
        parts.extend(map(hash, zip(*(columns[index] for index in layout.splits), strict=True)))
        channels.extend(columns)

    calendar = sieve.dates.days()
    values = _values(numeric, options)
    if not values:
        reason = (
            "it has only rows of totals" if sifting.TOTALS in sieve.skipped else "it has no rows with numbers"
        )
        raise NoDailyDataError(table.name, reason, layout.service.advice)
    notes = [*channels.keep_search(values), *_notes(layout, sieve)]
    notes += [note for column in numeric.values() for note in column.notes][:1]
    _derive_position(values)
    is_whole = sifting.OTHER_PAGES not in sieve.skipped
    rows = Rows(
        addresses=list(sieve.pages),
        address=np.frombuffer(page_codes, np.int32),
        day=np.array([day.toordinal() for day in calendar], np.int32)[np.frombuffer(day_codes, np.int32)],
        values=values,
        complete_days=frozenset(Span(min(calendar), max(calendar)) if is_whole else ()),
        all_pages=len(sieve.pages) > 1,
    )
    account = Account(
        file=table.name,
        kind=layout.service.name,
        engine=layout.service.engine,
        rows=len(rows),
        columns={name: table.header[index] for name, index in layout.columns.items()},
        split_by=tuple(
            table.header[index] for index in layout.splits if index not in layout.columns.values()
        ),
        unread=layout.unread,
        notes=tuple(notes),
        warnings=(*table.warnings, *(f"{table.name}: {each}" for each in _warnings(sieve, calendar, values))),
    )
    lists_events = sieve.dates.has_times or SUM_POSITION in layout.metrics or all(map(is_outcome, values))
    return Reading(rows, np.frombuffer(parts, np.int64) if parts else None, account, lists_events)


def _values(numeric: Mapping[str, NumberColumn], options: ReadOptions) -> Values:
    marks = {mark for column in numeric.values() for mark in column.decimal_marks}
    given = DECIMAL_MARKS.get(options.decimal or "")
    values = {metric: column.values(given, marks) for metric, column in numeric.items()}
    return {metric: column for metric, column in values.items() if not np.isnan(column).all()}


def _derive_position(values: Values) -> None:
    """The bulk export sums positions, and counts them from zero."""
    summed = values.pop(SUM_POSITION, None)
    if summed is not None and IMPRESSIONS in values:
        values[POSITION] = summed / np.where(values[IMPRESSIONS] > 0, values[IMPRESSIONS], np.nan) + 1


def _notes(layout: Layout, sieve: Sieve) -> Iterator[str]:
    if layout.service is TABLE and (
        unread := [cell for cell in layout.unread if spelled(cell) not in headers.KNOWN]
    ):
        yield f"Not read, as they may not add up: {', '.join(unread)}. --column NAME=HEADER reads one."
    if layout.is_split_by(headers.QUERIES):
        yield "Rows by query leave out the queries that the engine hides, so their sums run low."
    reasons = {sifting.TOTALS: "totals", sifting.REMARKS: "not data", sifting.NO_PAGE: "naming no page"}
    for reason, label in reasons.items():
        if reason in sieve.skipped:
            yield f"Left out as {label}: {_rows_named(sieve.skipped[reason])}."


def _warnings(sieve: Sieve, calendar: Sequence[date], values: Values) -> Iterator[str]:
    if other := sieve.skipped.get(sifting.OTHER_PAGES):
        yield f"'(other)' in {_rows_named(other)} hides some pages, so an absent row is unknown, not zero."
    if sieve.dates.has_times:
        yield "its rows have times and are added up by day. Check that the first and last day are whole."
    days = set(calendar)
    if len(days) > 3 and 1 in (len({day.weekday() for day in days}), len({day.day for day in days})):
        yield (
            "its dates are whole weeks or months apart, and each row is read as one day. Export by day, or "
            "give --date-order if day and month were mixed up."
        )
    if sieve.dates.may_be_midnights:
        yield "all its dates are at one late hour of UTC. If that is your midnight, each is a day too early."
    if CLICKS in values and (np.nan_to_num(values[CLICKS]) % 1).any():
        yield "some clicks are not whole numbers. Check that a spreadsheet has not taken 1.200 for 1.2."
    for metric, column in values.items():
        if metric != POSITION and not is_outcome(metric) and (blank := int(np.isnan(column).sum())):
            yield f"{metric} are empty in {blank:,} of {len(column):,} rows, and count as unknown there."


def _rows_named(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - 3:,} more" if numbers[3:] else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:3]))}{more}"
