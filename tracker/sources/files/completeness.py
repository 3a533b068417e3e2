"""Notice a table that is cut short or holds only a part of a site. What it lacks is unknown, not zero."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker.days import spans_of
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION, TRAFFIC
from tracker.phrases import phrase
from tracker.sources.files.models import Cut, FileRows
from tracker.sources.rows import Rows
from tracker.stats.arrays import Floats

# Of Search Console's tables and API, of GA4's and Metrica's, and of a worksheet under its header.
_PER_REQUEST = (1_000, 5_000, 10_000, 25_000, 50_000)
_PER_FILE = (*_PER_REQUEST, 100_000, 250_000, 65_535, 1_048_575)
_LEAST_ROWS = 20  # Fewer may be in order by chance.
_LEAST_TOP = 5
_PILE_SHARE = 0.1  # So many rows at one count, and none under it, are no accident.
_LEAST_SINGLE_CLICKS = 50
_LEAST_MISSED = 10  # Fewer expected visits than this can fail to come by chance.


def find_cut(rows: Rows, part: NDArray[np.integer[Any]] | None) -> Cut | None:
    """``part`` tells apart the rows of one page's day, such as its queries."""
    if not rows.all_pages and part is None:
        return None
    days, counts = np.unique(rows.day, return_counts=True)
    counted = [
        metric for metric in (*TRAFFIC, IMPRESSIONS) if metric in rows.values and len(rows) >= _LEAST_ROWS
    ]
    by_shape = (
        _top_of_all(rows, part, metric, days) or _top_of_each_day(rows, part, metric, days, counts)
        for metric in counted
    )
    cut = next(filter(None, by_shape), None) or _at_a_row_limit(rows, days, counts)
    cut = cut or _among_the_zeros(rows, part, days)
    judged = counts[np.isin(days, cut.days)] if cut and part is None else counts
    if cut and len(days) > 1 and (judged >= _series(rows, part)).all():
        return Cut(cut.sign, days[:0])  # No row is absent, so the round number may be the site's own.
    return cut


def mark_cut(file: FileRows, cut: Cut) -> None:
    """Absent rows become unknown, and so do the sums that they were a part of."""
    rows = file.rows
    advice = phrase("Rows that it may have lost count as unknown, not zero. Export it in smaller parts.")
    if not len(cut.days):
        advice = phrase("Check that it has all the pages and days that you asked for.")
    elif file.part is not None or file.by_query:
        short = blank_short_sums(rows, cut)
        advice = phrase(
            "Its rows are parts of a page's day, so on {count:,} of its days the sums of {metrics} would "
            "run low, and are not stored. Export it by date and page alone, or join it with the files that "
            "hold the rest.",
            count=len(cut.days),
            metrics=short,
        )
    lost = map(date.fromordinal, cut.days.tolist())
    file.rows = replace(rows, complete_days=rows.complete_days.difference(lost))
    file.report.warnings.append(
        phrase(
            "{file} {sign}, so it may be cut short. {advice}",
            file=file.report.file,
            sign=cut.sign,
            advice=advice,
        )
    )


def blank_short_sums(rows: Rows, cut: Cut) -> list[str]:
    """Returns the metrics that the cut has shortened."""
    short = [metric for metric in rows.values if not (metric == CLICKS and cut.has_all_clicks)]
    for metric in short:
        rows.values[metric][np.isin(rows.day, cut.days)] = np.nan
    return short


def _top_of_all(
    rows: Rows, part: NDArray[np.integer[Any]] | None, metric: str, days: NDArray[np.int32]
) -> Cut | None:
    """In a whole table, counts thin out towards zero. In its top rows they stop short."""
    values = rows.values[metric]
    least = values.min()
    if not least > 0:
        return None
    lowest, above, higher, next_higher = (int((values == least + step).sum()) for step in range(4))
    # Search engines list rows without clicks, while analytics lists none without a visit.
    stops_short = metric == CLICKS or least > 1 or _LEAST_ROWS <= 2 * lowest < above
    is_sorted = stops_short and _is_in_order(values) and not _is_in_order(rows.day)
    # Unsorted, a table of pages may just leave out its zeros. By query, that loses their impressions too.
    is_floor = least > 1 or (metric == CLICKS and IMPRESSIONS in rows.values and part is not None)
    pile = max(_LEAST_ROWS, _PILE_SHARE * len(rows))
    is_piled = is_floor and lowest >= pile and lowest > above > higher > 0
    # A cut amid the rows of one count leaves the pile at the next, with a long tail above it.
    if (is_floor or 2 * lowest < above) and values.max() > 2 * (least + 1):
        is_piled |= above >= pile and above > higher > next_higher > 0
    if not (is_sorted or is_piled) or lowest == len(rows) or len(rows) >= _series(rows, part) * len(days):
        return None
    told = {"metric": metric, "least": float(least)}
    if is_sorted:
        return Cut(phrase("is sorted by {metric} and has no row with {metric} under {least:g}", **told), days)
    return Cut(phrase("has no row with {metric} under {least:g}", **told), days)


