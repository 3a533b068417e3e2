"""How often real traffic raises an alarm, or the caveat of a competing page, rightly and wrongly.

    python -m tests.benchmarks.harm [--trials 200] [--only alarms|competitors] PANEL.csv.gz ...

A panel has the columns date, page and clicks; an absent row is zero. docs/verdicts.md explains the cases.
"""

import argparse
import io
from contextlib import chdir, redirect_stdout
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.verdicts import WINDOW, draw, planted, read_panel
from tracker import Tracker
from tracker.cli import main as command
from tracker.hypotheses.measure.alarm import severity
from tracker.hypotheses.models import LEAST_INTERIM_DAYS
from tracker.hypotheses.results import COMPETING_PAGE
from tracker.stats.effect import analyse

APART_DAYS = 84  # Between two uses of a page in one project.


def alarms(panel, trials, rng):
    def share(scenario, least, most, factor, days, trials=trials):
        drawn = (draw(panel.values, scenario, least, rng) for _ in range(100 * trials))
        fitting = ((rows, day) for rows, day in drawn if panel.values[rows, day - 28 : day].mean() <= most)
        return fmean(
            is_raised(planted(panel, rows, day, np.log(factor), rng), rows, day, days)
            for (rows, day), _ in zip(fitting, range(trials), strict=False)
        )

    return {
        "an unchanged page": share("one", 3, np.inf, 1, WINDOW),
        "an unchanged group": share("group", 3, np.inf, 1, WINDOW, trials // 4),
        "a 60% loss at 20 or more a day": share("one", 20, np.inf, 0.4, 7),
        "a 60% loss at 18 to 30 a day": share("one", 18, 30, 0.4, 7),
    }


def is_raised(panel, rows, day, days):
    """With a look every day."""
    pages, changed_on = [panel.pages[row] for row in rows], panel.start + timedelta(day)
    return any(
        severity(analyse(panel, pages, changed_on, so_far), "clicks", so_far) >= 1
        for so_far in range(LEAST_INTERIM_DAYS, days + 1)
    )


def competitors(panel, trials, rng):
    def named(case):
        results = list(measured(panel, case, trials, rng))
        verdicts = [each for each in results if case == "same" or each.verdict == "worsened"]
        return fmean(any(caveat.code == COMPETING_PAGE for caveat in each.caveats) for each in verdicts)

    return {
        "an unchanged page": named("same"),
        "worsened, clicks lost": named("lost"),
        "worsened, clicks moved to a new page": named("new"),
        "worsened, clicks moved to an unrelated page": named("old"),
    }


def measured(panel, case, trials, rng):
    """One project's results. Unless the case is ``same``, each tested page gives up 40% of its clicks."""
    values, pages, tests = list(panel.values.copy()), list(panel.pages), []
    used = np.zeros(panel.values.shape, bool)
    for number in range(trials):
        [row], day = draw(panel.values, "one", 3 if case == "same" else 20, rng)
        window, near = slice(day + 1, day + 1 + WINDOW), slice(day - APART_DAYS, day + APART_DAYS)
        sizes = panel.values[:, day - 28 : day].mean(axis=1)
        taker = rng.choice(np.argsort(np.abs(sizes - sizes[row]))[1:6])
        # So many new pages at once would be a site's habit, and no sign of anything.
        if used[[row, taker], day].any() or (case == "new" and any(abs(day - at) < 90 for _, at in tests)):
            continue
        used[[row, taker] if case == "old" else row, near] = True
        given = rng.binomial(values[row][window].astype(int), 0 if case == "same" else 0.4)
        values[row][window] -= given
        if case == "new":
            taker = len(pages)
            values.append(np.zeros_like(values[0]))
            pages.append(f"/new-{number}")
        values[taker][window] += given * (case != "lost")
        tests.append((pages[row], day))
    days = [panel.start + timedelta(day) for day in range(len(values[0]))]
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        cells = ((page, day, n) for page, row in zip(pages, values, strict=True) for day, n in enumerate(row))
        rows = (f'{days[day]},"{page}",{n:.0f}\n' for page, day, n in cells if n)
        Path("traffic.csv").write_text("".join(("date,page,clicks\n", *rows)), encoding="utf-8")
        command(["import", "traffic.csv"])
        project = Tracker()
        for page, day in tests:
            project.add(page, "title", on=days[day])
        return [each.result for each in project.measure() if each.result]


def main():
    cases = {"alarms": alarms, "competitors": competitors}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--only", choices=cases)
    options = parser.parse_args()
    panels = list(map(read_panel, options.panels))
    for name in [options.only] if options.only else cases:
        found = [cases[name](panel, options.trials, np.random.default_rng(1)) for panel in panels]
        for figure in found[0]:
            shares = [each[figure] for each in found]
            print(f"{name}, {figure}: {fmean(shares):.1%} ({', '.join(f'{each:.1%}' for each in shares)})")


if __name__ == "__main__":
    main()
