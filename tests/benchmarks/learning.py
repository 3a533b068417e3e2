"""Whether rules find lifts that are planted in real traffic.

    python -m tests.benchmarks.learning [--runs 200] [--case NAME] PANEL.csv.gz ...

A panel has the columns date, page and clicks; an absent row is zero. docs/rules.md explains the cases.
"""

import argparse
import csv
import gzip
from datetime import date
from pathlib import Path
from statistics import fmean, median

import numpy as np

from tests.support.learning import LIFT, Lab, next_door, one_season, one_section
from tracker import Panel

SUMMER = (6, 7, 8)
CROWDED_WINDOWS = 4


def no_effect(lab, rng):
    spread, crowded = (
        one_section(lab, rng, 0, days) for days in (None, lab.consecutive_days(rng, CROWDED_WINDOWS))
    )
    return {
        "ever confirmed": ever_confirmed(spread),
        "ever confirmed, six tests a window": ever_confirmed(crowded),
        "contested at the end": spread[-1].status == "contested",
    }


def true_lift(lab, rng):
    rules = one_section(lab, rng, LIFT)
    last = rules[-1]
    return {
        "ever confirmed": ever_confirmed(rule for rule in rules if not rule.harmful),
        "confirmed at the end": last.status == "confirmed" and not last.harmful,
        "covered": last.low <= LIFT <= last.high,
    }


def sections(lab, rng):
    untouched, helped = next_door(lab, rng)
    return {
        "confirmed where planted": helped.status == "confirmed",
        "ever confirmed next door": ever_confirmed(untouched),
        "applies next door": any(helped.applies("/b", month) for month in range(1, 13)),
    }


def seasons(lab, rng):
    summer, all_year = (one_season(lab, rng, SUMMER, tested_all_year=each) for each in (False, True))
    return {
        "tested in summer, says so": is_seasonal(summer),
        "tested in summer, applies in January": summer.applies("/a", 1),
        "tested all year, season named": bool(all_year.condition) and all_year.condition.by == "season",
        "tested all year, confirmed with no caveat": all_year.status == "confirmed"
        and not is_seasonal(all_year),
    }


CASES = {case.__name__: case for case in (no_effect, true_lift, sections, seasons)}


def ever_confirmed(rules):
    return any(rule.status == "confirmed" for rule in rules)


def is_seasonal(rule):
    return any(caveat.code == "seasonal" for caveat in rule.caveats)


def shares(lab, case, runs, seed=1):
    """The mean of each of a case's figures."""
    results = [case(lab, np.random.default_rng([seed, run])) for run in range(runs)]
    return {name: fmean(result[name] for result in results) for name in results[0]}


def median_error(lab):
    effects = (lab.effect([page], day, 0) for day, pages in lab.testable.items() for page in pages)
    return median(effect.log_se for effect in effects if effect.log_se)


def read_panel(path):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = [(date.fromisoformat(row["date"]), row["page"], row["clicks"]) for row in csv.DictReader(file)]
    row_of = {page: row for row, page in enumerate(sorted({page for _, page, _ in rows}))}
    start, end = min(rows)[0], max(rows)[0]
    values = np.zeros((len(row_of), (end - start).days + 1))
    for day, page, clicks in rows:
        values[row_of[page], (day - start).days] += float(clicks)
    return Panel(list(row_of), start, values)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--case", action="append", choices=CASES)
    options = parser.parse_args()
    for path in options.panels:
        lab = Lab(read_panel(path))
        print(f"{path.name}: median standard error {median_error(lab):.2f}", flush=True)
        for name in options.case or CASES:
            for figure, share in shares(lab, CASES[name], options.runs, options.seed).items():
                print(f"  {name:<12} {figure:<42} {share:6.1%}", flush=True)


if __name__ == "__main__":
    main()