def _top_of_each_day(
    rows: Rows,
    part: NDArray[np.integer[Any]] | None,
    metric: str,
    days: NDArray[np.int32],
    counts: NDArray[np.intp],
) -> Cut | None:
    """Most days have equally many rows, the largest first, but not the same ones."""
    most, values = counts.max(), rows.values[metric]
    full = days[counts == most]
    if most < _LEAST_TOP or len(full) < max(_LEAST_TOP, len(days) / 2) or not _is_in_order(rows.day):
        return None
    is_same_day = rows.day[1:] == rows.day[:-1]
    rises, falls = ((order(values[1:], values[:-1]) & is_same_day).any() for order in (np.greater, np.less))
    if rises or not falls or _series(rows, part) <= most:
        return None
    sign = phrase("has just {most:,} rows a day, sorted by {metric}", most=most, metric=metric)
    return Cut(sign, full, has_all_clicks=metric == CLICKS and _all_reach_zero(rows, full))


def _among_the_zeros(
    rows: Rows, part: NDArray[np.integer[Any]] | None, days: NDArray[np.int32]
) -> Cut | None:
    """Sorted by clicks, with the rows without any only for some days, or only for the most shown."""
    clicks, shown = rows.values.get(CLICKS), rows.values.get(IMPRESSIONS)
    if clicks is None or shown is None or not (clicks == 0).any() or not _is_in_order(clicks):
        return None
    shown_less = ((clicks == 1) & (shown < shown[clicks == 0].min())).sum()
    is_short = shown_less >= _LEAST_ROWS or days_without_clickless_rows(rows.day, clicks, shown)
    if not is_short or len(rows) >= _series(rows, part) * len(days):
        return None
    return Cut(
        phrase("is sorted by clicks and stops among the rows that have none"), days, has_all_clicks=True
    )


def days_without_clickless_rows(day: NDArray[np.int32], clicks: Floats, shown: Floats) -> set[date]:
    """Where pages are often shown for one click, they must sometimes be shown for none."""
    without = np.setdiff1d(day, day[(clicks == 0) & (shown > 0)])
    is_single = (clicks == 1) & (shown > 1)
    day, shown, found = day[is_single], shown[is_single], set[date]()
    for days in spans_of(map(date.fromordinal, without.tolist())):
        singles = shown[(day >= days.first.toordinal()) & (day <= days.last.toordinal())]
        if len(singles) >= _LEAST_SINGLE_CLICKS and len(np.unique(singles)) > 2:
            found.update(days)
    return found


def days_lacking_impressions(rows: Rows) -> set[date]:
    """Those on which a table of pages leaves out its rows without clicks, and their impressions too."""
    if not {CLICKS, IMPRESSIONS} <= rows.values.keys():
        return set()
    days = days_without_clickless_rows(rows.day, rows.values[CLICKS], rows.values[IMPRESSIONS])
    days &= rows.complete_days
    held = np.isin(rows.day, [day.toordinal() for day in days]).sum()
    return days if held < len(rows.addresses) * len(days) else set()


def _at_a_row_limit(rows: Rows, days: NDArray[np.int32], counts: NDArray[np.intp]) -> Cut | None:
    if len(rows) in _PER_FILE:
        sign = phrase("has exactly {count:,} rows, a usual row limit", count=len(rows))
        if _is_in_order(rows.day) and len(days) > 1:  # Only the last day has lost rows.
            return Cut(sign, rows.day[-1:])
        clicks = rows.values.get(CLICKS)
        return Cut(sign, days, has_all_clicks=clicks is not None and _is_in_order(clicks) and clicks[-1] == 0)
    if counts.max() in _PER_REQUEST:
        full = days[counts == counts.max()]
        sign = phrase(
            "has exactly {most:,} rows on {days:,} of its days, a usual row limit",
            most=counts.max(),
            days=len(full),
        )
        return Cut(sign, full, has_all_clicks=_all_reach_zero(rows, full))
    return None


def _all_reach_zero(rows: Rows, days: NDArray[np.int32]) -> bool:
    return CLICKS in rows.values and bool(np.isin(days, rows.day[rows.values[CLICKS] == 0]).all())


def _is_in_order(values: NDArray[Any]) -> bool:
    return bool((values[1:] <= values[:-1]).all() or (values[1:] >= values[:-1]).all())


def _series(rows: Rows, part: NDArray[np.integer[Any]] | None) -> int:
    """How many rows a day would have if none were absent."""
    return len(rows.addresses) if part is None else len(np.unique(rows.address ^ part))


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
