"""Tables by query, a few days at a time: without repeats, joined, and added up into their pages' sums."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tracker.sources.files.completeness import blank_short_sums
from tracker.sources.files.duplicates import Clashes, about_clashes, are_pasted_twice, join, without_repeats
from tracker.sources.files.models import FileRows
from tracker.sources.files.spool import SpooledRows
from tracker.sources.query_table import QueryTable
from tracker.sources.rows import Rows, sum_cells

_ROWS_AT_ONCE = 500_000


def add_up(file: FileRows, spooled: SpooledRows) -> None:
    """Judge the file's repeated rows, and leave it with a row for each address and day."""
    file.rows = file.rows.only(np.zeros(len(file.rows), bool))

    def portions() -> Iterator[FileRows]:
        return (_portion(file, spooled, days)[0] for days in _portions(spooled.counts))

    spooled.drops_repeats = are_pasted_twice(file, portions())
    file.rows = _sums(each.rows for each in portions())


class QueryFiles:
    """Files that continue each other, each with its sums."""

    def __init__(self, files: Sequence[FileRows]) -> None:
        self._files = [(file, file.by_query) for file in files if file.by_query]
        self._portions = list(_portions(sum((spooled.counts for _, spooled in self._files), Counter[int]())))
        self.has_hidden = any(spooled.has_hidden for _, spooled in self._files)

    def totals(self) -> Rows:
        if not self._files[1:]:
            return self._files[0][0].rows
        clashes: list[Clashes] = []

        def portions() -> Iterator[Rows]:
            for days in self._portions:
                rows, _, found = join([_portion(*each, days)[0] for each in self._files])
                clashes.extend(found)
                yield rows

        sums = _sums(portions())
        for cut in filter(None, (file.cut for file, _ in self._files)):
            blank_short_sums(sums, cut)
        return replace(sums, warnings=about_clashes(clashes))

    def tables(self) -> Iterator[QueryTable]:
        """Each has whole days."""
        for days in self._portions:
            files, queries = zip(
                *(_portion(*each, days, with_queries=True) for each in self._files), strict=True
            )
            rows, kept, _ = join(files)
            texts = pa.concat_arrays(queries)
            encoded = (texts if kept is None else texts.filter(kept)).dictionary_encode()
            yield QueryTable(rows, encoded.dictionary.to_pylist(), encoded.indices.to_numpy())


def _portions(counts: Mapping[int, int]) -> Iterator[list[int]]:
    days, rows = list[int](), 0
    for day in sorted(counts):
        if days and rows + counts[day] > _ROWS_AT_ONCE:
            yield days
            days, rows = [], 0
        days.append(day)
        rows += counts[day]
    yield days


def _portion(
    file: FileRows, spooled: SpooledRows, days: list[int], *, with_queries: bool = False
) -> tuple[FileRows, pa.Array]:
    rows, part = spooled.rows(file.rows, days)
    portion = replace(file, rows=rows, part=part)
    queries = pa.chunked_array(spooled.queries(days) if with_queries else [], pa.string()).combine_chunks()
    if spooled.drops_repeats:
        portion.rows, portion.part, kept = without_repeats(rows, part)
        queries = queries.filter(kept) if with_queries else queries
    return portion, queries


def _sums(portions: Iterable[Rows]) -> Rows:
    """A jump link stays apart from its page, as in a table of totals."""
    addresses, days, values = [], [], dict[str, list[np.ndarray]]()
    for rows in portions:
        cells, cell = np.unique(rows.day.astype(np.int64) << 32 | rows.address, return_inverse=True)
        days.append((cells >> 32).astype(np.int32))
        addresses.append((cells & 2**32 - 1).astype(np.int32))
        for metric, sums in sum_cells(cell, len(cells), dict(rows.values), np.zeros(len(rows), bool)).items():
            values.setdefault(metric, []).append(sums)
    columns = {metric: np.concatenate(values.pop(metric)) for metric in list(values)}
    return replace(rows, address=np.concatenate(addresses), day=np.concatenate(days), values=columns)
