"""Hypotheses, results and daily numbers as plain rows, and rows as CSV or JSON."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TextIO

from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.results import Result
from tracker.text import printable

# A spreadsheet runs a cell that starts with one of these, even after blanks.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

_IDENTITY = ("id", "pages", "change", "tag", "changed_on")
_PLAN = ("status", "window_days", "remeasure_on", "before", "after", "why", "expected_lift")
_RECORD = (*_PLAN, "detectable_lift", "author", "added_on", "follows", "reverted_on", "cancelled_on")
_COUNTED = ("source", "metric")
_EFFECT = ("verdict", "lift", "low", "high")
_RESULT = (*_EFFECT, "gained", "expected", "control_pages", "unconfirmed", "reason")
_MEASURED = ("measured_on", "method_version")


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


def hypotheses_table(hypotheses: Iterable[Hypothesis]) -> Table:
    rows = (
        _values(test, _IDENTITY + _RECORD) + _values(test.frame, _COUNTED) + _values(test.result, _EFFECT)
        for test in hypotheses
    )
    return Table(_IDENTITY + _RECORD + _COUNTED + _EFFECT, rows)


def results_table(results: Iterable[tuple[Hypothesis, Result]]) -> Table:
    def row(hypothesis: Hypothesis, result: Result) -> Iterator[object]:
        yield from _values(hypothesis, _IDENTITY) + _values(result.frame, _COUNTED)
        yield from _values(result.frame.window, ("first", "last")) + _values(result, _RESULT + _MEASURED)
        for side in (result.raw.before, result.raw.after):
            yield side.total if result.frame.adds_up else side.average
        yield tuple(caveat.code for caveat in result.caveats)
        yield from _values(result.metrics.rank, _EFFECT)

    frame = (*_COUNTED, "window_first", "window_last")
    figures = (*_RESULT, *_MEASURED, "raw_before", "raw_after", "caveats")
    columns = (*_IDENTITY, *frame, *figures, *(f"rank_{name}" for name in _EFFECT))
    return Table(columns, (list(row(*pair)) for pair in results))


def write_csv(table: Table, file: TextIO) -> None:
    """What is unknown is blank. A list's items are separated by spaces."""
    writer = csv.writer(file)
    writer.writerow(map(_cell, table.columns))
    writer.writerows(
        [_cell(value) if isinstance(value, str | tuple) else value for value in row] for row in table.rows
    )


def write_json(table: Table, file: TextIO) -> None:
    """A list of objects, written a row at a time: there can be millions."""
    encode = json.JSONEncoder(default=str).encode
    file.write("[")
    for place, row in enumerate(table.rows):
        file.write(f"{',' if place else ''}\n{encode(dict(zip(table.columns, row, strict=True)))}")
    file.write("\n]\n")


def _values(record: object | None, names: Iterable[str]) -> list[object]:
    return [None if record is None else getattr(record, name) for name in names]


@lru_cache(maxsize=65_536)
def _cell(value: str | tuple[str, ...]) -> str:
    text = " ".join(item.replace(" ", "%20") for item in value) if isinstance(value, tuple) else value
    text = "\n".join(map(printable, re.split(r"\r?\n", text)))  # It may be shown in a terminal.
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
