"""What a user can say about a file that the file does not say itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tracker.errors import UsageError

DATE_ORDERS = ("dmy", "mdy")
DECIMAL_MARKS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    page: str | None = None
    """The page that a file without a page column is about."""
    site: bool = False
    """The file holds totals for the whole site."""
    date_order: str | None = None
    decimal: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """From our name for a column to the file's header."""
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.page is not None and self.site:
            raise UsageError("Give --page or --site, not both.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise UsageError(
                f"--date-order is dmy (day first) or mdy (month first), not {self.date_order!r}."
            )
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise UsageError(f"--decimal is point or comma, not {self.decimal!r}.")


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """Read repeated ``--column NAME=HEADER`` options."""
    columns: dict[str, str] = {}
    for pair in pairs:
        name, _, header = (part.strip() for part in pair.partition("="))
        if not name or not header:
            raise UsageError(f"Cannot read --column {pair!r}. Give NAME=HEADER, such as clicks=Visits.")
        if columns.setdefault(name.lower(), header) != header:
            raise UsageError(f"--column names {name!r} twice. Give it one header.")
    return columns
