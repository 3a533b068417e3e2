"""Notice a dump that stops at a row limit. The rows that it lacks are unknown, not zero."""

from dataclasses import replace
from datetime import date

import numpy as np

from tracker.sources.files.reading import Reading
from tracker.sources.rows import Rows

# Of Search Console's tables and API, of GA4's and Metrica's, and of a worksheet under its header.
_PER_REQUEST = (1_000, 5_000, 10_000, 25_000, 50_000)
_PER_FILE = (*_PER_REQUEST, 100_000, 250_000, 65_535, 1_048_575)


def flag_cut(reading: Reading) -> Reading:
    rows = reading.rows
    if not rows.all_pages:
        return reading
    days, counts = np.unique(rows.day, return_counts=True)
    if len(rows) in _PER_FILE:
        sign, cut = f"exactly {len(rows):,} rows", _days_reached_by_cut(rows) or days.tolist()
    elif counts.max() in _PER_REQUEST:
        cut = days[counts == counts.max()].tolist()
        sign = f"exactly {counts.max():,} rows on {len(cut):,} of its days"
    else:
        return reading
    found = f"{reading.account.file} has {sign}, a usual row limit, so it may be cut short."
    if len(days) > 1 and (counts[np.isin(days, cut)] == len(rows.addresses)).all():
        # Those days have a row for every page, so the round number may be the site's own.
        return reading.warning(f"{found} Check that it has all the pages and days that you asked for.")
    complete = rows.complete_days.difference(map(date.fromordinal, cut))
    return replace(reading, rows=replace(rows, complete_days=complete)).warning(
        f"{found} Rows that it may have lost count as unknown, not zero. Export it in smaller parts."
    )


def _days_reached_by_cut(rows: Rows) -> list[int]:
    """In a table sorted by date, only the last day has lost rows."""
    steps = np.diff(rows.day)
    return [int(rows.day[-1])] if (steps >= 0).all() or (steps <= 0).all() else []
