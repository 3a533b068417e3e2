"""Ways into one site without an account: API tokens and client links. The site's journal tells of each."""

from collections.abc import Callable

from sqlalchemy import delete

from tracker.app.accounts import keys
from tracker.app.accounts.keys import Key, Kind as Kind
from tracker.app.project import Project, Role
from tracker.app.transactions import writing
from tracker.app.workspace import Workspace
from tracker.errors import NotFoundError, StateError, TrackerError
from tracker.phrases import Phrase, phrase
from tracker.store.accounts import KeyRow, accounts, create_accounts


def share(
    workspace: Workspace, site: str, project: Project, kind: Kind, name: str, role: Role = Role.VIEWER
) -> tuple[str, Key]:
    """The secret, which can never be shown again, and its record."""
    project.require_approver()
    name = keys.checked_name(name)
    create_accounts(workspace.folder)
    with accounts(workspace.folder, writing=True) as session:
        if keys.valid(session, kind, site=site, name=name):
            message = phrase(
                "The name {name} is taken on this site. Revoke it, or choose another.", name=name
            )
            raise StateError(message, field="name")
        secret, key = keys.issue(session, kind, site=site, name=name, role=role, created_by=project.who)
    try:  # Apart, or sign-ins would wait for whoever is writing to the site.
        _journal(project, f"{kind}_added", _added(kind, key), key)
    except TrackerError:
        _delete(workspace, key)
        raise
    return secret, key


def revoke(
    workspace: Workspace, site: str, kind: Kind, name: str, project: Callable[[], Project]
) -> tuple[Key, list[Phrase]]:
    """With warnings. It holds even if the site is broken or gone, so the caller must check the role."""
    key = next((key for key in list_shared(workspace, kind, site) if key.name == name), None)
    if key is None:
        message = phrase("Nothing named {name} is in force on this site.", name=name)
        raise NotFoundError(message, field="name")
    _delete(workspace, key)
    try:
        _journal(project(), f"{kind}_revoked", _revoked(kind, key), key)
    except TrackerError:
        return key, [phrase("The site cannot be opened, so its journal does not tell of this.")]
    return key, []


def list_shared(workspace: Workspace, kind: Kind, site: str | None = None) -> list[Key]:
    with accounts(workspace.folder) as session:
        return [Key.of(row) for row in keys.valid(session, kind) if site in (None, row.site)]


def key_for(workspace: Workspace, kind: Kind, secret: str) -> Key | None:
    with accounts(workspace.folder) as session:
        if not (row := keys.find(session, kind, secret)):
            return None
        key = Key.of(row)
    keys.note_use(workspace, key)
    return key


def project_of(workspace: Workspace, key: Key) -> Project | None:
    """The key's site, if it is still there, with the key as the one who acts."""
    if key.site is None or key.site not in workspace.sites():
        return None
    return workspace.project(key.site).acting_as(f"token:{key.name}", key.role or Role.VIEWER)


def _delete(workspace: Workspace, key: Key) -> None:
    with accounts(workspace.folder, writing=True) as session:
        session.execute(delete(KeyRow).filter_by(id=key.id))


def _journal(project: Project, action: str, message: Phrase, key: Key) -> None:
    with writing(project) as tx:
        tx.log(action, message, name=key.name, role=key.role)


def _added(kind: Kind, key: Key) -> Phrase:
    if kind == Kind.CLIENT_LINK:
        return phrase("Created the client link {name}.", name=key.name)
    if key.role == Role.VIEWER:
        return phrase("Created the read-only API token {name}.", name=key.name)
    return phrase("Created the API token {name}.", name=key.name)


def _revoked(kind: Kind, key: Key) -> Phrase:
    if kind == Kind.CLIENT_LINK:
        return phrase("Revoked the client link {name}.", name=key.name)
    return phrase("Revoked the API token {name}.", name=key.name)
