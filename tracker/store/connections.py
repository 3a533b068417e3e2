"""Connections, transactions and their failures. Writers take turns, on SQLite and PostgreSQL alike."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from time import monotonic, sleep
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from tracker.errors import ConfigError, StorageError
from tracker.next_steps import Step
from tracker.phrases import Private, join, phrase, private_path
from tracker.sources.secrets import database_url

RETRY_SECONDS = 0.11  # A writer that waits for SQLite tries again within this.
_STRETCH_SECONDS = 3  # Of writes without a break, after which other processes get their chance.
_PATIENCE_SECONDS = 600  # A large import may hold the write lock for minutes.
_WRITE_LOCK = 0x5E0_0001  # Any number will do, as long as every writer uses it.
_DAMAGE = ("SQLITE_NOTADB", "SQLITE_CORRUPT")
# By the start of SQLite's name for the error, or of PostgreSQL's code.
_FIXES = {
    ("SQLITE_FULL", "SQLITE_IOERR", "53100"): phrase("Check that the disk has free space, then try again."),
    ("SQLITE_READONLY", "SQLITE_CANTOPEN"): phrase(
        "Check that its folder exists and that you may write there."
    ),
    ("SQLITE_BUSY", "55P03"): phrase(
        "Another command has kept it busy for minutes. Let that finish, or stop it."
    ),
    ("25006", "42501"): phrase("Connect as a user who may create and change its tables."),
    ("22",): phrase("Check what you typed: PostgreSQL cannot hold such a value."),
    ("08", "57P"): phrase(
        "Check its address, in TRACKER_DATABASE_URL or under `[database]`, and that the server is running."
    ),
}


class _Queue:
    """This process's writers to one file. SQLite keeps no queue: whoever tries at the right moment wins."""

    def __init__(self) -> None:
        self._first = Lock()
        self._held = self._freed_at = 0.0

    @contextmanager
    def turn(self, engine: Engine) -> Iterator[Connection]:
        with self._first:
            if monotonic() - self._freed_at > RETRY_SECONDS:
                self._held = 0
            elif self._held > _STRETCH_SECONDS:  # Or a busy server would shut a run out.
                sleep(RETRY_SECONDS)
                self._held = 0
            with _begun(engine, "BEGIN IMMEDIATE") as connection:
                began = monotonic()
                yield connection
            self._freed_at = monotonic()
            self._held += self._freed_at - began


_queues = defaultdict[URL, _Queue](_Queue)


class DamagedError(StorageError):
    """A file that SQLite cannot make sense of."""


def file_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.absolute()))


def parse_url(address: str, folder: Path) -> URL:
    """A file's path is from the project's folder, if the command is run anywhere inside that."""
    url = database_url(address)
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "20", **url.query})
    if url and url.drivername == "sqlite" and url.database and url.database != ":memory:":
        return file_url((folder if Path.cwd().is_relative_to(folder) else Path()) / url.database)
    raise ConfigError(
        "TRACKER_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:///file.db. "
        "Write an @ in the password as %40."
    )


@lru_cache(maxsize=64)  # An engine holds no connection, only its compiled statements.
def connect(url: URL, *, foreign_keys: bool = True) -> Engine:
    # Behind a pooler, a prepared statement would be left on a connection that goes to someone else.
    options = {} if url.drivername == "sqlite" else {"prepare_threshold": None}
    try:
        engine = create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=options)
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
    if engine.name == "sqlite":
        opened = _queues[engine.url].turn(engine) if writing else _begun(engine, "BEGIN")
    else:
        opened = _begun(engine, _postgres_opening(writing))
    try:
        with opened as connection:
            yield connection
    except DBAPIError as error:
        raise _explained(error, engine.url) from error


@contextmanager
def _begun(engine: Engine, opening: str) -> Iterator[Connection]:
    with engine.begin() as connection:
        connection.exec_driver_sql(opening)
        yield connection


def set_journal_mode(url: URL, mode: str, *, tries: int = 1) -> None:
    """If it can be done: not while others use the file, nor in a folder that is read-only."""
    file = f"{Path(url.database or '').as_uri()}?mode=rw"
    for left in reversed(range(tries)):
        try:
            with closing(sqlite3.connect(file, timeout=0, uri=True)) as connection:
                connection.execute(f"PRAGMA journal_mode = {mode}")
            return
        except sqlite3.Error as error:
            if not (left and error.sqlite_errorname.startswith("SQLITE_BUSY")):
                return
        sleep(RETRY_SECONDS / 2)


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


def name_of(url: URL) -> Private:
    """Without the user, the password or the options."""
    if url.get_backend_name() == "sqlite":
        return private_path(Path(str(url.database)))
    address = URL.create("postgresql", host=url.host, port=url.port, database=url.database)
    return Private(str(address), "PostgreSQL")


def _explained(error: DBAPIError, url: URL) -> StorageError:
    # A server that never answered gave no code. 08 is the class of lost connections.
    code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "") or ""
    if not code and (error.statement is None or error.connection_invalidated):
        code = "08"
    cause = str(error.orig).strip().partition("\n")[0].rstrip(".")
    if code.startswith("08"):  # The driver names the host, the port and the user.
        cause = Private(cause, phrase("no connection"))
    failed = phrase("The database {database} failed: {cause}.", database=name_of(url), cause=cause)
    if code.startswith(_DAMAGE):
        return DamagedError(
            phrase(
                "{failed} Bring back a backup with `{step}`.",
                failed=failed,
                step=Step("restore", "FILE", force=True),
            )
        )
    fix = next((fix for starts, fix in _FIXES.items() if code.startswith(starts)), phrase("Report this."))
    return StorageError(join([failed, fix]))
