"""What an import stores: one table for each set of files that continue each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from tracker.sources.files.by_query import QueryFiles
from tracker.sources.files.duplicates import about_clashes, grouped, join
from tracker.sources.files.models import FileRows
from tracker.sources.query_table import QueryTable
from tracker.sources.rows import Rows


@dataclass(frozen=True, eq=False)
class DailyTable:
    rows: Rows
    queries: QueryFiles | None = None
    """The rows by query, of which ``rows`` are the sums."""

    @property
    def lacks_hidden(self) -> bool:
        """Its sums run low, since the queries that the engine hides have no rows."""
        return self.queries is not None and not self.queries.has_hidden

    def by_query(self, complete_days: frozenset[date], *, all_pages: bool) -> Iterator[QueryTable]:
        """A few whole days at a time, of those that ``rows`` has."""
        days = [day.toordinal() for day in self.rows.days_with_rows]
        for table in self.queries.tables() if self.queries else ():
            rows = replace(table.rows, complete_days=complete_days, all_pages=all_pages)
            yield replace(table, rows=rows).only(np.isin(rows.day, days))


def joined(files: Sequence[FileRows]) -> list[DailyTable]:
    """Those that lack the hidden queries come last, so that true totals are stored before them."""
    return sorted(map(_table, grouped(files)), key=lambda table: table.lacks_hidden)


def _table(group: list[FileRows]) -> DailyTable:
    if group[0].by_query:
        queries = QueryFiles(group)
        return DailyTable(queries.totals(), queries)
    rows, _, clashes = join(group)
    return DailyTable(replace(rows, warnings=about_clashes(clashes)))
