"""Turn a long table into a grid per month, joining the rows that mean the same page and day."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracker.days import Span
from tracker.metrics import IMPRESSIONS, POSITION
from tracker.sources.rows import Rows


@dataclass(frozen=True, eq=False)
class Grid:
    """Pages × days. A value is NaN where there is no row, or a row left it blank."""

    pages: NDArray[np.int64]
    has_row: NDArray[np.bool_]
    values: dict[str, NDArray[np.float64]]


def fold(rows: Rows, page_of_address: NDArray[np.int64], spans: list[Span]) -> Iterator[Grid]:
    """A grid per span. ``page_of_address`` numbers the page that each of the rows' addresses means."""
    is_jump_link = np.array([bool(address.partition("#")[2]) for address in rows.addresses], bool)
    for span in spans:
        chosen = np.flatnonzero((rows.day >= span.first.toordinal()) & (rows.day <= span.last.toordinal()))
        address = rows.address[chosen]
        pages, row = np.unique(page_of_address[address], return_inverse=True)
        cell = row * len(span) + (rows.day[chosen] - span.first.toordinal())
        columns = {metric: values[chosen] for metric, values in rows.values.items()}
        yield _grid(pages, len(span), cell, columns, is_jump_link[address])


def _grid(
    pages: NDArray[np.int64],
    days: int,
    cell: NDArray[np.int64],
    columns: dict[str, NDArray[np.float64]],
    is_jump_link: NDArray[np.bool_],
) -> Grid:
    def total(per_row: NDArray[np.float64] | None) -> NDArray[np.float64]:
        return np.bincount(cell, per_row, len(pages) * days).reshape(len(pages), days).astype(np.float64)

    # A jump link under a result repeats its parent's impressions, so only its clicks are added.
    repeats_parent = is_jump_link & (total(np.where(is_jump_link, 0.0, 1.0)).ravel()[cell] > 0)
    for metric in columns.keys() & {IMPRESSIONS, POSITION}:
        columns[metric] = np.where(repeats_parent, 0.0, columns[metric])
    has_row = total(None) > 0
    values = {metric: np.where(has_row, total(column), np.nan) for metric, column in columns.items()}
    if POSITION in columns:
        weight = position_weights(columns)
        with np.errstate(invalid="ignore"):
            values[POSITION] = total(np.nan_to_num(columns[POSITION]) * weight) / total(weight)
    return Grid(pages, has_row, values)


def position_weights(columns: Mapping[str, NDArray[np.float64]]) -> NDArray[np.float64]:
    """A row's impressions, or 1 if they are unknown. A position of 0 means none, and weighs nothing."""
    impressions = columns.get(IMPRESSIONS, np.ones(1))
    weights = np.where(columns[POSITION] > 0, impressions, 0.0)
    weights[np.isnan(weights)] = 1
    return weights
