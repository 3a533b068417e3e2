"""A crontab line that needs nothing from cron's bare environment."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jobs.sites import TRACKER
from tracker.app.project import Project
from tracker.app.workspace import Workspace
from tracker.config.load import read_config
from tracker.config.settings import DATABASE_VARIABLE as _DATABASE, Config, Settings
from tracker.errors import ConfigError


@dataclass(frozen=True)
class Crontab:
    line: str
    variables: list[str]
    """Those that hold secrets, which the line leaves for the user to set."""


def crontab(workspace: Workspace) -> Crontab:
    """A workspace has one line for all its sites, at the times of the one that runs most often."""
    if workspace.own:
        configs = [read_config(workspace.own)]
        words = ["run", *(["--config", str(workspace.own)] if configs[0].file else [])]
    else:
        configs, words = list(_readable(workspace)), ["sites", "run"]
    settings = {name: value for config in configs for name, value in _environment(config).items()}
    parts = ["cd", _quoted(str(workspace.folder)), "&&"]
    parts += [f"{name}={_quoted(value)}" for name, value in settings.items() if value]
    if settings.get(_DATABASE, "") is None:
        # Without it the run would quietly start a new project in tracker.db. This way the shell refuses.
        parts.append(f'{_DATABASE}="${{{_DATABASE}:?}}"')
    oftenest = min(configs, key=lambda config: config.schedule.every_hours, default=Settings())
    line = " ".join([_times(oftenest), *parts, *map(_quoted, (*TRACKER, *words))])
    if "\n" in line:
        raise ConfigError("Cron cannot run a path with a line break in it. Rename the folder.")
    return Crontab(line, sorted(name for name, value in settings.items() if value is None))


def _readable(workspace: Workspace) -> Iterator[Config]:
    for site, path in workspace.configs().items():
        try:
            config = read_config(path)
        except ConfigError:
            continue  # Each run will say so.
        # A site is refused the variable's database if it would have to share it.
        yield config if config.database else workspace.project(site).config


def _times(config: Settings) -> str:
    schedule = config.schedule
    # Cron keeps the machine's time, not the config's.
    start = datetime.combine(datetime.now(config.zone).date(), schedule.at, config.zone).astimezone()
    hours = schedule.model_copy(update={"at": start.time()}).hours
    return f"{start.minute} {','.join(map(str, hours))} * * *"


def _environment(config: Config) -> dict[str, str | None]:
    """The variables that this project reads and that are set here. A secret's value is None."""
    tables = (config.schedule, *config.sources.values(), *config.reports.destinations.values())
    names = [name for table in tables for key, name in table if key.endswith("_env") and name]
    settings = {name: _as_file(value) for name in names if (value := os.environ.get(name))}
    if config.database:
        settings |= {name: None for name in [config.database.url_env] if name}
    elif address := config.database_url:
        database = Project.of(config).database
        has_secret = database.url.password or any("password" in option for option in database.url.query)
        settings[_DATABASE] = (
            None if has_secret else f"sqlite:///{database.file}" if database.file else address
        )
    return settings


def _as_file(value: str) -> str | None:
    """The path of a key file is no secret. Unlike Path's, this test takes text of any length."""
    return str(Path(value).absolute()) if os.path.isfile(value) else None  # noqa: PTH113


def _quoted(word: str) -> str:
    # To cron a bare % is a line break. Outside quotes, \% means the same to cron and to a shell.
    return r"\%".join(map(shlex.quote, word.split("%")))
