"""How much of the best possible lift a site earns by doing all that `suggest` lists.

    python -m tests.benchmarks.suggestions [--runs 10] PANEL.csv.gz ...

A panel has the columns date, page and clicks; an absent row is zero. docs/suggestions.md has the method.
"""

import argparse
import contextlib
import io
import json
import sys
from datetime import timedelta
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.learning import read_panel
from tracker.app.project import Project
from tracker.app.transactions import reading, writing
from tracker.cli import main as run_command
from tracker.hypotheses import lifecycle
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.request import HypothesisInput, validate
from tracker.learning.recommendation import REVERT, recommendations
from tracker.learning.rules.history import list_rules
from tracker.learning.suggest.next_tests import EXPLORED_KINDS

LIFT = 0.2
SECTIONS = "abc"
HISTORY, STEP, BATCHES = 182, 28, 12
LEAST_DAILY = 3


def tracker(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = run_command([*map(str, words), "--json"])
    assert status == 0, (words, err.getvalue())
    return json.loads(out.getvalue())


class Site:
    """A panel, dealt into three sections. A change acts from the next day until it is reverted."""

    def __init__(self, panel, rng):
        helpful, harmful = rng.permutation(EXPLORED_KINDS)[:2].tolist()
        self.truth = {helpful: LIFT, harmful: -LIFT}
        self.panel, self.rng = panel, rng
        self.row_of = {f"/{SECTIONS[row % len(SECTIONS)]}/{row}": row for row in range(len(panel.pages))}
        self.has = {kind: np.zeros(len(panel.pages), bool) for kind in self.truth}

    @property
    def lifts(self):
        return np.prod([1 + self.truth[kind] * has for kind, has in self.has.items()], axis=0) - 1

    def set(self, pages, change, *, made):
        if change in self.has:
            self.has[change][[self.row_of[page] for page in pages]] = made

    def live(self, first, end):
        """Bring in those days, and move the clock to the day after them."""
        counts, lifts = self.panel.values[:, first:end], self.lifts[:, None]
        gained = self.rng.poisson(counts * np.maximum(lifts, 0))
        clicks = counts + gained - self.rng.binomial(counts.astype(int), np.maximum(-lifts, 0))
        days = [self.panel.start + timedelta(day) for day in range(first, end + 1)]
        rows = (
            f"{day},{page},{count:.0f}\n"
            for page, row in self.row_of.items()
            for day, count in zip(days, clicks[row], strict=False)
        )
        Path("days.csv").write_text("date,page,clicks\n" + "".join(rows))
        Path("config.toml").write_text(f"simulated_today = {days[-1]}")
        tracker("import", "days.csv")


def record(suggestions):
    """As their commands would, but without working out advice that nobody reads here."""
    with writing(Project.open()) as tx:
        for each in suggestions:
            design = {"pages": each["pages"], "controls": each["controls"], "window": each["window_days"]}
            lifecycle.record(tx, validate(tx, HypothesisInput(changes=[each["change"]], **design)))


def to_revert():
    with reading(Project.open()) as tx:
        tests = list_hypotheses(tx)
        advised = recommendations(tests, list_rules(tx), tx.today)
    return [test for test in tests if getattr(advised.get((test.id, "import")), "code", None) == REVERT]


def follow_suggestions(panel, rng, start, batches=BATCHES):
    """In an empty folder. Each figure is a share of what the helpful change would give in that place."""
    site, reached, made = Site(panel, rng), [], []
    usual = panel.values[:, start : start + batches * STEP].mean(axis=1)
    site.live(start - HISTORY, start)
    for day in range(start, start + batches * STEP, STEP):
        found = tracker("suggest")
        record(found)
        for each in found:
            site.set(each["pages"], each["change"], made=True)
            made.append(site.truth.get(each["change"], 0))
        reached.append(np.average(site.lifts, weights=usual))
        site.live(day, day + STEP)
        tracker("measure")
        for test in to_revert():
            tracker("revert", test.id)
            site.set(test.pages, test.change, made=False)
    return {
        "the site's lift at the end": np.average(site.lifts, weights=usual) / LIFT,
        "the same, averaged over the run": fmean(reached) / LIFT,
        "the lift of the average suggestion": fmean(made) / LIFT,
    }


def starts(panel):
    """The days on which a run can begin: the panel has no gap, and enough pages with traffic."""
    recorded = panel.values.sum(axis=0) > 0
    return [
        day
        for day in range(HISTORY, len(recorded) - BATCHES * STEP)
        if recorded[day - HISTORY // 2 : day + BATCHES * STEP].all()
        and (panel.values[:, day - STEP : day].mean(axis=1) >= LEAST_DAILY).sum() >= 3 * len(SECTIONS)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for path in options.panels:
        panel, runs = read_panel(path), []
        for run in range(options.runs):
            rng = np.random.default_rng([options.seed, run])
            with TemporaryDirectory() as folder, contextlib.chdir(folder):
                runs.append(follow_suggestions(panel, rng, int(rng.choice(starts(panel)))))
            print(
                f"{path.name} run {run}:", *(f"{share:.0%}" for share in runs[-1].values()), file=sys.stderr
            )
        for figure in runs[0]:
            shares = [run[figure] for run in runs]
            error = stdev(shares) / len(shares) ** 0.5 if shares[1:] else np.nan
            print(f"{path.name:<24} {figure:<36} {fmean(shares):6.1%} ± {error:.1%}", flush=True)


if __name__ == "__main__":
    main()
