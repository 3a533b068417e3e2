"""The lessons that people write, and what approvers decide about them."""

from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app import lessons
from tracker.learning.lessons.models import Lesson, LessonStatus
from tracker.phrases import phrase
from tracker.web.access import Approver, Editor, Viewer
from tracker.web.forms import Asked, Done, Posted
from tracker.web.tables import Badge, Column, Table
from tracker.web.wording import linked

router = APIRouter(prefix="/sites/{site}/lessons")

_Decision = Literal["accept", "reject", "retire", "merge"]
_DECISIONS = {"accept": lessons.accept, "reject": lessons.reject, "retire": lessons.retire}
_TEXTS = ("rule", "event", "cause", "boundary", "check", "action", "must_stop", "must_pass")
_ROWS = 50
_EFFECTS = {
    "blocks": Badge(phrase("blocks"), "bad"),
    "warns": Badge(phrase("warns"), "warning"),
    "holds": Badge(phrase("holds a result"), "busy"),
    "hints": Badge(phrase("hints"), "busy"),
}
_STATUSES = {
    LessonStatus.PROPOSED: Badge(phrase("awaits a decision"), "warning"),
    LessonStatus.REJECTED: Badge(phrase("rejected")),
    LessonStatus.RETIRED: Badge(phrase("no longer acts")),
    LessonStatus.MERGED: Badge(phrase("merged")),
}


@router.get("")
def all_lessons(visit: Viewer) -> Response:
    columns: list[Column[Lesson]] = [
        Column(phrase("Lesson"), lambda row: row.rule, lambda row: linked(row.rule, f"lessons/{row.id}")),
        Column(phrase("Scope"), lambda row: row.scope.description),
        Column(phrase("Status"), lambda row: _badge(row).text, _badge, "short"),
        Column(phrase("Who"), lambda row: row.author, kind="short"),
    ]
    found = sorted(lessons.find_lessons(visit.project), key=lambda lesson: (not lesson.live, -lesson.id))
    return visit.page("lessons.html", lessons=Table("lessons", found, columns, _ROWS))


@router.get("/new")
def draft(visit: Editor, form: Asked) -> Response:
    return visit.page("lesson_form.html", form=form)


@router.post("/new")
def propose(visit: Editor, form: Posted) -> Response:
    def act() -> Done:
        given = {name: form.text(name) for name in _TEXTS} | {
            "pages": form.pages("page"),
            "changes": form.lines("change"),
            "months": form.lines("months"),
            "touches": form.lines("touches"),
            "since": form.day("since"),
            "until": form.day("until"),
        }
        lesson = lessons.propose_lesson(
            visit.project, lessons.read_draft(None, given), warn_of_blanks=False
        ).lesson
        is_active = lesson.status == LessonStatus.ACTIVE
        said = phrase("It acts from now on.") if is_active else phrase("It acts once an approver accepts it.")
        return Done(visit.link(f"lessons/{lesson.id}"), said)

    return visit.submit(form, act, lambda: draft(visit, form))


@router.get("/{lesson_id}")
def one_lesson(visit: Viewer, lesson_id: int) -> Response:
    lesson = lessons.find_lesson(visit.project, lesson_id)
    [replay] = lessons.replay_lessons(visit.project, lesson_id)
    return visit.page("lesson.html", lesson=lesson, badge=_badge(lesson), caught=replay.would_have_stopped)


@router.get("/{lesson_id}/{name}")
def decision(visit: Approver, lesson_id: int, name: _Decision, form: Asked) -> Response:
    lesson, path = lessons.find_lesson(visit.project, lesson_id), f"lessons/{lesson_id}"
    subject: dict[str, Any] = {
        "path": path,
        "name": linked(phrase("Lesson {id}", id=lesson_id), path),
        "about": lesson.rule,
    }
    return visit.page("decide.html", form=form, step=f"lessons {name}", subject_id=lesson_id, **subject)


@router.post("/{lesson_id}/{name}")
def decide(visit: Approver, lesson_id: int, name: _Decision, form: Posted) -> Response:
    def act() -> Done:
        if name == "merge":
            lessons.merge(visit.project, lesson_id, form.number("into"), form.text("why"))
        else:
            _DECISIONS[name](visit.project, lesson_id, form.text("why"))
        return Done(visit.link(f"lessons/{lesson_id}"), phrase("Saved, under your name in the history."))

    return visit.submit(form, act, lambda: decision(visit, lesson_id, name, form))


def _badge(lesson: Lesson) -> Badge:
    return _STATUSES.get(lesson.status) or _EFFECTS[lesson.effect]
