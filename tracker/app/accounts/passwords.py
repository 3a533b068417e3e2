"""Argon2id hashes, and the limits on guessing them."""

import math
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv6Address, ip_address, ip_network
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from tracker.app.accounts.keys import digest, real_time
from tracker.app.workspace import Workspace
from tracker.errors import TooManyAttemptsError, UsageError
from tracker.phrases import counted, phrase
from tracker.store.accounts import GuessRow, UserRow, accounts

SHORTEST = 8
_LONGEST = 256
_HASHER = PasswordHasher()
# A hash takes 64 MiB and a core. The queue is short, so that it cannot hold all of a server's threads.
_HASHING, _QUEUED = BoundedSemaphore(2), BoundedSemaphore(24)

_GUESS_SECONDS = 15 * 60
# The tightest limit is on the pair, so that one stranger cannot shut a person out.
_MOST_GUESSES = {("name_digest", "network"): 5, ("name_digest",): 20, ("network",): 30}


def hashed(password: str, name: str) -> str:
    if not SHORTEST <= len(password) <= _LONGEST:
        message = phrase(
            "A password has {least} to {most} characters. A few unrelated words make a good one.",
            least=SHORTEST,
            most=_LONGEST,
        )
        raise UsageError(message, field="password")
    if password.casefold() == name.casefold():
        raise UsageError(phrase("The password must differ from the name."), field="password")
    with _turn():
        return _HASHER.hash(_normal(password))


def fitting_hash(workspace: Workspace, user_id: str, password: str, address: str) -> str | None:
    """The account's hash, if the password is right. No transaction is open while it is checked."""
    with _turn():  # Those who still wait are not counted, so a team can sign in all at once.
        with accounts(workspace.folder, writing=True) as session:
            _count_guess(session, user_id, address)
            password_hash = session.scalar(select(UserRow.password_hash).filter_by(id=user_id))
        if not _matches(password_hash, password):
            return None
        with accounts(workspace.folder, writing=True) as session:
            forget_guesses(session, user_id, address)
        return password_hash


def forget_guesses(session: Session, user_id: str, address: str | None = None) -> None:
    only = {} if address is None else {"network": _network(address)}
    session.execute(delete(GuessRow).filter_by(name_digest=digest(user_id), **only))


def _matches(password_hash: str | None, password: str) -> bool:
    """With no hash it takes just as long, so the time does not tell which names exist."""
    if password_hash is None:
        _HASHER.hash(_normal(password))
        return False
    try:
        return _HASHER.verify(password_hash, _normal(password))
    except VerificationError:
        return False


def _count_guess(session: Session, user_id: str, address: str) -> None:
    """Before the password is checked, so that guesses made at once count too."""
    now = real_time()
    guess = {"name_digest": digest(user_id), "network": _network(address)}
    session.execute(delete(GuessRow).where(GuessRow.at <= now - _GUESS_SECONDS))
    waits = []
    for columns, most in _MOST_GUESSES.items():
        alike = select(GuessRow.at).filter_by(**{column: guess[column] for column in columns})
        if oldest := session.scalar(alike.order_by(GuessRow.at.desc()).offset(most - 1)):
            waits.append(oldest + _GUESS_SECONDS - now)
    if waits:
        message = counted(
            "Too many attempts. Try again in {n} minute.",
            "Too many attempts. Try again in {n} minutes.",
            math.ceil(max(waits) / 60),
        )
        raise TooManyAttemptsError(message)
    session.add(GuessRow(**guess, at=now))


@contextmanager
def _turn() -> Iterator[None]:
    if not _QUEUED.acquire(blocking=False):
        raise TooManyAttemptsError(phrase("Too many people are signing in at once. Try again in a moment."))
    try:
        with _HASHING:
            yield
    finally:
        _QUEUED.release()


def _normal(password: str) -> bytes:
    """Keyboards differ in how they encode a letter such as й."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return ""
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return str(parsed)
