"""What needs no account: the health check, the style sheet, and the choice of a language."""

import mimetypes

from fastapi import APIRouter, HTTPException
from fastapi.responses import PlainTextResponse, RedirectResponse, Response

from tracker.web.access import Anyone
from tracker.web.render import assets
from tracker.web.visit import LANGUAGE_COOKIE
from tracker.web.wording import LANGUAGES

router = APIRouter()

_YEAR_SECONDS = 365 * 24 * 3600


@router.api_route("/healthz", methods=["GET", "HEAD"])
async def health(visit: Anyone) -> Response:
    return PlainTextResponse("ok")


@router.get("/static/{name}")
async def asset(visit: Anyone, name: str) -> Response:
    """Links to it carry a hash of its content, so a browser may keep it for good."""
    if name not in assets():
        raise HTTPException(404)
    kept = {"Cache-Control": f"max-age={_YEAR_SECONDS}, immutable"}
    return Response(assets()[name], headers=kept, media_type=mimetypes.guess_type(name)[0])


@router.get("/language/{code}")
async def choose_language(visit: Anyone, code: str, back: str = "") -> Response:
    if code not in LANGUAGES:
        raise HTTPException(404)
    response = RedirectResponse(visit.own_url(back), 303)
    response.set_cookie(LANGUAGE_COOKIE, code, _YEAR_SECONDS, path=visit.url(), httponly=True)
    return response
