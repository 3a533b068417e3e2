"""Changes from a change log."""

import csv
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from tracker.errors import FileError
from tracker.sources.files.options import ReadOptions


@dataclass(frozen=True)
class LoggedChange:
    row: int
    changed_on: date
    pages: tuple[str, ...]
    change: str
    tag: str | None = None
    before: str | None = None
    after: str | None = None
    why: str | None = None
    window: str | None = None
    expected: str | None = None
    author: str | None = None
    metric: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class ChangeLog:
    changes: tuple[LoggedChange, ...]
    skipped: tuple[str, ...]


def read_changes(path: Path, options: ReadOptions, *, skip_non_pages: bool = False) -> ChangeLog:
    optional = ("tag", "before", "after", "why", "window", "expected", "author", "metric", "source")
    try:
        with path.open(encoding=options.encoding or "utf-8-sig", newline="") as text:
            changes = tuple(
                LoggedChange(
                    number,
                    date.fromisoformat(row["date"]),
                    tuple(page.strip() for page in row["page"].split(";")),
                    row["change"],
                    **{name: row.get(name) or None for name in optional},
                )
                for number, row in enumerate(csv.DictReader(text), 2)
            )
    except (OSError, ValueError, KeyError) as error:
        raise FileError(f"Cannot read {path}: {error}") from None
    return ChangeLog(changes, ())
