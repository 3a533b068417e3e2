"""A project's database, brought up to date before its first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, func, make_url, select
from sqlmodel import Session

from tracker.config.load import DATABASE_NAME
from tracker.store.connections import (
    connect,
    file_url,
    parse_url,
    set_journal_mode,
    stored_revision,
    transaction,
)
from tracker.store.tables import all_tables

REVISION = "0002"  # The newest migration. Knowing it here saves loading Alembic on every command.
_served: list[set[URL]] = []  # The files that each server in this process has opened.


class Database:
    """Threads may share one: each transaction has a connection of its own."""

    def __init__(self, folder: Path, url: str = "") -> None:
        self.url = parse_url(url, folder) if url else file_url(folder / DATABASE_NAME)
        self.backups = folder / "backups"
        self.engine = connect(self.url)
        self._checked = False

    @property
    def file(self) -> Path | None:
        return Path(self.url.database or "") if self.engine.name == "sqlite" else None

    @property
    def exists(self) -> bool:
        return self.file is None or self.file.exists()

    @contextmanager
    def session(self, *, writing: bool) -> Iterator[Session]:
        """A transaction that commits whole or not at all."""
        with self.connection(writing=writing) as connection, Session(connection) as session:
            yield session
            session.flush()

    @contextmanager
    def connection(self, *, writing: bool) -> Iterator[Connection]:
        if not writing and not self.exists:
            with empty_database() as connection:  # Looking at an empty folder leaves it empty.
                yield connection
            return
        self.bring_up_to_date()
        with transaction(self.engine, writing=writing) as connection:
            if writing and not self.file:
                _count_on_from_the_last_ids(connection)
            elif not self.file:
                # Before the snapshot. Or a restore would deadlock with this reader, or show it empty tables.
                connection.exec_driver_sql("LOCK TABLE alembic_version IN ACCESS SHARE MODE")
            yield connection

    def bring_up_to_date(self) -> None:
        if self._checked:
            return
        with transaction(self.engine, writing=False) as connection:
            current = stored_revision(connection) == REVISION
        if not current:
            self._migrate()
        for opened in _served if self.file else ():
            opened.add(self.url)
            set_journal_mode(self.url, "WAL")
        self._checked = True

    def _migrate(self) -> None:
        from tracker.store.backup import write_backup
        from tracker.store.migrate import known_revision, reshaping, upgrade

        with reshaping(self.url) as connection:
            old = known_revision(connection)  # Asked again, since another command may have got there first.
            if old not in (None, REVISION):
                write_backup(connection, self.backups / f"before-upgrade-from-{old}.db")
            upgrade(connection)


@contextmanager
def shared_by_many() -> Iterator[None]:
    """Meanwhile SQLite keeps a write-ahead log, so that readers and a writer never wait for each other.

    The files are put back afterwards, since one with such a log cannot be read in a read-only folder.
    """
    _served.append(set())
    try:
        yield
    finally:
        for url in _served.pop():
            set_journal_mode(url, "DELETE", tries=100)


@contextmanager
def empty_database() -> Iterator[Connection]:
    """In memory, and gone afterwards."""
    with transaction(connect(make_url("sqlite://")), writing=False) as connection:
        all_tables().create_all(connection, checkfirst=False)
        yield connection


def _count_on_from_the_last_ids(connection: Connection) -> None:
    """As SQLite does. PostgreSQL would skip the ids of work that was undone, and repeat restored ones."""
    resets = [
        func.setval(
            func.pg_get_serial_sequence(table.name, key.name),
            select(func.coalesce(func.max(key), 0) + 1).scalar_subquery(),
            False,
        )
        for table in all_tables().tables.values()
        if (key := table.autoincrement_column) is not None
    ]
    connection.execute(select(*resets))
