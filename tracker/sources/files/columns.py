"""A whole table by column, with Arrow. Each distinct cell is held, and later judged, only once."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import DTypeLike, NDArray
from pyarrow.parquet import ParquetFile

from tracker.errors import FileError
from tracker.phrases import phrase
from tracker.sources.files.tables import ExportTable, NumberedRows, Opener, Shards, TextTable

Integers = NDArray[np.integer[Any]]
_Batch = tuple[Integers, Integers, list[pa.DictionaryArray]]

_BLOCK_BYTES = 4_000_000
_BLOCK_ROWS = 100_000
_SLICE_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Column:
    distinct: pa.Array
    """In the order of their first rows."""
    codes: Integers
    """Per row, an index into ``distinct``."""

    @classmethod
    def of(cls, cells: pa.Array) -> Self:
        encoded = cells.dictionary_encode()
        narrow = np.min_scalar_type(len(encoded.dictionary))
        return cls(encoded.dictionary, encoded.indices.to_numpy().astype(narrow))

    @property
    def cells(self) -> list[str]:
        return list(self.distinct.to_pylist())

    @property
    def first_rows(self) -> Integers:
        return np.searchsorted(np.maximum.accumulate(self.codes), np.arange(len(self.distinct)))

    def each(self, function: Callable[[str], object], dtype: DTypeLike = bool) -> NDArray[Any]:
        """Per row, what the function makes of its cell."""
        return np.array([function(cell) for cell in self.cells], dtype)[self.codes]

    def only(self, kept: NDArray[np.bool_]) -> "Column":
        used = Column.of(pa.array(self.codes[kept]))
        return Column(self.distinct.take(used.distinct), used.codes)


@dataclass(frozen=True)
class DataRows:
    numbers: Integers
    columns: list[Column]
    dates: Column
    addresses: Column
    left_out: dict[str, list[int]]
    """The numbers of the other rows, by reason."""


@dataclass(frozen=True)
class ParquetTable(ExportTable):
    """Its typed values are spelled out, so that they pass the same checks as any other table's."""

    opener: Opener
    unpacked_bytes: int

    def all_rows(self) -> NumberedRows:
        batches = (zip(*(cells.to_pylist() for cells in batch), strict=True) for batch in self.batches(1_000))
        return enumerate(map(list, chain.from_iterable(batches)), 1)

    def batches(self, rows: int) -> Iterator[list[pa.Array]]:
        with _parquet_file(self.name, self.opener) as file:
            for batch in file.iter_batches(rows, use_threads=False):
                batch.validate(full=True)
                yield [_texts(column) for column in batch.columns]


@dataclass(frozen=True)
class Slice:
    numbers: Integers
    sizes: Integers
    """How many cells each row had. A short row is filled with empty ones."""
    columns: list[Column]
    is_last: bool


