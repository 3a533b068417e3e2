"""A crontab line that needs nothing from cron's bare environment."""

import os
import shlex
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tracker.app.project import Project
from tracker.errors import ConfigError

_DATABASE = "TRACKER_DATABASE_URL"


@dataclass(frozen=True)
class Crontab:
    line: str
    variables: list[str]
    """Those that hold secrets, which the line leaves for the user to set."""


def crontab(project: Project) -> Crontab:
    config = project.config
    settings = _environment(project)
    words = [sys.executable, "-P", "-m", "tracker", "run"]
    words += ["--config", str(config.file)] if config.file else []
    parts = ["cd", _quoted(str(config.folder)), "&&"]
    parts += [f"{name}={_quoted(value)}" for name, value in settings.items() if value]
    if settings.get(_DATABASE, "") is None:
        # Without it the run would quietly start a new project in tracker.db. This way the shell refuses.
        parts.append(f'{_DATABASE}="${{{_DATABASE}:?}}"')
    line = " ".join([_times(project), *parts, *map(_quoted, words)])
    if "\n" in line:
        raise ConfigError("Cron cannot run a path with a line break in it. Rename the folder.")
    return Crontab(line, sorted(name for name, value in settings.items() if value is None))


def _times(project: Project) -> str:
    schedule = project.config.schedule
    # Cron keeps the machine's time, not the config's.
    start = datetime.combine(project.today(), schedule.at, project.config.zone).astimezone()
    hours = schedule.model_copy(update={"at": start.time()}).hours
    return f"{start.minute} {','.join(map(str, hours))} * * *"


def _environment(project: Project) -> dict[str, str | None]:
    """The variables that this project reads and that are set here. A secret's value is None."""
    config = project.config
    tables = (config.schedule, *config.sources.values(), *config.reports.destinations.values())
    names = [name for table in tables for key, name in table if key.endswith("_env") and name]
    settings = {name: _as_file(value) for name in names if (value := os.environ.get(name))}
    if address := config.database_url:
        url, file = project.database.url, project.database.file
        has_secret = url.password or any("password" in option for option in url.query)
        settings[_DATABASE] = None if has_secret else f"sqlite:///{file}" if file else address
    return settings


def _as_file(value: str) -> str | None:
    """The path of a key file is no secret. Unlike Path's, this test takes text of any length."""
    return str(Path(value).absolute()) if os.path.isfile(value) else None  # noqa: PTH113


def _quoted(word: str) -> str:
    # To cron a bare % is a line break. Outside quotes, \% means the same to cron and to a shell.
    return r"\%".join(map(shlex.quote, word.split("%")))
