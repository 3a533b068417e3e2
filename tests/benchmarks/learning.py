"""Whether rules find lifts that are planted in real traffic, through the real commands.

    python -m tests.benchmarks.learning PANEL.csv[.gz]... [--runs 40] [--case NAME] [--keep FOLDER]
    python -m tests.benchmarks.learning --search ROWS.csv[.gz] [--runs 40]

A panel has the columns date, page and clicks; an absent row is zero. ROWS also has query, impressions and
position, and nothing is planted in it. docs/rules.md explains the cases.
"""

import argparse
import pickle
from contextlib import chdir
from datetime import timedelta
from functools import partial
from pathlib import Path
from shutil import copytree
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.programmes import HISTORY, LAST, Site, after_each, record_and_measure, rewrite
from tests.benchmarks.queries import HIDDEN, read_rows, trials
from tests.benchmarks.seasons import tracker
from tests.benchmarks.verdicts import read_panel
from tracker.stats.pooling import MIN_TAU

LIFT, TESTS, WINDOWS = 0.2, 24, 4
GROUPS, GROUP_PAGES, SUMMER = 12, 15, (6, 7, 8)
YEAR_LIFT = 0.3


def single_days(rng):
    """In half the runs the tests are spread out, and in half they crowd into four consecutive windows."""
    if rng.random() < 0.5:
        return rng.integers(HISTORY, LAST + 1, TESTS)
    return np.repeat(
        rng.integers(HISTORY, LAST - 28 * (WINDOWS - 1)) + 28 * np.arange(WINDOWS), TESTS // WINDOWS
    )


def single_pages(panel, rng, lift_of):
    site = Site(panel, rng)
    changes = site.draw(single_days(rng), rng)
    for change in changes:
        site.plant(change, lift_of(change), rng)
    return site.measure(changes)


def two_sections(panel, rng):
    site = Site(panel, rng)
    site.sections = [("/a", "/b")[row % 2] for row in range(len(site.values))]
    helped, untouched = (site.draw(single_days(rng), rng, section=each) for each in ("/a", "/b"))
    for change in helped:
        site.plant(change, LIFT, rng)
    return site.measure([*helped, *untouched])


def groups(panel, rng, months):
    site = Site(panel, rng)
    changes = site.draw(np.linspace(LAST - 335, LAST, GROUPS).round(), rng, GROUP_PAGES)
    for change in changes:
        site.plant(change, LIFT, rng, months)
    return site.measure(changes)


def kind(rules, section="/a"):
    return next((rule for rule in rules if rule.section == section and not rule.tag), None)


def ever(history, is_so):
    return any(is_so(rule) for rules in history for rule in rules)


def is_confirmed(rule):
    return rule.status == "confirmed"


def names_season(rule):
    return not rule.tag and rule.condition is not None and rule.condition.by == "season"


def no_effect(evidence):
    history = after_each(evidence)
    last = kind(history[-1])
    return {
        "ever confirmed": ever(history, is_confirmed),
        "the last interval holds the truth": last.low <= 0 <= last.high,
        "a trait is ever told": ever(history, lambda rule: rule.trait),
    }


def true_lift(evidence):
    history, errors = after_each(evidence), [test.log_se for test in evidence if not test.left_out]
    last = kind(history[-1])
    return {
        "a test's median error": median(errors),
        "pooled error over that of independent tests": last.log_se
        * sum(1 / (error**2 + MIN_TAU**2) for error in errors) ** 0.5,
        "ever confirmed": ever(history, lambda rule: is_confirmed(rule) and not rule.harmful),
        "confirmed at the end": is_confirmed(last) and not last.harmful,
        "the last interval holds the truth": last.low <= LIFT <= last.high,
        "a trait is ever told": ever(history, lambda rule: rule.trait),
    }


def sections(evidence):
    history = after_each(evidence)
    return {
        "confirmed where planted": is_confirmed(kind(history[-1])),
        "ever confirmed next door": ever(history, lambda rule: rule.section == "/b" and is_confirmed(rule)),
    }


def season_named(evidence):
    history = after_each(evidence)
    return {"named at the end": ever(history[-1:], names_season), "ever named": ever(history, names_season)}


def wording(evidence):
    told = {rule.tag for rule in after_each(evidence)[-1] if rule.trait}
    return {"the year is told": "year-added" in told, "another trait is told": bool(told - {"year-added"})}


def either_metric(evidence):
    history = after_each(evidence)
    return {
        "ever confirmed, by clicks or rank": ever(history, is_confirmed),
        "rank's last interval holds the truth": not ever(
            history[-1:], lambda rule: rule.metric == "rank" and not rule.tag and rule.low * rule.high > 0
        ),
        "a trait is ever told": ever(history, lambda rule: rule.trait),
    }


# How each case gets its evidence, and what is read from it.
CASES = {
    "no_effect": (partial(single_pages, lift_of=lambda _: 0), no_effect),
    "true_lift": (partial(single_pages, lift_of=lambda _: LIFT), true_lift),
    "sections": (two_sections, sections),
    "summer": (partial(groups, months=SUMMER), season_named),
    "all_year": (partial(groups, months=range(1, 13)), season_named),
    "wording": (partial(single_pages, lift_of=lambda change: YEAR_LIFT * ("2026" in change.title)), wording),
}


def unchanged_site(project, tests, first_day, rng):
    """Pretend changes, each to another page, in a copy of a project that holds the rows by query."""
    day_of = dict(tests[each] for each in rng.permutation(len(tests)))
    pages = rng.permutation(list(day_of))[:TESTS].tolist()
    with TemporaryDirectory() as folder, chdir(copytree(project, folder, dirs_exist_ok=True)):
        return record_and_measure(
            (first_day + timedelta(day_of[page]), [page], rewrite(rng)) for page in pages
        )


def score(name, evidence_of, figures_of, options):
    """Print the mean of each figure."""
    results = []
    for run in range(options.runs):
        kept = options.keep and options.keep / f"{name} {options.seed} {run}.pickle"
        if kept and kept.exists():
            evidence = pickle.loads(kept.read_bytes())
        else:
            evidence = evidence_of(np.random.default_rng([options.seed, run, *name.encode()]))
            if kept:
                kept.write_bytes(pickle.dumps(evidence))
        results.append(figures_of(evidence))
    for figure in results[0]:
        print(f"{name:<28} {figure:<44} {fmean(each[figure] for each in results):.3f}", flush=True)


def score_search(path, options):
    rows = read_rows(path)
    tests = [(rows.pages[page], day) for page, day in trials(rows.only(rows.query != HIDDEN), 1)]
    with TemporaryDirectory() as project:
        with chdir(project):
            tracker("import", path)
        evidence_of = partial(unchanged_site, project, tests, rows.days.first)
        score(path.name.partition(".")[0], evidence_of, either_metric, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", nargs="*", type=Path)
    parser.add_argument("--search", type=Path, metavar="ROWS")
    parser.add_argument("--runs", type=int, default=40, help="for each panel and case")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--case", action="append", choices=CASES)
    parser.add_argument(
        "--keep", type=Path, help="a folder for the measured tests, to pool them again at once"
    )
    options = parser.parse_args()
    for path in options.panels:
        panel = read_panel(path)
        for case in options.case or CASES:
            evidence_of, figures_of = CASES[case]
            score(f"{path.name.partition('.')[0]} {case}", partial(evidence_of, panel), figures_of, options)
    if options.search:
        score_search(options.search.absolute(), options)


if __name__ == "__main__":
    main()
