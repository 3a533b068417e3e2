"""Upload exports or a change log, see how they were read, and only then store them."""

import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response
from starlette.datastructures import UploadFile

from tracker.app.add import HypothesisInput
from tracker.app.change_log.check import LogInput
from tracker.app.change_log.load import Loaded, add_from, undo_load
from tracker.app.change_log.preview import Outcome, ReadRow, preview
from tracker.app.ingest.import_files import IMPORT, ReadOptions, import_files, parse_columns
from tracker.app.measure import count_due
from tracker.app.project import Project
from tracker.errors import UsageError
from tracker.hypotheses.wording import pages_named
from tracker.phrases import counted, join, phrase
from tracker.text import printable
from tracker.web.access import Editor
from tracker.web.forms import Done, Form, Posted
from tracker.web.listings import kind_name
from tracker.web.pages.data import data_page
from tracker.web.tables import Badge, Column, Table
from tracker.web.tasks import Task
from tracker.web.visit import SiteVisit

router = APIRouter(prefix="/sites/{site}/data/uploads")

_OPTIONS = (
    "kind",
    "source",
    "page",
    "site",
    "date_order",
    "decimal",
    "column",
    "encoding",
    "skip_non_pages",
    "change",
)
_NAME_LETTERS = 60  # At four bytes each, it still fits a file system's limit.
_ROWS = 100
_OUTCOMES = {
    Outcome.NEW: Badge(phrase("new"), "good"),
    Outcome.KNOWN: Badge(phrase("already recorded")),
    Outcome.EDITED: Badge(phrase("amends a test"), "busy"),
    Outcome.SKIPPED: Badge(phrase("skipped"), "warning"),
    Outcome.REFUSED: Badge(phrase("refused"), "bad"),
}


@dataclass(frozen=True)
class _Upload:
    folder: TemporaryDirectory[str]
    """Removed when the last task about it is forgotten."""
    options: Form
    is_confirmed: bool = False

    @property
    def files(self) -> list[Path]:
        return sorted(Path(self.folder.name).iterdir())

    @property
    def is_log(self) -> bool:
        return self.options.text("kind") == "log"


@router.post("")
def upload(visit: Editor, form: Posted) -> Response:
    def act() -> Done:
        files = form.files("file")
        if not files:
            raise UsageError(phrase("Choose a file first."), field="file")
        if len(files) > 1 and form.text("kind") == "log":
            raise UsageError(phrase("Upload one change log at a time."), field="file")
        return _start(visit, _Upload(_saved(files), _options(form)))

    return visit.submit(form, act, lambda: data_page(visit, form))


@router.get("/{key}")
def shown(visit: Editor, key: str) -> Response:
    return _page(visit, _task(visit, key))


@router.post("/{key}")
def confirm_or_read_again(visit: Editor, key: str, form: Posted) -> Response:
    """Only what has been shown is stored, so options that were edited since lead to another preview."""
    earlier, options = _task(visit, key).about, _options(form)
    upload = _Upload(earlier.folder, options, form.has("confirm") and options == earlier.options)

    def act() -> Done:
        is_put_off = form.has("confirm") and not upload.is_confirmed
        said = phrase("The options had changed, so it was read again. Nothing is stored yet.")
        return replace(_start(visit, upload), message=said if is_put_off else None)

    return visit.submit(form, act, lambda: shown(visit, key))


@router.post("/{key}/undo")
def undo_log(visit: Editor, key: str, form: Posted) -> Response:
    task = _task(visit, key)
    if not isinstance(loaded := task.result, Loaded):
        raise HTTPException(404)

    def act() -> Done:
        voided = undo_load(visit.project, loaded)
        return Done(visit.link("tests"), counted("Voided {n} test.", "Voided {n} tests.", voided))

    return visit.submit(form, act, lambda: _page(visit, task, form))


