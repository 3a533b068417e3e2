"""How often real traffic sets off the alert for an unusual fall, and how often a planted one is named.

    python -m tests.benchmarks.falls PANEL.csv[.gz]... [--weeks N] [--trials N] [--sections N]

Pages are dealt at random into sections, or keep their own with --sections 0. The panel is stored as in a
project, which looks for falls on every day of its last weeks. Each trial then halves one section, by
dropping each click with a chance of one half, for the seven days up to a random one.
"""

import argparse
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlmodel import Session

from tests.benchmarks.verdicts import read_panel
from tracker.app.project import Project
from tracker.days import Span
from tracker.pages import section_of
from tracker.reports.traffic.explain import explain_traffic
from tracker.reports.traffic.falls import record_new, standing_falls
from tracker.reports.traffic.history import histories
from tracker.sources.rows import Rows
from tracker.stats.panel import cut, days_of
from tracker.store.daily import store_rows
from tracker.store.database import empty_database
from tracker.store.transaction import Transaction


@contextmanager
def stored(project, panel):
    """In a database of its own, as an import stores it: a day without any row is unknown."""
    page, day = np.nonzero(panel.values > 0)
    values = {"clicks": panel.values[page, day]}
    rows = Rows(panel.pages, page, day + panel.start.toordinal(), values, frozenset(days_of(panel)))
    with empty_database() as connection, Session(connection) as session:
        tx = Transaction(session, project.config, project.now(), project.who)
        store_rows(tx, "site", rows)
        yield tx


def weeks_with_an_alert(project, panel, weeks):
    days = list(days_of(panel))[-7 * weeks :]
    with stored(project, panel) as tx:
        record_new(
            tx, standing_falls(histories(tx), days[0] - timedelta(1))
        )  # What fell earlier belongs to no week.
        alerted = [bool(record_new(tx, standing_falls(histories(tx), day))) for day in days]
    return np.reshape(alerted, (-1, 7)).any(axis=1).mean()


def trial(project, panel, history, rng):
    """Whether the alert names the section, whether `explain` does, and whether that names any other."""
    last = panel.start + timedelta(int(rng.integers(history, panel.values.shape[1])))
    panel = cut(panel, days=Span.ending(last, history))
    sections = np.array(list(map(section_of, panel.pages)))
    lately = panel.values[:, -35:].sum(axis=1)
    large = [name for name in np.unique(sections) if lately[sections == name].sum() >= 0.05 * lately.sum()]
    halved = rng.choice(large)
    panel.values[sections == halved, -7:] = rng.binomial(
        panel.values[sections == halved, -7:].astype(int), 0.5
    )
    with stored(project, panel) as tx:
        alerted = any(halved in fall.message for fall in standing_falls(histories(tx), last) if not fall.page)
        told = explain_traffic(histories(tx)[0], Span.ending(last, 7), None, 5)
    unusual = {each.section for each in told.sections if each.unusual}
    return alerted, halved in unusual, bool(unusual - {halved})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", nargs="+", type=Path)
    for name, default in {"weeks": 104, "trials": 100, "sections": 5, "history": 430, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    print("| Panel | Weeks with an alert | Halving alerted | Named by `explain` | Another section named |")
    for path in given.panels:
        panel, rng = read_panel(path), np.random.default_rng(given.seed)
        if given.sections:
            dealt = rng.permutation(len(panel.pages))
            panel = replace(panel, pages=[f"/s{number % given.sections}/p{number}" for number in dealt])
        with TemporaryDirectory() as folder:
            (config := Path(folder, "config.toml")).touch()
            project = Project.open(config)
            alerts = weeks_with_an_alert(project, panel, given.weeks)
            named = np.mean([trial(project, panel, given.history, rng) for _ in range(given.trials)], axis=0)
        print(f"| {path.name} |", *(f"{share:.0%} |" for share in (alerts, *named)), flush=True)


if __name__ == "__main__":
    main()