def read_columns(table: ExportTable, *, whole: bool) -> Iterator[Slice]:
    """Unless ``whole``, a long table comes in slices, each long enough to show how it writes numbers."""
    held: list[_Batch] = []
    for batch in _batches(table):
        held.append(batch)
        if not whole and held[1:] and sum(len(each[0]) for each in held) * table.width > 1.5 * _SLICE_CELLS:
            yield _take(table, held, 2 * len(held) // 3)
    yield _take(table, held, len(held))


def _take(table: ExportTable, held: list[_Batch], count: int) -> Slice:
    no_rows = _whole_rows(1, [pa.array([], pa.string())] * table.width)
    numbers, sizes, cells = zip(no_rows, *held[:count], strict=True)
    del held[:count]
    columns = [Column.of(pa.concat_arrays(parts)) for parts in zip(*cells, strict=True)]
    del cells
    pa.default_memory_pool().release_unused()  # Or Arrow would keep the blocks' memory to the end.
    return Slice(np.concatenate(numbers), np.concatenate(sizes), columns, is_last=not held)


def derived(function: Callable[..., str], *columns: Column) -> Column:
    """A column made from each row's cells in others."""
    codes = columns[0].codes
    for column in columns[1:]:
        codes = Column.of(pa.array(codes.astype(np.int64) * len(column.distinct) + column.codes)).codes
    _, rows = np.unique(codes, return_index=True)
    cells = map(function, *(each.distinct.take(each.codes[rows]).to_pylist() for each in columns))
    made = Column.of(pa.array(cells, pa.string()))
    return Column(made.distinct, made.codes[codes])


def _batches(table: ExportTable) -> Iterator[_Batch]:
    match table:
        case Shards():
            for index, part in enumerate(table.parts):
                for numbers, sizes, cells in _batches(part):
                    yield numbers + np.int64(index * table.STRIDE), sizes, cells
        case ParquetTable():
            for index, batch in enumerate(table.batches(_BLOCK_ROWS)):
                yield _whole_rows(index * _BLOCK_ROWS + 1, batch[: table.width])
        case TextTable():
            yield from _text_batches(table)
        case _:
            yield from _row_batches(table, table.rows())


def _text_batches(table: TextTable) -> Iterator[_Batch]:
    """Arrow takes no ragged rows, spaces before quotes or stray quotes, so it hands over at the first."""
    number, names = len(table.above) + 2, [str(index) for index in range(len(table.header))]
    with table.opener() as stream, suppress(pa.ArrowInvalid, UnicodeError):
        for batch in pa.csv.open_csv(
            stream,
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                column_names=names,
                skip_rows_after_names=number - 1,
                encoding=table.encoding,
            ),
            pa.csv.ParseOptions(
                delimiter=table.separator,
                escape_char=table.escape or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ):
            numbers, sizes, cells = _whole_rows(number, batch.columns[: table.width])
            spilled = any(each.unique().to_pylist() != [""] for each in batch.columns[table.width :])
            if spilled or any(_is_odd(each.dictionary) for each in cells):
                break
            yield numbers, sizes, cells
            number += len(batch)
        else:
            return
    yield from _row_batches(table, dropwhile(lambda row: row[0] < number, table.rows()))


def _is_odd(cells: pa.Array) -> bool:
    is_long = pc.greater(pc.binary_length(cells), csv.field_size_limit())
    return bool(pc.any(pc.or_(is_long, pc.match_substring_regex(cells, r"^ |[\r\n]"))).as_py())


def _row_batches(table: ExportTable, rows: NumberedRows) -> Iterator[_Batch]:
    while batch := list(islice(rows, _BLOCK_ROWS // 10)):
        numbers, sizes = np.array([(number, table.size_of(row)) for number, row in batch], np.uint32).T
        columns = zip(*((row + [""] * table.width)[: table.width] for _, row in batch), strict=True)
        yield numbers, sizes, [pa.array(cells).dictionary_encode() for cells in columns]


def _whole_rows(first: int, columns: list[pa.Array]) -> _Batch:
    numbers = np.arange(first, first + len(columns[0]), dtype=np.uint32)
    return numbers, np.full_like(numbers, len(columns)), [cells.dictionary_encode() for cells in columns]


def parquet_table(name: str, opener: Opener) -> ParquetTable:
    with _parquet_file(name, opener) as file:
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        return ParquetTable(name, [], file.schema_arrow.names, opener, size)


@contextmanager
def _parquet_file(name: str, opener: Opener) -> Iterator[ParquetFile]:
    try:
        with opener() as stream:
            yield ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise FileError(
            phrase("{file} is damaged or cut short ({cause}). Download it again.", file=name, cause=cause)
        ) from None


def _texts(column: pa.Array) -> pa.Array:
    """A null is an empty cell. No number gets three decimals, which would look like a thousands mark."""
    try:
        texts = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Records, lists and raw bytes.
        texts = pa.array(map(str, column.to_pylist()), pa.string())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        texts = pc.replace_substring_regex(texts, r"\.\d{3}$", r"\00")
    return texts.fill_null("")
