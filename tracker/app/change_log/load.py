"""Load a change log: record its new rows and amend its edited ones, all or none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tracker.app.add import data_warnings
from tracker.app.change_log.check import CheckedRow, LogInput, check_rows
from tracker.app.project import Project
from tracker.app.transactions import write_and_read
from tracker.errors import FileError, ForbiddenError, StateError, UsageError
from tracker.hypotheses import lifecycle
from tracker.hypotheses.corrections import Amendment, amend
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.logged import DESIGN, Said, Sheet
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.next_steps import BLANK, Field, Step
from tracker.sources.files.change_log.rows import LoggedRow
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction

_NAMED_TESTS = 10


@dataclass
class Loaded:
    warnings: list[str]
    new: int = 0
    amended: int = 0
    hypotheses: list[Hypothesis] = field(default_factory=list)


def add_from(project: Project, typed: LogInput) -> Loaded:
    log = typed.read(project)

    def store(tx: Transaction) -> tuple[dict[int, LoggedRow], Loaded]:
        adopt_site(tx, log.addresses)
        checked, sheet = check_rows(tx, typed, log)
        _refuse(checked, typed)
        loaded = Loaded([*log.warnings, *_about_rows(checked)])
        return _store(project, tx, checked, sheet, loaded), loaded

    def read(context: MeasureContext, stored: tuple[dict[int, LoggedRow], Loaded]) -> Loaded:
        rows, loaded = stored
        tests = list_hypotheses(context.tx, list(rows))
        live = [test for test in tests if not test.dropped]
        about_data = [found.message for test in live for found in data_warnings(context, test)]
        warnings = dict.fromkeys([*loaded.warnings, *_next_steps(live, rows), *about_data])
        return replace(loaded, hypotheses=tests, warnings=list(warnings))

    return write_and_read(project, store, read, bulk=True)


def _refuse(checked: Sequence[CheckedRow], typed: LogInput) -> None:
    dry_run = f"{Field('dry_run')} shows how each row is read."
    for each in (each for each in checked if each.stops(typed)):
        way = "" if each.error else f"Mend it, or pass over it with {Field('skip_non_pages')}. "
        raise FileError(
            f"{each.row.file}, row {each.row.number}: {each.problems[0]} {way}{dry_run}", field="from"
        )
    if not any(each.proposal for each in checked):
        raise FileError(
            f"{checked[0].row.file} lists no live, dated change to a page. {dry_run}", field="from"
        )


def _store(
    project: Project, tx: Transaction, checked: Sequence[CheckedRow], sheet: Sheet, loaded: Loaded
) -> dict[int, LoggedRow]:
    """Returns the row of each hypothesis."""
    rows: dict[int, LoggedRow] = {}
    said: dict[int, Said] = {}
    for index, each in enumerate(checked):
        if not each.proposal:
            continue
        row, known = each.row, sheet.matched.get(index)
        if known:
            test = known.test
            said[test] = _amend(project, tx, sheet, index, row, loaded)
        else:
            repeat = lifecycle.find_repeat(tx, each.proposal, even_if_cancelled=True)
            test = repeat or lifecycle.record(tx, each.proposal, row.details.get("author"))
            said[test] = sheet.rows[index]
            loaded.new += not repeat
        if row.note and row.note != (known and known.said.note):
            lifecycle.note(tx, test, row.note)
        rows[test] = row
    if gone := [test for test in sheet.remember(said) if not sheet.tests[test].dropped]:
        loaded.warnings.append(
            f"No longer in this log, and left as recorded: {_listed(gone)}. "
            f"If one was never true, use `{Step('void', gone[0], why=BLANK)}`."
        )
    if twins := sheet.twins():
        loaded.warnings.append(
            f"Also recorded under another kind, which overlaps this log's tests: {_listed(twins)}. "
            f"If each is the same change, use `{Step('void', twins[0], why=BLANK)}`."
        )
    return rows


def _amend(
    project: Project, tx: Transaction, sheet: Sheet, index: int, row: LoggedRow, loaded: Loaded
) -> Said:
    """Returns what to remember of the row. An edit that is refused is tried again at the next load."""
    known, edits = sheet.matched[index], sheet.edits(index)
    # Apart, since the design may be fixed where the rest is not.
    design = {name: edits.pop(name) for name in DESIGN if name in edits}
    said, changed = sheet.as_kept(index), False
    for part in filter(None, (edits, design)):
        try:
            if sheet.tests[known.test].result_seen and part.keys() - {"why", "before", "after"}:
                project.require_person()
            changed |= amend(
                tx, known.test, Amendment(**part), f"Edited in {Path(row.file).name}, row {row.number}"
            )
        except (ForbiddenError, StateError, UsageError) as error:
            loaded.warnings.append(f"The edit in row {row.number} is not applied. {error}")
            said = said.without(part, known.said)
    loaded.amended += changed
    return said


def _about_rows(checked: Sequence[CheckedRow]) -> Iterator[str]:
    for each in checked:
        if each.proposal:
            yield from (f"In row {each.row.number}, {problem}" for problem in each.problems)
        else:
            yield f"Skipped row {each.row.number}: {' '.join(each.problems)}"


def _next_steps(tests: Sequence[Hypothesis], rows: dict[int, LoggedRow]) -> Iterator[str]:
    if unnamed := [test.id for test in tests if test.change == OTHER_KIND]:
        step = Step("amend", unnamed[0], change="KIND", reason=BLANK)
        yield (
            f"Of the kind {OTHER_KIND!r}, which teaches nothing: {_listed(unnamed)}. Name the kind in the "
            f"log and load it again, or use `{step}`. Kinds of your own go in the config's `change_kinds`."
        )
    if undone := [test.id for test in tests if rows[test.id].is_reverted and not test.reverted_on]:
        step = Step("revert", undone[0], on="DATE")
        yield f"The log calls these reverted: {_listed(undone)}. Give each its day, with `{step}`."


def _listed(ids: Sequence[int]) -> str:
    more = f" and {len(ids) - _NAMED_TESTS:,} more" if ids[_NAMED_TESTS:] else ""
    return ", ".join(f"#{each}" for each in ids[:_NAMED_TESTS]) + more
