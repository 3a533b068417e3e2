"""Bring a database to this version's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection

from tracker.errors import StorageError
from tracker.store.database import connect, stored_revision, transaction


def migrate(url: URL) -> None:
    # With foreign keys on, SQLite's way of altering a table deletes the rows that point to it.
    engine = connect(url, foreign_keys=False)
    with transaction(engine, writing=True) as connection:
        config = alembic_config(connection)
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if stored_revision(connection) not in {None, *known}:
            raise StorageError(
                "This database was written by a newer tracker. Upgrade the tracker to open it."
            )
        command.upgrade(config, "head")
        if engine.name == "sqlite" and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise StorageError("The upgrade would break links between rows, so it was undone. Report this.")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config
