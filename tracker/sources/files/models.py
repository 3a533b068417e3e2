"""What a user can say about a file, and what was read from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tracker.errors import UsageError
from tracker.next_steps import Field
from tracker.pages import Site
from tracker.phrases import phrase

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tracker.sources.files.spool import SpooledRows
    from tracker.sources.rows import Rows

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
            raise UsageError(
                phrase("Give {page} or {site}, not both.", page=Field("page"), site=Field("site")),
                field="page",
            )
        if self.page is not None and "*" in Site().key(self.page):
            raise UsageError(
                phrase(
                    "{field} names one page here, not a pattern such as {page!r}.",
                    field=Field("page"),
                    page=self.page,
                ),
                field="page",
            )
        if self.date_order not in (None, *DATE_ORDERS):
            raise UsageError(
                phrase(
                    "{field} is dmy (day first), mdy (month first) or ymd, not {text!r}.",
                    field=Field("date_order"),
                    text=self.date_order,
                ),
                field="date_order",
            )
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise UsageError(
                phrase("{field} is point or comma, not {text!r}.", field=Field("decimal"), text=self.decimal),
                field="decimal",
            )
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise UsageError(
                phrase(
                    "There is no encoding {encoding!r}. Give a name such as utf-8, utf-16 or cp1251.",
                    encoding=self.encoding,
                ),
                field="encoding",
            ) from None


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """From ``NAME=HEADER`` pairs to ``ReadOptions.columns``."""
    columns: dict[str, str] = {}
    for pair in pairs:
        name, _, header = (part.strip() for part in pair.partition("="))
        if not name.isidentifier() or not header:
            raise UsageError(
                phrase(
                    "Cannot read {field} {pair!r}. Give NAME=HEADER, such as clicks=Visits.",
                    field=Field("column"),
                    pair=pair,
                ),
                field="column",
            )
        if columns.setdefault(header, name.lower()) != name.lower():
            raise UsageError(
                phrase(
                    "{field} names {header!r} twice. Give it one name.", field=Field("column"), header=header
                ),
                field="column",
            )
    return columns


@dataclass
class FileReport:
    """How one table was understood."""

    file: str
    """With its folders, which only a terminal may show."""
    kind: str
    engine: str | None
    rows: int
    columns: Mapping[str, str]
    """From our name for a column to its header."""
    split_by: tuple[str, ...]
    """The text columns that rows are added up over."""
    unread: tuple[str, ...]
    notes: list[str]
    warnings: list[str]
    narrowed_by: str | None = None
    """A filter that leaves only part of each page's traffic, such as one device."""
    is_download: bool = False
    """It came with Search Console's list of filters, so its engine is more than a guess from headers."""
    host: str | None = None
    """That of a download's list of pages, which tells whose totals its chart holds."""


@dataclass(frozen=True)
class Cut:
    """Why a table seems to have lost rows."""

    sign: str
    days: "NDArray[np.int32]"
    """Those that may have lost rows."""
    has_all_clicks: bool = False
    """Only rows without clicks were lost."""


@dataclass(eq=False)
class FileRows:
    rows: "Rows"
    part: "NDArray[np.int64] | None"
    """Per row, a hash of the query, device and so on. None if rows are not split."""
    report: FileReport
    lists_events: bool
    """Its rows are orders, hours or the like, of which a page may have several equal ones in a day."""
    cut: Cut | None
    by_query: "SpooledRows | None" = None
    """Where a table by query has its rows."""
