"""A quick look into a database, which creates nothing, migrates nothing and waits for nobody."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, event

from tracker.errors import StorageError
from tracker.phrases import phrase
from tracker.store.connections import connect, stored_revision, transaction


@contextmanager
def peek(url: URL, seconds: int) -> Iterator[Connection]:
    """It fails if the file is missing, or if the answer takes longer than that."""
    if url.drivername == "sqlite":
        engine = create_engine(url, poolclass=NullPool, connect_args={"timeout": seconds})

        @event.listens_for(engine, "do_connect")
        def _never_create(
            _dialect: object, _record: object, names: list[str], options: dict[str, object]
        ) -> None:
            names[0], options["uri"] = f"{Path(names[0]).as_uri()}?mode=rw", True

        limits = "PRAGMA query_only = 1"
    else:
        engine = connect(url.update_query_dict({"connect_timeout": str(seconds)}))
        limits = f"SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = '{seconds}s'"
    with transaction(engine, writing=False) as connection:
        connection.exec_driver_sql(limits)
        yield connection


def require_answer(url: URL, seconds: int) -> None:
    """For whoever has other databases to read, and cannot give this one minutes."""
    try:
        with peek(url, seconds) as connection:
            stored_revision(connection)
    except StorageError as error:
        if getattr(getattr(error.__cause__, "orig", None), "sqlite_errorname", None) == "SQLITE_BUSY":
            raise StorageError(
                phrase("Another command is writing to its database. Try again soon.")
            ) from None
        raise
