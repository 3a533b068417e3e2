"""Programmes of tests with planted lifts, recorded and measured through the real commands."""

import csv
from contextlib import chdir
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.seasons import tracker
from tests.benchmarks.verdicts import SEASON_DAYS, moved
from tests.benchmarks.verdicts_methods import WINDOW
from tracker.app.project import Project
from tracker.app.transactions import reads
from tracker.learning.rules.inference import infer_rules
from tracker.learning.rules.load_evidence import gather_evidence

HISTORY = 100  # Days before the first change.
LAST = SEASON_DAYS - WINDOW - 1  # The last day on which a change can be measured.
REST = 84  # Days before a page is changed again.
CONFIG = 'brand_terms = ["acme"]\n[sections]\n"/b/*" = "/b"\n"/*" = "/a"'
OLD_TITLE = "Loose green tea from small gardens | Acme"


@dataclass(frozen=True)
class Change:
    day: int
    rows: tuple[int, ...]
    title: str


class Site:
    """Sixteen months of a panel, as many as Search Console keeps, with enough busy pages throughout."""

    def __init__(self, panel, rng):
        for first in rng.integers(panel.values.shape[1] - SEASON_DAYS + 1, size=1000).tolist():
            self.start = panel.start + timedelta(first)
            self.values = panel.values[:, first : first + SEASON_DAYS].copy()
            if self.values.any(axis=0).mean() > 0.98 and min(map(len, map(self.busy, (HISTORY, LAST)))) >= 12:
                self.sections = ["/a"] * len(self.values)
                return
        raise SystemExit("A panel has no 16 months with twelve busy pages.")

    def date(self, day) -> date:
        return self.start + timedelta(int(day))

    def page(self, row):
        return f"{self.sections[row]}/{row}"

    def busy(self, day):
        lately, earlier = (self.values[:, end - 28 : end].mean(axis=1) for end in (day, day - 56))
        return np.flatnonzero((lately >= 3) & (earlier >= 1))

    def draw(self, days, rng, size=1, section="/a"):
        """A change on each day, to the busy pages that have been changed least and have had their rest."""
        changes, times, last = [], np.zeros(len(self.values)), np.full(len(self.values), -REST)
        for day in sorted(map(int, days)):
            rows = rng.permutation([row for row in self.busy(day) if self.sections[row] == section])
            rows = rows[np.lexsort((times[rows], day - last[rows] < REST))]
            rows = [row for row in rows.tolist() if day - last[row] > WINDOW][: min(size, len(rows) // 4)]
            if rows:
                changes.append(Change(day, tuple(rows), rewrite(rng)))
                times[rows], last[rows] = times[rows] + 1, day
        return changes

    def plant(self, change, lift, rng, months=range(1, 13)):
        """From the day after the change, in those months."""
        since = np.arange(SEASON_DAYS) - change.day
        in_season = np.isin([self.date(day).month for day in range(SEASON_DAYS)], months)
        logs = np.log1p(lift) * (since > 0) * in_season
        for row in change.rows:
            self.values[row] = moved(self.values[row], logs, rng)

    def measure(self, changes):
        """The evidence that the commands leave, oldest first."""
        days = [str(self.date(day)) for day in range(SEASON_DAYS)]
        traffic = [
            (days[day], self.page(row), int(self.values[row, day])) for row, day in np.argwhere(self.values)
        ]
        with TemporaryDirectory() as folder, chdir(folder):
            tracker("import", _csv("traffic.csv", ("date", "page", "clicks"), traffic))
            return record_and_measure(
                (days[each.day], map(self.page, each.rows), each.title) for each in changes
            )


def record_and_measure(changes):
    """Each is a day, pages and a new title. The traffic is already in the current folder's project."""
    Path("config.toml").write_text(CONFIG)
    log = [(day, ";".join(pages), "title", OLD_TITLE, title) for day, pages, title in changes]
    tracker("add", "--from", _csv("log.csv", ("date", "page", "change", "before", "after"), log))
    tracker("measure")
    return sorted(reads(gather_evidence)(Project.open()), key=lambda test: test.window)


def rewrite(rng):
    """A new title, with each of several traits in about a third of them."""
    short, number, year, brackets, question, no_brand = (rng.random(6) < 0.35).tolist()
    parts = ("7 kinds of " * number, "green tea" if short else "loose green tea from small gardens")
    endings = (" in 2026" * year, " (a guide)" * brackets, "?" * question, " | Acme" * (not no_brand))
    return "".join((*parts, *endings)).capitalize()


def after_each(evidence):
    """The rules as they stood after each outcome."""
    return [infer_rules(evidence[:count], test.window.last) for count, test in enumerate(evidence, 1)]


def _csv(name, header, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return name
