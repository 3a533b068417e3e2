"""The accounts of a served folder: a SQLite file of their own, which no project's schema or backup holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint, make_url
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

from tracker.errors import StorageError
from tracker.phrases import phrase
from tracker.store.connections import DamagedError, connect, file_url, transaction

FILE_NAME = "accounts.db"
VERSION = 1


class _Row(DeclarativeBase):
    """Times are seconds since 1970."""


class UserRow(_Row):
    __tablename__ = "user"

    id: Mapped[str] = mapped_column(primary_key=True)  # The name, without regard to case.
    name: Mapped[str]
    password_hash: Mapped[str | None]
    role: Mapped[str | None]  # On every site that `site_roles` does not name.
    site_roles: Mapped[dict[str, Any]] = mapped_column(JSON)


class KeyRow(_Row):
    """A sign-in, an invitation, a token or a client link. Its secret is never stored."""

    __tablename__ = "key"
    __table_args__ = (UniqueConstraint("kind", "site", "name"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(default="")
    user_id: Mapped[str | None] = mapped_column(ForeignKey(UserRow.id, ondelete="CASCADE"))
    site: Mapped[str | None]
    role: Mapped[str | None]
    created_by: Mapped[str | None]
    created_at: Mapped[float]
    used_at: Mapped[float | None]
    expires_at: Mapped[float | None]

    user: Mapped[UserRow] = relationship()


class GuessRow(_Row):
    """A recent password that was wrong, or is still being checked."""

    __tablename__ = "guess"

    id: Mapped[int] = mapped_column(primary_key=True)
    name_digest: Mapped[str]  # People do type their password in place of their name.
    network: Mapped[str]
    at: Mapped[float]


class SettingRow(_Row):
    __tablename__ = "setting"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


def create_accounts(folder: Path) -> None:
    """Readable by its owner alone. Nothing else makes the file."""
    file = folder / FILE_NAME
    file.touch(0o600)
    with _session(file, writing=True) as session:
        if not _version(session):
            file.chmod(0o600)
            _Row.metadata.create_all(session.connection())
            session.connection().exec_driver_sql(f"PRAGMA user_version = {VERSION}")


@contextmanager
def accounts(folder: Path, *, writing: bool = False) -> Iterator[Session]:
    """A transaction. Where there are no accounts yet, it sees empty tables that are gone afterwards."""
    if (file := folder / FILE_NAME).exists():
        with _session(file, writing=writing) as session:
            if _version(session):
                yield session
                return
    with transaction(connect(make_url("sqlite://")), writing=False) as connection:
        _Row.metadata.create_all(connection, checkfirst=False)
        yield Session(connection)


@contextmanager
def _session(file: Path, *, writing: bool) -> Iterator[Session]:
    try:
        with (
            transaction(connect(file_url(file)), writing=writing) as connection,
            Session(connection) as session,
        ):
            yield session
            session.flush()
    except DamagedError:
        raise StorageError(
            phrase(
                "{file} is damaged. Put back a copy, or delete it and add the accounts anew.", file=FILE_NAME
            )
        ) from None


def _version(session: Session) -> int:
    version: int = session.connection().exec_driver_sql("PRAGMA user_version").scalar_one()
    if version > VERSION:
        raise StorageError(
            phrase("{file} was written by a newer version of the tracker. Upgrade this one.", file=FILE_NAME)
        )
    return version
