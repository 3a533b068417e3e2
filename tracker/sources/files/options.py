"""What a user can say about a file that the file does not say itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tracker.errors import UsageError
from tracker.pages import Site

DATE_ORDERS = ("dmy", "mdy", "ymd")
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
    """From a header in the file to our name for that column."""
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.page is not None and self.site:
            raise UsageError("Give --page or --site, not both.")
        if self.page is not None and "*" in Site().key(self.page):
            raise UsageError(f"--page names one page here, not a pattern such as {self.page!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise UsageError(
                f"--date-order is dmy (day first), mdy (month first) or ymd, not {self.date_order!r}."
            )
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise UsageError(f"--decimal is point or comma, not {self.decimal!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise UsageError(
                f"There is no encoding {self.encoding!r}. Give a name such as utf-8, utf-16 or cp1251."
            ) from None


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """Read repeated ``--column NAME=HEADER`` options."""
    columns: dict[str, str] = {}
    for pair in pairs:
        name, _, header = (part.strip() for part in pair.partition("="))
        if not name.isidentifier() or not header:
            raise UsageError(f"Cannot read --column {pair!r}. Give NAME=HEADER, such as clicks=Visits.")
        if columns.setdefault(header, name.lower()) != name.lower():
            raise UsageError(f"--column names {header!r} twice. Give it one name.")
    return columns
