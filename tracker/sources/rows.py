"""The one shape in which every service and file hands over its numbers."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tracker.days import Span
from tracker.errors import UsageError
from tracker.pages import host_of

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
        index: dict[str, int] = {}
        addresses, days, columns = array("i"), array("i"), {name: array("d") for name in metrics}
        for day, page, values in records:
            addresses.append(index.setdefault(page, len(index)))
            days.append(day.toordinal())
            for name, column in columns.items():
                column.append(np.nan if (value := values.get(name)) is None else value)
        return cls(
            addresses=list(index),
            address=np.array(addresses, np.int32),
            day=np.array(days, np.int32),
            values={name: np.array(column) for name, column in columns.items()},
            complete_days=frozenset(complete_days),
            all_pages=all_pages,
            warnings=tuple(warnings),
        )

    def __len__(self) -> int:
        return len(self.day)

    @cached_property
    def days_with_rows(self) -> frozenset[date]:
        return frozenset(map(date.fromordinal, np.unique(self.day).tolist()))

    def of_pages_within(self, days: Span) -> "Rows":
        """Without other days, nor what services list among pages, such as apps and ``(not set)``."""
        is_page = np.array([_is_page(address) for address in self.addresses], bool)
        kept = (
            is_page[self.address] & (self.day >= days.first.toordinal()) & (self.day <= days.last.toordinal())
        )
        used, address = np.unique(self.address[kept], return_inverse=True)
        return replace(
            self,
            addresses=[self.addresses[index] for index in used],
            address=address.astype(np.int32),
            day=self.day[kept],
            values={name: column[kept] for name, column in self.values.items()},
        )


def _is_page(address: str) -> bool:
    try:
        host_of(address)
    except UsageError:
        return False
    return not address.startswith("(")
