"""Rows by query wait in a temporary file, sorted into days, since they are too many for memory."""

import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import SEEK_END
from tempfile import SpooledTemporaryFile, gettempdir

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tracker.errors import FileError
from tracker.phrases import Private, phrase
from tracker.sources.files.numbers import Values
from tracker.sources.rows import Rows

_IN_MEMORY_BYTES = 16_000_000
_QUERY, _ADDRESS, _PART = "#query", "#address", "#part"  # No metric is named so.

Place = tuple[int, int]
"""An offset and a size."""


class Spool:
    """One for all the tables of an import, which may be more than can be open at once."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, batch: pa.RecordBatch) -> Place:
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write(batch)
        try:
            place = self._file.seek(0, SEEK_END), self._file.write(sink.getvalue())
            self._file.flush()
        except OSError as error:
            raise FileError(
                phrase(
                    "Cannot keep the rows in {folder} while they are read: {cause}. Free some space there, "
                    "or name another folder in TMPDIR.",
                    folder=Private(gettempdir(), "TMPDIR"),
                    cause=error.strerror,
                )
            ) from None
        return place

    def read(self, place: Place, fields: list[int]) -> pa.Table:
        self._file.seek(place[0])
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        return pa.ipc.open_stream(self._file.read(place[1]), options=options).read_all()


class SpooledRows:
    """One table's. Dates go by the number of their spelling, until the whole table shows what they mean."""

    def __init__(self, spool: Spool, *, has_hidden: bool) -> None:
        self.has_hidden = has_hidden
        """Whether the queries that the engine hides have rows, so that the sums are the pages' totals."""
        self.drops_repeats = False
        self.counts: Counter[int] = Counter()
        """The number of rows, by the day's ordinal."""
        self._spool, self._metrics = spool, list[str]()
        self._pieces: list[tuple[int, int, list[str], Place]] = []
        self._by_day: dict[int, list[tuple[list[str], Place]]] = defaultdict(list)

    def add(
        self,
        spelling: NDArray[np.int32],
        address: NDArray[np.int32],
        part: NDArray[np.int64],
        query: pa.Array,
        values: Values,
    ) -> None:
        self.has_hidden |= bool(pc.any(pc.equal(query, "")).as_py())
        order, metrics = np.argsort(spelling, kind="stable"), list(values)
        batch = pa.record_batch(
            [query, address, part, *values.values()], [_QUERY, _ADDRESS, _PART, *metrics]
        ).take(order)
        spellings, starts, counts = np.unique(spelling[order], return_index=True, return_counts=True)
        for each, start, count in zip(spellings.tolist(), starts.tolist(), counts.tolist(), strict=True):
            self._pieces.append((each, count, metrics, self._spool.write(batch.slice(start, count))))

    def finish(self, day_of_spelling: Sequence[int], metrics: list[str]) -> None:
        self._metrics = metrics
        for spelling, count, held, place in self._pieces:
            self._by_day[day_of_spelling[spelling]].append((held, place))
            self.counts[day_of_spelling[spelling]] += count

    def rows(self, like: Rows, days: Iterable[int]) -> tuple[Rows, NDArray[np.int64]]:
        """Those days' rows, with the addresses and coverage of ``like``, and each row's part."""
        days = sorted(self._by_day.keys() & days)
        blank = {_ADDRESS: np.zeros(0, np.int32), _PART: np.zeros(0, np.int64)}
        tables = [
            pa.table(blank | dict.fromkeys(self._metrics, np.zeros(0))),
            *(self._spool.read(place, list(range(1, 3 + len(held)))) for held, place in self._of(days)),
        ]
        table = pa.concat_tables(tables, promote_options="default")
        day = np.repeat(np.array(days, np.int32), [self.counts[each] for each in days])
        values = {metric: table[metric].to_numpy() for metric in self._metrics}
        return replace(like, address=table[_ADDRESS].to_numpy(), day=day, values=values), table[
            _PART
        ].to_numpy()

    def queries(self, days: Iterable[int]) -> list[pa.Array]:
        """Those of the same rows, in pieces."""
        pieces = self._of(sorted(self._by_day.keys() & days))
        return [chunk for _, place in pieces for chunk in self._spool.read(place, [0])[_QUERY].chunks]

    def _of(self, days: Iterable[int]) -> list[tuple[list[str], Place]]:
        return [piece for day in days for piece in self._by_day[day]]
