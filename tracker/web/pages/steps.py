"""What people do to a test. Each step has a page that says what it will do, and asks why."""

from collections.abc import Callable
from typing import Literal
from zlib import crc32

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app import lifecycle
from tracker.app.hypotheses import find_hypothesis
from tracker.app.measure import measure
from tracker.app.preview import countable
from tracker.app.project import Project
from tracker.days import parse_days
from tracker.errors import UsageError
from tracker.hypotheses.models import Hypothesis
from tracker.pages import SITE
from tracker.phrases import phrase
from tracker.web.access import Approver, Editor
from tracker.web.forms import Asked, Done, Form, Posted
from tracker.web.pages.record import pages_in, redirects_in
from tracker.web.pages.tests import page_of
from tracker.web.visit import SiteVisit

router = APIRouter(prefix="/sites/{site}/tests/{test_id}")

_Plain = Literal["start", "extend", "cancel", "keep", "revert", "follow-up", "void", "restore"]
_TEXTS = ("tag", "why", "before", "after", "moved_from")
_AMENDED = (*_TEXTS, "page", "site", "change", "on", "window", "metric", "reverted_on")


@router.post("/notes")
def note(visit: Editor, test_id: int, form: Posted) -> Response:
    def act() -> Done:
        lifecycle.note(visit.project, test_id, form.typed("text"))
        return Done(f"{visit.link(f'tests/{test_id}')}#history")

    return visit.submit(form, act, lambda: page_of(visit, test_id, form))


@router.post("/measure")
def measure_now(visit: Editor, test_id: int, form: Posted) -> Response:
    def act() -> Done:
        if measure(visit.project, test_id).changed:
            return Done(visit.link(f"tests/{test_id}"), phrase("Measured with the data that is stored."))
        return Done(visit.link(f"tests/{test_id}"), warnings=[phrase("The stored data gives no new result.")])

    return visit.submit(form, act, lambda: page_of(visit, test_id, form))


@router.get("/resolve")
def resolution(visit: Approver, test_id: int, form: Asked) -> Response:
    answer = next(filter(form.has, ("accept", "discard")), None)
    return _page(visit, test_id, "resolve", Form.of({"answer": answer}))


@router.post("/resolve")
def resolve(visit: Approver, test_id: int, form: Posted) -> Response:
    def step() -> tuple[Hypothesis, list[str]]:
        if (answer := form.text("answer")) not in ("accept", "discard"):
            raise UsageError(phrase("Choose whether the numbers are real."), field="answer")
        return lifecycle.resolve(visit.project, test_id, accept=answer == "accept", why=form.typed("why")), []

    return _submit(visit, test_id, "resolve", form, step)


@router.get("/amend")
def amendment(visit: Editor, test_id: int) -> Response:
    test = find_hypothesis(visit.project, test_id)
    recorded = {name: getattr(test, name) for name in (*_TEXTS, "reverted_on")} | {
        "page": [page for page in test.pages if page != SITE],
        "site": "yes" if SITE in test.pages else None,
        "change": test.kinds,
        "on": test.changed_on,
        "window": f"{test.window_days}d",
        "metric": test.frame.metric,
    }
    shown = [_checksum(Form.of(recorded), name) for name in _AMENDED]
    return _page(visit, test_id, "amend", Form.of(recorded | {"shown": shown}))


@router.post("/amend")
def amend(visit: Editor, test_id: int, form: Posted) -> Response:
    def step() -> tuple[Hypothesis, list[str]]:
        test, changed = lifecycle.amend(visit.project, test_id, _edits(form), form.typed("reason"))
        return test, [] if changed else [phrase("The record already says so.")]

    return _submit(visit, test_id, "amend", form, step)


@router.get("/{name}")
def plain_step(visit: Editor, test_id: int, name: _Plain) -> Response:
    return _page(visit, test_id, name, Form())


@router.post("/{name}")
def take_step(visit: Editor, test_id: int, name: _Plain, form: Posted) -> Response:
    def step() -> tuple[Hypothesis, list[str]]:
        if name == "start":
            return lifecycle.start(visit.project, test_id, form.day("on"))
        return _taken(visit.project, test_id, name, form), []

    return _submit(visit, test_id, name, form, step)


def _taken(project: Project, test_id: int, name: str, form: Form) -> Hypothesis:
    match name:
        case "extend":
            return lifecycle.extend(project, test_id, parse_days(form.typed("window")))
        case "cancel":
            return lifecycle.cancel(project, test_id, form.text("why"))
        case "keep":
            return lifecycle.keep(project, test_id, form.typed("why"))
        case "revert":
            return lifecycle.revert(project, test_id, form.day("on"), form.text("why"))
        case "follow-up":
            return lifecycle.follow_up(project, test_id, parse_days(form.typed("window")), None)
        case "void":
            return lifecycle.void(project, test_id, form.typed("why"))
    return lifecycle.amend(project, test_id, lifecycle.Amendment(restore=True), form.typed("reason"))[0]


def _edits(form: Form) -> lifecycle.Amendment:
    """Only what was edited, so that a colleague's correction of another field is not undone."""
    edited = {name for name in _AMENDED if _checksum(form, name) not in form.all("shown")}
    for name, *others in (("page", "site", "redirects"), ("change",), ("on",), ("window",)):
        if name in edited and not any(map(form.has, (name, *others))):
            raise UsageError(phrase("This cannot be left empty."), field=name)

    def text(name: str) -> str | None:
        return form.typed(name) if name in edited else None

    return lifecycle.Amendment(
        pages=tuple(pages_in(form)) if edited & {"page", "site"} else (),
        moved_from=text("moved_from"),
        redirects=tuple(redirects_in(form)),
        changes=tuple(form.lines("change")) if "change" in edited else (),
        on=form.day("on") if "on" in edited else None,
        tag=text("tag"),
        why=text("why"),
        before=text("before"),
        after=text("after"),
        window=text("window"),
        metric=text("metric"),
        reverted_on=form.day("reverted_on") if "reverted_on" in edited else None,
        not_reverted="reverted_on" in edited and not form.has("reverted_on"),
    )


def _checksum(form: Form, name: str) -> str:
    lines = sorted(form.lines(name)) if name == "change" else form.lines(name)
    return f"{name}:{crc32(ascii(lines).encode())}"


def _submit(
    visit: SiteVisit, test_id: int, name: str, form: Form, step: Callable[[], tuple[Hypothesis, list[str]]]
) -> Response:
    def act() -> Done:
        test, warnings = step()
        return Done(
            visit.link(f"tests/{test.id}"), phrase("Saved, under your name in the history."), warnings
        )

    return visit.submit(form, act, lambda: _page(visit, test_id, name, form))


def _page(visit: SiteVisit, test_id: int, name: str, form: Form) -> Response:
    test = find_hypothesis(visit.project, test_id)
    if name == "amend":
        return visit.page("amend.html", form=form, test=test, known=countable(visit.project))
    return visit.page("step.html", form=form, test=test, step=name)
