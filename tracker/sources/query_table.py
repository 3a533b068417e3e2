"""The shape in which services and files hand over rows by day, page and search query."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.sources.base import QueryRecord
from tracker.sources.rows import Rows

QUERY_METRICS = (CLICKS, IMPRESSIONS, POSITION)


@dataclass(frozen=True, eq=False)
class QueryTable:
    """Rows may repeat a day, page and query: they are joined when stored."""

    rows: Rows
    """On its complete days, a query without a row had no impressions or is hidden."""
    queries: Sequence[str]
    """Distinct. The empty one stands for those that the engine hides."""
    query: NDArray[np.int32]
    """Per row, an index into ``queries``."""

    @classmethod
    def of(
        cls,
        records: Iterable[QueryRecord],
        complete_days: Iterable[date] = (),
        pages: Iterable[str] | None = None,
    ) -> "QueryTable":
        """``pages`` names those that were asked about, with or without rows. None is the whole site."""
        addresses = {page: index for index, page in enumerate(dict.fromkeys(pages or ()))}
        queries: dict[str, int] = {}
        keys, numbers = [], []
        for day, page, query, values in records:
            page_index = addresses.setdefault(page, len(addresses))
            keys.append((page_index, day.toordinal(), queries.setdefault(query or "", len(queries))))
            numbers.append(tuple(map(values.get, QUERY_METRICS)))
        address, days, codes = np.array(keys, np.int32).reshape(-1, 3).T
        columns = dict(zip(QUERY_METRICS, np.array(numbers, np.float64).reshape(-1, 3).T, strict=True))
        rows = Rows(list(addresses), address, days, columns, frozenset(complete_days), pages is None)
        return cls(rows, list(queries), codes)

    def only(self, kept: NDArray[np.bool_]) -> "QueryTable":
        return replace(self, rows=self.rows.only(kept), query=self.query[kept])
