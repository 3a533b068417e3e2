"""A site's home, and the whole of its two lists: what awaits a decision, and what to try."""

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app import review, rules
from tracker.app.home import home
from tracker.phrases import phrase
from tracker.reports.cards import suggestion_card
from tracker.reports.traffic.cards import traffic_card
from tracker.web.access import Approver, Viewer
from tracker.web.forms import Asked, Done, Posted
from tracker.web.listings import tests_table

router = APIRouter(prefix="/sites/{site}")

_SUGGESTED = 10


@router.get("")
def site_home(visit: Viewer) -> Response:
    site = home(visit.project)
    latest = list({test.id: test for test, _ in site.latest}.values())
    return visit.page(
        "home.html",
        home=site,
        traffic=site.traffic and traffic_card(site.traffic, 0, in_full=False),
        latest=tests_table(latest, len(latest)),
    )


@router.get("/suggestions")
def suggestions(visit: Viewer) -> Response:
    found = rules.next_tests(visit.project, _SUGGESTED)
    return visit.page(
        "suggestions.html",
        suggestions=[(each, suggestion_card(each, None)) for each in found],
        freezes=rules.freezes(visit.project),
    )


@router.get("/decisions")
def decisions(visit: Viewer) -> Response:
    return visit.page("decisions.html", awaiting=review.review(visit.project))


@router.get("/decisions/dismiss")
def dismissal(visit: Approver, form: Asked) -> Response:
    notice = review.noticed(visit.project, form.number("dismiss"))
    return visit.page("dismiss.html", form=form, notice=notice)


@router.post("/decisions/dismiss")
def dismiss(visit: Approver, form: Posted) -> Response:
    def act() -> Done:
        review.dismiss(visit.project, form.number("dismiss"), form.text("why"))
        return Done(visit.link("decisions"), phrase("Dismissed. Its pages can be controls again."))

    return visit.submit(form, act, lambda: dismissal(visit, form))
