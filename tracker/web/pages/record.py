"""Record or plan a change, with what the check says of it before it is saved."""

from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app.add import HypothesisInput, add
from tracker.app.measure import measure
from tracker.app.preview import Preview, countable, noticed_change, preview
from tracker.errors import TrackerError, UsageError
from tracker.hypotheses.models import Status
from tracker.pages import SITE
from tracker.phrases import phrase
from tracker.web.access import Editor
from tracker.web.forms import Asked, Done, Form, Posted
from tracker.web.visit import SiteVisit

router = APIRouter(prefix="/sites/{site}/tests/new")


@router.get("")
def new(visit: Editor, form: Asked) -> Response:
    """The query fills the form in, or names a noticed change that does."""
    if form.has("noticed"):
        seen = noticed_change(visit.project, form.number("noticed"))
        texts = {"before": seen.before, "after": seen.after, "noticed": form.text("noticed")}
        form = Form.of({"page": seen.pages, "change": seen.changes, "on": seen.on, **texts})
    return _page(visit, form, _checked(visit, form) if form.has("change") else None)


@router.post("")
def save(visit: Editor, form: Posted) -> Response:
    if form.has("check"):
        return _page(visit, form, _checked(visit, form))

    def act() -> Done:
        noticed = form.number("noticed") if form.has("noticed") else None
        test, is_new = add(visit.project, _request(form), form.text("override"), noticed)
        if test.status == Status.WAITING:  # Its window has closed, so nobody need wait for the next run.
            measure(visit.project, test.id)
        if not is_new:
            said = phrase("This change was already recorded, so nothing was added.")
        elif test.status == Status.PLANNED:
            said = phrase("Planned. Start it on the day that the change goes live.")
        elif test.status != Status.RUNNING:
            said = phrase("Recorded.")
        else:
            said = phrase("Recorded. Its window closes on {day}.", day=test.remeasure_on)
        return Done(visit.link(f"tests/{test.id}"), said, [each.message for each in test.warnings])

    def again() -> Response:
        with suppress(TrackerError):
            return _page(visit, form, preview(visit.project, _request(form)))
        return _page(visit, form, None)

    return visit.submit(form, act, again)


@router.post("/check")
def check_alone(visit: Editor, form: Posted) -> Response:
    """The panel beside the form, which a script renews as the form is filled in."""
    checked = _checked(visit, form) if any(map(form.has, ("page", "site", "redirects"))) else None
    return visit.page("check.html", form=form, checked=checked, alone=True)


def _checked(visit: SiteVisit, form: Form) -> Preview | None:
    try:
        return preview(visit.project, _request(form))
    except TrackerError as error:
        form.error = error
        return None


def _page(visit: SiteVisit, form: Form, checked: Preview | None) -> Response:
    return visit.page("record.html", form=form, checked=checked, alone=False, known=countable(visit.project))


def _request(form: Form) -> HypothesisInput:
    is_planned = form.has("planned")
    return HypothesisInput(
        pages=pages_in(form),
        changes=form.lines("change"),
        tag=form.text("tag"),
        window=form.text("window"),
        settle=form.text("settle") or 0,
        on=None if is_planned else form.day("on"),  # The field is hidden then.
        planned=is_planned,
        sources=form.lines("source"),
        metric=form.text("metric"),
        filters={name: form.text(name) for name in ("queries", "device", "country")},
        non_brand=form.has("non_brand"),
        controls=form.pages("control"),
        moved_from=form.text("moved_from"),
        redirects=redirects_in(form),
        before=form.text("before"),
        after=form.text("after"),
        why=form.text("why"),
        expected=form.text("expected"),
    )


def pages_in(form: Form) -> list[str]:
    return [*form.pages("page"), *[SITE] * form.has("site")]


def redirects_in(form: Form) -> list[tuple[str, str]]:
    pairs = []
    for line in form.lines("redirects"):
        match line.split("\t" if "\t" in line else None):
            case [old, new]:
                pairs.append((old.strip(), new.strip()))
            case _:
                raise UsageError(
                    phrase("{line!r} is not an old and a new address.", line=line), field="redirects"
                )
    return pairs
