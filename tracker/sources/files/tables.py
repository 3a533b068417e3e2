"""A text file or a worksheet as a table: its header under any title rows, and its numbered rows."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from io import BytesIO, TextIOWrapper
from itertools import chain, filterfalse, islice
from pathlib import PurePath
from typing import IO

from tracker.errors import FileError, did_you_mean
from tracker.next_steps import Field
from tracker.phrases import join, phrase
from tracker.sources.files.headers import IGNORE, PAGE, QUERIES, spelled

Cells = list[str]
NumberedRows = Iterator[tuple[int, Cells]]
"""Numbered as a spreadsheet would show them."""
Opener = Callable[[], AbstractContextManager[IO[bytes]]]
"""Opens a file anew at each call, so that none has to stay in memory."""

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1251", "cp1252")
_SEPARATORS = "\t;,|"
_HEADER_WITHIN_ROWS = 50
_SAMPLE_ROWS = 500
_ESCAPED_QUOTE = re.compile(rb'\\"([^"\t;,|\r\n]|"[\t;,|\r\n])')
_DOUBLED_QUOTE = re.compile(rb'""(?<![\\\t;,|\r\n]"")[^\t;,|\r\n]')


@dataclass(frozen=True)
class ExportTable(ABC):
    name: str
    above: list[Cells]
    """Titles and export details."""
    header: Cells
    separator: str = field(default="\t", kw_only=True)
    warnings: tuple[str, ...] = field(default=(), kw_only=True)
    meanings: Sequence[str] = field(default=(), kw_only=True)
    """What its headers mean, where its shape tells that and their language is not known."""

    @abstractmethod
    def all_rows(self) -> NumberedRows: ...

    def rows(self) -> NumberedRows:
        """Those that hold anything."""
        return ((number, row) for number, row in self.all_rows() if any(map(str.strip, row)))

    @cached_property
    def sample(self) -> list[Cells]:
        return [row for _, row in islice(self.rows(), _SAMPLE_ROWS) if len(row) >= self.width]

    @cached_property
    def words(self) -> list[str]:
        return [spelled(cell) for cell in self.meanings or self.header]

    @cached_property
    def width(self) -> int:
        """Without the empty columns that a spreadsheet leaves at the end."""
        return max((index + 1 for index, cell in enumerate(self.header) if cell), default=0)

    @property
    def listed(self) -> str:
        shown = [phrase("{header!r}", header=cell[:40]) for cell in self.header if cell]
        return phrase("{items} and more", items=shown[:8]) if shown[8:] else join(shown, ", ")

    def place(self, number: int) -> str:
        return str(number)

    def error(self, number: int, problem: str, field: str | None = None) -> FileError:
        return FileError(
            phrase("{file}, row {row}: {problem}", file=self.name, row=self.place(number), problem=problem),
            field=field,
        )

    def size_of(self, row: Cells) -> int:
        """Its number of cells, not counting empty ones past the header's last."""
        return len(row) if any(map(str.strip, row[self.width :])) else min(len(row), self.width)

    def check_size(self, number: int, size: int) -> None:
        if size > self.width:
            raise self.error(
                number,
                phrase(
                    "it has more cells than the header's {width}. Put quotes around any value that holds "
                    "{separator!r}.",
                    width=self.width,
                    separator=self.separator,
                ),
            )
        if size < self.width:
            raise self.error(
                number,
                phrase(
                    "it has {size} of the header's {width} cells. Mend the row, or download the file again "
                    "if it was cut short.",
                    size=size,
                    width=self.width,
                ),
            )


@dataclass(frozen=True)
class TextTable(ExportTable):
    opener: Opener
    encoding: str
    escape: str | None
    """What stands before a quote inside a cell, if that is not another quote."""

    def text(self) -> str:
        with _lines(self.name, self.opener, self.encoding) as lines:
            return "".join(lines).replace("\r\n", "\n").replace("\r", "\n")

    def all_rows(self) -> NumberedRows:
        split = partial(csv.reader, delimiter=self.separator, escapechar=self.escape, skipinitialspace=True)
        number = len(self.above) + 1
        with _lines(self.name, self.opener, self.encoding) as lines:
            try:
                list(islice(split(lines), number))
                for line in lines:
                    # A row of several lines is read strictly, or a stray quote would swallow the next ones.
                    reader = split([line, ""])
                    row = next(reader)
                    if reader.line_num > 1:
                        row = next(split(chain([line], lines), strict=True))
                    number += 1
                    yield number, row
            except csv.Error as error:
                problem = phrase(
                    "a quote is out of place, or a cell is too long ({cause}). Mend that row.", cause=error
                )
                raise self.error(number + 1, problem) from None


@dataclass(frozen=True)
class ListedTable(ExportTable):
    numbered: Sequence[tuple[int, Cells]]

    def all_rows(self) -> NumberedRows:
        return iter(self.numbered)


@dataclass(frozen=True)
class Shards(ExportTable):
    """One table, cut into files anywhere. A row's number also tells its file."""

    parts: Sequence[ExportTable]
    STRIDE = 2**32

    def all_rows(self) -> NumberedRows:
        for index, part in enumerate(self.parts):
            yield from ((index * self.STRIDE + number, row) for number, row in part.all_rows())

    def place(self, number: int) -> str:
        index, number = divmod(number, self.STRIDE)
        return phrase("{number} of {file}", number=number, file=PurePath(self.parts[index].name).name)


