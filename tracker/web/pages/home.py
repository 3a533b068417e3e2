"""A site's home, and what to try on it."""

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app import rules
from tracker.app.home import home
from tracker.app.traffic import recent_falls
from tracker.reports.cards import suggestion_card
from tracker.reports.sites import trouble_of_site
from tracker.reports.traffic.cards import traffic_card
from tracker.web.access import Viewer
from tracker.web.listings import in_brief, tests_table
from tracker.web.pages.decisions import matters

router = APIRouter(prefix="/sites/{site}")

_MATTERS, _SUGGESTED = 3, 10


@router.get("")
def site_home(visit: Viewer) -> Response:
    site = home(visit.project, visit.sites)
    latest = list({test.id: test for test, _ in site.latest}.values())
    return visit.page(
        "home.html",
        home=site,
        trouble=list(trouble_of_site(site.status)),
        awaiting_count=len(site.awaiting),
        matters=matters(visit.project, site.awaiting[:_MATTERS]),
        falls=recent_falls(visit.project),
        traffic=site.traffic and traffic_card(site.traffic, 0, in_full=False),
        latest=in_brief(tests_table(latest, len(latest))),
    )


@router.get("/suggestions")
def suggestions(visit: Viewer) -> Response:
    found = rules.next_tests(visit.project, _SUGGESTED, visible=visit.sites)
    return visit.page(
        "suggestions.html",
        suggestions=[(each, suggestion_card(each, None)) for each in found],
        freezes=rules.freezes(visit.project),
    )
