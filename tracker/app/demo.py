"""The demo's project: its folder, its clock, and the files that its traffic arrives in."""

import csv
import os
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import tomlkit

from tracker.app.demo_traffic import UPDATE, DemoTraffic
from tracker.app.hypotheses import find_hypotheses
from tracker.app.project import Project
from tracker.config.load import load_config
from tracker.days import Span
from tracker.errors import StateError
from tracker.next_steps import Field, Step

_LAG_DAYS = 2
_HISTORY_DAYS, _QUERY_DAYS = 440, 112
_UPDATE_DAYS_AGO = 10
_CONFIG = """\
# A SIMULATED site, made by `tracker demo`. None of its numbers are real.
author = "demo"
people = ["demo"]
# The demo's clock. `tracker demo --advance 7d` moves it.
simulated_today = {today}

[[events]]
name = "{update}"
first = {update_day}
pages = "/guides/*"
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
            here = load_config(config)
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

    def create(self, days_ago: int) -> list[Path]:
        """Returns the files of its history, to be imported."""
        if self.folder.exists() and any(self.folder.iterdir()):
            raise StateError(
                f"{self.folder} holds other files. Give the demo an empty {Field('folder')}.", field="folder"
            )
        today, update_day = (Project.open().today() - timedelta(ago) for ago in (days_ago, _UPDATE_DAYS_AGO))
        settings = _CONFIG.format(today=today, update=UPDATE, update_day=update_day)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(settings, encoding="utf-8")
        return self._export(_HISTORY_DAYS, _QUERY_DAYS)

    def advance(self, days: int) -> list[Path]:
        """Returns the files of those days, to be imported."""
        if not self.exists:
            raise StateError(f"There is no demo in {self.folder}. Run `{Step('demo')}` first.")
        settings = tomlkit.parse(self.config.read_text(encoding="utf-8"))
        settings["simulated_today"] = self.project.today() + timedelta(days)
        self.config.write_text(settings.as_string(), encoding="utf-8")
        return self._export(days, days)

    def _export(self, days: int, query_days: int) -> list[Path]:
        project = self.project
        traffic = DemoTraffic(find_hypotheses(project), project.config.events)
        last = project.today() - timedelta(_LAG_DAYS)
        tables = {
            self.folder / "simulated-traffic.csv": (["page"], traffic.totals, days),
            self.folder / "simulated-queries.csv": (["page", "query"], traffic.by_query, query_days),
        }
        for path, (keys, rows_of, length) in tables.items():
            with path.open("w", newline="", encoding="utf-8") as file:
                table = csv.writer(file)
                table.writerow(["date", *keys, "clicks", "impressions", "position"])
                table.writerows(row for day in Span.ending(last, length) for row in rows_of(day))
        return list(tables)
