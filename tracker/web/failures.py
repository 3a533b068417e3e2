"""A failure as a page that says what happened, and where to go from there."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tracker.errors import BlockedError, ConfigError, NotFoundError, StateError, StorageError, TrackerError
from tracker.next_steps import Step
from tracker.phrases import Phrase, phrase
from tracker.web.access import NotSignedInError, anyone
from tracker.web.visit import status_of

_TOLD = {
    404: phrase("There is no such page. It may have been mistyped, or belong to a site that you cannot see."),
    410: phrase("That work is no longer kept, as after a restart. What it had stored is safe."),
    500: phrase("Something went wrong. The server's log says what."),
}
_CODES = {400: "bad_usage", 403: "forbidden", 404: "not_found", 405: "bad_usage", 413: "too_large"}


def handle_in(app: FastAPI) -> None:
    for kind in (TrackerError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, answer)
    app.add_exception_handler(NotSignedInError, _to_sign_in)


def answer(request: Request, error: Exception) -> Response:
    """A page, or in the API the JSON that a command would print."""
    visit, (status, told) = anyone(request), _explained(error)
    if not visit.path.startswith("api/"):
        return visit.page("failure.html", status=status, code=status, told=told)
    code = error.code if isinstance(error, TrackerError) else _CODES.get(status, TrackerError.code)
    return JSONResponse(
        {"error": {"code": code, "message": str(told)}},
        409 if isinstance(error, StateError | BlockedError) else status,
        {"WWW-Authenticate": "Bearer"} if status == 401 else None,
    )


def _to_sign_in(request: Request, _: Exception) -> Response:
    visit = anyone(request)
    if request.method == "POST" and visit.path != "sign-out":
        # The browser still holds what was typed, and sends it again on a reload.
        return visit.page("signed_out.html", status=401)
    back = visit.here() if request.method == "GET" and visit.path else None
    return RedirectResponse(visit.url("sign-in", next=back), 303)


def _explained(error: Exception) -> tuple[int, object]:
    match error:
        case ConfigError() | StorageError():  # Their own words name files and hosts.
            return 503, phrase(
                "This site's settings or database cannot be read. On the server, `{step}` says why.",
                step=Step("doctor"),
            )
        case TrackerError():
            return 404 if isinstance(error, NotFoundError) else status_of(error), error
        case HTTPException(status_code=status, detail=Phrase() as told):
            return status, told
        case HTTPException(status_code=status):
            return status, _TOLD.get(status, phrase("That request cannot be answered."))
        case RequestValidationError():
            return 404, _TOLD[404]
    return 500, _TOLD[500]
