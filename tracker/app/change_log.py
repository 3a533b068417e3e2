"""Record every change of a change log, or none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from tracker.app.add import data_warnings
from tracker.app.project import Project
from tracker.app.transactions import write_and_read
from tracker.errors import FileError, UsageError
from tracker.hypotheses import lifecycle
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.request import HypothesisInput, NewHypothesis, kinds_in, pages_matching, validate
from tracker.next_steps import Field, Step
from tracker.sources.files.change_log import LoggedChange, read_changes
from tracker.sources.files.models import ReadOptions as ReadOptions, parse_columns as parse_columns
from tracker.sources.files.page_lists import listed_pages as listed_pages
from tracker.store.site import adopt_site, site_for
from tracker.store.transaction import Transaction

_TYPO_LIKENESS = 0.8


@dataclass(frozen=True)
class Loaded:
    hypotheses: list[Hypothesis]
    new: int
    warnings: list[str]


def add_from(
    project: Project,
    path: Path,
    options: ReadOptions,
    defaults: HypothesisInput,
    *,
    skip_non_pages: bool = False,
) -> Loaded:
    """``defaults`` gives what a row leaves out, such as the window or the source."""
    if defaults.pages or defaults.changes or defaults.on or defaults.planned or defaults.moved_from:
        raise UsageError(
            f"With {Field('from')}, the file gives the pages, changes and dates. Leave out those options.",
            field="from",
        )
    log, warnings = read_changes(path, options, skip_non_pages=skip_non_pages)
    extra_kinds = _own_kinds(log, project.config.kinds)
    if extra_kinds:
        warnings.append(f"To use {', '.join(extra_kinds)} in `{Step('add')}`, list them in `change_kinds`.")

    def record(tx: Transaction) -> tuple[list[int], int]:
        adopt_site(tx, (page for change in log for page in change.pages))
        changes = _without_empty_patterns(tx, log, warnings) if skip_non_pages else log
        ids, new = [], 0
        for change in changes:
            proposal = _propose(tx, path, change, defaults, extra_kinds)
            repeat = lifecycle.find_repeat(tx, proposal, even_if_cancelled=True)
            ids.append(repeat or lifecycle.record(tx, proposal, change.details.get("author")))
            new += not repeat
        return ids, new

    def loaded(context: MeasureContext, recorded: tuple[list[int], int]) -> Loaded:
        ids, new = recorded
        hypotheses = list_hypotheses(context.tx, ids)
        about_data = [found.message for test in hypotheses for found in data_warnings(context, test)]
        return Loaded(hypotheses, new, list(dict.fromkeys([*warnings, *about_data])))

    return write_and_read(project, record, loaded, bulk=True)


def _own_kinds(changes: Iterable[LoggedChange], known: Sequence[str]) -> list[str]:
    """A log has its own vocabulary. Only what is nearly a known kind is taken for a typo."""
    return [
        kind
        for kind in kinds_in(change.change for change in changes)
        if not (close := get_close_matches(kind, known, cutoff=_TYPO_LIKENESS))
        or (kind not in known and close[0] in kind.split("-"))  # A longer name, such as meta-description.
    ]


def _without_empty_patterns(
    tx: Transaction, changes: Iterable[LoggedChange], warnings: list[str]
) -> list[LoggedChange]:
    site, kept = site_for(tx), []
    for change in changes:
        empty = [page for page in change.pages if "*" in page and not pages_matching(tx, site.key(page))]
        warnings += [f"Skipped row {change.row}: no known page matches {page!r}." for page in empty]
        if pages := tuple(page for page in change.pages if page not in empty):
            kept.append(replace(change, pages=pages))
    return kept


def _propose(
    tx: Transaction, path: Path, change: LoggedChange, defaults: HypothesisInput, extra_kinds: Sequence[str]
) -> NewHypothesis:
    optional = ("tag", "before", "after", "why", "window", "expected", "metric")
    request = replace(
        defaults,
        pages=change.pages,
        changes=[change.change],
        on=change.changed_on,
        sources=[change.details["source"]] if "source" in change.details else defaults.sources,
        **{name: change.details[name] for name in optional if name in change.details},  # type: ignore[arg-type]
    )
    try:
        return validate(tx, request, extra_kinds)
    except UsageError as error:
        raise FileError(f"{path}, row {change.row}: {error}", field="from") from None
