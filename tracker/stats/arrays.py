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
    products = values * weights
    known = ~np.isnan(products)
    return divided(np.where(known, products, 0).sum(axis), np.where(known, weights, 0).sum(axis))


def quantile(values: Floats, share: float, axis: int = 0) -> Floats:
    """The quantile of what is known. It is many times faster than ``np.nanquantile``."""
    ordered = np.sort(values, axis)
    place = share * np.maximum((~np.isnan(values)).sum(axis, keepdims=True) - 1, 0)
    below, above = (np.take_along_axis(ordered, to(place).astype(int), axis) for to in (np.floor, np.ceil))
    return np.squeeze(below + (above - below) * (place % 1), axis)


def median(values: Floats, axis: int = 0) -> Floats:
    return quantile(values, 0.5, axis)


def span(values: Floats, first: int, end: int) -> Floats:
    """Rows ``first`` up to ``end``, unknown where they lie outside the array."""
    part = np.full((end - first, *values.shape[1:]), np.nan)
    held = values[max(first, 0) : max(end, 0)]
    part[max(-first, 0) :][: len(held)] = held
    return part
