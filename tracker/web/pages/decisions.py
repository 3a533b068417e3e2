"""The queue of what awaits a person."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app import review
from tracker.app.hypotheses import find_hypothesis
from tracker.app.project import Project
from tracker.app.review import Awaiting
from tracker.hypotheses.results import Verdict
from tracker.next_steps import Step
from tracker.phrases import Phrase, phrase
from tracker.reports.cards import local
from tracker.reports.wording import name
from tracker.web.access import Approver, Viewer
from tracker.web.forms import Asked, Done, Posted
from tracker.web.tables import Badge, Column, Table
from tracker.web.wording import linked

router = APIRouter(prefix="/sites/{site}/decisions")

_ROWS = 25
_OF_TESTS = {
    "alarm": Badge(phrase("losing traffic"), "bad"),
    "harmful_change": Badge(phrase("did harm, still live"), "bad"),
    "held": Badge(phrase("numbers in doubt"), "warning"),
    "unconfirmed_money": Badge(phrase("money unconfirmed"), "warning"),
}


@dataclass(frozen=True)
class Matter:
    awaiting: Awaiting
    title: Phrase
    badge: Badge
    text: str

    @property
    def answers(self) -> list[tuple[Step, Phrase | None]]:
        """Each with a label, where the usual one would not say which of two lessons it is about."""
        steps = filter(None, (self.awaiting.command, self.awaiting.alternative))
        return [(step, None if self.awaiting.kind == "proposed_lesson" else _tidying(step)) for step in steps]


@router.get("")
def decisions(visit: Viewer) -> Response:
    columns: list[Column[Awaiting]] = [
        Column(phrase("Kind"), lambda row: row.kind),
        Column(phrase("What happened"), lambda row: row.message),
    ]
    queue = visit.paged(Table("decisions", review.review(visit.project), columns, _ROWS))
    return visit.page("decisions.html", queue=queue, matters=matters(visit.project, queue.shown_rows))


@router.get("/dismiss")
def dismissal(visit: Approver, form: Asked) -> Response:
    notice = review.noticed(visit.project, form.number("dismiss"))
    return visit.page("dismiss.html", form=form, notice=notice)


@router.post("/dismiss")
def dismiss(visit: Approver, form: Posted) -> Response:
    def act() -> Done:
        review.dismiss(visit.project, form.number("dismiss"), form.text("why"))
        return Done(visit.link("decisions"), phrase("Dismissed. Its pages can be controls again."))

    return visit.submit(form, act, lambda: dismissal(visit, form))


def matters(project: Project, awaiting: Sequence[Awaiting]) -> list[Matter]:
    return [_matter(project, each) for each in awaiting]


def _matter(project: Project, matter: Awaiting) -> Matter:
    first = matter.ids[0]
    if badge := _OF_TESTS.get(matter.kind):
        test = find_hypothesis(project, first)
        if matter.kind == "harmful_change" and Verdict.WORSENED not in (
            each.verdict for each in test.results
        ):
            badge = Badge(phrase("may do harm, still live"), "warning")
        return Matter(matter, name(test), badge, matter.gist)
    if matter.kind == "noticed_change":
        title, badge = phrase("A change that nobody recorded"), Badge(phrase("noticed"), "warning")
    elif matter.kind == "widening":
        title = linked(phrase("A rule may hold for the whole site"), f"rules/{first}")
        badge = Badge(phrase("a proposal"), "busy")
    else:
        title = local([linked(phrase("Lesson {id}", id=each), f"lessons/{each}") for each in matter.ids])
        is_new = matter.kind == "proposed_lesson"
        badge = Badge(phrase("a proposal"), "busy") if is_new else Badge(phrase("needs tidying"))
    return Matter(matter, title, badge, matter.message)


def _tidying(step: Step) -> Phrase | None:
    match step.action, step.subjects:
        case "lessons accept", [lesson]:
            return phrase("Keep lesson {id}", id=lesson)
        case "lessons merge", [lesson]:
            return phrase("Merge {id} into {into}", id=lesson, into=step.inputs["into"])
        case "lessons retire" | "lessons reject", [lesson]:
            return phrase("Drop lesson {id}", id=lesson)
    return None
