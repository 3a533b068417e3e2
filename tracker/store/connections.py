"""Connections and transactions. Writers take turns, on SQLite and PostgreSQL alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from tracker.errors import ConfigError
from tracker.store.errors import explained

_PATIENCE_SECONDS = 600  # A large import may hold the write lock for minutes.
_WRITE_LOCK = 0x5E0_0001  # Any number will do, as long as every writer uses it.


def file_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.absolute()))


def parse_url(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "20", **url.query})
    if url and url.drivername == "sqlite" and url.database and url.database != ":memory:":
        return file_url(Path(url.database))
    raise ConfigError("TRACKER_DATABASE_URL must look like postgresql://user@host/name or sqlite:///file.db.")


@lru_cache(maxsize=8)  # An engine holds no connection, only its compiled statements.
def connect(url: URL, *, foreign_keys: bool = True) -> Engine:
    try:
        engine = create_engine(url, poolclass=NullPool, hide_parameters=True)
    except ImportError:
        raise ConfigError(
            "PostgreSQL needs its driver. Install the tracker with the `postgres` extra."
        ) from None
    if engine.name == "sqlite":

        @event.listens_for(engine, "connect")
        def _configure(connection: Any, _: object) -> None:
            connection.isolation_level = None  # `transaction` says when one begins.
            connection.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")
            connection.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")

    return engine


@contextmanager
def transaction(engine: Engine, *, writing: bool) -> Iterator[Connection]:
    """A writer waits for its turn before it reads, so what it checked still holds when it writes."""
    try:
        with engine.begin() as connection:
            if engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
            else:
                connection.exec_driver_sql(_postgres_opening(writing))
            yield connection
    except DBAPIError as error:
        raise explained(error, engine.url) from error


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _postgres_opening(writing: bool) -> str:
    statements = [
        f"SET TRANSACTION ISOLATION LEVEL {'READ COMMITTED' if writing else 'REPEATABLE READ'}",
        "SET LOCAL TimeZone = 'UTC'",
        f"SET LOCAL lock_timeout = '{_PATIENCE_SECONDS}s'",
        # By default the server keeps the locks of a machine that lost power for over two hours.
        "SET LOCAL tcp_keepalives_idle = 60",
        "SET LOCAL tcp_keepalives_interval = 10",
    ]
    if writing:
        statements.append(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
    return "; ".join(statements)
