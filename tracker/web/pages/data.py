"""What data a site holds: its health, bringing it up to date, taking some out, and the journal."""

import logging
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import Response

from jobs.sites import run_site
from tracker.app.export import ExportFilter, export
from tracker.app.hypotheses import Entry, read_journal
from tracker.app.ingest import remove
from tracker.app.ingest.health import SourceHealth, held_data
from tracker.app.measure import count_due
from tracker.app.run import Summary, time_of_last_run
from tracker.days import Span, span_between
from tracker.errors import UsageError
from tracker.hypotheses.wording import some
from tracker.phrases import Phrase, phrase
from tracker.reports.cards import local
from tracker.web.access import Approver, Editor, Viewer
from tracker.web.forms import Asked, Done, Form, Posted
from tracker.web.listings import number
from tracker.web.tables import Badge, Column, Table, csv_file
from tracker.web.tasks import Task
from tracker.web.visit import SiteVisit
from tracker.web.wording import actor, entry_told, linked

router = APIRouter(prefix="/sites/{site}")

_ENTRIES, _ROWS = 2000, 50


@dataclass(frozen=True)
class _Update:
    due: int
    """The tests that awaited measuring when it began."""


@router.get("/data")
def data(visit: Viewer, form: Asked) -> Response:
    return data_page(visit, form)


def data_page(visit: SiteVisit, form: Form) -> Response:
    return visit.page(
        "data.html",
        form=form,
        sources=_sources(held_data(visit.project)),
        last_run=time_of_last_run(visit.project),
        last_import=remove.undoable_import(visit.project),
    )


@router.post("/data/updates")
def update(visit: Editor, form: Posted) -> Response:
    def work(task: Task) -> Summary:
        task.stage = phrase("Collecting new days, and measuring what is due")
        summary = run_site(visit.server.workspace, visit.site, visit.server.stopping)
        for failure in summary.failures:  # They may name files and hosts, so a page only counts them.
            logging.getLogger(__name__).error("%s: %s", visit.site, failure)
        return summary

    def act() -> Done:
        task = visit.server.tasks.start(visit.site, _Update(count_due(visit.project)), work)
        return Done(visit.link(f"data/updates/{task.key}"))

    return visit.submit(form, act, lambda: data_page(visit, form))


@router.get("/data/updates/{key}")
def updated(visit: Editor, key: str) -> Response:
    task = visit.server.tasks.find(visit.site, key, _Update)
    if not task.ended.is_set():
        due = task.about.due
        return visit.page("progress.html", task=task, steps=due, taken=max(0, due - count_due(visit.project)))
    told = _outcome(task, visit.link())
    return visit.submit(Form(), lambda: told, lambda: data_page(visit, Form()))


def _outcome(task: Task, home: str) -> Done:
    """The home shows what the run found."""
    if task.error:
        return Done(home, warnings=[task.error.message])
    if task.result.skipped:
        return Done(
            home,
            warnings=[
                phrase("Another run is already at work on this site. Its results will show as they come.")
            ],
        )
    said = phrase(
        "The run is over. New results, holds or alarms: {count:,}.", count=len(task.result.measured)
    )
    return Done(
        home,
        said,
        [phrase("Part of the run failed. The server's log says what.")] if task.result.failures else [],
    )


@router.get("/data/undo")
def undoing(visit: Editor, form: Asked) -> Response:
    return visit.page("undo.html", form=form, entry=remove.undoable_import(visit.project))


@router.post("/data/undo")
def undo(visit: Editor, form: Posted) -> Response:
    def act() -> Done:
        removed = remove.undo_import(visit.project, form.text("why"), form.number("entry"))
        return Done(visit.link("data"), removed.message, removed.warnings)

    return visit.submit(form, act, lambda: undoing(visit, form))


@router.get("/data/drop")
def dropping(visit: Approver, form: Asked) -> Response:
    return visit.page("drop.html", form=form, sources=[source.name for source in held_data(visit.project)])


@router.post("/data/drop")
def drop(visit: Approver, form: Posted) -> Response:
    def act() -> Done:
        if not form.has("source"):
            raise UsageError(phrase("This cannot be left empty."), field="source")
        days = form.day("since"), form.day("until")
        removed = remove.drop(
            visit.project, form.typed("source"), form.pages("page"), *days, form.text("why")
        )
        return Done(visit.link("data"), removed.message, removed.warnings)

    return visit.submit(form, act, lambda: dropping(visit, form))


@router.get("/data/{what}.csv")
def download(
    visit: Viewer, what: Literal["hypotheses", "results", "daily", "queries"], form: Asked
) -> Response:
    days = span_between(form.day("since"), form.day("until"))
    chosen = ExportFilter(form.text("source"), None, form.text("page"), False, days)
    return csv_file(what, export(visit.project, what, chosen))


@router.get("/journal")
def journal(visit: Viewer, csv: str = "") -> Response:
    zone = visit.project.config.zone

    def when(entry: Entry) -> Phrase:
        return phrase("{day}, {time}", day=entry.day, time=f"{entry.at.astimezone(zone):%H:%M}")

    def test(entry: Entry) -> Phrase | None:
        return linked(f"#{entry.hypothesis}", f"tests/{entry.hypothesis}") if entry.hypothesis else None

    columns: list[Column[Entry]] = [
        Column(phrase("What happened"), lambda row: entry_told(row.action, row.message)),
        Column(phrase("Test"), lambda row: row.hypothesis, test, "short"),
        Column(phrase("Who"), lambda row: row.who, lambda row: actor(row.who), "short"),
        Column(
            phrase("When"), lambda row: row.at.astimezone(zone).isoformat(timespec="seconds"), when, "number"
        ),
    ]
    entries = read_journal(visit.project, limit=None if csv else _ENTRIES)
    return visit.page("journal.html", entries=Table("journal", entries[::-1], columns, _ROWS))


def _sources(health: list[SourceHealth]) -> Table[SourceHealth]:
    def state(source: SourceHealth) -> Badge:
        if source.problem:
            return Badge(phrase("needs attention"), "bad")
        return Badge(phrase("from files")) if source.kind == "import" else Badge(phrase("up to date"), "good")

    def days(source: SourceHealth) -> Phrase | None:
        return (
            local(Span(source.first_day, source.last_day)) if source.first_day and source.last_day else None
        )

    columns: list[Column[SourceHealth]] = [
        Column(phrase("Source"), lambda row: row.name, lambda row: phrase("{source}", source=row.name)),
        Column(phrase("Status"), lambda row: state(row).text, state, "short"),
        Column(phrase("Days"), days, kind="short"),
        Column(phrase("Missing days"), lambda row: some(list(map(local, row.gaps))) or None),
        number(phrase("Pages"), lambda row: row.pages),
        number(phrase("Rows by query"), lambda row: row.queries.rows if row.queries else None),
    ]
    return Table("sources", health, columns)
