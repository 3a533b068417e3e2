"""The one shape in which every service and file hands over its numbers, and its folding into grids."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tracker.days import Span
from tracker.errors import UsageError
from tracker.metrics import IMPRESSIONS, POSITION
from tracker.pages import host_of
from tracker.phrases import phrase
from tracker.sources.base import Fetched


@dataclass(frozen=True, eq=False)
class Rows:
    """A long table, held by column. Rows may repeat a page and day: they are joined when stored."""

    addresses: Sequence[str]
    """The distinct pages as the source spells them, or ``pages.SITE`` for whole-site totals."""
    address: NDArray[np.int32]
    """Per row, an index into ``addresses``."""
    day: NDArray[np.int32]
    """Per row, ``date.toordinal()``."""
    values: Mapping[str, NDArray[np.float64]]
    """Per metric and row. NaN is unknown."""
    complete_days: frozenset[date]
    """Days on which an absent row is zero. On others (cut, sampled, not fetched) it is unknown."""
    all_pages: bool = True
    """False if the table speaks only for the pages that it names, as a filtered export does."""
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, fetched: Fetched) -> "Rows":
        """A missing value or None is unknown."""
        index: dict[str, int] = {}
        addresses, days, columns = array("i"), array("i"), {name: array("d") for name in fetched.metrics}
        for day, page, values in fetched.records:
            addresses.append(index.setdefault(page, len(index)))
            days.append(day.toordinal())
            for name, column in columns.items():
                column.append(np.nan if (value := values.get(name)) is None else value)
        return cls(
            addresses=list(index),
            address=np.array(addresses, np.int32),
            day=np.array(days, np.int32),
            values={name: np.array(column) for name, column in columns.items()},
            complete_days=frozenset(fetched.complete_days),
            warnings=tuple(fetched.warnings),
        )

    def __len__(self) -> int:
        return len(self.day)

    @cached_property
    def days_with_rows(self) -> frozenset[date]:
        return frozenset(map(date.fromordinal, np.unique(self.day).tolist()))

    def rows_by_address(self) -> dict[str, int]:
        counts = np.bincount(self.address, minlength=len(self.addresses))
        return dict(zip(self.addresses, counts.tolist(), strict=True))

    def place(self, row: int) -> str:
        return phrase(
            "{page} on {day}", page=self.addresses[self.address[row]], day=date.fromordinal(self.day[row])
        )

    def only(self, kept: NDArray[np.bool_]) -> "Rows":
        values = {metric: column[kept] for metric, column in self.values.items()}
        return replace(self, address=self.address[kept], day=self.day[kept], values=values)

    def of_pages_within(self, days: Span) -> "Rows":
        """Without other days, nor what services list among pages, such as apps and ``(not set)``."""
        are_pages = np.array([is_page(address) for address in self.addresses], bool)
        kept = (
            are_pages[self.address]
            & (self.day >= days.first.toordinal())
            & (self.day <= days.last.toordinal())
        )
        rows = self.only(kept)
        used, address = np.unique(rows.address, return_inverse=True)
        addresses = [self.addresses[index] for index in used]
        return replace(rows, addresses=addresses, address=address.astype(np.int32))


@dataclass(frozen=True, eq=False)
class Grid:
    """Pages × days. A value is NaN where there is no row, or a row left it blank."""

    pages: NDArray[np.int64]
    has_row: NDArray[np.bool_]
    values: dict[str, NDArray[np.float64]]


def fold(rows: Rows, page_of_address: NDArray[np.int64], spans: list[Span]) -> Iterator[Grid]:
    """A grid per span, with the rows of one page and day joined.

    ``page_of_address`` numbers the page that each of the rows' addresses means.
    """
    is_jump_link = jump_links(rows.addresses)
    for span in spans:
        chosen = np.flatnonzero((rows.day >= span.first.toordinal()) & (rows.day <= span.last.toordinal()))
        address = rows.address[chosen]
        pages, row = np.unique(page_of_address[address], return_inverse=True)
        cell, shape = row * len(span) + (rows.day[chosen] - span.first.toordinal()), (len(pages), len(span))
        columns = {metric: values[chosen] for metric, values in rows.values.items()}
        sums = sum_cells(cell, len(pages) * len(span), columns, is_jump_link[address])
        has_row = np.bincount(cell, minlength=len(pages) * len(span)).reshape(shape) > 0
        yield Grid(pages, has_row, {metric: values.reshape(shape) for metric, values in sums.items()})


def jump_links(addresses: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([bool(address.partition("#")[2]) for address in addresses], bool)


def sum_cells(
    cell: NDArray[np.int64],
    cells: int,
    columns: dict[str, NDArray[np.float64]],
    is_jump_link: NDArray[np.bool_],
) -> dict[str, NDArray[np.float64]]:
    """Join the rows of each cell, such as a page's day. A cell without rows is NaN."""

    def total(per_row: NDArray[np.float64] | None) -> NDArray[np.float64]:
        return np.bincount(cell, per_row, cells).astype(np.float64)

    # A jump link under a result repeats its parent's impressions, so only its clicks are added.
    repeats_parent = is_jump_link & (total(np.where(is_jump_link, 0.0, 1.0))[cell] > 0)
    for metric in columns.keys() & {IMPRESSIONS, POSITION}:
        columns[metric] = np.where(repeats_parent, 0.0, columns[metric])
    has_row = total(None) > 0
    values = {metric: np.where(has_row, total(column), np.nan) for metric, column in columns.items()}
    if POSITION in columns:
        weight = position_weights(columns)
        with np.errstate(invalid="ignore"):
            values[POSITION] = total(np.nan_to_num(columns[POSITION]) * weight) / total(weight)
    return values


def position_weights(columns: Mapping[str, NDArray[np.float64]]) -> NDArray[np.float64]:
    """A row's impressions, or 1 if they are unknown. A position of 0 means none, and weighs nothing."""
    impressions = columns.get(IMPRESSIONS, np.ones(1))
    weights = np.where(columns[POSITION] > 0, impressions, 0.0)
    weights[np.isnan(weights)] = 1
    return weights


def is_page(address: str) -> bool:
    try:
        host_of(address)
    except UsageError:
        return False
    return not address.startswith("(")
