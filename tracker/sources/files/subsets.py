"""Whether a table evidently holds only a part of a site, so that its silence is no zero for the rest."""

from collections.abc import Container, Mapping, Sequence

import numpy as np

from tracker.metrics import POSITION, TRAFFIC
from tracker.sources.rows import Rows

_LEAST_MISSED = 10  # Fewer expected visits than this can fail to come by chance.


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
