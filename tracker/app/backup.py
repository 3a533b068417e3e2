"""Back a project up, and bring it back. Nothing is replaced unasked, and never without a copy."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sqlalchemy import Connection

from tracker.app.project import Project
from tracker.errors import FileError, StateError
from tracker.next_steps import Field
from tracker.store.backup import Counts, holds_data, is_damaged, open_backup, replace_contents, write_backup
from tracker.store.connections import name_of
from tracker.store.locks import run_lock
from tracker.store.migrate import reshaping


@dataclass(frozen=True)
class Copied:
    file: Path
    database: str
    rows: Counts
    previous: Path | None = None
    """Where a restore put what it replaced."""


def back_up(project: Project, place: Path | None, *, force: bool) -> Copied:
    """To a file, or under a dated name in a folder."""
    database = project.database
    path = place if place and not place.is_dir() else _dated(project, place or database.backups, "tracker")
    _refuse_the_database_itself(project, path)
    if path.exists() and not force:
        raise FileError(
            f"{path} already exists. Give another name, or add {Field('force')} to replace it.", field="file"
        )
    with database.connection(writing=False) as connection:
        return Copied(path, name_of(database.url), write_backup(connection, path))


def restore(project: Project, path: Path, *, force: bool) -> Copied:
    database, name = project.database, name_of(project.database.url)
    _refuse_the_database_itself(project, path)
    with open_backup(path) as backup, run_lock(database) as alone:
        if not alone:
            raise StateError("A run is at work on this project. Let it finish, then restore.")
        previous = _set_aside_if_damaged(project) if force else None
        database.bring_up_to_date()
        with reshaping(database.url) as target:
            if holds_data(target):
                if not force:
                    raise StateError(
                        f"{name} already holds data. Add {Field('force')} to replace it; a copy is kept."
                    )
                previous = copy_before(project, target, "restore")
            return Copied(path, name, replace_contents(target, backup), previous)


def copy_before(project: Project, connection: Connection, step: str) -> Path:
    """From inside the step's own transaction, so that nothing can come between the two."""
    path = _dated(project, project.database.backups, f"before-{step}")
    write_backup(connection, path)
    return path


def _set_aside_if_damaged(project: Project) -> Path | None:
    file = project.database.file
    if not (file and file.exists() and is_damaged(file)):
        return None
    kept = _dated(project, file.parent, f"{file.name}-damaged")
    for log in ("-wal", "-shm"):  # A server's last writes may be there, and a new database would delete them.
        with suppress(FileNotFoundError):
            Path(f"{file}{log}").rename(f"{kept}{log}")
    return file.rename(kept)


def _refuse_the_database_itself(project: Project, path: Path) -> None:
    if project.database.file and project.database.file.resolve() == path.resolve():
        raise FileError(f"{path} is the project's own database. Give another file.", field="file")


def _dated(project: Project, folder: Path, label: str) -> Path:
    stem = f"{label}-{project.now().astimezone(project.config.zone):%Y-%m-%d-%H%M%S}"
    names = (f"{stem}-{number}.db" if number > 1 else f"{stem}.db" for number in count(1))
    return next(folder / name for name in names if not (folder / name).exists())
