"""Record attempts, and check planned ones against them."""

from dataclasses import dataclass, replace

from tracker.app.project import Project
from tracker.learning import attempts
from tracker.learning.attempts import Account, Attempt, Clearance, Outcome, required


@dataclass(frozen=True)
class Recorded:
    attempt: Attempt
    attempts_left: int
    warnings: tuple[str, ...]


def record(project: Project, account: Account) -> Recorded:
    account = attempts.checked(account)  # Bad input must not even create the database.
    with project.writing() as work:
        attempt = attempts.record(work, account)
        used = attempts.attempts_used(work, attempts.list_attempts(work, attempt.task)).total()
    left = max(0, project.config.agents.max_attempts - used)
    warnings = []
    if attempt.repeats and attempt.outcome == Outcome.FAILED:
        warnings.append(f"This repeats attempt {attempt.repeats}, which failed too. Check before you try.")
    if not left:
        warnings.append("The task is unsolved and at its cap. Stop, and tell a person what was learned.")
    return Recorded(attempt, left, tuple(warnings))


def check(project: Project, task: str, plan: str, override: str | None = None) -> Clearance:
    """A stop is journalled. A person's ``override`` lets the plan through, and lifts a cap for a new round."""
    task = required(task, "Name the task with --task.")
    plan = required(plan, "Say what you plan to try with --tried.")
    if override is not None:
        override = required(override, "--override needs a reason.")
        project.require_person()
    with project.reading() as work:
        clearance = attempts.clearance(work, task, plan)
    if clearance.allowed:
        return clearance
    details = {
        "task": task,
        "codes": [finding.code for finding in clearance.findings],
        "attempts": sorted({each.id for finding in clearance.findings for each in finding.attempts}),
    }
    with project.writing() as work:
        if override:
            work.log(
                attempts.OVERRIDDEN, f"Let through on “{task}”: {plan}. Why: {override}", None, **details
            )
        else:
            work.log("attempt_blocked", f"Stopped on “{task}”: {plan}", None, **details)
    return replace(clearance, allowed=bool(override))
