"""Who and what can reach a site, for its approvers, and the report that a client link opens."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path
from fastapi.responses import HTMLResponse, Response

from tracker.app.accounts import sharing
from tracker.app.accounts.sharing import Kind
from tracker.app.accounts.users import list_users
from tracker.app.project import Role
from tracker.app.report import document_of, make_report, recent_periods
from tracker.errors import StateError, UsageError
from tracker.phrases import Phrase, phrase
from tracker.reports.render.html import to_html
from tracker.reports.translate import Language
from tracker.web.access import Approver, Client
from tracker.web.forms import Done, Posted
from tracker.web.tables import Column, Table
from tracker.web.wording import ROLES

router = APIRouter()

Shared = Annotated[Literal["links", "tokens"], Path()]
_KINDS = {"links": Kind.CLIENT_LINK, "tokens": Kind.TOKEN}


@router.get("/sites/{site}/sharing")
def overview(visit: Approver) -> Response:
    workspace = visit.server.workspace
    people = Table(
        "people",
        [(user.name, role) for user in list_users(workspace) if (role := user.role_on(visit.site))],
        [Column(phrase("Person"), lambda row: row[0]), Column(phrase("Role"), lambda row: ROLES[row[1]])],
    )
    shared = {what: sharing.list_shared(workspace, kind, visit.site) for what, kind in _KINDS.items()}
    return visit.page("sharing.html", people=people, shared=shared)


@router.get("/sites/{site}/sharing/{what}/new")
def share_form(visit: Approver, what: Shared) -> Response:
    return visit.page("share.html", what=what, secret=None)


@router.post("/sites/{site}/sharing/{what}/new")
def share(visit: Approver, what: Shared, form: Posted) -> Response:
    """The secret is in the answer to this post alone, so no address shows it again."""
    kind, server = _KINDS[what], visit.server
    role = Role.EDITOR if kind == Kind.TOKEN and not form.has("read_only") else Role.VIEWER

    def act() -> Done:
        return Done(
            sharing.share(server.workspace, visit.site, visit.project, kind, form.typed("name"), role)[0]
        )

    try:
        secret = server.submissions.once(visit.user, visit.path, form, act)[1].url
    except (StateError, UsageError) as error:
        form.error, secret = error, None
    # With no public URL, the address that this visitor used is the one known to work.
    origin = server.address.public.origin if server.address.public_url else str(visit.request.base_url)[:-1]
    return visit.page("share.html", what=what, secret=secret, origin=origin, form=form)


@router.post("/sites/{site}/sharing/{what}/revoke")
def revoke(visit: Approver, what: Shared, form: Posted) -> Response:
    def act() -> Done:
        key, warnings = sharing.revoke(
            visit.server.workspace, visit.site, _KINDS[what], form.typed("name"), lambda: visit.project
        )
        return Done(visit.link("sharing"), phrase("{name} no longer works.", name=key.name), warnings)

    return visit.submit(form, act, lambda: visit.page("failure.html", form=form, code=422, told=form.error))


@router.get("/client/{secret}")
def client_report(project: Client, week: date | None = None, month: date | None = None) -> Response:
    """The very page that `report --client` writes, with links to other periods and none into the app."""
    language, (weeks, months) = Language(project.config.language), recent_periods(project)
    if week not in (None, *(each.first for each in weeks)) or month not in (None, *months):
        raise HTTPException(404)
    periods: dict[Phrase, Mapping[str, str]] = {
        phrase("Weeks"): {"?": phrase("The last seven days")}
        | {f"?week={each.first}": phrase("{value}", value=each) for each in weeks},
        phrase("Months"): {f"?month={each}": language.day(each, "LLLL y").capitalize() for each in months},
    }
    document = document_of(project, make_report(project, week, month=month, client=True))
    return HTMLResponse(to_html(document, language, periods))
