"""What a query returned, checked and read as records."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import isinf
from typing import Any

from tracker.errors import SourceError
from tracker.metrics import CLICKS, CTR, IMPRESSIONS
from tracker.phrases import phrase
from tracker.sources.base import QueryRecord

_COLUMN_NAMES = {"date": "day", "url": "page"}


@dataclass(frozen=True)
class Table:
    names: Sequence[str]
    """Of the columns, as the database spells them."""
    rows: Sequence[Sequence[Any]]

    @cached_property
    def columns(self) -> list[str]:
        return [_COLUMN_NAMES.get(name, name) for name in map(str.lower, self.names)]

    @property
    def is_by_query(self) -> bool:
        """Beside other metrics, a column of that name is one more of them."""
        return "query" in self.columns and not {CLICKS, IMPRESSIONS}.isdisjoint(self.columns)

    @property
    def days(self) -> set[date]:
        index = self.columns.index("day")
        return set(map(as_day, {row[index] for row in self.rows}))

    def name_of(self, column: str) -> str:
        return self.names[self.columns.index(column)]

    def metrics(self) -> list[str]:
        columns, keys = self.columns, {"day", "page", "query"} if self.is_by_query else {"day", "page"}
        metrics = [name for name in columns if name not in keys and name != CTR]  # CTR is always derived.
        is_named = len(set(columns)) == len(columns) and all(re.fullmatch(r"\w+", name) for name in metrics)
        if not (keys.issubset(columns) and metrics and is_named):
            raise SourceError(
                phrase(
                    "The query returns the columns {columns}. It must return day, page and at least one "
                    "metric, each under a name of its own: use AS.",
                    columns=columns,
                )
            )
        return metrics

    def records(self) -> Iterator[QueryRecord]:
        metrics = self.metrics()
        for cells in self.rows:
            row = dict(zip(self.columns, cells, strict=True))
            query = None if row.get("query") is None else str(row["query"])
            numbers = {name: _number(name, row[name]) for name in metrics}
            yield as_day(row["day"]), str(row["page"] or ""), query, numbers


def as_day(cell: object) -> date:
    try:
        return date.fromisoformat(str(cell)[:10])
    except ValueError:
        raise SourceError(
            phrase("The query's column `day` holds something that is not a date. Cast it.")
        ) from None


def _number(name: str, cell: Any) -> float | None:
    """The cell is never quoted: it may be a customer's name."""
    if cell is None:
        return None
    with suppress(TypeError, ValueError):
        if not isinf(number := float(cell)):
            return number
    raise SourceError(
        phrase(
            "The query's column `{column}` holds something that is not a number. Cast or drop it.",
            column=name,
        )
    )
