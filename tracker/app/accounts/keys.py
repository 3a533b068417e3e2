"""Random secrets that are shown once and stored as digests. Nobody can guess one, so SHA-256 will do."""

import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from hashlib import sha256

from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from tracker.app.project import Role
from tracker.app.workspace import Workspace
from tracker.errors import UsageError
from tracker.phrases import phrase
from tracker.store.accounts import KeyRow, accounts

_LONGEST_NAME = 64
_USE_NOTED_EVERY_SECONDS = 60  # Or every page would write.


class Kind(StrEnum):
    SIGN_IN = "sign_in"
    INVITATION = "invitation"
    TOKEN = "token"
    CLIENT_LINK = "client_link"


LIFETIMES = {Kind.SIGN_IN: timedelta(days=30), Kind.INVITATION: timedelta(days=7)}
# So that a person, a scanner of repositories or a log's filter can tell a secret when it sees one.
_PREFIXES = {Kind.SIGN_IN: "trks_", Kind.INVITATION: "trki_", Kind.TOKEN: "trkt_", Kind.CLIENT_LINK: "trkc_"}


@dataclass(frozen=True)
class Key:
    """All that is known of a secret."""

    id: int
    name: str
    site: str | None
    role: Role | None
    created_by: str | None
    created_at: datetime
    used_at: datetime | None

    @classmethod
    def of(cls, row: KeyRow) -> "Key":
        role = Role(row.role) if row.role else None
        used_at = _moment(row.used_at) if row.used_at else None
        return cls(row.id, row.name, row.site, role, row.created_by, _moment(row.created_at), used_at)


def issue(session: Session, kind: Kind, **columns: str | None) -> tuple[str, Key]:
    secret, now = _PREFIXES[kind] + secrets.token_hex(24), real_time()
    expires_at = now + LIFETIMES[kind].total_seconds() if kind in LIFETIMES else None
    row = KeyRow(kind=kind, digest=digest(secret), created_at=now, expires_at=expires_at, **columns)
    session.execute(delete(KeyRow).where(KeyRow.expires_at <= now))
    session.add(row)
    session.flush()
    return secret, Key.of(row)


def valid(session: Session, kind: Kind, **columns: object) -> list[KeyRow]:
    in_force = or_(KeyRow.expires_at.is_(None), KeyRow.expires_at > real_time())
    rows = select(KeyRow).filter_by(kind=kind, **columns).where(in_force)
    return list(session.scalars(rows.order_by(KeyRow.id)))


def find(session: Session, kind: Kind, secret: str) -> KeyRow | None:
    return next(iter(valid(session, kind, digest=digest(secret))), None)


def note_use(workspace: Workspace, key: Key) -> None:
    now = real_time()
    if key.used_at is None or now - key.used_at.timestamp() > _USE_NOTED_EVERY_SECONDS:
        with accounts(workspace.folder, writing=True) as session:
            session.execute(update(KeyRow).filter_by(id=key.id).values(used_at=now))


def real_time() -> float:
    return datetime.now(UTC).timestamp()


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def checked_name(typed: str) -> str:
    """With no colon, so that no account can pass in the journal for a token."""
    name = " ".join(typed.split())
    if not re.fullmatch(r"\w[\w .,'’@+()-]*", name) or len(name) > _LONGEST_NAME:
        message = phrase(
            "Give a name of up to {most} letters, digits, spaces and . , ' @ + ( ) - _, "
            "with a letter or a digit first.",
            most=_LONGEST_NAME,
        )
        raise UsageError(message, field="name")
    return name


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
