"""The steps that people take on a hypothesis, each in one transaction with what it teaches."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from tracker.app.checking import recheck
from tracker.app.project import Project
from tracker.days import Span
from tracker.errors import UsageError
from tracker.hypotheses import lifecycle, resolving
from tracker.hypotheses.baselines import fill_baselines
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.catalog import get_hypothesis, hypothesis_row
from tracker.hypotheses.grids import days_of
from tracker.hypotheses.records import Hypothesis
from tracker.learning.ledger import learn
from tracker.store.work import Work

_LEAST_INTERIM_DAYS = 3


def start(project: Project, hypothesis_id: int, on: date | None) -> tuple[Hypothesis, list[str]]:
    warnings: list[str] = []

    def step(work: Work) -> None:
        lifecycle.start(work, hypothesis_id, on)
        warnings.extend(known.message for known in recheck(work, hypothesis_id))

    return _step(project, hypothesis_id, step), warnings


def cancel(project: Project, hypothesis_id: int, why: str | None) -> Hypothesis:
    def step(work: Work) -> None:
        lifecycle.cancel(work, hypothesis_id, why, _log_lift_so_far(work, hypothesis_id))

    return _step(project, hypothesis_id, step)


def note(project: Project, hypothesis_id: int, text: str) -> Hypothesis:
    return _step(project, hypothesis_id, lambda work: lifecycle.note(work, hypothesis_id, text))


def extend(project: Project, hypothesis_id: int, window_days: int) -> Hypothesis:
    return _step(project, hypothesis_id, lambda work: lifecycle.extend(work, hypothesis_id, window_days))


def revert(project: Project, hypothesis_id: int, on: date | None, why: str | None) -> Hypothesis:
    return _step(project, hypothesis_id, lambda work: lifecycle.revert(work, hypothesis_id, on, why))


def resolve(project: Project, hypothesis_id: int, *, accept: bool, why: str) -> Hypothesis:
    project.require_person()
    return _step(
        project, hypothesis_id, lambda work: resolving.resolve(work, hypothesis_id, accept=accept, why=why)
    )


def follow_up(project: Project, hypothesis_id: int, at_days: int, window_days: int | None) -> Hypothesis:
    """A window that ends ``at_days`` after the change, as long as the first one unless given."""

    def step(work: Work) -> int:
        days = window_days or min(at_days, hypothesis_row(work, hypothesis_id).window_days)
        if days > at_days:
            raise UsageError(f"A window of {days} days cannot end {at_days} days after the change.")
        return lifecycle.follow_up(work, hypothesis_id, days, at_days - days)

    return _step(project, hypothesis_id, step)


def _step(project: Project, hypothesis_id: int, step: Callable[[Work], int | None]) -> Hypothesis:
    with project.reading() as work:
        hypothesis_row(work, hypothesis_id)  # A wrong id must not even create the database.
    with project.writing() as work:
        affected = step(work) or hypothesis_id
        fill_baselines(work, Bench(work).traffic, [affected])
        learn(work)
        return get_hypothesis(work, affected)


def _log_lift_so_far(work: Work, hypothesis_id: int) -> float | None:
    """Never shown. It lets a rule warn when the tests that people stop early lean one way."""
    hypothesis = get_hypothesis(work, hypothesis_id)
    trial = Bench(work).trial(hypothesis, hypothesis.frame) if hypothesis.changed_on else None
    if trial is None:
        return None
    last = min(trial.window.last, days_of(trial.panel).last, work.today)
    days = len(Span(trial.window.first, last))
    return replace(trial, window_days=days).analyse().effect.log_lift if days >= _LEAST_INTERIM_DAYS else None
