"""A month of all pages as bytes. Most days of most pages are zero or unknown, and those take one bit."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints
from tracker.store.packing import Array, pack, runs, unpack

_MASK = np.dtype("<u4")


@dataclass(frozen=True, eq=False)
class MonthBlock:
    usual: Floats
    """Per day, the value of a page that has none of its own: zero, or NaN for unknown."""
    masks: Array
    """Per page, a bit for each day on which it has its own value."""
    values: Array
    """Those values, page by page."""

    @classmethod
    def of(cls, grid: Floats) -> "MonthBlock":
        unknown, zero = np.isnan(grid), grid == 0
        mostly_unknown = unknown.sum(axis=0) > zero.sum(axis=0)
        is_own = ~np.where(mostly_unknown, unknown, zero)
        masks = np.packbits(is_own, axis=1, bitorder="little")  # Any month takes four bytes.
        return cls(
            np.where(mostly_unknown, np.nan, 0.0),
            np.ascontiguousarray(masks).view(_MASK).ravel(),
            grid[is_own],
        )

    @classmethod
    def unpacked(cls, packed: bytes) -> "MonthBlock":
        usual, masks, values = unpack(packed)
        return cls(usual.astype(np.float64), masks.astype(_MASK), values)

    def packed(self) -> bytes:
        return pack(self.usual, self.masks, self.values)

    def grid(self, rows: Ints | None = None) -> Floats:
        """Pages × days, of all its pages or of those at these places."""
        masks, values = self.masks, self.values
        if rows is not None:
            masks, values = masks[rows], values[runs(np.bitwise_count(masks), rows)]
        bits = masks.view(np.uint8).reshape(len(masks), _MASK.itemsize)
        is_own = np.unpackbits(bits, axis=1, count=len(self.usual), bitorder="little").view(bool)
        grid = np.tile(self.usual, (len(masks), 1))
        grid[is_own] = values
        return grid

    def sums(self) -> Floats:
        """Per page, of its known days."""
        page = np.repeat(np.arange(len(self.masks)), np.bitwise_count(self.masks))
        return np.bincount(page, np.nan_to_num(self.values), len(self.masks)).astype(np.float64)
