"""A sheet as a table: its separator, its header under any title rows, and its numbered rows."""

import csv
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from tracker.errors import FileError
from tracker.sources.files.headers import spelled
from tracker.sources.files.text import NAME_IT, Text, not_text
from tracker.sources.files.unpacking import Sheet, Worksheet

Row = list[str]
Batch = tuple[Sequence[int], list[Row]]
"""Rows with their numbers, as a spreadsheet would show them."""

_SEPARATORS = "\t;,|"
_HEADER_WITHIN_ROWS = 50
_BATCH_ROWS = 500  # Few enough to stay in the processor's cache while they are turned into columns.


@dataclass(frozen=True)
class Table:
    name: str
    above: list[Row]
    """Titles and export details."""
    header: Row
    batches: Callable[[], Iterator[Batch]]
    separator: str = "\t"
    warnings: tuple[str, ...] = ()

    def rows(self) -> Iterator[tuple[int, Row]]:
        """The rows that hold anything."""
        for numbers, rows in self.batches():
            yield from (
                (number, row) for number, row in zip(numbers, rows, strict=True) if any(map(str.strip, row))
            )

    @cached_property
    def words(self) -> list[str]:
        return [spelled(cell) for cell in self.header]

    @cached_property
    def width(self) -> int:
        """Without the empty columns that a spreadsheet leaves at the end."""
        return max((index + 1 for index, cell in enumerate(self.header) if cell), default=0)

    def error(self, number: int, problem: str) -> FileError:
        return FileError(f"{self.name}, row {number}: {problem}")

    def check_spill(self, number: int, row: Row) -> None:
        if any(map(str.strip, row[self.width :])):
            raise self.error(
                number,
                f"it has more cells than the header's {self.width}. "
                f"Put quotes around any value that holds {self.separator!r}.",
            )


def find_table(sheet: Sheet, known: Container[str]) -> Table:
    """The header is the early row that names the most ``known`` columns, under whichever separator."""
    if isinstance(sheet, Worksheet):
        head = [_texts(row) for row in sheet.cells[:_HEADER_WITHIN_ROWS]]
        above, header = _split_at_header(head, known)
        return Table(sheet.name, above, header, partial(_sheet_batches, sheet, len(above) + 1))
    with sheet.lines() as text:
        lines = list(islice(text, _HEADER_WITHIN_ROWS))
    if any("\0" in line for line in lines):
        raise not_text(sheet.name)
    splits = {separator: _split_at_header(_head(lines, separator), known) for separator in _SEPARATORS}
    separator = max(splits, key=lambda each: _likeness(splits[each][1], known))
    above, header = splits[separator]
    batches = partial(_text_batches, sheet, separator, len(above) + 1)
    return Table(sheet.name, above, header, batches, separator, sheet.warnings)


def _head(lines: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # Reading the rows reports it, with the row's number.
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return rows


def _split_at_header(head: list[Row], known: Container[str]) -> tuple[list[Row], Row]:
    if not head:
        return [], []
    index = max(range(len(head)), key=lambda each: _likeness(head[each], known))
    return head[:index], [cell.strip() for cell in head[index]]


def _likeness(row: Row, known: Container[str]) -> tuple[int, int]:
    words = [word for word in map(spelled, row) if word]
    return len({word for word in words if word in known}), len(words)


def _text_batches(sheet: Text, separator: str, skipped: int) -> Iterator[Batch]:
    with sheet.lines() as text:
        done = 0
        rows: list[Row] = []
        try:
            done = len(list(islice(csv.reader(text, delimiter=separator, skipinitialspace=True), skipped)))
            # Strict, or a stray quote would swallow the rows after it.
            reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
            while True:
                rows = []
                rows.extend(islice(reader, _BATCH_ROWS))
                if not rows:
                    return
                yield range(done + 1, done + 1 + len(rows)), rows
                done += len(rows)
        except UnicodeError:
            raise FileError(
                f"{sheet.name} stops being {sheet.encoding} text soon after row {done + len(rows)}. {NAME_IT}"
            ) from None
        except csv.Error as error:
            raise FileError(
                f"{sheet.name}, row {done + len(rows) + 1}: a quote is out of place, or a cell is too long "
                f"({error}). Mend that row."
            ) from None


def _sheet_batches(sheet: Worksheet, skipped: int) -> Iterator[Batch]:
    for start in range(skipped, len(sheet.cells), _BATCH_ROWS):
        rows = [_texts(row) for row in sheet.cells[start : start + _BATCH_ROWS]]
        yield range(start + 1, start + 1 + len(rows)), rows


def _texts(cells: Sequence[object]) -> Row:
    return [_number_text(cell) if isinstance(cell, float) else str(cell) for cell in cells]


def _number_text(number: float) -> str:
    """Never with three decimals, which would look like a thousands mark."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and text[-3:].isdigit() else text
