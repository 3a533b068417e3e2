"""Backups. Wherever a project is stored, its backup is a SQLite database with the same tables.

The tables are read from the database itself, so a backup also works on an older schema.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import (
    JSON,
    Connection,
    LargeBinary,
    MetaData,
    Table,
    Text,
    cast,
    column,
    insert,
    select,
    table,
)
from sqlalchemy.schema import AddConstraint, DropConstraint

from tracker.errors import FileError
from tracker.next_steps import Step
from tracker.store.connections import DamagedError, connect, file_url, stored_revision, transaction
from tracker.store.migrate import known_revision, reshaping, upgrade
from tracker.store.tables import all_tables
from tracker.writing import draft_of

_VERSION_TABLE = "alembic_version"
_ROWS_AT_ONCE = 500
_BLOCKS_AT_ONCE = 20  # A row with bytes may hold megabytes of them.

Counts = dict[str, int]
"""The rows copied, by table."""


def write_backup(source: Connection, path: Path) -> Counts:
    """The file appears whole or not at all."""
    with draft_of(path) as draft, reshaping(file_url(draft)) as target:
        return _copy(source, target)


@contextmanager
def open_backup(path: Path) -> Iterator[Connection]:
    """Refuses a file that is not a whole backup, or that a newer version wrote."""
    fix = f"Give one that `{Step('backup')}` wrote."
    if not path.is_file():
        raise FileError(f"There is no file at {path}. {fix}", field="file")
    refusal = FileError(f"{path} is damaged, or is not a backup. {fix}", field="file")
    if is_damaged(path):
        raise refusal
    with transaction(connect(file_url(path)), writing=False) as connection:
        if known_revision(connection) is None:
            raise refusal
        yield connection


def is_damaged(path: Path) -> bool:
    try:
        with transaction(connect(file_url(path)), writing=False) as connection:
            return bool(connection.exec_driver_sql("PRAGMA integrity_check").scalar() != "ok")
    except DamagedError:
        return True


def holds_data(connection: Connection) -> bool:
    return any(connection.execute(select(each).limit(1)).first() for each in all_tables().tables.values())


def replace_contents(target: Connection, backup: Connection) -> Counts:
    """Other programs' tables in the same database are left alone."""
    Table(_VERSION_TABLE, MetaData()).drop(target)  # First, since every reader on PostgreSQL holds it.
    all_tables().drop_all(target)
    counts = _copy(backup, target)
    upgrade(target)
    return counts


def _copy(source: Connection, target: Connection) -> Counts:
    """Build the source's schema in the target, and fill it."""
    others = _tables(target).keys() | {_VERSION_TABLE}
    upgrade(target, stored_revision(source) or "head")
    tables = [each for name, each in _tables(target).items() if name not in others]
    # Rows may point to later ones, so links are checked at the end. On SQLite, `reshaping` does that.
    linked = [] if target.dialect.name == "sqlite" else tables
    links = [link for each in linked for link in each.foreign_key_constraints]
    for link in links:
        target.execute(DropConstraint(link))
    counts = {each.name: _copy_rows(source, target, each) for each in tables}
    for link in links:
        target.execute(AddConstraint(link))
    return counts


def _tables(connection: Connection) -> dict[str, Table]:
    schema = MetaData()
    schema.reflect(connection)
    return dict(schema.tables)


def _copy_rows(source: Connection, target: Connection, shape: Table) -> int:
    # JSON travels as text, which keeps a JSON null apart from an absent value.
    as_text = {each.name for each in shape.columns if isinstance(each.type, JSON)}
    read = [cast(each, Text) if each.name in as_text else each for each in shape.columns]
    written = [column(each.name, None if each.name in as_text else each.type) for each in shape.columns]
    has_bytes = any(isinstance(each.type, LargeBinary) for each in shape.columns)
    at_once = _BLOCKS_AT_ONCE if has_bytes else _ROWS_AT_ONCE
    query = select(*read).order_by(*shape.primary_key).execution_options(yield_per=at_once)
    store, names, count = insert(table(shape.name, *written)), shape.columns.keys(), 0
    for rows in source.execute(query).partitions():
        target.execute(store, [dict(zip(names, row, strict=True)) for row in rows])
        count += len(rows)
    return count
