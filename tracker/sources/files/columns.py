"""A whole table by column. Each distinct cell is held, and later judged, only once."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, dropwhile, islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import DTypeLike, NDArray

from tracker.sources.files.parquet import ParquetTable
from tracker.sources.files.tables import ExportTable, NumberedRows, Shards, TextTable

Integers = NDArray[np.integer[Any]]

_BLOCK_BYTES = 4_000_000
_BLOCK_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Column:
    distinct: pa.Array
    """In the order of their first rows."""
    codes: Integers
    """Per row, an index into ``distinct``."""

    @classmethod
    def of(cls, cells: Sequence[str] | pa.Array) -> Self:
        return cls(*_encoded(pa.array(cells, pa.string())))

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
        used, codes = _encoded(pa.array(self.codes[kept]))
        return Column(self.distinct.take(used), codes)


@dataclass(frozen=True, eq=False)
class Block:
    """Rows of a table. Short ones are filled up with empty cells."""

    numbers: Integers
    sizes: Integers
    """How many cells each row had."""
    columns: list[Column]

    def only(self, kept: NDArray[np.bool_]) -> "Block":
        return Block(self.numbers[kept], self.sizes[kept], [column.only(kept) for column in self.columns])

    def rows(self) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        cells = zip(*(column.each(str, object) for column in self.columns), strict=True)
        return zip(self.numbers.tolist(), self.sizes.tolist(), cells, strict=True)


def read_columns(table: ExportTable) -> Block:
    blocks = list(_blocks(table)) or [_block(1, [pa.array([], pa.string())] * table.width)]
    pa.default_memory_pool().release_unused()
    return Block(
        np.concatenate([block.numbers for block in blocks]),
        np.concatenate([block.sizes for block in blocks]),
        [_joined([block.columns[index] for block in blocks]) for index in range(table.width)],
    )


def derived(function: Callable[..., str], *columns: Column) -> Column:
    """A column made from each row's cells in others."""
    codes = columns[0].codes
    for column in columns[1:]:
        _, codes = _encoded(pa.array(codes.astype(np.int64) * len(column.distinct) + column.codes))
    _, rows = np.unique(codes, return_index=True)
    made = Column.of(
        list(map(function, *(each.distinct.take(each.codes[rows]).to_pylist() for each in columns)))
    )
    return Column(made.distinct, made.codes[codes])


def _blocks(table: ExportTable) -> Iterator[Block]:
    match table:
        case Shards():
            for index, part in enumerate(table.parts):
                for block in _blocks(part):
                    yield Block(block.numbers + np.int64(index * table.STRIDE), block.sizes, block.columns)
        case ParquetTable():
            for index, batch in enumerate(table.batches(_BLOCK_ROWS)):
                yield _block(index * _BLOCK_ROWS + 1, batch[: table.width])
        case TextTable():
            yield from _text_blocks(table)
        case _:
            yield from _row_blocks(table, table.rows())


def _text_blocks(table: TextTable) -> Iterator[Block]:
    """Arrow takes no ragged rows, spaces before quotes or stray quotes, so it hands over at the first."""
    number, names = len(table.above) + 2, [str(index) for index in range(len(table.header))]
    with suppress(pa.ArrowInvalid, UnicodeError):
        for batch in pa.csv.open_csv(
            pa.BufferReader(table.read()),
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                column_names=names,
                skip_rows_after_names=number - 1,
                encoding=table.encoding,
            ),
            pa.csv.ParseOptions(delimiter=table.separator, newlines_in_values=True, ignore_empty_lines=False),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ):
            block = _block(number, batch.columns[: table.width])
            spilled = any(cells.unique().to_pylist() != [""] for cells in batch.columns[table.width :])
            if spilled or not all(map(_is_regular, block.columns)):
                break
            yield block
            number += len(batch)
        else:
            return
    yield from _row_blocks(table, dropwhile(lambda row: row[0] < number, table.rows()))


def _is_regular(column: Column) -> bool:
    is_odd = pc.match_substring_regex(column.distinct, r"^ |[\r\n]")
    is_long = pc.greater(pc.binary_length(column.distinct), csv.field_size_limit())
    return not pc.any(pc.or_(is_odd, is_long)).as_py()


def _row_blocks(table: ExportTable, rows: NumberedRows) -> Iterator[Block]:
    while batch := list(islice(rows, _BLOCK_ROWS // 10)):
        yield Block(
            np.array([number for number, _ in batch], np.uint32),
            np.array([table.size_of(row) for _, row in batch], np.uint32),
            [
                Column.of([row[index] if index < len(row) else "" for _, row in batch])
                for index in range(table.width)
            ],
        )


def _block(first: int, columns: Sequence[pa.Array]) -> Block:
    rows, width = len(columns[0]), len(columns)
    numbers = np.arange(first, first + rows, dtype=np.uint32)
    return Block(numbers, np.full(rows, width, np.min_scalar_type(width)), list(map(Column.of, columns)))


def _encoded(values: pa.Array) -> tuple[pa.Array, Integers]:
    encoded = values.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary)))


def _joined(parts: Sequence[Column]) -> Column:
    whole = Column.of(pa.concat_arrays([part.distinct for part in parts]))
    starts = accumulate((len(part.distinct) for part in parts), initial=0)
    codes = [whole.codes[start:][part.codes] for start, part in zip(starts, parts, strict=False)]
    return Column(whole.distinct, np.concatenate(codes))
