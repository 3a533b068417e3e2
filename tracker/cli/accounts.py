"""``tracker users`` and ``tokens``."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer, prompt

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.errors import UsageError

if TYPE_CHECKING:
    from tracker.app.accounts.users import User
    from tracker.app.workspace import Workspace

app, users, tokens = Typer(), Typer(), Typer()
app.add_typer(users, name="users")
app.add_typer(tokens, name="tokens")

Name = Annotated[str, Argument(metavar="NAME", help="As the journal shows it.")]
Sites = Annotated[list[str] | None, option("SITE", "Only on this site. Repeatable.", "--site")]
Site = Annotated[str | None, option("SITE", "Its folder's name. Needed where there are several.", "--site")]
FromStdin = Annotated[bool, Option("--password-stdin", help="Read the password from standard input.")]
Url = Annotated[
    str | None, option("URL", "For the invitation. By default, where it was last served.", "--url")
]


@command(users, "list")
@command(users, default=True)
def list_users(call: Call) -> None:
    """List the web app's accounts."""
    from tracker.app.accounts.users import list_users

    found = list_users(_workspace(call))
    rows = [(user.name, _roles(user), "set" if user.has_password else "not yet") for user in found]
    none = "No accounts, so `tracker serve` serves this machine alone. Add one with `tracker users add NAME`."
    call.show(found, output.table(("NAME", "ROLE", "PASSWORD"), rows) if found else [none])


@command(users, "add")
def add_user(
    call: Call,
    name: Name,
    role: Annotated[
        Literal["viewer", "editor", "approver"] | None,
        Option("--role", help="By default, approver for the first account and editor for the rest."),
    ] = None,
    site: Sites = None,
    password_stdin: FromStdin = False,
    url: Url = None,
) -> None:
    """Add an account, with a password or an invitation link.

    Example: tracker users add ann --role editor --site shop
    """
    from tracker.app.accounts.users import add_user, invitation_base
    from tracker.app.project import Role

    workspace = _workspace(call)
    base = invitation_base(workspace, url)
    user, secret = add_user(workspace, name, _password(password_stdin), role and Role(role), site or ())
    done = f"Added {user.name}, for `tracker serve` in {workspace.folder}: {_roles(user)}."
    _show_account(call, user, done, secret and base + secret)


@command(users)
def role(
    call: Call,
    name: Name,
    role: Annotated[
        Literal["viewer", "editor", "approver", "none"],
        Argument(metavar="ROLE", help="viewer, editor, approver or none."),
    ],
    site: Sites = None,
) -> None:
    """Set someone's role on some sites, or on all alike.

    Example: tracker users role ann approver --site shop
    """
    from tracker.app.accounts.users import set_role
    from tracker.app.project import Role

    user = set_role(_workspace(call), name, None if role == "none" else Role(role), site or ())
    call.show(user, [f"{user.name}: {_roles(user)}."])


@command(users)
def password(call: Call, name: Name, password_stdin: FromStdin = False, url: Url = None) -> None:
    """Reset a password, and end that person's sign-ins."""
    from tracker.app.accounts.users import invitation_base, reset_password

    workspace = _workspace(call)
    base = invitation_base(workspace, url)
    user, secret = reset_password(workspace, name, _password(password_stdin))
    done = f"Reset the password of {user.name}, who is now signed out."
    _show_account(call, user, done, secret and base + secret)


@command(users, "sign-out")
def sign_out(call: Call, name: Name) -> None:
    """End someone's sign-ins, on every device."""
    from tracker.app.accounts.users import sign_out_everywhere

    ended = sign_out_everywhere(_workspace(call), name)
    call.show({"name": name, "ended": ended}, [f"Sign-ins of {name} ended: {ended}."])


@command(users)
def remove(call: Call, name: Name) -> None:
    """Remove an account. The journal keeps its name."""
    from tracker.app.accounts.users import has_users, remove_user, shared_by

    workspace = _workspace(call)
    user = remove_user(workspace, name)
    warnings = []
    if left := [f"{key.name} ({key.site})" for key in shared_by(workspace, user)]:
        warnings.append(f"The tokens and client links that {user.name} made still work: {', '.join(left)}.")
    if not has_users(workspace):
        warnings.append("That was the last account. A server that is running now lets nobody in.")
    call.show(user, [f"Removed {user.name}."], warnings)


