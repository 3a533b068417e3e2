"""Score the estimator and its peers on real traffic in which nothing was changed.

    python -m tests.benchmarks.verdicts PANEL.csv[.gz]... [--trials N] [--methods tracker causalimpact]

A panel has the columns date, page and clicks; an absent row is zero. Each trial asks for the effect of a
change that never happened, then plants a known lift and asks again. Figures are means over the panels.
"""

import argparse
import csv
import gzip
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from tests.benchmarks.verdicts_methods import METHODS, WINDOW
from tracker import Panel
from tracker.days import YEAR_DAYS
from tracker.stats.power import detectable_lift

LIFT_SD = {"one": 0.4, "dip": 0.4, "group": 0.2, "cluster": 0.3, "shock": 0.2, "season": 0.4}
SEASON_DAYS = 480  # The 16 months that Search Console keeps.
WIDEST = np.log([0.05, 20])  # What giving no answer is charged.


def read_panel(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    pages, rows = np.unique([each["page"] for each in records], return_inverse=True)
    days = np.array([date.fromisoformat(each["date"]).toordinal() for each in records])
    values = np.zeros((len(pages), np.ptp(days) + 1))
    np.add.at(values, (rows, days - days.min()), [float(each["clicks"]) for each in records])
    return Panel(pages.tolist(), date.fromordinal(days.min()), values)


def thinned(panel, rng, pages=40, clicks_a_day=30):
    rows = np.sort(np.argsort(-panel.values.sum(axis=1))[:pages])
    share = min(1, clicks_a_day / panel.values[rows].sum(axis=0).mean())
    kept = rng.binomial(panel.values[rows].astype(int), share)
    return Panel([panel.pages[row] for row in rows], panel.start, kept)


def draw(values, scenario, least, rng):
    """The rows of the pages to test, and the column of the change."""
    earliest = SEASON_DAYS - WINDOW if scenario == "season" else 120
    for day in rng.integers(earliest, values.shape[1] - WINDOW - 1, 1000).tolist():
        lately, earlier = values[:, day - 28 : day].mean(axis=1), values[:, day - 84 : day - 56].mean(axis=1)
        busy = np.flatnonzero((lately >= least) & (earlier >= least / 3))
        if len(busy) >= 9 and values[:, day - 84 : day + WINDOW + 1].any(axis=0).all():
            return busy[choose(values[busy, day - 112 : day], scenario, rng)], day
    raise SystemExit("A panel has no stretch with nine busy pages.")


def choose(past, scenario, rng):
    count = len(past)
    if scenario == "dip":
        steepest = np.argsort(past[:, -21:].sum(axis=1) / past[:, -84:-21].sum(axis=1))
        return rng.choice(steepest[: max(2, count // 10)], 1)
    if scenario == "cluster":
        likeness = np.corrcoef(np.log1p(past).reshape(count, -1, 7).mean(axis=2))
        return np.argsort(-rng.choice(likeness))[: min(8, count // 3)]
    sizes = {"group": min(20, count // 3), "shock": np.clip(count // 6, 2, 10)}
    return rng.permutation(count)[: sizes.get(scenario, 1)]


def moved(counts, logs, rng):
    """Whole counts that are ``logs`` higher on average."""
    ratio = np.exp(logs)
    kept = rng.binomial(counts.astype(int), np.minimum(ratio, 1))
    return kept + rng.poisson(counts * np.maximum(ratio - 1, 0))


def yearly_season(days, day, direction, rng):
    """Logs by day: a peak or a slump of four to eight weeks soon after ``day``, and a year before."""
    top, weeks = day + rng.integers(7, WINDOW + 8), rng.uniform(4, 8)
    from_top = (np.arange(days) - top + YEAR_DAYS // 2) % YEAR_DAYS - YEAR_DAYS // 2
    return direction * rng.uniform(0.4, 1) * np.cos(np.pi * (from_top / 7 / weeks).clip(-0.5, 0.5)) ** 2


def staged(panel, scenario, rows, day, rng):
    """The site up to the window's end, with whatever else happens to it, and the column of the change."""
    end = day + WINDOW + 1
    site = panel.take(
        np.arange(len(panel.pages)), slice(end - SEASON_DAYS if scenario == "season" else 0, end)
    )
    values, day = site.values, site.values.shape[1] - WINDOW - 1
    if scenario == "season":
        values[rows] = moved(values[rows], yearly_season(SEASON_DAYS, day, rng.choice([-1, 1]), rng), rng)
    if scenario == "shock":
        sections = rng.integers(3, size=len(values))
        sections[rows] = 0
        hit = np.s_[sections == rng.integers(4), day + rng.integers(-7, 8) :]
        values[hit] = moved(values[hit], rng.choice([-1, 1]) * rng.uniform(0.3, 0.8), rng)
        site = replace(site, sections=sections)
    return site, day


def planted(site, rows, day, log_lift, rng):
    values = site.values.copy()
    values[rows, day + 1 :] = moved(values[rows, day + 1 :], log_lift, rng)
    return replace(site, values=values)


def power(panel, scenario, options):
    """How often a lift of the size that the tracker calls detectable is found."""
    rng, found = np.random.default_rng(options.seed), []
    for _ in range(options.trials):
        rows, day = draw(panel.values, scenario, 3, rng)
        site, day = staged(panel, scenario, rows, day, rng)
        lift = detectable_lift(site, [site.pages[row] for row in rows], site.start + timedelta(day), WINDOW)
        if lift is not None:
            found.append(METHODS["tracker"](planted(site, rows, day, np.log1p(lift), rng), rows, day)[1] > 0)
    return np.mean(found)


def figures(panel, method, scenario, options):
    rng = np.random.default_rng(options.seed)
    truths, answers, spent = rng.normal(0, LIFT_SD[scenario], options.trials), [], 0
    for truth in truths:
        rows, day = draw(panel.values, scenario, 0.2 if options.thin else 3, rng)
        site, day = staged(panel, scenario, rows, day, rng)
        for log_lift in (0, truth):
            case = planted(site, rows, day, log_lift, rng)
            began = time.process_time()
            answers.append(method(case, rows, day) or (np.nan, *WIDEST))
            spent += time.process_time() - began
    (plain, plain_low, plain_high), (lift, low, high) = (
        np.clip(answers, *WIDEST).reshape(-1, 2, 3).transpose(1, 2, 0)
    )
    miss = np.abs(truths - truths.clip(low, high))
    return {
        "false": np.mean(plain_low * plain_high > 0, where=~np.isnan(plain)),
        "covered": np.mean(miss == 0, where=~np.isnan(lift)),
        "found": np.mean((low * truths > 0) & (high * truths > 0)),
        "silent": np.mean(np.isnan(plain)),
        "bias": np.nanmedian(plain),
        "slope": np.nanmedian((lift - plain) / truths),
        "score": np.mean(high - low + 40 * miss),
        "cpu_ms": 1000 * spent / len(answers),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["tracker", "before-after"])
    parser.add_argument("--scenarios", nargs="+", choices=LIFT_SD, default=list(LIFT_SD))
    parser.add_argument("--thin", action="store_true", help="keep 40 pages and 30 clicks a day in all")
    parser.add_argument("--power", action="store_true", help="plant the detectable lift, and only count it")
    options = parser.parse_args()
    panels = [read_panel(path) for path in options.panels]
    if options.thin:
        panels = [thinned(panel, np.random.default_rng(options.seed)) for panel in panels]
    for scenario in options.scenarios:
        if options.power:
            print(f"{scenario:8} found {np.mean([power(panel, scenario, options) for panel in panels]):.3f}")
            continue
        for name in options.methods:
            each = [figures(panel, METHODS[name], scenario, options) for panel in panels]
            means = (f"{key} {np.mean([one[key] for one in each]):.3f}" for key in each[0])
            print(f"{scenario:8} {name:13}", *means, sep="  ", flush=True)


if __name__ == "__main__":
    main()
