"""Record attempts, and check planned ones against them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tracker.app.agents import notes
from tracker.app.lessons import Proposed, propose_lesson
from tracker.app.project import Project
from tracker.app.transactions import decides, reading, reads, write, writing
from tracker.learning.attempts import journal
from tracker.learning.attempts.journal import (
    Attempt,
    AttemptInput as AttemptInput,
    AttemptOutcome as AttemptOutcome,
    Clearance as Clearance,
    required,
)
from tracker.learning.lessons.drafts import Draft
from tracker.store.transaction import Transaction

find_attempts = reads(journal.list_attempts)


@dataclass(frozen=True)
class Recorded:
    attempt: Attempt
    attempts_left: int
    past_cap: bool
    warnings: tuple[str, ...]

    @property
    def record(self) -> dict[str, object]:
        return vars(self.attempt) | {name: value for name, value in vars(self).items() if name != "attempt"}


def record(project: Project, given: AttemptInput) -> Recorded:
    def append(tx: Transaction) -> tuple[Attempt, int]:
        attempt = journal.record(tx, journal.checked(given))
        return attempt, journal.attempts_used(tx, journal.list_attempts(tx, attempt.task)).total()

    attempt, used = write(project, append)
    cap = project.config.agents.max_attempts
    warnings = []
    if attempt.repeats and attempt.outcome == AttemptOutcome.FAILED:
        warnings.append(f"This repeats attempt {attempt.repeats}, which failed too. Check before you try.")
    if used >= cap:
        warnings.append("The task is unsolved and at its cap. Stop, and tell a person what was learned.")
    return Recorded(attempt, max(0, cap - used), used > cap, (*warnings, *notes.refresh(project)))


def check(project: Project, task: str, plan: str) -> Clearance:
    """Only a stop is journalled, so checking in an empty folder leaves it empty."""
    task = required(task, "task", "Name the task with {}.")
    plan = required(plan, "tried", "Say what you plan to try with {}.")
    with reading(project) as tx:
        clearance = journal.clearance(tx, task, plan)
    if not clearance.allowed:
        codes = [finding.code for finding in clearance.findings]
        with writing(project) as tx:
            tx.log("attempt_blocked", f"Stopped on “{task}”: {plan}", task=task, codes=codes)
    return clearance


def promote(
    project: Project, attempt_id: int, *, rule: str | None, pages: Sequence[str], changes: Sequence[str]
) -> Proposed:
    """Propose an attempt's lesson as a lasting one, about its task unless pages or changes are given."""
    with reading(project) as tx:
        attempt = journal.get_attempt(tx, attempt_id)
    draft = Draft(
        rule=rule or attempt.lesson,
        event=f"{attempt.tried} → {attempt.outcome}",
        cause=attempt.observed,
        source=f"attempt {attempt.id}",
        date=attempt.day,
        task=None if pages or changes else attempt.task,
        pages=tuple(pages),
        changes=tuple(changes),
    )
    return propose_lesson(project, draft, warn_of_blanks=False)


@decides
def reopen(tx: Transaction, task: str, why: str) -> int:
    """Give a task a new round of attempts, and return how many. Its failures still rule out repeats."""
    journal.reopen(tx, task, required(why, "why", "Say with {} what makes more attempts worthwhile."))
    return tx.config.agents.max_attempts
