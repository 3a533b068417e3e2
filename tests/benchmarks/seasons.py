"""Whether a rule keeps the season out, through the real commands.

    python -m tests.benchmarks.seasons PANEL.csv[.gz]... [--runs 10] [--lift 0.2]

A run imports 16 months of a panel, and changes 16 pages just before a yearly peak of their own, or in every
other run a slump. The error is that of the rule's lift, in logs, counted in the season's direction.
"""

import argparse
import csv
import io
import json
from contextlib import chdir, redirect_stdout
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.verdicts import SEASON_DAYS, draw, moved, read_panel, yearly_season
from tests.benchmarks.verdicts_methods import WINDOW
from tracker.cli import main as command

TESTS = 16
SPREAD_DAYS = 56  # The changes are made over this many days.


def tracker(*words):
    with redirect_stdout(io.StringIO()) as out:
        assert command([*map(str, words), "--json"]) == 0, out.getvalue()
    return json.loads(out.getvalue())


def run(panel, direction, log_lift, rng):
    end = draw(panel.values, "season", 3, rng)[1] + WINDOW + 1
    site = panel.take(np.arange(len(panel.pages)), slice(end - SEASON_DAYS, end))
    values, last = site.values, SEASON_DAYS - WINDOW - 1
    busy = np.flatnonzero(np.minimum(values[:, :28].mean(axis=1), values[:, -112:].mean(axis=1)) >= 3)
    rows = rng.permutation(busy)[: min(TESTS, len(busy) // 2)]
    days = last - rng.integers(SPREAD_DAYS, size=len(rows))
    for row, day in zip(rows, days, strict=True):
        logs = yearly_season(SEASON_DAYS, day, direction, rng) + log_lift * (np.arange(SEASON_DAYS) > day)
        values[row] = moved(values[row], logs, rng)
    dates = [site.start + timedelta(day) for day in range(SEASON_DAYS)]
    with TemporaryDirectory() as folder, chdir(folder):
        with Path("traffic.csv").open("w", newline="", encoding="utf-8") as file:
            cells = ((dates[day], f"/a/{row}", int(n)) for (row, day), n in np.ndenumerate(values))
            csv.writer(file).writerows([("date", "page", "clicks"), *cells])
        tracker("import", "traffic.csv")
        for row, day in zip(rows, days, strict=True):
            tracker("add", "--page", f"/a/{row}", "--change", "title", "--on", dates[day])
        tracker("measure")
        return next((rule for rule in tracker("rules") if rule["lift"] is not None), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=10, help="for each panel")
    parser.add_argument("--lift", type=float, default=0.0, help="the true lift of every change")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, truth, figures = np.random.default_rng(options.seed), np.log1p(options.lift), []
    for panel in map(read_panel, options.panels):
        for direction in np.resize([1, -1], options.runs):
            if rule := run(panel, direction, truth, rng):
                error = direction * (rule["log_lift"] - truth)
                as_measured = error + direction * np.log1p(rule["season"] or 0)
                covered = rule["low"] <= options.lift <= rule["high"]
                figures.append((error, as_measured, abs(error), covered, rule["status"] != "observation"))
    names = ("error", "error_as_measured", "absolute_error", "covered", "more_than_an_observation")
    means = (f"{name} {mean:.3f}" for name, mean in zip(names, np.mean(figures, axis=0), strict=True))
    print(f"runs {len(figures)}", *means, sep="  ")


if __name__ == "__main__":
    main()
