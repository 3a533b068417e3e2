"""One pass at a time. The lock dies with its holder, so a stale one needs no clearing."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from filelock import FileLock, Timeout
from sqlalchemy import func, select

from tracker.errors import StorageError
from tracker.phrases import phrase
from tracker.store.connections import transaction
from tracker.store.database import Database

_RUN_LOCK = 0x5E0_0002  # Any number but that of the writers' lock.


@contextmanager
def run_lock(database: Database) -> Iterator[bool]:
    """Gives True to the holder, and False at once to anyone else."""
    if not (file := database.file):
        # Tied to a transaction, since a connection pooler may give a session to someone else.
        with transaction(database.engine, writing=False) as connection:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield bool(connection.scalar(select(func.pg_try_advisory_xact_lock(_RUN_LOCK))))
        return
    try:
        held = FileLock(f"{file.resolve()}.lock").acquire(blocking=False)
    except Timeout:
        held = None
    except OSError as error:
        raise StorageError(
            phrase(
                "Cannot write in {folder}: {cause}. Check its permissions and free space.",
                folder=file.parent,
                cause=error.strerror,
            )
        ) from None
    with held or nullcontext():
        yield held is not None
