"""Arrays as the bytes of one column, each in the narrowest type that holds it exactly."""

from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def pack(*arrays: Array) -> bytes:
    with BytesIO() as file:
        for array in arrays:
            np.save(file, _narrowed(array))
        return file.getvalue()


def unpack(packed: bytes) -> list[Array]:
    """The types are the narrow ones, so widen an array before any arithmetic."""
    arrays = []
    with BytesIO(packed) as file:
        while file.tell() < len(packed):
            arrays.append(np.load(file))
    return arrays


def runs(sizes: Array, chosen: Array) -> Array:
    """Where some runs lie in a column that holds runs of these sizes, one after another."""
    sizes = sizes.astype(np.int64)
    taken = sizes[chosen]
    places: Array = np.arange(taken.sum()) + np.repeat(np.cumsum(sizes)[chosen] - np.cumsum(taken), taken)
    return places


def _narrowed(array: Array) -> Array:
    largest = array.max(initial=0)
    if not (array.min(initial=0) >= 0 and largest < 2**32):  # Also if any is NaN.
        return array
    narrow = array.astype(np.min_scalar_type(int(largest)))
    return narrow if np.array_equal(narrow, array) else array
