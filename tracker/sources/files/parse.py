"""A table's days, pages and numbers as arrays, with all that the user should know about their reading."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tracker.days import Span
from tracker.errors import FileError
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION, is_outcome
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.sources.files import headers
from tracker.sources.files.columns import Column, DataRows
from tracker.sources.files.completeness import find_cut
from tracker.sources.files.dates import read_date, read_days
from tracker.sources.files.duplicates import parts_of, repeating_labels
from tracker.sources.files.headers import CHANNEL, DATE, PAGE, QUERY, SEARCH_TYPE, SUM_POSITION, spelled
from tracker.sources.files.layout import Layout
from tracker.sources.files.models import FileReport, FileRows, ReadOptions
from tracker.sources.files.numbers import Values, read_values
from tracker.sources.files.row_filter import LeftOut, data_rows
from tracker.sources.files.services import TABLE, NoDailyDataError
from tracker.sources.files.spool import Spool, SpooledRows
from tracker.sources.rows import Rows

_COUNTED = {
    CHANNEL: (phrase("organic search"), headers.ORGANIC),
    SEARCH_TYPE: (phrase("web search"), headers.WEB),
}
# Engines report queries in lower case, and people do search for "null".
_NO_QUERY = (
    r"^(NULL|\\N|NaN|None|NA|N/A"
    r"|(?i:[(<\[](not set|not provided|null|anonym\w*( quer\w+)?|hidden|other)[)>\]]))$"
)
_ANONYMIZED = headers.words("is_anonymized_query")
_OUTLINE_MAX = 2048  # The last count that two bytes of float hold exactly.
_TRUE = headers.words("true; t; 1")


def parse(layout: Layout, options: ReadOptions, spool: Spool) -> FileRows:
    """A table without a page column comes back with one empty address.

    A table by query leaves its numbers in the spool.
    """
    table, seen = layout.table, _Seen(layout)
    by_query = None if layout.query is None else SpooledRows(spool, has_hidden=layout.is_bulk_export)
    outline: dict[str, bytearray] = defaultdict(bytearray)  # They grow in place, with no copy at the end.
    for data in data_rows(layout):
        address, spelling = _numbered(data.addresses, seen.addresses), _numbered(data.dates, seen.dates)
        raw = seen.values(data, address, options.decimal)
        part = parts_of(data.columns[index] for index in seen.splits)
        values = seen.of_search(data, raw)
        if by_query and part is not None:
            by_query.add(spelling, address, part, _queries(layout, data), values)
            _sketch(outline, address, spelling, part, raw)
    del data  # A whole table's cells, which would add to the peak of memory.
    if by_query:
        address, spelling, query = (
            np.frombuffer(outline.pop(name), np.int32) for name in (PAGE, DATE, QUERY)
        )
        counted = [metric for metric in seen.metrics if metric in (CLICKS, IMPRESSIONS)]
        raw, values = {metric: np.frombuffer(outline.pop(metric), np.float16) for metric in counted}, {}
    days = read_days(table, seen.first_rows, options.date_order)
    if not seen.metrics:
        reason = (
            phrase("it has only rows of totals")
            if LeftOut.TOTALS in seen.left_out
            else phrase("it has no rows with numbers")
        )
        raise NoDailyDataError(table.name, reason, layout.service)
    ordinals = np.array([days[cell].toordinal() for cell in seen.dates], np.int32)
    if by_query:
        by_query.finish(ordinals.tolist(), seen.metrics)

    span = Span(min(days.values()), max(days.values()))
    rows = Rows(
        addresses=list(seen.addresses),
        address=address,
        day=ordinals[spelling],
        values=values,
        complete_days=frozenset(() if LeftOut.OTHER_PAGES in seen.left_out else span),
        all_pages=len(seen.addresses) > 1,
    )
    moments = [moment for cell in days for moment in read_date(cell).values()]
    has_times = _have_times(days)
    doubts = [*_about_dates(set(days.values()), moments, has_times), *seen.doubts()]
    if other := seen.left_out.get(LeftOut.OTHER_PAGES):
        where = _rows_named(layout, other)
        doubts.insert(
            0,
            phrase(
                "'(other)' in {rows} hides some pages, so an absent row is unknown, not zero.", rows=where
            ),
        )
    if labels := [index for index in layout.splits if index not in seen.splits]:
        named = [table.header[index] for index in labels]
        doubts.append(
            phrase(
                "the same numbers stand under several labels, so rows are not added up over {columns}.",
                columns=named,
            )
        )
    columns = layout.columns | ({} if layout.query is None else {QUERY: layout.query})
    report = FileReport(
        file=table.name,
        kind=layout.service.name,
        engine=layout.service.engine,
        rows=len(rows),
        columns={name: table.header[index] for name, index in columns.items()},
        split_by=tuple(table.header[index] for index in seen.splits if index not in layout.columns.values()),
        unread=layout.unread,
        notes=[*seen.about_search(), *_notes(layout, seen.left_out, by_query), *seen.assumed[:1]],
        warnings=[
            *table.warnings,
            *(phrase("{file}: {doubt}", file=table.name, doubt=each) for each in doubts),
        ],
    )
    # Zeroing other channels would hide the table's order.
    cut = find_cut(replace(rows, values=raw), query if by_query else part)
    return FileRows(
        rows, None if by_query else part, report, _lists_events(layout, days, seen.metrics), cut, by_query
    )


def _sketch(
    outline: dict[str, bytearray],
    address: NDArray[np.int32],
    spelling: NDArray[np.int32],
    part: NDArray[np.int64],
    values: Values,
) -> None:
    """Keep in 16 bytes a row what shows a cut: the order of the rows, and their lowest counts."""
    for name, column in ((PAGE, address), (DATE, spelling), (QUERY, part)):
        outline[name] += column.astype(np.int32).tobytes()
    for metric in (CLICKS, IMPRESSIONS):
        counts = values.get(metric, np.full(len(address), np.nan))
        outline[metric] += np.minimum(counts, _OUTLINE_MAX).astype(np.float16).tobytes()


def _have_times(dates: Iterable[str]) -> bool:
    return len({(each.hour, each.minute) for cell in dates for each in read_date(cell).values()}) > 1


def _lists_events(layout: Layout, dates: Iterable[str], metrics: Iterable[str]) -> bool:
    return _have_times(dates) or layout.is_bulk_export or all(map(is_outcome, metrics))


class _Seen:
    """What a table's slices have shown so far."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.splits = layout.splits
        """Without the labels under which rows only repeat. The first slice settles that."""
        self.addresses: dict[str, int] = {}
        self.dates: dict[str, int] = {}
        self.first_rows: dict[str, int] = {}
        """Of each spelling of a date."""
        self.left_out: dict[str, list[int]] = defaultdict(list)
        self.assumed: list[str] = []
        self._rows, self._has_fractions = 0, False
        self._known: Counter[str] = Counter()
        self._other_rows: Counter[str] = Counter()
        self._all: dict[tuple[str, str], float] = defaultdict(float)
        self._kept: dict[tuple[str, str], float] = defaultdict(float)

    @property
    def metrics(self) -> list[str]:
        return list(self._known)

    def values(self, data: DataRows, address: NDArray[np.int32], decimal: str | None) -> Values:
        first_rows = zip(data.dates.cells, data.numbers[data.dates.first_rows].tolist(), strict=True)
        self.first_rows |= {cell: number for cell, number in first_rows if cell not in self.first_rows}
        for reason, numbers in data.left_out.items():
            self.left_out[reason] += numbers
        values, assumed = read_values(self._layout.table, data, self._layout.metrics, decimal)
        self.assumed += assumed
        if not self._rows and not _lists_events(self._layout, self.dates, values):
            rows = Rows(list(self.addresses), address, data.dates.codes.astype(np.int32), values, frozenset())
            labels = repeating_labels(
                self._layout.table,
                rows,
                {index: data.columns[index] for index in self.splits},
                lambda row: phrase(
                    "{page} on {day}", page=rows.addresses[address[row]], day=data.dates.cells[rows.day[row]]
                ),
            )
            self.splits = [index for index in self.splits if index not in labels]
        self._rows += len(data.numbers)
        return values

    def of_search(self, data: DataRows, raw: Values) -> Values:
        """The numbers that are stored."""
        values = dict(raw)
        self._keep_search(data, values)
        summed = values.pop(SUM_POSITION, None)
        if summed is not None and IMPRESSIONS in values:  # The bulk export counts positions from zero.
            values[POSITION] = summed / np.where(values[IMPRESSIONS] > 0, values[IMPRESSIONS], np.nan) + 1
        self._known.update({metric: int((~np.isnan(column)).sum()) for metric, column in values.items()})
        self._has_fractions |= CLICKS in values and bool((np.floor(values[CLICKS]) < values[CLICKS]).any())
        return values

    def _keep_search(self, data: DataRows, values: Values) -> None:
        """Zero the rows of other channels and search types. They still show that a page and day were seen."""
        for name, (_, pattern) in _COUNTED.items():
            if name in self._layout.columns:
                others = ~data.columns[self._layout.columns[name]].each(pattern.match)
                self._other_rows[name] += int(others.sum())
                for metric, column in values.items():
                    self._all[name, metric] += np.nansum(column)
                    values[metric] = np.where(others, 0, column)
                    self._kept[name, metric] += np.nansum(values[metric])

    def about_search(self) -> Iterator[str]:
        table, metric = self._layout.table, next((each for each in self._known if each != POSITION), POSITION)
        for name, others in (+self._other_rows).items():
            label, header = _COUNTED[name][0], table.header[self._layout.columns[name]]
            ignoring = f"ignore={header}"
            to_count_all = phrase(
                "To count every row, give {field} {ignoring!r}.", field=Field("column"), ignoring=ignoring
            )
            if others == self._rows:
                raise FileError(
                    phrase(
                        "{file} has no row of {label} under {header!r}. {to_count_all}",
                        file=table.name,
                        label=label,
                        header=header,
                        to_count_all=to_count_all,
                    ),
                    field="column",
                )
            kept, total = self._kept[name, metric], self._all[name, metric]
            yield phrase(
                "Only {label} is counted: {kept:,.0f} of {total:,.0f} {metric}. {to_count_all}",
                label=label,
                kept=kept,
                total=total,
                metric=metric,
                to_count_all=to_count_all,
            )

    def doubts(self) -> Iterator[str]:
        if self._has_fractions:
            yield phrase(
                "some clicks are not whole numbers. Check that a spreadsheet has not taken 1.200 for 1.2."
            )
        for metric, known in self._known.items():
            if metric != POSITION and not is_outcome(metric) and (blank := self._rows - known):
                yield phrase(
                    "{metric} are empty in {blank:,} of {total:,} rows, and count as unknown there.",
                    metric=metric,
                    blank=blank,
                    total=self._rows,
                )


