"""Daily numbers from a file."""

import csv
import gzip
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from tracker.errors import FileError
from tracker.pages import SITE
from tracker.sources.files.options import ReadOptions
from tracker.sources.rows import Rows


@dataclass(frozen=True)
class Reading:
    rows: Rows
    kind: str
    engine: str | None
    notes: tuple[str, ...]


def read_metrics(path: Path, options: ReadOptions) -> Reading:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding=options.encoding or "utf-8-sig", newline="") as text:
            table = csv.DictReader(text)
            metrics = [name for name in table.fieldnames or () if name not in ("date", "page", "ctr")]
            records = [
                (
                    date.fromisoformat(row["date"]),
                    SITE if options.site else options.page or row["page"],
                    {name: float(row[name]) if row[name] else None for name in metrics},
                )
                for row in table
            ]
    except (OSError, ValueError, KeyError) as error:
        raise FileError(f"Cannot read {path}: {error}") from None
    days = {day for day, _, _ in records}
    rows = Rows.of(records, metrics, days, all_pages=not (options.page or options.site))
    return Reading(rows, "table", None, ())
