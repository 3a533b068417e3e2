"""Accounts and their roles. Whoever can run the commands in the served folder manages them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from tracker.app.accounts import keys, passwords
from tracker.app.accounts.keys import Key, Kind
from tracker.app.accounts.public_url import DEFAULT_URL, INVITATIONS, PublicUrl
from tracker.app.project import SCHEDULER, Role
from tracker.app.workspace import Workspace
from tracker.config.load import is_project
from tracker.errors import NotFoundError, StateError, UsageError, did_you_mean
from tracker.next_steps import Step
from tracker.store.accounts import FILE_NAME, KeyRow, SettingRow, UserRow, accounts, create_accounts

_URL = "url"


@dataclass(frozen=True)
class User:
    name: str
    role: Role | None
    """On every site that ``sites`` does not name, those to come included."""
    sites: dict[str, Role | None]
    has_password: bool

    @classmethod
    def of(cls, row: UserRow) -> "User":
        sites = {site: Role(role) if role else None for site, role in sorted(row.site_roles.items())}
        return cls(row.name, Role(row.role) if row.role else None, sites, row.password_hash is not None)

    def role_on(self, site: str) -> Role | None:
        return self.sites.get(site, self.role)


def has_users(workspace: Workspace) -> bool:
    if not (workspace.folder / FILE_NAME).exists():
        return False
    with accounts(workspace.folder) as session:
        return session.scalar(select(UserRow.id)) is not None


def list_users(workspace: Workspace) -> list[User]:
    with accounts(workspace.folder) as session:
        return list(map(User.of, session.scalars(select(UserRow).order_by(UserRow.id))))


def add_user(
    workspace: Workspace, name: str, password: str | None, role: Role | None = None, sites: Sequence[str] = ()
) -> tuple[User, str | None]:
    """With no password, it also gives an invitation's secret. Someone must approve, so the first one may."""
    name = keys.checked_name(name)
    if user_id(name) == SCHEDULER:
        raise UsageError(
            f"The journal calls scheduled runs {SCHEDULER!r}. Choose another name.", field="name"
        )
    _require_sites(workspace, sites)
    password_hash = None if password is None else passwords.hashed(password, name)
    create_accounts(workspace.folder)
    with accounts(workspace.folder, writing=True) as session:
        if taken := session.get(UserRow, user_id(name)):
            raise StateError(
                f"{taken.name} already has an account. Change it with `{Step('users role')}` or "
                f"`{Step('users password')}`.",
                field="name",
            )
        row = UserRow(id=user_id(name), name=name, site_roles={})
        _give(row, role or (Role.EDITOR if session.scalar(select(UserRow.id)) else Role.APPROVER), sites)
        session.add(row)
        return _set_or_invite(session, row, password_hash)


def set_role(workspace: Workspace, name: str, role: Role | None, sites: Sequence[str] = ()) -> User:
    """On these sites, or else on all alike. It holds from the person's next page on."""
    with accounts(workspace.folder, writing=True) as session:
        row = _user_row(session, name)
        _require_sites(workspace, [site for site in sites if site not in row.site_roles])  # It may be gone.
        _give(row, role, sites)
        return User.of(row)


def reset_password(workspace: Workspace, name: str, password: str | None) -> tuple[User, str | None]:
    """The old one stops working at once. With no new one, it also gives an invitation's secret."""
    password_hash = None if password is None else passwords.hashed(password, name)
    with accounts(workspace.folder, writing=True) as session:
        return _set_or_invite(session, _user_row(session, name), password_hash)


def sign_out_everywhere(workspace: Workspace, name: str) -> int:
    """Returns how many sign-ins it ended."""
    with accounts(workspace.folder, writing=True) as session:
        ended = keys.valid(session, Kind.SIGN_IN, user_id=_user_row(session, name).id)
        for row in ended:
            session.delete(row)
        return len(ended)


def remove_user(workspace: Workspace, name: str) -> User:
    """Tokens and client links belong to their site, so those that the person made stay."""
    with accounts(workspace.folder, writing=True) as session:
        row = _user_row(session, name)
        session.delete(row)
        return User.of(row)


def store_password(session: Session, row: UserRow, password_hash: str | None) -> None:
    """It ends every sign-in and invitation, and lifts a lock-out."""
    row.password_hash = password_hash
    session.execute(delete(KeyRow).filter_by(user_id=row.id))
    passwords.forget_guesses(session, row.id)


def user_id(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def shared_by(workspace: Workspace, user: User) -> list[Key]:
    with accounts(workspace.folder) as session:
        return list(map(Key.of, session.scalars(select(KeyRow).filter_by(created_by=user.name))))


def invitation_base(workspace: Workspace, url: str | None) -> str:
    """What comes before an invitation's secret: by default, at the address that was last served."""
    return f"{PublicUrl.parse(url or _last_url(workspace) or DEFAULT_URL)}{INVITATIONS}"


def require_users(workspace: Workspace) -> None:
    """Before other machines are let in."""
    if not has_users(workspace):
        raise StateError(
            "With no accounts, anyone who reached it could change anything, so it serves loopback only. "
            f"Add one first, with `{Step('users add', 'NAME')}`."
        )


def remember_url(workspace: Workspace, url: PublicUrl) -> None:
    """For the invitations that the terminal prints."""
    with accounts(workspace.folder, writing=True) as session:
        session.merge(SettingRow(name=_URL, value=str(url)))


def workspace_above(workspace: Workspace) -> Path | None:
    """A folder that may well be the one that is served, and would then ignore the accounts of this one."""
    above = Workspace(workspace.folder.parent)
    if not is_project(workspace.folder):
        return None
    is_likely = (above.folder / FILE_NAME).exists() or (not _last_url(workspace) and len(above.sites()) > 1)
    return above.folder if is_likely else None


def _last_url(workspace: Workspace) -> str | None:
    with accounts(workspace.folder) as session:
        return session.scalar(select(SettingRow.value).filter_by(name=_URL))


def _set_or_invite(session: Session, row: UserRow, password_hash: str | None) -> tuple[User, str | None]:
    store_password(session, row, password_hash)
    return User.of(row), None if password_hash else keys.issue(session, Kind.INVITATION, user_id=row.id)[0]


def _give(row: UserRow, role: Role | None, sites: Sequence[str]) -> None:
    if sites:
        roles = row.site_roles | dict.fromkeys(sites, role)
        row.site_roles = {site: each for site, each in roles.items() if each != row.role}
    else:
        row.role, row.site_roles = role, {}


def _require_sites(workspace: Workspace, sites: Sequence[str]) -> None:
    for site in sites:
        workspace.config_of(site)


def _user_row(session: Session, name: str) -> UserRow:
    if row := session.get(UserRow, user_id(name)):
        return row
    hint = did_you_mean(name, session.scalars(select(UserRow.name))) or f" `{Step('users')}` lists them."
    raise NotFoundError(f"There is no account {name!r}.{hint}", field="name")