def _saved(files: list[UploadFile]) -> TemporaryDirectory[str]:
    """Under their own names, which tell a download's parts apart, and a log from other logs."""
    folder = TemporaryDirectory(prefix="tracker-upload-")
    for file in files:
        name = printable(PureWindowsPath(file.filename or "").name)[-_NAME_LETTERS:].lstrip(". ") or "file"
        if (path := Path(folder.name, name)).exists():
            raise UsageError(
                phrase("Two of the files are named {file}. Rename one.", file=name), field="file"
            )
        with path.open("wb") as saved:
            shutil.copyfileobj(file.file, saved)
    return folder


def _options(form: Form) -> Form:
    return Form.of({name: form.typed(name) for name in _OPTIONS})


def _task(visit: SiteVisit, key: str) -> Task:
    return visit.server.tasks.find(visit.site, key, _Upload)


def _start(visit: SiteVisit, upload: _Upload) -> Done:
    def work(task: Task) -> object:
        task.stage = phrase("Storing what was read") if upload.is_confirmed else phrase("Reading the files")
        load: Callable[[Project, _Upload], object] = _load_log if upload.is_log else _load_numbers
        return load(visit.project, upload)

    return Done(visit.link(f"data/uploads/{visit.server.tasks.start(visit.site, upload, work).key}"))


def _load_numbers(project: Project, upload: _Upload) -> object:
    source = upload.options.text("source") or IMPORT
    return import_files(
        project, upload.files, _reading(upload.options), source, dry_run=not upload.is_confirmed
    )


def _load_log(project: Project, upload: _Upload) -> object:
    form = upload.options
    defaults = HypothesisInput(pages=(), changes=form.lines("change"))
    typed = LogInput(upload.files[0], _reading(form), defaults, form.has("skip_non_pages"))
    return add_from(project, typed) if upload.is_confirmed else preview(project, typed)


def _reading(form: Form) -> ReadOptions:
    return ReadOptions(
        page=form.text("page"),
        site=form.has("site"),
        date_order=form.text("date_order"),
        decimal=form.text("decimal"),
        columns=parse_columns(form.lines("column")),
        encoding=form.text("encoding"),
    )


def _page(visit: SiteVisit, task: Task, failed: Form | None = None) -> Response:
    if not task.ended.is_set():
        return visit.page("progress.html", task=task, steps=0, taken=0)
    upload, found = task.about, task.result
    form = failed or replace(upload.options, error=task.error)
    if found and upload.is_confirmed:
        return visit.page("stored.html", form=form, task=task, found=found, due=count_due(visit.project))
    if found and upload.is_log:
        rows, warnings = found
        counts = Counter(row.outcome for row in rows)
        found = {"warnings": warnings, "counts": [(_OUTCOMES[each], count) for each, count in counts.items()]}
        found["can_store"] = Outcome.REFUSED not in counts and counts.keys() != {Outcome.SKIPPED}
        return visit.page("upload.html", form=form, task=task, found=found, rows=_rows(rows))
    return visit.page("upload.html", form=form, task=task, found=found)


def _rows(rows: list[ReadRow]) -> Table[ReadRow]:
    columns: list[Column[ReadRow]] = [
        Column(
            phrase("Pages"),
            lambda row: tuple(row.pages),
            lambda row: pages_named(row.pages) if row.pages else None,
        ),
        Column(phrase("Row"), lambda row: row.row, kind="number"),
        Column(
            phrase("Read as"),
            lambda row: _OUTCOMES[row.outcome].text,
            lambda row: _OUTCOMES[row.outcome],
            "short",
        ),
        Column(phrase("Changed"), lambda row: row.changed_on, kind="short"),
        Column(phrase("Kind"), lambda row: kind_name(row.change), kind="short"),
        Column(phrase("Notes"), lambda row: join(row.problems) or row.details.get("why")),
    ]
    refused_first = sorted(rows, key=lambda row: row.outcome != Outcome.REFUSED)
    return Table("rows", refused_first, columns, _ROWS)
