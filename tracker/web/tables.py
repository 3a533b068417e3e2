"""A table is described once, and is then both a part of a page and a CSV file."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import log1p
from tempfile import SpooledTemporaryFile
from typing import Generic, Literal, TypeVar

from fastapi.responses import Response, StreamingResponse

from tracker.metrics import LOWER_IS_BETTER
from tracker.phrases import Phrase
from tracker.reports import export
from tracker.reports.translate import Language

Row = TypeVar("Row")

_DRAWN_LIFT = log1p(0.6)  # At either end of an interval's picture.
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Badge:
    """``tone`` is good, bad, warning, busy or plain."""

    text: str
    tone: str = "plain"


@dataclass(frozen=True)
class Interval:
    """A lift and its range, drawn from 0 to 100 with no change in the middle and better to the right."""

    text: str
    tone: str
    places: Sequence[float]

    @classmethod
    def of(cls, text: str, tone: str, lifts: Iterable[float], metric: str) -> "Interval":
        sign = -1 if metric in LOWER_IS_BETTER else 1
        shares = (sign * log1p(max(lift, -0.99)) / _DRAWN_LIFT for lift in lifts)
        return cls(text, tone, sorted(round(50 + 47 * min(max(share, -1), 1), 1) for share in shares))

    @classmethod
    def bar(cls, text: str, share: float) -> "Interval":
        """From the middle, for a share from -1 to 1."""
        return cls(text, "good" if share > 0 else "bad", [50, round(50 + 47 * share, 1)])


@dataclass(frozen=True)
class Column(Generic[Row]):
    """``value`` is the plain value for a file. The page has it too, unless it is ``shown`` another way."""

    label: str
    value: Callable[[Row], object]
    shown: Callable[[Row], object] | None = None
    kind: Literal["text", "words", "short", "number", "file only"] = "text"

    def cell(self, row: Row) -> object:
        return (self.shown or self.value)(row)


@dataclass(frozen=True)
class Table(Generic[Row]):
    name: str
    rows: Sequence[Row]
    columns: Sequence[Column[Row]]
    limit: int | None = None
    """A page shows so many rows, from ``first`` on. The file has them all."""
    first: int = 0
    in_file: Sequence[Column[Row]] = ()
    """Where the file has other columns altogether."""

    @property
    def shown_columns(self) -> list[Column[Row]]:
        return [column for column in self.columns if column.kind != "file only"]

    @property
    def shown_rows(self) -> list[Row]:
        return list(islice(self.rows, self.first, self.limit and self.first + self.limit))


def as_csv(table: Table[Row], say: Language) -> Response:
    def plain(value: object) -> object:
        return say(value) if isinstance(value, Phrase) else value

    columns = table.in_file or table.columns
    rows = ([plain(column.value(row)) for column in columns] for row in table.rows)
    return csv_file(table.name, export.Table([say(column.label) for column in columns], rows))


def csv_file(name: str, table: export.Table) -> Response:
    """Written whole first, so that a failure is an error and no file cut short."""
    file = SpooledTemporaryFile(_CHUNK * 64)  # noqa: SIM115 - The response outlives this call.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Without the mark, Excel garbles Russian.
    export.write_csv(table, text)
    text.detach().seek(0)
    chunks = iter(lambda: file.read(_CHUNK), b"")
    return StreamingResponse(chunks, headers=attachment(f"{name}.csv"), media_type="text/csv")


def attachment(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{file_name}"'}
