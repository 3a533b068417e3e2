"""Test and control groups for a change that is still to be made. Nothing is stored in the database."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tracker.app.plan import every_page, proposal_of
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.errors import FileError, UsageError, did_you_mean
from tracker.hypotheses.design import set_up
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.live.noticed import unrecorded_pages
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.request import HypothesisInput as HypothesisInput, NewHypothesis, pages_matching
from tracker.learning.checks.off_limits import OffLimits
from tracker.metrics import IMPRESSIONS, RANK
from tracker.next_steps import Field
from tracker.pages import section_of
from tracker.phrases import phrase
from tracker.stats.arrays import filled, mean
from tracker.stats.model.controls import mean_weeks
from tracker.stats.panel import Panel, cut, days_of
from tracker.stats.randomization import balanced_halves
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

_WEEKS = 8
_LEAST_PAGES = 4


@dataclass(frozen=True)
class Split:
    test: list[str]
    control: list[str]
    seed: int
    metric: str
    balanced_on: str
    test_per_day: float
    control_per_day: float
    window_days: int
    detectable_lift: float | None
    in_open_tests: list[str]
    without_traffic: list[str]
    excluded: list[str]
    test_file: Path | None = None
    control_file: Path | None = None


def split(
    project: Project, request: HypothesisInput, sections: Sequence[str], seed: int, out: Path | None
) -> Split:
    if not sections and not request.pages:
        raise UsageError(
            phrase(
                "Name the pages to split: a section such as /blog, a * pattern, or {field}.",
                field=Field("pages_file"),
            ),
            field="section",
        )
    with reading(project) as tx:
        pages = [*request.pages, *(page for section in sections for page in _pages_in(tx, section))]
        context, proposal = MeasureContext(tx), proposal_of(tx, replace(request, pages=pages))
        frame, site = every_page(context, proposal)
        groups = _halves(context, proposal, frame, cut(site, sorted(proposal.pages)), seed)
    return _written(groups, out) if out else groups


def _halves(context: MeasureContext, proposal: NewHypothesis, frame: Frame, panel: Panel, seed: int) -> Split:
    if frame.metric == RANK and (shown := context.traffic.pages(frame.volume)):
        # The weights of rank are no count of anything, so the halves are balanced on impressions.
        panel = replace(panel, weights=cut(shown, panel.pages, days_of(panel)).values)
    weeks = np.maximum(mean_weeks(panel.volumes, panel.values.shape[1], _WEEKS), 0)
    names, per_day = np.array(panel.pages), filled(mean(weeks))
    unrecorded = unrecorded_pages(context.tx, context.hypotheses, context.tx.today)
    is_taken = np.isin(names, [*_pages_in_open_tests(context.hypotheses), *unrecorded])
    is_excluded = np.array(list(map(OffLimits.of(context.tx).excludes, panel.pages))) & ~is_taken
    is_free = ~is_taken & ~is_excluded & (per_day > 0)
    if is_free.sum() < _LEAST_PAGES:
        raise UsageError(
            phrase(
                "A split needs {least} pages with recent traffic and no open test, and these have {count}. "
                "Choose a larger section.",
                least=_LEAST_PAGES,
                count=is_free.sum(),
            ),
            field="section",
        )
    is_tested = balanced_halves(weeks[:, is_free], seed)
    test, control = np.flatnonzero(is_free)[is_tested], np.flatnonzero(is_free)[~is_tested]
    design = replace(proposal, pages=tuple(names[test].tolist()), controls=tuple(names[control].tolist()))
    trial = set_up(context.traffic, design, frame, context.tx.today, context.hypotheses)
    return Split(
        test=list(design.pages),
        control=list(design.controls),
        seed=seed,
        metric=frame.metric,
        balanced_on=frame.metric if panel.weights is None else IMPRESSIONS,
        test_per_day=float(per_day[test].sum()),
        control_per_day=float(per_day[control].sum()),
        window_days=proposal.window_days,
        detectable_lift=trial.detectable_lift() if trial else None,
        in_open_tests=names[is_taken].tolist(),
        without_traffic=names[~(is_taken | is_excluded | is_free)].tolist(),
        excluded=names[is_excluded].tolist(),
    )


def _pages_in(tx: Transaction, typed: str) -> list[str]:
    """A pattern is left for the request to expand. A folder that is not a section stands for its pages."""
    if "*" in typed:
        return [typed]
    key = site_for(tx, [typed]).key(typed)
    sections = {page: section_of(page, tx.sections) for page in pages_matching(tx, "*")}
    pages = [page for page, section in sections.items() if section in (typed, key)]
    pages = pages or pages_matching(tx, f"{key}/*")
    if not pages:
        hint = did_you_mean(key, set(sections.values()), phrase("Check its name, or bring in data first."))
        raise UsageError(
            phrase("No known page is in the section {text!r}.{hint}", text=typed, hint=hint), field="section"
        )
    return pages


def _pages_in_open_tests(hypotheses: Iterable[Hypothesis]) -> set[str]:
    """Chosen controls too: changing one would spoil the test that relies on it."""
    tests = (each for each in hypotheses if each.status in (Status.PLANNED, Status.RUNNING))
    return {page for each in tests for page in (*each.touched_pages, *each.controls)}


def _written(groups: Split, folder: Path) -> Split:
    test, control = folder / "test.txt", folder / "control.txt"
    texts = {test: "\n".join([*groups.test, ""]).encode(), control: "\n".join([*groups.control, ""]).encode()}
    for file, text in texts.items():
        if file.exists() and file.read_bytes() != text:
            raise FileError(
                phrase(
                    "{file} holds another split. Give {field} a new folder, or remove the file.",
                    file=file,
                    field=Field("out"),
                ),
                field="out",
            )
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        file.write_bytes(text)
    return replace(groups, test_file=test, control_file=control)