def _numbered(column: Column, numbers: dict[str, int]) -> NDArray[np.int32]:
    return column.each(lambda cell: numbers.setdefault(cell, len(numbers)), np.int32)


def _queries(layout: Layout, data: DataRows) -> pa.Array:
    """Per row. Those that the engine hides are empty."""
    column = data.columns[layout.query or 0]
    # An export puts an apostrophe before what a spreadsheet would run as a formula.
    texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(column.distinct), "^'([-=+@])", r"\1")
    texts = pc.if_else(pc.match_substring_regex(texts, _NO_QUERY), "", texts).take(column.codes)
    for index in layout.split_by(_ANONYMIZED):
        texts = pc.if_else(data.columns[index].each(lambda cell: spelled(cell) in _TRUE), "", texts)
    return texts


def _notes(layout: Layout, left_out: dict[str, list[int]], by_query: SpooledRows | None) -> Iterator[str]:
    unread = ", ".join(cell for cell in layout.unread if spelled(cell) not in headers.KNOWN)
    if layout.service is TABLE and unread:
        yield phrase(
            "Not read, as they may not add up: {columns}. {field} reads one.",
            columns=unread,
            field=Field("column", "NAME=HEADER"),
        )
    if by_query and not by_query.has_hidden:
        yield (
            phrase(
                "Rows by query leave out the queries that the engine hides, so their sums run low. They "
                "never replace totals by page."
            )
        )
    rows = {reason: _rows_named(layout, numbers) for reason, numbers in left_out.items()}
    if LeftOut.TOTALS in rows:
        yield phrase("Left out as totals: {rows}.", rows=rows[LeftOut.TOTALS])
    if LeftOut.REMARKS in rows:
        yield phrase("Left out as not data: {rows}.", rows=rows[LeftOut.REMARKS])
    if LeftOut.NO_PAGE in rows:
        yield phrase("Left out as naming no page: {rows}.", rows=rows[LeftOut.NO_PAGE])


def _about_dates(days: set[date], moments: list[datetime], has_times: bool) -> Iterator[str]:
    if has_times:
        yield phrase(
            "its rows have times and are added up by day. Check that the first and last day are whole."
        )
    if len(days) > 3 and 1 in (len({day.weekday() for day in days}), len({day.day for day in days})):
        yield (
            phrase(
                "its dates are whole weeks or months apart, and each row is read as one day. Export by day, "
                "or give {field} if day and month were mixed up.",
                field=Field("date_order"),
            )
        )
    # Scripts write a date as its midnight in UTC, which east of Greenwich falls on the day before.
    if not has_times and all(
        f"{each:%z}" == "+0000" and "12:00" < f"{each:%H:%M}" < "23:59" for each in moments
    ):
        yield phrase(
            "all its dates are at one late hour of UTC. If that is your midnight, each is a day too early."
        )


def _rows_named(layout: Layout, numbers: Sequence[int]) -> str:
    places = list(map(layout.table.place, numbers[:3]))
    if numbers[3:]:
        return phrase("rows {places} and {count:,} more", places=places, count=len(numbers) - 3)
    return phrase("rows {places}", places=places) if numbers[1:] else phrase("row {places}", places=places)
