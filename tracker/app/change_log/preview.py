"""Show how each row of a change log is read, and write the rows as a clean sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from pathlib import Path

from tracker.app.add import unknown_pages
from tracker.app.change_log.check import CheckedRow, LogInput, check_rows
from tracker.app.plan import frame_of
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.errors import UsageError
from tracker.hypotheses.logged import Sheet
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.hypotheses.request import kinds_in
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.reports.export import Table, write_csv
from tracker.sources.files.change_log.columns import CHANGE, DETAILS, OTHER_COLUMNS, PROBLEM, STATUS
from tracker.sources.files.headers import DATE, PAGE


class Outcome(StrEnum):
    NEW = "new"
    KNOWN = "known"
    EDITED = "edited"
    SKIPPED = "skipped"
    REFUSED = "refused"


@dataclass(frozen=True)
class ReadRow:
    row: int
    outcome: Outcome
    hypothesis: int | None
    changed_on: date | None
    pages: Sequence[str]
    change: str
    details: dict[str, str]
    note: str
    edits: list[str]
    problems: list[str]


def preview(project: Project, typed: LogInput, out: Path | None = None) -> tuple[list[ReadRow], list[str]]:
    """With the warnings about the file. Nothing is stored."""
    if out and isinstance(typed.given, Path) and out.resolve() == typed.given.resolve():
        raise UsageError(
            phrase("{field} would replace the log itself. Choose another name.", field=Field("out")),
            field="out",
        )
    log = typed.read(project)
    with reading(project) as tx:
        checked, sheet = check_rows(tx, typed, log)
        context, proposals = MeasureContext(tx), (each.proposal for each in checked if each.proposal)
        unknown = [said for new in proposals for said in unknown_pages(context, new, frame_of(context, new))]
    if out:
        columns = (DATE, PAGE, CHANGE, *DETAILS, OTHER_COLUMNS, STATUS, PROBLEM)
        with project.output_file(out) as file:
            write_csv(Table(columns, map(_clean_cells, checked)), file)
    rows = [_shown(each, typed, sheet, index) for index, each in enumerate(checked)]
    return rows, [*log.warnings, *dict.fromkeys(unknown)]


def _shown(checked: CheckedRow, typed: LogInput, sheet: Sheet, index: int) -> ReadRow:
    row, known = checked.row, sheet.matched.get(index)
    edits = sheet.edits(index) if known else {}
    outcome = Outcome.EDITED if edits else Outcome.KNOWN if known else Outcome.NEW
    return ReadRow(
        row=row.number,
        outcome=Outcome.REFUSED if checked.stops(typed) else outcome if checked.proposal else Outcome.SKIPPED,
        hypothesis=known.test if known else None,
        changed_on=row.changed_on,
        pages=checked.proposal.pages if checked.proposal else row.pages,
        change=_change(checked),
        details=row.details,
        note=row.note,
        edits=list(edits),
        problems=checked.problems,
    )


def _clean_cells(checked: CheckedRow) -> list[object]:
    """What could not be read stays as it was typed."""
    row = checked.row
    return [
        row.changed_on or row.typed[DATE],
        row.pages or row.typed[PAGE],
        _change(checked),
        *(row.details.get(name) for name in DETAILS),
        row.note,
        "skipped" if row.skipped and row.pages else None,
        " ".join(checked.problems),
    ]


def _change(checked: CheckedRow) -> str:
    return "+".join(kinds_in(checked.row.kinds)) or OTHER_KIND