@command(tokens, "list")
@command(tokens, default=True)
def list_tokens(call: Call) -> None:
    """List the tokens that deploy hooks use."""
    from tracker.app.accounts.sharing import Kind, list_shared

    found = list_shared(_workspace(call), Kind.TOKEN)
    rows = [
        (
            key.name,
            key.site,
            key.role,
            f"{key.created_at.date()} by {key.created_by}",
            f"{key.used_at:%Y-%m-%d %H:%M} UTC" if key.used_at else "never",
        )
        for key in found
    ]
    none = "No tokens. Add one with `tracker tokens add NAME --site SITE`."
    call.show(found, output.table(("NAME", "SITE", "ROLE", "MADE", "LAST USED"), rows) if found else [none])


@command(tokens, "add", acts=True)
def add_token(
    call: Call,
    name: Name,
    site: Site = None,
    read_only: Annotated[bool, Option("--read-only", help="It may read tests, and record none.")] = False,
) -> None:
    """Make a token for one site's API, and show it once.

    Example: tracker tokens add deploy --site shop
    """
    from tracker.app.accounts.sharing import Kind, share
    from tracker.app.project import Role

    workspace = _workspace(call)
    site = site or _only_site(workspace)
    role = Role.VIEWER if read_only else Role.EDITOR
    secret, key = share(workspace, site, workspace.project(site, call.by), Kind.TOKEN, name, role)
    call.show({"token": secret} | vars(key), [secret])
    if not call.as_json:
        output.tell(
            f"Copy it now: it cannot be shown again. It is for `tracker serve` in {workspace.folder}."
        )


@command(tokens, acts=True)
def revoke(call: Call, name: Name, site: Site = None) -> None:
    """Stop a token from working, at once."""
    from tracker.app.accounts.sharing import Kind, revoke

    workspace = _workspace(call)
    site = site or _only_site(workspace)
    key, warnings = revoke(workspace, site, Kind.TOKEN, name, lambda: workspace.project(site, call.by))
    call.show(key, [f"Revoked {key.name} on {site}."], warnings)


def _workspace(call: Call) -> "Workspace":
    from tracker.app.accounts.users import workspace_above
    from tracker.app.workspace import Workspace

    workspace = Workspace.open(call.config)
    if above := workspace_above(workspace):
        warning = (
            f"This counts only for `tracker serve` in {workspace.folder}. "
            f"If you serve the whole of {above}, run this command there."
        )
        output.warn([warning])
    return workspace


def _only_site(workspace: "Workspace") -> str:
    first, *others = workspace.sites()
    if others:
        raise UsageError(f"Give --site with one of {', '.join([first, *others])}.", field="site")
    return first


def _password(from_stdin: bool) -> str | None:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n") if sys.stdin else ""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    question = "Password (leave it empty for an invitation link)"
    typed: str = prompt(question, "", hide_input=True, show_default=False, err=True)
    if typed and typed != prompt("Once more", hide_input=True, err=True):
        raise UsageError("The two passwords differ. Try again.")
    return typed or None


def _show_account(call: Call, user: "User", done: str, invitation: str | None) -> None:
    from tracker.app.accounts.keys import LIFETIMES, Kind

    days = LIFETIMES[Kind.INVITATION].days
    invite = (
        "No password was typed, or piped in with --password-stdin. "
        f"Send this link, at which they choose one. It works once, within {days} days:"
    )
    call.show(vars(user) | {"invitation": invitation}, [done, invite, invitation] if invitation else [done])


def _roles(user: "User") -> str:
    named = [f"{role or 'no role'} on {site}" for site, role in user.sites.items()]
    rest = [f"{user.role} on {'the other sites' if named else 'every site'}"] if user.role else []
    return ", ".join([*named, *rest]) or "no role on any site"
