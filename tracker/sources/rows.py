"""The one shape in which every service and file hands over its numbers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

Record = tuple[date, str, Mapping[str, float | None]]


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
    def of(
        cls,
        records: Iterable[Record],
        metrics: Sequence[str],
        complete_days: Iterable[date],
        *,
        all_pages: bool = True,
        warnings: Iterable[str] = (),
    ) -> "Rows":
        """Build from ``(day, address, {metric: value})``. A missing value or None is unknown."""
        listed = list(records)
        index: dict[str, int] = {}
        address = np.array([index.setdefault(page, len(index)) for _, page, _ in listed], np.int32)
        return cls(
            addresses=list(index),
            address=address,
            day=np.array([day.toordinal() for day, _, _ in listed], np.int32),
            values={name: np.array([row.get(name) for _, _, row in listed], np.float64) for name in metrics},
            complete_days=frozenset(complete_days),
            all_pages=all_pages,
            warnings=tuple(warnings),
        )

    def __len__(self) -> int:
        return len(self.day)
