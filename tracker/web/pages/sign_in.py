"""Signing in and out, invitations, and one's own account."""

from collections.abc import Callable
from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from tracker.app.accounts import passwords, sign_in as accounts
from tracker.app.accounts.keys import LIFETIMES, Kind
from tracker.app.accounts.public_url import INVITATIONS
from tracker.app.accounts.users import has_users
from tracker.errors import TooManyAttemptsError, UnauthorizedError, UsageError
from tracker.phrases import phrase
from tracker.web.access import SIGN_IN_COOKIE, Account, Anyone, NotSignedInError, member
from tracker.web.forms import Asked, Done, Form, Posted
from tracker.web.visit import Visit

router = APIRouter()

# In this order, since each names those after it too.
_BROWSERS = {"Edg": "Edge", "YaBrowser": "Yandex", "OPR": "Opera", "Firefox": "", "Chrome": "", "Safari": ""}
_SYSTEMS = {"iPhone": "", "iPad": "", "Android": "", "Windows": "", "Macintosh": "macOS", "Linux": ""}


@router.get("/sign-in")
def sign_in_form(visit: Anyone, form: Asked) -> Response:
    with suppress(NotSignedInError):
        member(visit.request)
        return RedirectResponse(visit.own_url(form.typed("next")), 303)
    return _sign_in_page(visit, form)


@router.post("/sign-in")
def sign_in(visit: Anyone, form: Posted) -> Response:
    name, password = form.typed("name"), form.typed("password")
    return _let_in(
        visit,
        form,
        lambda: accounts.sign_in(visit.server.workspace, name, password, _device(visit)),
        visit.own_url(form.typed("next")),
    ) or _sign_in_page(visit, form)


@router.post("/sign-out")
def sign_out(visit: Account) -> Response:
    accounts.end_sign_in(visit.server.workspace, visit.signed_in.user, visit.signed_in.key.id)
    return _with_cookie(visit, visit.url("sign-in"), "")


@router.get(INVITATIONS + "{secret}")
def invitation(visit: Anyone, secret: str) -> Response:
    return _invitation_page(visit, secret, Form())


@router.post(INVITATIONS + "{secret}")
def accept_invitation(visit: Anyone, secret: str, form: Posted) -> Response:
    return _let_in(
        visit,
        form,
        lambda: accounts.accept_invitation(visit.server.workspace, secret, _chosen(form), _device(visit)),
        visit.url(),
    ) or _invitation_page(visit, secret, form)


@router.get("/account")
def account(visit: Account, form: Asked) -> Response:
    sign_ins = accounts.list_sign_ins(visit.server.workspace, visit.signed_in.user)
    return visit.page("account.html", sign_ins=sign_ins, is_changed=form.has("changed"))


@router.post("/account/sign-ins/{key_id}/end")
def end_sign_in(visit: Account, key_id: int, form: Posted) -> Response:
    def act() -> Done:
        accounts.end_sign_in(visit.server.workspace, visit.signed_in.user, key_id)
        return Done(visit.url("account"), phrase("That device is signed out."))

    return visit.submit(form, act, lambda: account(visit, form))


@router.get("/account/password")
def password_form(visit: Account) -> Response:
    return _password_page(visit, Form())


@router.post("/account/password")
def change_password(visit: Account, form: Posted) -> Response:
    workspace, user = visit.server.workspace, visit.signed_in.user
    return _let_in(
        visit,
        form,
        lambda: accounts.change_password(
            workspace, user, form.typed("current"), _chosen(form), _device(visit)
        ),
        visit.url("account", changed="yes"),
    ) or _password_page(visit, form)


def _sign_in_page(visit: Visit, form: Form) -> Response:
    return visit.page("sign_in.html", form=form, has_users=has_users(visit.server.workspace))


def _invitation_page(visit: Visit, secret: str, form: Form) -> Response:
    name = accounts.invited(visit.server.workspace, secret).name
    return visit.page("password.html", form=form, name=name, shortest=passwords.SHORTEST)


def _password_page(visit: Visit, form: Form) -> Response:
    return visit.page("password.html", form=form, name=visit.user, shortest=passwords.SHORTEST)


def _let_in(visit: Visit, form: Form, begin: Callable[[], str], url: str) -> Response | None:
    """None if it is refused, and the form then holds why."""
    try:
        return _with_cookie(visit, url, begin())
    except (UnauthorizedError, TooManyAttemptsError, UsageError) as error:
        form.error = error
        return None


def _with_cookie(visit: Visit, url: str, secret: str) -> Response:
    public, response = visit.server.address.public, RedirectResponse(url, 303)
    response.set_cookie(
        SIGN_IN_COOKIE,
        secret,
        max_age=int(LIFETIMES[Kind.SIGN_IN].total_seconds()) if secret else 0,
        path=public.prefix or "/",
        secure=public.scheme == "https",
        httponly=True,
        samesite="lax",
    )
    return response


def _chosen(form: Form) -> str:
    if form.typed("password") != form.typed("again"):
        raise UsageError(phrase("The two passwords differ. Type them again."), field="again")
    return form.typed("password")


def _device(visit: Visit) -> accounts.Device:
    agent, client = visit.request.headers.get("user-agent", ""), visit.request.client
    names = (
        next((name or mark for mark, name in known.items() if mark in agent), None)
        for known in (_BROWSERS, _SYSTEMS)
    )
    return accounts.Device(client.host if client else "", ", ".join(filter(None, names)))
