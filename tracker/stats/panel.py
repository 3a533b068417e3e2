"""Daily values of many pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Panel:
    """``values`` is pages × days from ``start``; NaN is unknown.

    For a mean or a ratio (position, CTR), ``weights`` holds the impressions behind each value.
    """

    pages: Sequence[str]
    start: date
    values: NDArray[np.float64]
    weights: NDArray[np.float64] | None = None
