"""Record every change of a change log, or none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from tracker.app.adding import data_warnings
from tracker.app.project import Project
from tracker.errors import FileError, UsageError
from tracker.hypotheses import lifecycle
from tracker.hypotheses.baselines import fill_baselines
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.catalog import list_hypotheses
from tracker.hypotheses.proposals import Proposal, Request, kinds_in, pages_matching, propose
from tracker.hypotheses.records import Hypothesis
from tracker.learning.ledger import learn
from tracker.sources.files.changelog import LoggedChange, read_changes
from tracker.sources.files.options import ReadOptions
from tracker.store.site import adopt_site, site_for
from tracker.store.work import Work

_TYPO_LIKENESS = 0.8


@dataclass(frozen=True)
class Loaded:
    hypotheses: list[Hypothesis]
    new: int
    warnings: list[str]


def add_from(
    project: Project, path: Path, options: ReadOptions, defaults: Request, *, skip_non_pages: bool = False
) -> Loaded:
    """``defaults`` gives what a row leaves out, such as the window or the source."""
    log = read_changes(path, options, skip_non_pages=skip_non_pages)
    warnings = list(log.warnings)
    extra_kinds = _own_kinds(log.changes, project.config.kinds)
    if extra_kinds:
        warnings.append(f"To use {', '.join(extra_kinds)} in `tracker add`, list them in `change_kinds`.")

    def proposals(work: Work) -> list[tuple[Proposal, str | None]]:
        changes = _without_empty_patterns(work, log.changes, warnings) if skip_non_pages else log.changes
        return [(_propose(work, path, each, defaults, extra_kinds), each.author) for each in changes]

    with project.reading() as work:
        proposals(work)  # A bad row must not even create the database.
    with project.writing() as work:
        adopt_site(work, (page for change in log.changes for page in change.pages))
        ids, new = [], 0
        for proposal, author in proposals(work):
            repeat = lifecycle.find_repeat(work, proposal, even_if_cancelled=True)
            ids.append(repeat or lifecycle.record(work, proposal, author))
            new += not repeat
        bench = Bench(work)
        fill_baselines(work, bench.traffic, ids)
        learn(work)
        hypotheses = list_hypotheses(work, ids)
        warnings += [found.message for each in hypotheses for found in data_warnings(bench, each)]
        return Loaded(hypotheses, new, list(dict.fromkeys(warnings)))


def _own_kinds(changes: Iterable[LoggedChange], known: Sequence[str]) -> list[str]:
    """A log has its own vocabulary. Only what is nearly a known kind is taken for a typo."""
    return [
        kind
        for kind in kinds_in(change.change for change in changes)
        if not (close := get_close_matches(kind, known, cutoff=_TYPO_LIKENESS))
        or (kind not in known and close[0] in kind.split("-"))  # A longer name, such as meta-description.
    ]


def _without_empty_patterns(
    work: Work, changes: Iterable[LoggedChange], warnings: list[str]
) -> list[LoggedChange]:
    site, kept = site_for(work), []
    for change in changes:
        empty = [page for page in change.pages if "*" in page and not pages_matching(work, site.key(page))]
        warnings += [f"Skipped row {change.row}: no known page matches {page!r}." for page in empty]
        if pages := tuple(page for page in change.pages if page not in empty):
            kept.append(replace(change, pages=pages))
    return kept


def _propose(
    work: Work, path: Path, change: LoggedChange, defaults: Request, extra_kinds: Sequence[str]
) -> Proposal:
    optional = ("tag", "before", "after", "why", "window", "expected", "metric")
    request = replace(
        defaults,
        pages=change.pages,
        changes=[change.change],
        on=change.changed_on,
        sources=[change.source] if change.source else defaults.sources,
        **{name: value for name in optional if (value := getattr(change, name))},
    )
    try:
        return propose(work, request, extra_kinds)
    except UsageError as error:
        raise FileError(f"{path}, row {change.row}: {error}") from None
