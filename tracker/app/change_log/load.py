"""Load a change log: record its new rows and amend its edited ones, all or none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tracker.app.add import data_warnings
from tracker.app.change_log.check import CheckedRow, LogInput, check_rows
from tracker.app.project import Project
from tracker.app.transactions import write, write_and_read
from tracker.errors import FileError, ForbiddenError, StateError, UsageError
from tracker.hypotheses import lifecycle
from tracker.hypotheses.corrections import Amendment, amend, void
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.logged import DESIGN, Said, Sheet, forget
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.next_steps import BLANK, Field, Step
from tracker.phrases import join, phrase
from tracker.sources.files.change_log.rows import LoggedRow
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction

_NAMED_TESTS = 10


@dataclass
class Loaded:
    warnings: list[str]
    added: list[int] = field(default_factory=list)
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
        about_data = [found.message for test in live for found in data_warnings(context, test, test.frames)]
        warnings = dict.fromkeys([*loaded.warnings, *_next_steps(live, rows), *about_data])
        return replace(loaded, hypotheses=tests, warnings=list(warnings))

    return write_and_read(project, store, read, bulk=True)


def undo_load(project: Project, loaded: Loaded) -> int:
    """Void the tests that it added, and say how many. What it amended stays, with its history."""

    def undo(tx: Transaction) -> int:
        standing = [test for test in list_hypotheses(tx, loaded.added) if not test.voided_on]
        if any(test.result_seen for test in standing):
            project.require_person()
        for test in standing:
            void(tx, test.id, phrase("The change log that recorded it was taken back."))
        forget(tx, set(loaded.added))
        return len(standing)

    return write(project, undo)


def _refuse(checked: Sequence[CheckedRow], typed: LogInput) -> None:
    dry_run = phrase("{field} shows how each row is read.", field=Field("dry_run"))
    for each in (each for each in checked if each.stops(typed)):
        way = (
            None
            if each.error
            else phrase("Mend it, or pass over it with {field}.", field=Field("skip_non_pages"))
        )
        problem = join([each.problems[0], way, dry_run])
        raise FileError(
            phrase("{file}, row {row}: {problem}", file=each.row.file, row=each.row.number, problem=problem),
            field="from",
        )
    if not any(each.proposal for each in checked):
        raise FileError(
            phrase(
                "{file} lists no live, dated change to a page. {dry_run}",
                file=checked[0].row.file,
                dry_run=dry_run,
            ),
            field="from",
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
            loaded.added += [] if repeat else [test]
        if row.note and row.note != (known and known.said.note):
            lifecycle.note(tx, test, row.note)
        rows[test] = row
    if gone := [test for test in sheet.remember(said) if not sheet.tests[test].dropped]:
        loaded.warnings.append(
            phrase(
                "No longer in this log, and left as recorded: {tests}. If one was never true, use `{step}`.",
                tests=_listed(gone),
                step=Step("void", gone[0], why=BLANK),
            )
        )
    if twins := sheet.twins():
        loaded.warnings.append(
            phrase(
                "Also recorded under another kind, which overlaps this log's tests: {tests}. If each is the "
                "same change, use `{step}`.",
                tests=_listed(twins),
                step=Step("void", twins[0], why=BLANK),
            )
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
                tx,
                known.test,
                Amendment(**part),
                phrase("Edited in {file}, row {row}", file=Path(row.file).name, row=row.number),
            )
        except (ForbiddenError, StateError, UsageError) as error:
            loaded.warnings.append(
                phrase("The edit in row {row} is not applied. {error}", row=row.number, error=error)
            )
            said = said.without(part, known.said)
    loaded.amended += changed
    return said


def _about_rows(checked: Sequence[CheckedRow]) -> Iterator[str]:
    for each in checked:
        if each.proposal:
            yield from (
                phrase("In row {row}, {problem}", row=each.row.number, problem=problem)
                for problem in each.problems
            )
        else:
            yield phrase("Skipped row {row}: {problems}", row=each.row.number, problems=join(each.problems))


def _next_steps(tests: Sequence[Hypothesis], rows: dict[int, LoggedRow]) -> Iterator[str]:
    if unnamed := [test.id for test in tests if test.change == OTHER_KIND]:
        step = Step("amend", unnamed[0], change="KIND", reason=BLANK)
        yield (
            phrase(
                "Of the kind {kind!r}, which teaches nothing: {tests}. Name the kind in the log and load it "
                "again, or use `{step}`. Kinds of your own go in the config's `change_kinds`.",
                kind=OTHER_KIND,
                tests=_listed(unnamed),
                step=step,
            )
        )
    if undone := [test.id for test in tests if rows[test.id].is_reverted and not test.reverted_on]:
        step = Step("revert", undone[0], on="DATE")
        yield phrase(
            "The log calls these reverted: {tests}. Give each its day, with `{step}`.",
            tests=_listed(undone),
            step=step,
        )


def _listed(ids: Sequence[int]) -> str:
    named = [f"#{each}" for each in ids[:_NAMED_TESTS]]
    if ids[_NAMED_TESTS:]:
        return phrase("{items} and {count:,} more", items=named, count=len(ids) - _NAMED_TESTS)
    return ", ".join(named)
