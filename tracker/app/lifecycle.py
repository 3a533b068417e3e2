"""The steps that people take on a hypothesis, each in one transaction."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from tracker.app.check import recheck, refuse_new_blocks
from tracker.app.measure import measure
from tracker.app.project import Project, Role
from tracker.app.retries import was_started
from tracker.app.transactions import reads, write_and_read
from tracker.days import Span
from tracker.errors import UsageError
from tracker.hypotheses import corrections, lifecycle
from tracker.hypotheses.corrections import Amendment as Amendment
from tracker.hypotheses.load import get_hypothesis, hypothesis_row
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.resolve import resolve as decide
from tracker.hypotheses.models import LEAST_INTERIM_DAYS, Hypothesis, StartedHypothesis, Status
from tracker.next_steps import Step
from tracker.phrases import phrase
from tracker.stats.panel import days_of
from tracker.store.transaction import Transaction


def open_steps(project: Project, test: Hypothesis) -> list[Step]:
    """Those that its state allows, and that the role of whoever asks does."""
    is_live = test.changed_on is not None and not (test.voided_on or test.reverted_on)
    is_open = test.is_open and not test.result_seen
    may_correct = project.may(Role.APPROVER) or not test.result_seen
    allowed = {
        "start": test.status == Status.PLANNED,
        "resolve": test.is_doubted and project.may(Role.APPROVER),
        "extend": is_open and test.status != Status.WAITING and not test.follows,
        "revert": is_live and not test.follows,
        "keep": is_live and (test.results or test.alarm) and not test.kept_on,
        "follow-up": test.status == Status.MEASURED,
        "amend": not (test.voided_on or test.follows),
        "cancel": is_open and not test.results,
        "void": may_correct and not test.voided_on,
    }
    steps = [Step(action, test.id) for action, is_allowed in allowed.items() if is_allowed]
    if test.overdue and test.results and not test.is_doubted and project.may(Role.APPROVER):
        steps.append(Step("resolve", test.id, discard=True))
    if may_correct and (test.dropped or test.kept_on):
        steps.append(Step("amend", test.id, restore=True))
    return steps if project.may(Role.EDITOR) else []


def start(
    project: Project, hypothesis_id: int, on: date | None, *, may_be_retry: bool = False
) -> tuple[Hypothesis, list[str]]:
    def step(tx: Transaction) -> list[str]:
        if may_be_retry and was_started(tx, hypothesis_id, on):
            return []
        lifecycle.start(tx, hypothesis_id, on)
        return [finding.message for finding in recheck(tx, hypothesis_id)]

    return write_and_read(
        project, step, lambda context, warnings: (get_hypothesis(context.tx, hypothesis_id), warnings)
    )


def cancel(project: Project, hypothesis_id: int, why: str | None) -> Hypothesis:
    def step(tx: Transaction) -> None:
        lifecycle.cancel(tx, hypothesis_id, why, _log_lift_so_far(tx, hypothesis_id))
        if get_hypothesis(tx, hypothesis_id).result_seen:  # And then withdrawn, with its data.
            project.require_approver(phrase("This test has had a result."))

    return _step(project, hypothesis_id, step)


def note(project: Project, hypothesis_id: int, text: str) -> Hypothesis:
    return _step(project, hypothesis_id, lambda tx: lifecycle.note(tx, hypothesis_id, text))


def extend(project: Project, hypothesis_id: int, window_days: int) -> Hypothesis:
    return _step(project, hypothesis_id, lambda tx: lifecycle.extend(tx, hypothesis_id, window_days))


def revert(project: Project, hypothesis_id: int, on: date | None, why: str | None) -> Hypothesis:
    def step(tx: Transaction) -> None:
        test = get_hypothesis(tx, hypothesis_id)
        lifecycle.revert(tx, hypothesis_id, on, why)
        if (test.results or test.holds) and test.remeasure_on and (on or tx.today) <= test.remeasure_on:
            project.require_approver(
                phrase("A revert inside the window takes the result from its rule."), "on"
            )

    return _step(project, hypothesis_id, step)


def keep(project: Project, hypothesis_id: int, why: str) -> Hypothesis:
    return _step(project, hypothesis_id, lambda tx: lifecycle.keep(tx, hypothesis_id, why))


def void(project: Project, hypothesis_id: int, why: str) -> Hypothesis:
    _require_person_once_seen(project, hypothesis_id)
    return _step(project, hypothesis_id, lambda tx: corrections.void(tx, hypothesis_id, why))


def amend(project: Project, hypothesis_id: int, typed: Amendment, reason: str) -> tuple[Hypothesis, bool]:
    """The record, measured again at once where that is due, and whether anything was different."""
    if typed != Amendment(why=typed.why, before=typed.before, after=typed.after):
        _require_person_once_seen(project, hypothesis_id)

    def step(tx: Transaction) -> bool:
        before = get_hypothesis(tx, hypothesis_id)
        changed = corrections.amend(tx, hypothesis_id, typed, reason)
        refuse_new_blocks(tx, before)
        return changed

    amended, changed = write_and_read(
        project, step, lambda context, changed: (get_hypothesis(context.tx, hypothesis_id), changed)
    )
    if changed and amended.status == Status.WAITING:
        [amended] = measure(project, hypothesis_id).looked_at
    return amended, changed


def _require_person_once_seen(project: Project, hypothesis_id: int) -> None:
    """Correcting a known result can lift a block. Until then, anyone may mend a slip."""
    if reads(get_hypothesis)(project, hypothesis_id).result_seen:
        project.require_person()


def resolve(project: Project, hypothesis_id: int, *, accept: bool, why: str) -> Hypothesis:
    project.require_person()
    return _step(project, hypothesis_id, lambda tx: decide(tx, hypothesis_id, accept=accept, why=why))


def follow_up(project: Project, hypothesis_id: int, at_days: int, window_days: int | None) -> Hypothesis:
    """A window that ends ``at_days`` after the change, as long as the first one unless given."""

    def step(tx: Transaction) -> int:
        days = window_days or min(at_days, hypothesis_row(tx, hypothesis_id).window_days)
        if days > at_days:
            raise UsageError(
                phrase(
                    "A window of {days} days cannot end {at_days} days after the change.",
                    days=days,
                    at_days=at_days,
                ),
                field="window",
            )
        return lifecycle.follow_up(tx, hypothesis_id, days, at_days - days)

    return _step(project, hypothesis_id, step)


def _step(project: Project, hypothesis_id: int, step: Callable[[Transaction], int | None]) -> Hypothesis:
    """A step returns an id if it made another hypothesis."""
    return write_and_read(
        project, step, lambda context, made: get_hypothesis(context.tx, made or hypothesis_id)
    )


def _log_lift_so_far(tx: Transaction, hypothesis_id: int) -> float | None:
    """Never shown. It lets a rule warn when the tests that people stop early lean one way."""
    test = get_hypothesis(tx, hypothesis_id)
    if not (isinstance(test, StartedHypothesis) and (trial := MeasureContext(tx).trial(test, test.frame))):
        return None
    last = min(trial.window.last, days_of(trial.panel).last, tx.today)
    days = len(Span(trial.window.first, last))
    return replace(trial, window_days=days).analyse().effect.log_lift if days >= LEAST_INTERIM_DAYS else None
