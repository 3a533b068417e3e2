"""What people do with their own accounts. Each way in returns the secret of a new sign-in."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from tracker.app.accounts import keys, passwords
from tracker.app.accounts.keys import Key, Kind
from tracker.app.accounts.users import User, store_password, user_id
from tracker.app.workspace import Workspace
from tracker.errors import NotFoundError, UnauthorizedError
from tracker.phrases import phrase
from tracker.store.accounts import UserRow, accounts


@dataclass(frozen=True)
class Device:
    """Where a request comes from."""

    address: str
    browser: str

    def __str__(self) -> str:
        return " · ".join(filter(None, (self.browser, self.address)))


@dataclass(frozen=True)
class SignedIn:
    user: User
    key: Key


def sign_in(workspace: Workspace, name: str, password: str, device: Device) -> str:
    checked = passwords.fitting_hash(workspace, user_id(name), password, device.address)
    with accounts(workspace.folder, writing=True) as session:
        if row := _still_with(session, name, checked):
            return _begin(session, row, device)
    raise UnauthorizedError(phrase("The name or the password is wrong."), field="password")


def signed_in(workspace: Workspace, secret: str) -> SignedIn | None:
    with accounts(workspace.folder) as session:
        if not (row := keys.find(session, Kind.SIGN_IN, secret)):
            return None
        found = SignedIn(User.of(row.user), Key.of(row))
    keys.note_use(workspace, found.key)
    return found


def list_sign_ins(workspace: Workspace, user: User) -> list[Key]:
    with accounts(workspace.folder) as session:
        return list(map(Key.of, keys.valid(session, Kind.SIGN_IN, user_id=user_id(user.name))))


def end_sign_in(workspace: Workspace, user: User, key_id: int) -> None:
    with accounts(workspace.folder, writing=True) as session:
        for row in keys.valid(session, Kind.SIGN_IN, user_id=user_id(user.name)):
            if row.id == key_id:
                session.delete(row)


def change_password(workspace: Workspace, user: User, current: str, password: str, device: Device) -> str:
    password_hash = passwords.hashed(password, user.name)
    checked = passwords.fitting_hash(workspace, user_id(user.name), current, device.address)
    with accounts(workspace.folder, writing=True) as session:
        if row := _still_with(session, user.name, checked):
            store_password(session, row, password_hash)
            return _begin(session, row, device)
    raise UnauthorizedError(phrase("That is not your current password."), field="current")


def invited(workspace: Workspace, invitation: str) -> User:
    """Looking does not spend an invitation, since mail scanners open links."""
    with accounts(workspace.folder) as session:
        return User.of(_invited_row(session, invitation))


def accept_invitation(workspace: Workspace, invitation: str, password: str, device: Device) -> str:
    password_hash = passwords.hashed(password, invited(workspace, invitation).name)
    with accounts(workspace.folder, writing=True) as session:
        row = _invited_row(session, invitation)
        store_password(session, row, password_hash)
        return _begin(session, row, device)


def _still_with(session: Session, name: str, password_hash: str | None) -> UserRow | None:
    """A password that was reset while it was being checked no longer counts."""
    row = session.get(UserRow, user_id(name))
    return row if row and password_hash and row.password_hash == password_hash else None


def _begin(session: Session, row: UserRow, device: Device) -> str:
    return keys.issue(session, Kind.SIGN_IN, user_id=row.id, name=str(device))[0]


def _invited_row(session: Session, invitation: str) -> UserRow:
    if row := keys.find(session, Kind.INVITATION, invitation):
        return row.user
    raise NotFoundError(
        phrase("This invitation has been used or has expired. Sign in, or ask for a new one.")
    )
