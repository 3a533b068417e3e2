"""Load files of daily numbers: all of them, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from tracker.app.project import Project
from tracker.app.storing import store_rows
from tracker.hypotheses.baselines import fill_baselines
from tracker.hypotheses.traffic import Traffic
from tracker.metrics import POSITION
from tracker.sources.files.options import ReadOptions
from tracker.sources.files.reader import read_metrics
from tracker.store.series import ensure_source
from tracker.store.site import site_for


@dataclass(frozen=True)
class Imported:
    source: str
    pages: int
    first_day: date
    last_day: date
    totals: dict[str, float]
    changed: bool
    warnings: tuple[str, ...]


def import_files(project: Project, paths: Sequence[Path], options: ReadOptions, source: str) -> Imported:
    tables = [read_metrics(path, options).rows for path in paths]
    totals: dict[str, float] = {}
    for rows in tables:
        for metric in rows.values.keys() - {POSITION}:
            totals[metric] = totals.get(metric, 0) + float(np.nansum(rows.values[metric]))
    with project.writing() as work:
        ensure_source(work, source)
        changes = [store_rows(work, source, rows) for rows in tables]
        site = site_for(work)
        imported = Imported(
            source=source,
            pages=len({site.key(address) for rows in tables for address in rows.addresses}),
            first_day=date.fromordinal(min(int(rows.day.min()) for rows in tables)),
            last_day=date.fromordinal(max(int(rows.day.max()) for rows in tables)),
            totals=totals,
            changed=any(changes),
            warnings=tuple(warning for rows in tables for warning in rows.warnings),
        )
        if imported.changed:
            work.log("imported", f"{imported.pages} pages, {imported.first_day} to {imported.last_day}.")
            fill_baselines(work, Traffic(work))
        return imported
