"""All the sites that a visitor may see."""

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.web.access import Member

router = APIRouter()


@router.get("/")
def sites(visit: Member) -> Response:
    return visit.page("failure.html", code=200, told=", ".join(visit.sites))
