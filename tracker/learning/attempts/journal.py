"""The journal of attempts: what was tried on a task, how it went, and what that rules out."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from sqlmodel import col, select

from tracker.errors import NotFoundError, UsageError
from tracker.learning.attempts.similarity import key_terms, task_key
from tracker.next_steps import Field, Step
from tracker.store.journal import entries
from tracker.store.tables.learning import AttemptRow
from tracker.store.transaction import Transaction
from tracker.text import printable

MAX_TEXT_CHARS = 4000
_REOPENED = "task_reopened"
_SHOWN_RELATED = 3


class AttemptOutcome(StrEnum):
    FAILED = "failed"
    PARTIAL = "partial"  # It helped, and the task is still open.
    SOLVED = "solved"

    @classmethod
    def read(cls, typed: str) -> "AttemptOutcome":
        word = typed.strip().lower()
        if word in ("fail", "failure"):
            return cls.FAILED
        if word in ("pass", "passed", "success", "succeeded", "worked", "ok"):
            return cls.SOLVED
        if word not in list(cls):
            raise UsageError(
                f"The result must be failed, partial or solved. Put {typed!r} in {Field('observed')}.",
                field="result",
            )
        return cls(word)


@dataclass(frozen=True, kw_only=True)
class AttemptInput:
    """A finished attempt as typed. ``cost`` is the model's, in US dollars."""

    task: str
    tried: str
    outcome: str
    lesson: str
    observed: str | None = None
    cost: float | None = None


@dataclass(frozen=True, kw_only=True)
class Attempt(AttemptInput):
    id: int
    at: datetime
    day: date
    who: str
    outcome: AttemptOutcome
    repeats: int | None
    """The failed attempt that this one made again."""

    def __str__(self) -> str:
        observed = f" ({self.observed})" if self.observed else ""
        return (
            f"Attempt {self.id} on “{self.task}”, {self.day}: {self.tried} → {self.outcome}{observed}."
            f" Lesson: {self.lesson}"
        )


@dataclass(frozen=True)
class Objection:
    code: str
    message: str
    attempts: tuple[Attempt, ...]


@dataclass(frozen=True)
class Clearance:
    """Whether a planned attempt may go ahead. ``related`` failures stop nothing, but are worth reading."""

    allowed: bool
    findings: tuple[Objection, ...]
    related: tuple[Attempt, ...]
    attempts_used: int
    max_attempts: int


def checked(given: AttemptInput) -> AttemptInput:
    if given.cost is not None and not 0 <= given.cost < math.inf:
        raise UsageError("The cost must be an amount of US dollars, such as 0.42.", field="cost")
    return AttemptInput(
        task=required(given.task, "task", "Name the task with {}."),
        tried=required(given.tried, "tried", "Say what was tried with {}."),
        outcome=AttemptOutcome.read(given.outcome),
        lesson=required(given.lesson, "lesson", "An attempt needs a {}: what should the next one know?"),
        observed=_one_line(given.observed or "", "observed") or None,
        cost=given.cost,
    )


def required(text: str, field: str, advice: str) -> str:
    """``advice`` has a place for the field's name."""
    if not (line := _one_line(text, field)):
        raise UsageError(advice.format(Field(field)), field=field)
    return line


def record(tx: Transaction, given: AttemptInput) -> Attempt:
    """Append an attempt that has been ``checked``. What has happened is never refused, even past the cap."""
    repeated = _failure_repeated(list_attempts(tx, given.task), given.tried)
    row = AttemptRow(
        **vars(given), at=tx.now, day=tx.today, who=tx.who, repeats=repeated.id if repeated else None
    )
    tx.session.add(row)
    tx.session.flush()
    attempt = _attempt(row)
    cost = {} if given.cost is None else {"cost": given.cost}
    details = {"attempt": row.id, "task": row.task, "outcome": row.outcome, "repeat": bool(repeated), **cost}
    tx.log("attempt", str(attempt), None, **details)
    return attempt


def list_attempts(tx: Transaction, task: str | None = None) -> list[Attempt]:
    """Oldest first."""
    rows = tx.session.exec(select(AttemptRow).order_by(col(AttemptRow.id)))
    return [_attempt(row) for row in rows if task is None or task_key(row.task) == task_key(task)]


def get_attempt(tx: Transaction, attempt_id: int) -> Attempt:
    for attempt in list_attempts(tx):
        if attempt.id == attempt_id:
            return attempt
    raise NotFoundError(f"There is no attempt {attempt_id}. `{Step('attempt list')}` shows the ids.")


def attempts_used(tx: Transaction, attempts: Sequence[Attempt]) -> Counter[str]:
    """By task key, the attempts since the task was last solved or reopened."""
    reopenings = (entry.details for entry in entries(tx, actions=[_REOPENED]))
    reopened_after = {task_key(details["task"]): details["after"] for details in reopenings}
    used: Counter[str] = Counter()
    for attempt in attempts:
        key = task_key(attempt.task)
        if attempt.outcome == AttemptOutcome.SOLVED:
            del used[key]
        elif attempt.id > reopened_after.get(key, 0):
            used[key] += 1
    return used


def last_attempt(tx: Transaction, task: str) -> Attempt:
    if on_task := list_attempts(tx, task):
        return on_task[-1]
    raise NotFoundError(
        f"There is no attempt on {task!r}. `{Step('attempt list')}` shows the tasks.", field="task"
    )


def reopen(tx: Transaction, task: str, why: str) -> None:
    last = last_attempt(tx, task)
    tx.log(_REOPENED, f"Reopened “{last.task}”: {why}", task=last.task, after=last.id)


def clearance(tx: Transaction, task: str, plan: str) -> Clearance:
    attempts = list_attempts(tx)
    on_task = [past for past in attempts if task_key(past.task) == task_key(task)]
    used, cap = attempts_used(tx, on_task)[task_key(task)], tx.config.agents.max_attempts
    findings = []
    if repeated := _failure_repeated(on_task, plan):
        message = f"This repeats attempt {repeated.id}, which failed. Try something its lesson leaves open."
        findings.append(Objection("repeat", message, (repeated,)))
    if used >= cap:
        message = (
            f"The task is unsolved after {used} of {cap} allowed attempts. Stop, and tell a person what was"
            f" learned. They can allow more with `{Step('attempt reopen')}`."
        )
        findings.append(Objection("cap", message, tuple(on_task[-used:])))
    shown = {attempt.id for finding in findings for attempt in finding.attempts}
    related = [
        past
        for past in attempts
        if past.outcome == AttemptOutcome.FAILED
        and past.id not in shown
        and key_terms(plan).related_to(key_terms(past.tried))
    ]
    return Clearance(not findings, tuple(findings), tuple(related[-_SHOWN_RELATED:]), used, cap)


def _failure_repeated(on_task: Sequence[Attempt], tried: str) -> Attempt | None:
    """The latest attempt at the same thing decides: one that has since worked is no longer ruled out."""
    same = [past for past in on_task if key_terms(tried).same_as(key_terms(past.tried))]
    return same[-1] if same and same[-1].outcome == AttemptOutcome.FAILED else None


def _attempt(row: AttemptRow) -> Attempt:
    return Attempt(**row.model_dump(exclude={"outcome"}), outcome=AttemptOutcome(row.outcome))


def _one_line(text: str, field: str) -> str:
    line = " ".join(printable(text).split())
    if len(line) > MAX_TEXT_CHARS:
        raise UsageError(
            f"{line[:40]!r}… is longer than {MAX_TEXT_CHARS:,} characters. Give its gist.", field=field
        )
    return line
