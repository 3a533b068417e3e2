"""All the sites that a visitor may see."""

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.web.access import Member, Viewer

router = APIRouter()


@router.get("/")
def sites(visit: Member) -> Response:
    return visit.page("failure.html", code=200, told=", ".join(visit.sites))


@router.get("/sites/{site}")
def home(visit: Viewer) -> Response:
    return visit.page("failure.html", code=200, told=visit.site)
