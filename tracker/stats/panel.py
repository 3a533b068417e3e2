"""Daily values of many pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

import numpy as np

from tracker.errors import ArgumentError
from tracker.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Panel:
    """``values`` is pages × days from ``start``; NaN is unknown. Lists and integers are accepted.

    For a mean or a ratio (position, CTR), ``weights`` holds the impressions behind each value.
    """

    pages: Sequence[str]
    start: date
    values: Floats
    weights: Floats | None = None

    def __post_init__(self) -> None:
        pages = as_names("pages", self.pages)
        if len(set(pages)) < len(pages):
            [(repeated, _)] = Counter(pages).most_common(1)
            raise ArgumentError(f"`pages` names {repeated!r} more than once. Give each page one row.")
        values = _as_grid("values", self.values, len(pages))
        weights = None if self.weights is None else _as_grid("weights", self.weights, len(pages))
        if weights is not None and weights.shape != values.shape:
            raise ArgumentError(f"`weights` has the shape {weights.shape}, but `values` has {values.shape}.")
        # The record is frozen, so the checked forms go straight into its dictionary.
        vars(self).update(pages=pages, start=as_day("start", self.start), values=values, weights=weights)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {page: row for row, page in enumerate(self.pages)}

    @property
    def volumes(self) -> Floats:
        """How much stands behind each day. A day without impressions has no CTR, but its volume is known."""
        return self.values if self.weights is None else self.weights


def as_names(argument: str, names: Sequence[str]) -> list[str]:
    if isinstance(names, str) or not hasattr(names, "__iter__"):
        raise ArgumentError(f"`{argument}` must be a list of pages, such as ['/a'], not {names!r}.")
    return list(names)


def as_day(argument: str, day: date) -> date:
    if not isinstance(day, date):
        raise ArgumentError(f"`{argument}` must be a datetime.date, not {day!r}.")
    return day.date() if isinstance(day, datetime) else day


def _as_grid(argument: str, numbers: Floats, pages: int) -> Floats:
    try:
        grid = np.asarray(numbers, dtype=np.float64)
    except (TypeError, ValueError):
        raise ArgumentError(f"`{argument}` must hold numbers, in rows of equal length.") from None
    if grid.ndim != 2 or len(grid) != pages:
        raise ArgumentError(
            f"`{argument}` must have a row for each of the {pages} pages and a column for each day, "
            f"but its shape is {grid.shape}."
        )
    if np.isinf(grid).any():
        raise ArgumentError(f"`{argument}` holds an infinite number. Use NaN for a day that is unknown.")
    return grid
