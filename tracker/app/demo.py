"""The demo's site: seeded traffic in which some kinds of change really work."""

import csv
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from math import prod
from pathlib import Path

import numpy as np
import tomlkit

from tracker.app.hypotheses import find_hypotheses
from tracker.app.project import Project
from tracker.days import Span
from tracker.errors import StateError
from tracker.hypotheses.models import Hypothesis
from tracker.next_steps import Field, Step
from tracker.pages import SITE

TRUE_LIFTS = {"title": 0.2, "content": 0.1, "h1": -0.15}
"""Every other kind of change does nothing."""

_TOPICS = """green-tea black-tea oolong matcha sencha pu-erh chai rooibos jasmine earl-grey darjeeling assam
    white-tea mint chamomile hibiscus iced-tea cold-brew kettles teapots""".split()  # noqa: SIM905
_SHAPES = ("/blog/{}", "/blog/{}-recipes", "/blog/{}-history", "/shop/{}", "/guides/{}")
PAGES = ("/blog/x", *(shape.format(topic) for shape in _SHAPES for topic in _TOPICS))

_SEED = 7
_WEEK = (1.1, 1.12, 1.1, 1.05, 0.95, 0.8, 0.88)
_WAVES = 4
_LAG_DAYS = 2
_HISTORY_DAYS = 440
_CONFIG = """\
# A SIMULATED site, made by `tracker demo`. None of its numbers are real.
author = "demo"
people = ["demo"]
# The demo's clock. `tracker demo --advance 7d` moves it.
simulated_today = {today}
"""


@dataclass(frozen=True)
class DemoSite:
    """A project in a folder of its own, with a clock that stands still until it is moved."""

    folder: Path

    @classmethod
    def find(cls, folder: Path | None, config: Path | None) -> "DemoSite":
        """Without a folder: the demo that the config belongs to, or else one beside it."""
        if os.environ.get("TRACKER_DATABASE_URL"):
            raise StateError(
                "TRACKER_DATABASE_URL is set, and simulated numbers must not go there. Unset it first."
            )
        if folder is None:
            here = Project.open(config).config
            folder = here.folder if here.simulated_today else Path("tracker-demo")
        return cls(folder)

    @property
    def config(self) -> Path:
        return self.folder / "config.toml"

    @property
    def project(self) -> Project:
        return Project.open(self.config)

    @property
    def exists(self) -> bool:
        return self.config.is_file() and self.project.config.simulated_today is not None

    def create(self, days_ago: int) -> Path:
        """Returns the file of its history, to be imported."""
        if self.folder.exists() and any(self.folder.iterdir()):
            raise StateError(
                f"{self.folder} holds other files. Give the demo an empty {Field('folder')}.", field="folder"
            )
        today = Project.open().today() - timedelta(days_ago)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(_CONFIG.format(today=today), encoding="utf-8")
        return self._export(_HISTORY_DAYS)

    def advance(self, days: int) -> Path:
        """Returns the file of those days, to be imported."""
        if not self.exists:
            raise StateError(f"There is no demo in {self.folder}. Run `{Step('demo')}` first.")
        settings = tomlkit.parse(self.config.read_text(encoding="utf-8"))
        settings["simulated_today"] = self.project.today() + timedelta(days)
        self.config.write_text(settings.as_string(), encoding="utf-8")
        return self._export(days)

    def _export(self, days: int) -> Path:
        path, last = self.folder / "simulated-traffic.csv", self.project.today() - timedelta(_LAG_DAYS)
        _write_traffic(path, Span.ending(last, days), find_hypotheses(self.project))
        return path


def _write_traffic(path: Path, days: Span, changes: Iterable[Hypothesis]) -> None:
    """A day's numbers depend only on the day and on the changes before it, not on ``days``."""
    made = [change for change in changes if not change.follows]
    rng = np.random.default_rng(_SEED)
    demand = rng.lognormal(7, 0.7, len(PAGES))
    rank = rng.uniform(2, 13, len(PAGES))
    appeal = rng.lognormal(0, 0.25, len(PAGES))
    restlessness = np.ones(len(PAGES))
    # The page to try is busy and steady, so that one test of it gives a verdict.
    demand[0], rank[0], appeal[0], restlessness[0] = 6000, 4, 1, 0.3
    periods, phases = rng.uniform(30, 300, (_WAVES, len(PAGES))), rng.uniform(0, 7, (_WAVES, len(PAGES)))
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["date", "page", "clicks", "impressions", "position"])
        for day in days:
            luck = np.random.default_rng([_SEED, day.toordinal()])
            turn = 2 * np.pi * day.toordinal()
            drift = 0.025 * restlessness * np.sin(turn / periods + phases).sum(axis=0)
            shared = _WEEK[day.weekday()] * np.exp(0.15 * np.cos(turn / 365.25) + luck.normal(0, 0.03))
            impressions = luck.poisson(demand * shared * np.exp(drift + luck.normal(0, 0.08 * restlessness)))
            position = rank * np.exp(luck.normal(0, 0.04, len(PAGES)) - drift / 2)
            ctr = np.minimum(0.25 / rank * appeal * _effects(made, day), 1)
            columns = (PAGES, luck.binomial(impressions, ctr), impressions, position.round(1))
            table.writerows((day, *row) for row in zip(*columns, strict=True))


def _effects(changes: Iterable[Hypothesis], day: date) -> list[float]:
    factors = dict.fromkeys(PAGES, 1.0)
    for change in changes:
        if change.changed_on and change.changed_on < day <= (change.reverted_on or date.max):
            factor = prod(1 + TRUE_LIFTS.get(kind, 0) for kind in change.kinds)
            for page in factors.keys() if SITE in change.pages else factors.keys() & change.pages:
                factors[page] *= factor
    return list(factors.values())
