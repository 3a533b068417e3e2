"""What was read from a file, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tracker.sources.rows import Rows


@dataclass(frozen=True)
class Account:
    """How one table was understood."""

    file: str
    kind: str
    engine: str | None
    rows: int
    columns: Mapping[str, str]
    """From our name for a column to its header."""
    split_by: tuple[str, ...]
    """The text columns that rows are added up over."""
    unread: tuple[str, ...]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    narrowed_by: str | None = None
    """A filter that leaves only part of each page's traffic, such as one device."""
    is_download: bool = False
    """It came with Search Console's list of filters, so its engine is more than a guess from headers."""


@dataclass(frozen=True, eq=False)
class Reading:
    rows: Rows
    part: NDArray[np.int64] | None
    """Per row, a hash of the query, device and so on. None if rows are not split."""
    account: Account
    lists_events: bool = False
    """Its rows are orders, hours or the like, of which a page may have several equal ones in a day."""

    def noting(self, *notes: str) -> "Reading":
        return replace(self, account=replace(self.account, notes=(*self.account.notes, *notes)))

    def warning(self, *warnings: str) -> "Reading":
        return replace(self, account=replace(self.account, warnings=(*self.account.warnings, *warnings)))

    def only(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> "Reading":
        rows = self.rows
        values = {metric: column[kept] for metric, column in rows.values.items()}
        return replace(
            self,
            rows=replace(rows, address=rows.address[kept], day=rows.day[kept], values=values),
            part=None if self.part is None else self.part[kept],
        )

    def about(self, address: str) -> "Reading":
        """The same numbers, as those of one page or of ``pages.SITE``."""
        return replace(self, rows=replace(self.rows, addresses=[address], all_pages=False))
