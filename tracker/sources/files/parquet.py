"""Parquet. Its typed values are spelled out, so that they pass the same checks as any other table's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from tracker.errors import FileError
from tracker.sources.files.tables import ExportTable, NumberedRows


@dataclass(frozen=True)
class ParquetTable(ExportTable):
    read: Callable[[], bytes]
    unpacked_bytes: int

    def all_rows(self) -> NumberedRows:
        batches = (zip(*(cells.to_pylist() for cells in batch), strict=True) for batch in self.batches(1_000))
        return enumerate(map(list, chain.from_iterable(batches)), 1)

    def batches(self, rows: int) -> Iterator[list[pa.Array]]:
        with _opened(self.name, self.read()) as file:
            for batch in file.iter_batches(rows, use_threads=False):
                batch.validate(full=True)
                yield [_texts(column) for column in batch.columns]


def parquet_table(name: str, content: bytes, read: Callable[[], bytes]) -> ParquetTable:
    with _opened(name, content) as file:
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        return ParquetTable(name, [], file.schema_arrow.names, read, size)


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[ParquetFile]:
    try:
        yield ParquetFile(pa.BufferReader(content), pre_buffer=False, page_checksum_verification=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise FileError(f"{name} is damaged or cut short ({cause}). Download it again.") from None


def _texts(column: pa.Array) -> pa.Array:
    """A null is an empty cell. No number gets three decimals, which would look like a thousands mark."""
    try:
        texts = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Records, lists and raw bytes.
        texts = pa.array(map(str, column.to_pylist()), pa.string())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        texts = pc.replace_substring_regex(texts, r"\.\d{3}$", r"\00")
    return texts.fill_null("")
