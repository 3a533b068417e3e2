"""Notice a table that is cut short or holds only a part of a site. What it lacks is unknown, not zero."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from tracker.metrics import POSITION, TRAFFIC
from tracker.sources.files.models import FileRows
from tracker.sources.rows import Rows

# Of Search Console's tables and API, of GA4's and Metrica's, and of a worksheet under its header.
_PER_REQUEST = (1_000, 5_000, 10_000, 25_000, 50_000)
_PER_FILE = (*_PER_REQUEST, 100_000, 250_000, 65_535, 1_048_575)
_LEAST_MISSED = 10  # Fewer expected visits than this can fail to come by chance.


def flag_row_limit(file: FileRows) -> None:
    rows = file.rows
    if not rows.all_pages:
        return
    days, counts = np.unique(rows.day, return_counts=True)
    if len(rows) in _PER_FILE:
        steps = np.diff(rows.day)  # In a table sorted by date, only the last day has lost rows.
        cut = rows.day[-1:] if (steps >= 0).all() or (steps <= 0).all() else days
        sign = f"exactly {len(rows):,} rows"
    elif counts.max() in _PER_REQUEST:
        cut = days[counts == counts.max()]
        sign = f"exactly {counts.max():,} rows on {len(cut):,} of its days"
    else:
        return
    if len(days) > 1 and (counts[np.isin(days, cut)] == len(rows.addresses)).all():
        # Those days have a row for every page, so the round number may be the site's own.
        advice = "Check that it has all the pages and days that you asked for."
    else:
        advice = "Rows that it may have lost count as unknown, not zero. Export it in smaller parts."
        file.rows = replace(
            rows, complete_days=rows.complete_days.difference(map(date.fromordinal, cut.tolist()))
        )
    file.report.warnings.append(
        f"{file.report.file} has {sign}, a usual row limit, so it may be cut short. {advice}"
    )


def main_metric(rows: Rows) -> str:
    counts = (metric for metric in (*TRAFFIC, *rows.values) if metric in rows.values and metric != POSITION)
    return next(counts, POSITION)


def daily_traffic(rows: Rows, pages: Sequence[str]) -> dict[str, float]:
    """Each page's mean per day. ``pages`` names the page of each of the rows' addresses."""
    totals = np.bincount(rows.address, np.nan_to_num(rows.values[main_metric(rows)]), len(pages))
    days = int(rows.day.max() - rows.day.min()) + 1
    traffic = dict.fromkeys(pages, 0.0)
    for page, total in zip(pages, totals.tolist(), strict=True):
        traffic[page] += total / days
    return traffic


def lacks_most(held: Container[str], days: int, traffic: Mapping[str, float]) -> bool:
    """Whether ``days`` of data on the pages ``held`` lack pages that carry over half of that traffic."""
    missed = sum(level for page, level in traffic.items() if page not in held)
    return missed > sum(traffic.values()) / 2 and missed * days >= _LEAST_MISSED
