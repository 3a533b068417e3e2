"""Numbers by day, page and search query, and how far their absence can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tracker.days import Span
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, span, sums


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

    def only(self, kept: Mask | Ints) -> "QueryRows":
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

    def pairs(self) -> Ints:
        """Per row, a number from 0 up for its page and query."""
        return np.unique(self.page << 32 | self.query, return_inverse=True)[1]

    def by_day(self) -> tuple[Ints, Ints]:
        """The order that sorts the rows by day, and where in it each day starts and the last one ends."""
        order = np.argsort(self.day.astype(np.int16), kind="stable")
        return order, np.searchsorted(self.day[order], np.arange(len(self.days) + 1))

    def daily(self, values: Floats) -> Floats:
        """Pages × days: the sums of a value for each row."""
        cells = sums(self.page * len(self.days) + self.day, values, self.coverage.size)
        return cells.reshape(self.coverage.shape)

    def totals(self) -> "QueryRows":
        """A row for each page and query, with its days added up and its position weighted by impressions."""
        pair = self.pairs()

        def total(values: Floats) -> Floats:
            return np.where(
                np.bincount(pair, ~np.isnan(values)) > 0, np.bincount(pair, filled(values)), np.nan
            )

        weights = np.where(np.isnan(self.position), np.nan, filled(self.impressions, 1.0))
        return replace(
            self.only(np.unique(pair, return_index=True)[1]),
            clicks=total(self.clicks),
            impressions=total(self.impressions),
            position=divided(total(self.position * weights), total(weights)),
        )

    def within(self, days: Span) -> "QueryRows":
        first = (days.first - self.days.first).days
        rows = self.only((self.day >= first) & (self.day < first + len(days)))
        coverage = span(
            self.coverage.T.astype(float), first, first + len(days), QueryCoverage.UNKNOWN
        ).T.astype(np.int8)
        return replace(rows, days=days, day=rows.day - first, coverage=coverage)

    def mean_positions(self) -> Floats:
        """For each page, weighted by impressions."""
        shown = filled(self.impressions * (self.position > 0))
        return divided(
            *(sums(self.page, each, len(self.pages)) for each in (filled(shown * self.position), shown))
        )

    def merged(self, pages: Sequence[str], into: Ints) -> "QueryRows":
        """``into`` has an index into ``pages`` for each present page. A query takes its best position."""
        page = into[self.page]
        cells = replace(self, page=page).pairs() * len(self.days) + self.day
        _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
        position = np.full(len(first), np.nan)
        np.fmin.at(position, cell, self.position)
        coverage = np.zeros((len(pages), len(self.days)), np.int8)
        np.maximum.at(coverage, into, self.coverage)
        clicks, shown = (sums(cell, each) for each in (self.clicks, self.impressions))
        return QueryRows(
            pages,
            self.days,
            page[first],
            self.query[first],
            self.day[first],
            clicks,
            shown,
            position,
            coverage,
        )
