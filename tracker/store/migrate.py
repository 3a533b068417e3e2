"""Change a database's schema, with Alembic."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection

from tracker.errors import StorageError
from tracker.phrases import phrase
from tracker.store.connections import connect, name_of, stored_revision, transaction

SCRIPTS = Path(__file__).with_name("migrations")
_ALEMBIC = Lock()  # It keeps the migration at work in its modules' globals, whichever the database.


@contextmanager
def reshaping(url: URL) -> Iterator[Connection]:
    """A transaction in which tables may be dropped and rebuilt."""
    # With foreign keys on, SQLite's way of altering a table deletes the rows that point to it.
    engine = connect(url, foreign_keys=False)
    with transaction(engine, writing=True) as connection:
        yield connection
        if engine.name == "sqlite" and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise StorageError(
                phrase("Links between rows would be broken, so nothing was changed. Report this.")
            )


def known_revision(connection: Connection) -> str | None:
    """The stored revision, or None for a new database. One that this version does not know is refused."""
    scripts = ScriptDirectory.from_config(alembic_config(connection)).walk_revisions()
    revision = stored_revision(connection)
    if revision not in {None, *(script.revision for script in scripts)}:
        name = name_of(connection.engine.url)
        raise StorageError(
            phrase(
                "{database} was written by a newer version of the tracker. Upgrade to open it.", database=name
            )
        )
    return revision


def upgrade(connection: Connection, revision: str = "head") -> None:
    with _ALEMBIC:
        command.upgrade(alembic_config(connection), revision)


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    return config
