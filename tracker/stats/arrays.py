"""Array arithmetic in which NaN means unknown, and never raises a warning."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def filled(values: Floats, filler: Floats | float = 0.0) -> Floats:
    return np.where(np.isnan(values), filler, values)


def divided(top: Floats, bottom: Floats) -> Floats:
    """Unknown where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def mean(values: Floats, weights: Floats | float = 1.0, axis: int | None = 0) -> Floats:
    """The weighted mean of what is known."""
    if isinstance(weights, float) and values.size and not np.isnan(values).any():
        plain: Floats = values.mean(axis)  # The usual case, and several times quicker.
        return plain
    products = values * weights
    known = ~np.isnan(products)
    return divided(filled(products).sum(axis), np.where(known, weights, 0).sum(axis))


def sums(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """For each group, of which there are at least ``count``."""
    return np.bincount(groups, values, count).astype(np.float64)


def median(values: Floats, axis: int = 0) -> Floats:
    """The median of what is known. It is many times faster than ``np.nanmedian``."""
    ordered = np.moveaxis(values, axis, -1).copy()  # Rows that lie whole in memory sort several times faster.
    ordered.sort()
    last = np.maximum((~np.isnan(ordered)).sum(axis=-1) - 1, 0)
    starts = np.arange(last.size).reshape(last.shape) * ordered.shape[-1]
    middle: Floats = (ordered.take(starts + last // 2) + ordered.take(starts + (last + 1) // 2)) / 2
    return middle


def span(values: Floats, first: int, end: int, outside: float = np.nan) -> Floats:
    """Rows ``first`` up to ``end``, filled where they lie outside the array."""
    part = np.full((end - first, *values.shape[1:]), outside, np.float64)
    held = values[max(first, 0) : max(end, 0)]
    part[max(-first, 0) :][: len(held)] = held
    return part
