"""Score every metric on real rows by day, page and query, in which nothing was changed.

    python -m tests.benchmarks.queries ROWS.csv[.gz] [--every N] [--metrics rank impressions]

The file has the columns date, page, query, clicks, impressions and position, and is complete. A row with no
query holds the hidden ones. A change is pretended on every Nth day of each page whose named queries had 10
impressions a day. `found` is the share in which a planted fall of 20%, or rise, gives that verdict.
"""

import argparse
import csv
import gzip
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from tracker import Panel, estimate_effect
from tracker.days import BASELINE_DAYS, Span
from tracker.stats.arrays import divided
from tracker.stats.margins import margin_of, widened
from tracker.stats.query_rows import QueryCoverage, QueryRows
from tracker.stats.rank import rank_index
from tracker.stats.same_query_ctr import same_query_ctr

WINDOW, HISTORY, LEAST_IMPRESSIONS = 21, 49, 10
HIDDEN = 0
METRICS = ("clicks", "impressions", "ctr", "same-query-ctr", "position", "rank", "rank-new-mix")


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    pages, page = np.unique([each["page"] for each in records], return_inverse=True)
    query = np.unique(["", *(each["query"] for each in records)], return_inverse=True)[1][1:]
    day = np.array([date.fromisoformat(each["date"]).toordinal() for each in records])
    days = Span(*map(date.fromordinal, (day.min(), day.max())))
    numbers = [np.array([float(each[name]) for each in records]) for name in METRICS[:2] + METRICS[4:5]]
    coverage = np.full((len(pages), len(days)), QueryCoverage.COMPLETE, np.int8)
    return QueryRows(pages.tolist(), days, page, query, day - day.min(), *numbers, coverage)


def trials(named, every):
    shown = named.daily(named.impressions)
    return [
        (page, day)
        for page in range(len(named.pages))
        for day in range(HISTORY + page % every, len(named.days) - WINDOW, every)
        if shown[page, day - BASELINE_DAYS : day].mean() >= LEAST_IMPRESSIONS
    ]


def with_new_mix(named, index, page, day):
    """The page loses the better half of its queries, and wins 30 that stand far down."""
    own, rng = named.only(named.page == page), np.random.default_rng([page, day])
    usual = divided(np.bincount(own.query, own.position), np.bincount(own.query).astype(float))
    own = own.only((own.day <= day) | (usual[own.query] >= np.median(usual[own.query])))
    query, offset = np.divmod(np.arange(30 * WINDOW), WINDOW)
    won = {"page": page, "query": named.query.max() + 1 + query, "day": day + 1 + offset, "clicks": 0}
    won |= {"impressions": 20, "position": rng.uniform(60, 70, len(query))}
    columns = {name: np.append(getattr(own, name), each + 0 * query) for name, each in won.items()}
    mixed, is_own = rank_index(replace(own, **columns)), np.arange(len(named.pages))[:, None] == page
    return replace(
        index,
        values=np.where(is_own, mixed.values, index.values),
        weights=np.where(is_own, mixed.weights, index.weights),
    )


def panels(rows, named):
    """For each metric, its panel given the tested page and the day of the change."""
    clicks, shown, index = rows.daily(rows.clicks), rows.daily(rows.impressions), rank_index(named)

    def fixed(*grids):
        return lambda page, day: Panel(rows.pages, rows.days.first, *grids)

    return {
        "clicks": fixed(clicks),
        "impressions": fixed(shown),
        "ctr": fixed(divided(clicks, shown), shown),
        "same-query-ctr": lambda page, day: same_query_ctr(
            named.only(named.day <= day + WINDOW), rows.days.first + timedelta(day)
        ),
        "position": fixed(divided(rows.daily(rows.position * rows.impressions), shown), shown),
        "rank": fixed(index.values, index.weights),
        "rank-new-mix": lambda page, day: with_new_mix(named, index, page, day),
    }


def effect(panel, page, day, factor=1):
    values = panel.values.copy()
    values[page, day + 1 :] *= factor
    return estimate_effect(
        replace(panel, values=values), [panel.pages[page]], panel.start + timedelta(day), WINDOW
    )


def intervals(panel_of, tests, factor, margin=1):
    effects = (widened(effect(panel_of(*test), *test, factor), margin) for test in tests)
    return np.log1p(np.array([(each.low, each.high) for each in effects], float)).T


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--every", type=int, default=4)
    parser.add_argument("--metrics", nargs="*", choices=METRICS, default=METRICS)
    options = parser.parse_args()
    rows = read_rows(options.file)
    named = rows.only(rows.query != HIDDEN)
    tests, panel_of = trials(named, options.every), panels(rows, named)
    is_late = np.array([day for _, day in tests]) > (HISTORY + len(rows.days) - WINDOW) / 2
    print(f"{len(tests)} pretended changes on {len({page for page, _ in tests})} pages")
    for metric in options.metrics:
        margin = margin_of(metric.removesuffix("-new-mix"))
        low, high = intervals(panel_of[metric], tests, 1, margin)
        is_false = low * high > 0
        line = (
            f"{metric:15} false {is_false.mean():.1%} (in the later half {is_false[is_late].mean():.1%})"
            f"  width {np.nanmedian(high - low):.3f}  silent {np.mean(np.isnan(low)):.1%}"
        )
        if metric in ("position", "rank"):  # Moving every query's position moves these by just as much.
            falls, rises = (intervals(panel_of[metric], tests, factor, margin) for factor in (0.8, 1.2))
            line += f"  found {np.mean(falls[1] < 0):.1%} and {np.mean(rises[0] > 0):.1%}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
