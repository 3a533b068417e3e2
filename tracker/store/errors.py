"""A database's failure, as one line that names the fix."""

from sqlalchemy import URL
from sqlalchemy.exc import DBAPIError

from tracker.errors import StorageError
from tracker.next_steps import Step


class DamagedError(StorageError):
    """A file that SQLite cannot make sense of."""


_DAMAGE = ("SQLITE_NOTADB", "SQLITE_CORRUPT")
# By the start of SQLite's name for the error, or of PostgreSQL's code.
_FIXES = {
    ("SQLITE_FULL", "SQLITE_IOERR", "53100"): "Check that the disk has free space, then try again.",
    ("SQLITE_READONLY", "SQLITE_CANTOPEN"): "Check that its folder exists and that you may write there.",
    ("SQLITE_BUSY", "55P03"): "Another command has kept it busy for minutes. Let that finish, or stop it.",
    ("25006", "42501"): "Connect as a user who may create and change its tables.",
    ("22",): "Check what you typed: PostgreSQL cannot hold such a value.",
    ("08", "57P"): "Check TRACKER_DATABASE_URL, and that the server is running.",
}


def name_of(url: URL) -> str:
    """Without the user, the password or the options."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return str(URL.create("postgresql", host=url.host, port=url.port, database=url.database))


def explained(error: DBAPIError, url: URL) -> StorageError:
    # A server that never answered gave no code. 08 is the class of lost connections.
    code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "") or ""
    if not code and (error.statement is None or error.connection_invalidated):
        code = "08"
    cause = str(error.orig).strip().partition("\n")[0].rstrip(".")
    failed = f"The database {name_of(url)} failed: {cause}."
    if code.startswith(_DAMAGE):
        return DamagedError(f"{failed} Bring back a backup with `{Step('restore', 'FILE', force=True)}`.")
    fix = next((fix for starts, fix in _FIXES.items() if code.startswith(starts)), "Report this.")
    return StorageError(f"{failed} {fix}")