def text_table(
    name: str, sample: bytes, opener: Opener, known: Container[str], encoding: str | None
) -> TextTable:
    """The separator is the one under which an early row names the most ``known`` columns."""
    found = encoding or _encoding(name, sample)
    with _lines(name, opener, found) as lines:
        head = list(islice(lines, _HEADER_WITHIN_ROWS))
        if any("\0" in line for line in head):
            raise _not_text(name)
        is_guess = not encoding and found.startswith("cp")
        shown = next(filterfalse(str.isascii, chain(head, lines)), "").rstrip()[:80] if is_guess else ""
    doubt = phrase(
        "{file} was read as {encoding}, as in {shown!r}. If that looks wrong, give {field}.",
        file=name,
        encoding=found,
        shown=shown,
        field=Field("encoding"),
    )
    splits = {separator: _split_at_header(_split(head, separator), known) for separator in _SEPARATORS}
    best = max(splits, key=lambda each: _likeness(splits[each][1], known))
    above, header = splits[best]
    # Yandex's export of queries writes a quote as \".
    is_escaped = set(map(spelled, header)) & set(QUERIES) and _ESCAPED_QUOTE.search(sample)
    escape = "\\" if is_escaped and not _DOUBLED_QUOTE.search(sample) else None
    return TextTable(
        name, above, header, opener, found, escape, separator=best, warnings=(doubt,) if shown else ()
    )


def workbook_tables(name: str, content: bytes, known: Container[str]) -> list[ExportTable]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with CalamineWorkbook.from_filelike(BytesIO(content)) as book:
            titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheets = {
                title: book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in titles
            }
    except CalamineError as error:
        raise FileError(
            phrase(
                "Cannot open the workbook {file} ({cause}). Save it again, or as CSV.", file=name, cause=error
            )
        ) from None
    tables = [
        _sheet(phrase("{file}, sheet {title}", file=name, title=title), cells, known)
        for title, cells in sheets.items()
    ]
    return tables or [_sheet(name, [], known)]


def _sheet(name: str, cells: Sequence[Sequence[object]], known: Container[str]) -> ExportTable:
    rows = [[_number_text(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in cells]
    above, header = _split_at_header(rows[:_HEADER_WITHIN_ROWS], known)
    return ListedTable(name, above, header, list(enumerate(rows, 1))[len(above) + 1 :])


def name_columns(
    table: ExportTable, spellings: Mapping[str, Sequence[str]], given: Mapping[str, str]
) -> dict[str, int]:
    """Our name for each column that has one, in the table's order. The user's ``given`` names come first."""
    named: dict[str, str] = {}
    for header, name in given.items():
        if name != IGNORE and spelled(header) in table.words:
            if name in named:
                raise FileError(
                    phrase(
                        "{field} names two columns of {file} as {column!r}. Give it one.",
                        field=Field("column"),
                        file=table.name,
                        column=name,
                    ),
                    field="column",
                )
            named[name] = spelled(header)
    free = set(table.words).difference(map(spelled, given))
    for name, words in spellings.items():
        found = [word for word in words if word in free]
        if name == PAGE and found[1:]:  # Beside a column of URLs, "Page" often holds the pages' names.
            found.sort(key=lambda word: not _holds_addresses(table, table.words.index(word)))
        if found:
            named.setdefault(name, found[0])
    for word in named.values():
        if table.words.count(word) > 1:
            header = table.header[table.words.index(word)]
            raise FileError(
                phrase(
                    "{file} has two columns headed {header!r}. Rename or delete one.",
                    file=table.name,
                    header=header,
                )
            )
    return {name: index for index, word in enumerate(table.words) for name in named if named[name] == word}


def check_given(tables: Sequence[ExportTable], given: Mapping[str, str]) -> None:
    """A header that no table has is a typo."""
    headers = [cell for table in tables for cell in table.header]
    for header in given:
        if spelled(header) not in map(spelled, headers):
            hint = did_you_mean(
                header, headers, phrase("Its columns are {columns}.", columns=tables[0].listed)
            )
            raise FileError(
                phrase(
                    "{file} has no column {header!r}.{hint}", file=tables[0].name, header=header, hint=hint
                ),
                field="column",
            )


def _holds_addresses(table: ExportTable, index: int) -> bool:
    rows = [row for _, row in islice(table.rows(), _SAMPLE_ROWS)]
    return 2 * sum("/" in cell for row in rows for cell in row[index : index + 1]) > len(rows)


def _encoding(name: str, content: bytes) -> str:
    from chardet import detect

    found = detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise _not_text(name)
    return found["encoding"]


@contextmanager
def _lines(name: str, opener: Opener, encoding: str) -> Iterator[Iterator[str]]:
    try:
        with opener() as stream, TextIOWrapper(stream, encoding, newline="") as text:
            yield chain([text.readline().removeprefix("\ufeff")], text)
    except UnicodeError:
        raise _not_text(name, encoding) from None


def _not_text(name: str, encoding: str | None = None) -> FileError:
    fault = (
        phrase("{file} is not valid {encoding}.", file=name, encoding=encoding)
        if encoding
        else phrase("{file} is not text in a known encoding.", file=name)
    )
    return FileError(
        phrase("{fault} Save it as CSV in UTF-8, or give its {field}.", fault=fault, field=Field("encoding")),
        field="encoding",
    )


def _split(lines: list[str], separator: str) -> list[Cells]:
    rows: list[Cells] = []
    with suppress(csv.Error):  # Reading the rows reports it, with the row's number.
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return rows


def _split_at_header(head: list[Cells], known: Container[str]) -> tuple[list[Cells], Cells]:
    index, header = max(enumerate(head), key=lambda row: _likeness(row[1], known), default=(0, []))
    return head[:index], [cell.strip() for cell in header]


def _likeness(row: Cells, known: Container[str]) -> tuple[int, int]:
    words = [word for word in map(spelled, row) if word]
    return len({word for word in words if word in known}), len(words)


def _number_text(number: float) -> str:
    """Never with three decimals, which would look like a thousands mark."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and text[-3:].isdigit() else text
