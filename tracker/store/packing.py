"""Arrays as the bytes of one column, each in the narrowest type that holds it exactly."""

import re
from io import BytesIO
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_HEADER = re.compile(
    rb"\x93NUMPY.{4}\{'descr': '(?P<type>.+?)', 'fortran_order': (?P<by_column>\w+), "
    rb"'shape': \((?P<shape>[\d, ]*)\), \} *\n",
    re.DOTALL,
)


def pack(*arrays: Array) -> bytes:
    with BytesIO() as file:
        for array in arrays:
            np.save(file, _narrowed(array))
        return file.getvalue()


def unpack(packed: bytes) -> list[Array]:
    """They are read-only and of the narrow types, so widen an array before any arithmetic.

    ``np.load`` would copy each, and take longer over its header than a measurement takes over its numbers.
    """
    arrays, offset = [], 0
    while header := _HEADER.match(packed, offset):
        shape = [int(size) for size in header["shape"].split(b",") if size]
        array = np.frombuffer(packed, header["type"].decode(), prod(shape), header.end())
        arrays.append(array.reshape(shape, order="F" if header["by_column"] == b"True" else "C"))
        offset = header.end() + array.nbytes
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
