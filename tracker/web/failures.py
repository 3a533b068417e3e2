"""A failure as a page that says what happened, and where to go from there."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from tracker.errors import ConfigError, NotFoundError, StorageError, TrackerError
from tracker.next_steps import Step
from tracker.phrases import phrase
from tracker.web.access import anyone
from tracker.web.visit import status_of

_TOLD = {
    403: phrase("Your role on this site does not allow that."),
    404: phrase("There is no such page. It may have been mistyped, or belong to a site that you cannot see."),
    410: phrase("That work is no longer kept, as after a restart. What it had stored is safe."),
    413: phrase("That is too large to upload. Compress it as a zip, or split it by dates."),
    500: phrase("Something went wrong. The server's log says what."),
}


def handle_in(app: FastAPI) -> None:
    for kind in (TrackerError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _page)


def _page(request: Request, error: Exception) -> Response:
    status, told = _explained(error)
    return anyone(request).page("failure.html", status=status, code=status, told=told)


def _explained(error: Exception) -> tuple[int, object]:
    match error:
        case ConfigError() | StorageError():  # Their own words name files and hosts.
            return 503, phrase(
                "This site's settings or database cannot be read. On the server, `{step}` says why.",
                step=Step("doctor"),
            )
        case TrackerError():
            return 404 if isinstance(error, NotFoundError) else status_of(error), error
        case HTTPException(status_code=status):
            return status, _TOLD.get(status, phrase("That request cannot be answered."))
        case RequestValidationError():
            return 404, _TOLD[404]
    return 500, _TOLD[500]
