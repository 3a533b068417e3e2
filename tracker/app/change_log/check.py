"""The rows of a change log, checked against the project. Nothing is written here."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tracker.app.project import Project
from tracker.errors import UsageError
from tracker.hypotheses import logged
from tracker.hypotheses.logged import Said, Sheet
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.hypotheses.request import (
    HypothesisInput,
    NewHypothesis,
    change_of,
    kinds_in,
    pages_matching,
    validate,
)
from tracker.next_steps import Field
from tracker.pages import Site
from tracker.phrases import phrase
from tracker.sources.files.change_log.columns import PROBLEM
from tracker.sources.files.change_log.rows import ChangeLog, LoggedRow, read_log
from tracker.sources.files.models import ReadOptions as ReadOptions, parse_columns as parse_columns
from tracker.sources.files.unpack import Given
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

_OFTEN_PROSE = ("window", "expected", "metric", "source", "moved_from")


@dataclass(frozen=True)
class LogInput:
    given: Given
    options: ReadOptions
    defaults: HypothesisInput
    """What a row leaves out, such as the kind of change, the window or the source."""
    skip_non_pages: bool = False

    def read(self, project: Project) -> ChangeLog:
        own, kinds = self.defaults, project.config.kinds
        if own.pages or own.on or own.planned or own.is_move:
            problem = phrase(
                "With {field}, the file gives the pages and dates. Leave out those options.",
                field=Field("from"),
            )
            raise UsageError(problem, field="from")
        given = change_of(own.changes, kinds).split("+") if own.changes else []
        return read_log(self.given, self.options, kinds, given)


@dataclass(frozen=True)
class CheckedRow:
    row: LoggedRow
    proposal: NewHypothesis | None = None
    """None if it records nothing."""
    error: str | None = None
    """A fault that cannot be passed over."""

    @property
    def problems(self) -> list[str]:
        row = self.row
        return [row.skipped] if row.skipped else list(filter(None, (self.error, *row.faults, *row.remarks)))

    def stops(self, log: LogInput) -> bool:
        """Not at a fault that a dry run has already written beside the row."""
        is_passed_over = log.skip_non_pages or self.row.skipped or self.row.typed.get(PROBLEM)
        return bool(self.error or (self.row.faults and not is_passed_over))


def check_rows(tx: Transaction, typed: LogInput, log: ChangeLog) -> tuple[list[CheckedRow], Sheet]:
    """Rows that tell of one change, as a row for each query does, are joined."""
    site = site_for(tx, log.addresses)
    checked: dict[object, CheckedRow] = {}
    for index, row in enumerate(log.rows):
        each = _checked(tx, site, row, typed)
        new = each.proposal
        key = new and (
            new.changed_on,
            frozenset(new.pages),
            new.change,
            new.sources,
            new.metric,
            new.window_days,
        )
        first = checked.get(key)
        checked[key or index] = _checked(tx, site, first.row.joined_with(each.row), typed) if first else each
    said = {
        index: _said(site, each.row, each.proposal, typed.defaults)
        for index, each in enumerate(checked.values())
        if each.proposal
    }
    return list(checked.values()), Sheet(
        tx, typed.given.name if isinstance(typed.given, Path) else None, said
    )


def _checked(tx: Transaction, site: Site, row: LoggedRow, typed: LogInput) -> CheckedRow:
    if row.skipped:
        return CheckedRow(row)
    if row.changed_on and row.changed_on > tx.today:
        return CheckedRow(replace(row, faults=[phrase("{day} is in the future.", day=row.changed_on)]))
    empty = [page for page in row.pages if "*" in page and not pages_matching(tx, site.key(page))]
    faults = [*row.faults, *(phrase("no known page matches {pattern!r}.", pattern=page) for page in empty)]
    row = replace(row, pages=tuple(page for page in row.pages if page not in empty), faults=faults)
    if not (row.pages and row.changed_on):
        return CheckedRow(row)
    try:
        return CheckedRow(row, validate(tx, _request(row, typed.defaults), site=site))
    except UsageError as error:
        cell = row.details.get(error.field or "", "")
        may_be_a_slip = cell.replace(".", "").isalnum() and not typed.skip_non_pages
        if error.field in _OFTEN_PROSE and cell and not may_be_a_slip:
            return _checked(tx, site, row.with_noted(error.field), typed)
        return CheckedRow(row, error=error.message)


def _request(row: LoggedRow, defaults: HypothesisInput) -> HypothesisInput:
    details: dict[str, Any] = dict(row.details)
    sources = [details.pop("source")] if "source" in details else defaults.sources
    changes = row.kinds or [OTHER_KIND]
    return replace(defaults, pages=row.pages, changes=changes, on=row.changed_on, sources=sources, **details)


def _said(site: Site, row: LoggedRow, proposal: NewHypothesis, defaults: HypothesisInput) -> Said:
    spelled: dict[str, Any] = vars(proposal) | {"window": proposal.window_days}
    return Said(
        on=spelled["changed_on"],
        pages=tuple(sorted(set(map(site.key, row.pages)))),
        change=proposal.change if row.kinds else None,
        label=row.label and "+".join(kinds_in([row.label])),
        details={name: str(spelled[name]) for name in logged.DETAILS if name in row.details},
        sources=tuple(_request(row, defaults).sources),
        row_id=row.typed.get("id"),
        note=row.note,
    )
