"""A crontab line that needs nothing from cron's bare environment."""

import os
import shlex
import sys
from datetime import datetime

from tracker.app.project import Project
from tracker.config.settings import Config


def crontab_line(project: Project) -> str:
    config = project.config
    # Cron keeps the machine's time, not the config's.
    start = datetime.combine(project.today(), config.schedule.at, config.zone).astimezone()
    hours = config.schedule.model_copy(update={"at": start.time()}).hours
    words = [
        sys.executable,
        "-P",
        "-m",
        "tracker",
        "run",
        *(["--config", str(config.file)] if config.file else []),
    ]
    command = f"cd {shlex.quote(str(config.folder))} && {shlex.join(words)}"
    # In a crontab a bare % is a line break. Cron removes the backslash before the shell sees it.
    return f"{start.minute} {','.join(map(str, hours))} * * * " + command.replace("%", r"\%")


def needed_variables(config: Config) -> list[str]:
    """The variables that this project reads and that are set here. Only names: their values are secrets."""
    return sorted(
        {name for name in ("TRACKER_DATABASE_URL", *_named(config.model_dump())) if name in os.environ}
    )


def _named(table: dict[str, object]) -> list[str]:
    names = []
    for key, value in table.items():
        if isinstance(value, dict):
            names += _named(value)
        elif key.endswith("_env") and value:
            names += [value] if isinstance(value, str) else list(value)  # type: ignore[call-overload]
    return names
