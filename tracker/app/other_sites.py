"""What the projects beside this one have confirmed.

Any folder of projects is a workspace, a home folder too. So the others are only glanced at, and one that is
broken, busy or someone else's is passed over.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from time import monotonic

from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from tracker.app.project import Project
from tracker.app.workspace import Workspace
from tracker.config.load import DATABASE_NAME, FILE_NAME, is_project, read_config
from tracker.errors import TrackerError
from tracker.learning.rules.models import Rule
from tracker.learning.suggest.other_sites import OtherRule, confirmed_rules
from tracker.store.connections import file_url, parse_url
from tracker.store.peek import peek

_MOST_SITES = 200
_PATIENCE_SECONDS = 1
_KEPT_SECONDS = 60  # For a database on a server. A file shows when it has changed.
_SIMULATED = "simulated"  # The demo's source.


def other_rules(project: Project, visible: Collection[str] | None = None) -> list[OtherRule]:
    """``visible`` names the sites that the reader may see. By default all, or for an account none."""
    if not project.config.share_rules:
        return []
    sites = list(islice(_neighbours(project.config.folder.resolve()), _MOST_SITES))
    # A name that two of them have could be taken for the one that the reader may see.
    names = {name for name, count in Counter(name for name, _ in sites).items() if count == 1}
    if visible is not None or project.role:
        names.intersection_update(visible or ())
    return [
        OtherRule(rule, name if name in names else None)
        for name, config in sites
        for rule in _shared_rules(config)
        if rule.source != _SIMULATED or project.config.simulated_today
    ]


def _neighbours(folder: Path) -> Iterator[tuple[str, Path]]:
    """The configs of the sites beside it, above it and inside it."""
    above = folder.parent
    for workspace in (Workspace(above, above / FILE_NAME if is_project(above) else None), Workspace(folder)):
        for name, config in workspace.configs().items():
            with suppress(OSError):
                own = (config.parent, *filter(Path.exists, (config, config.with_name(DATABASE_NAME))))
                is_ours = {path.stat().st_uid for path in own} == {folder.stat().st_uid}
                if is_ours and not config.parent.samefile(folder):
                    yield name, config


def _shared_rules(path: Path) -> list[Rule]:
    with suppress(TrackerError, OSError, ValueError):
        if (config := read_config(path)).share_rules:
            # TRACKER_DATABASE_URL is for the project at hand, and says nothing of another.
            own = file_url(config.folder / DATABASE_NAME)
            url = parse_url(config.database_url, config.folder) if config.database else own
            return _confirmed(url, (monotonic() // _KEPT_SECONDS, *_versions(url)))
    return []


def _versions(url: URL) -> list[tuple[int, int]]:
    files = [Path(f"{url.database}{log}") for log in ("", "-wal")] if url.drivername == "sqlite" else []
    # An empty log comes and goes with each reader.
    return [
        (stat.st_mtime_ns, stat.st_size)
        for stat in map(Path.stat, filter(Path.exists, files))
        if stat.st_size
    ]


@lru_cache(maxsize=2 * _MOST_SITES)
def _confirmed(url: URL, _version: object) -> list[Rule]:
    """A failure is remembered too, or every page would wait for it."""
    with suppress(TrackerError, SQLAlchemyError, ValueError), peek(url, _PATIENCE_SECONDS) as connection:
        return confirmed_rules(connection)
    return []
