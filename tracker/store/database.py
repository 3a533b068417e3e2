"""Connections and transactions. Writers take turns, on SQLite and PostgreSQL alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlmodel import Session

from tracker.errors import ConfigError, StorageError
from tracker.store.tables import all_tables

FILE_NAME = "tracker.db"
REVISION = "0001"  # The newest migration. Knowing it here saves loading Alembic on every command.
_PATIENCE_SECONDS = 600  # A large import may hold the write lock for minutes.
_WRITE_LOCK = 0x5E0_0001  # Any number will do, as long as every writer uses it.


class Database:
    def __init__(self, folder: Path, url: str = "") -> None:
        self.url = _parse(url) if url else URL.create("sqlite", database=str(folder / FILE_NAME))
        self._engine = connect(self.url)
        self._checked = False

    @property
    def file(self) -> Path | None:
        return Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None

    @contextmanager
    def session(self, *, writing: bool) -> Iterator[Session]:
        """A transaction that commits whole or not at all."""
        try:
            with self._connection(writing) as connection, Session(connection) as session:
                yield session
                session.flush()
        except DBAPIError as error:
            cause = str(error.orig).strip().splitlines()[0]
            raise StorageError(f"The database {self.file or self.url} failed: {cause}.") from error

    @contextmanager
    def _connection(self, writing: bool) -> Iterator[Connection]:
        if not writing and self.file and not self.file.exists():
            # Looking at an empty folder leaves it empty.
            with connect(make_url("sqlite://")).begin() as connection:
                all_tables().create_all(connection)
                yield connection
            return
        self._bring_up_to_date()
        with transaction(self._engine, writing=writing) as connection:
            yield connection

    def _bring_up_to_date(self) -> None:
        if self._checked:
            return
        with transaction(self._engine, writing=False) as connection:
            current = stored_revision(connection) == REVISION
        if not current:
            from tracker.store.migrating import migrate

            migrate(self.url)
        self._checked = True


def connect(url: URL, *, foreign_keys: bool = True) -> Engine:
    try:
        engine = create_engine(url, poolclass=NullPool, hide_parameters=True)
    except ImportError:
        raise ConfigError(
            "PostgreSQL needs its driver. Install the tracker with the `postgres` extra."
        ) from None
    if url.get_backend_name() == "sqlite":

        @event.listens_for(engine, "connect")
        def _configure(connection: Any, _: object) -> None:
            connection.isolation_level = None  # `transaction` says when one begins.
            connection.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")
            connection.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")

    return engine


@contextmanager
def transaction(engine: Engine, *, writing: bool) -> Iterator[Connection]:
    """A writer waits for its turn before it reads, so what it checked still holds when it writes."""
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
        elif writing:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _parse(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.drivername == "sqlite" and url.database:
        return url
    raise ConfigError("TRACKER_DATABASE_URL must look like postgresql://user@host/name or sqlite:///file.db.")
