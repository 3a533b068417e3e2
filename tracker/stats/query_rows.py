"""Numbers by day, page and search query, and how far their absence can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tracker.days import Span
from tracker.stats.arrays import Floats, Ints, Mask


class QueryCoverage(IntEnum):
    UNKNOWN = 0  # That page's queries were never fetched for that day.
    TOP_ROWS = 1  # An absent row is unknown.
    COMPLETE = 2  # An absent row had no impressions, or is among the hidden ones.


@dataclass(frozen=True, eq=False)
class QueryRows:
    """Named queries only, a row for each day, page and query. The rest of a page's total is hidden."""

    pages: Sequence[str]
    days: Span
    page: Ints
    """Per row, an index into ``pages``."""
    query: Ints
    """Per row, the query's id."""
    day: Ints
    """Per row, the days since the first of ``days``."""
    clicks: Floats
    impressions: Floats
    position: Floats
    coverage: NDArray[np.int8]
    """Pages × days, of ``QueryCoverage``."""

    def __len__(self) -> int:
        return len(self.day)

    def only(self, kept: Mask) -> "QueryRows":
        """The pages, the days and their coverage stay."""
        return replace(
            self,
            page=self.page[kept],
            query=self.query[kept],
            day=self.day[kept],
            clicks=self.clicks[kept],
            impressions=self.impressions[kept],
            position=self.position[kept],
        )
