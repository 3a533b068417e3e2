"""``tracker attempt``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Typer

from tracker.cli import options
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.errors import BlockedError

if TYPE_CHECKING:
    from tracker.app.attempts import Clearance

app = Typer()
attempt = Typer(
    help="""Keep a journal of quick attempts, on any task.

    Example: tracker attempt check --task "fix the sitemap" --tried "clear the cache"
    """
)
app.add_typer(attempt, name="attempt")

_Task = Annotated[str, option("TEXT", "The goal, named the same way each time.", "--task")]
_Tried = Annotated[str, option("TEXT", "The change, in a sentence.", "--tried", "--plan")]


@command(attempt, acts=True)
def add(
    call: Call,
    task: _Task,
    tried: _Tried,
    result: Annotated[str, option("WORD", "failed, partial or solved.", "--result", "--outcome")],
    lesson: Annotated[str, option("TEXT", "What the next attempt should know.")],
    observed: Annotated[str | None, option("TEXT", "What happened, such as the error.")] = None,
    cost: Annotated[float | None, option("USD", "What the model cost.")] = None,
) -> None:
    """Record what was tried, the result and the lesson.

    An attempt past the cap that solves nothing is recorded too, and exits with 3.

    Example: tracker attempt add --task "fix the sitemap" --tried "clear the cache" --result failed
    --lesson "The sitemap is not cached"
    """
    from tracker.app import attempts

    given = attempts.AttemptInput(
        task=task, tried=tried, outcome=result, lesson=lesson, observed=observed, cost=cost
    )
    recorded = attempts.record(call.project, given)
    solved = recorded.attempt.outcome == attempts.AttemptOutcome.SOLVED
    state = "The task is solved." if solved else f"Attempts left on this task: {recorded.attempts_left}."
    call.show(recorded.record, [f"Recorded attempt {recorded.attempt.id}. {state}"], recorded.warnings)
    if recorded.past_cap:
        raise Exit(BlockedError.exit_status)


@command(attempt, acts=True)
def check(call: Call, task: _Task, tried: _Tried) -> None:
    """Exit 3 if a plan repeats a failure or passes the cap.

    Example: tracker attempt check --task "fix the sitemap" --tried "clear the cache"
    """
    from tracker.app import attempts

    clearance = attempts.check(call.project, task, tried)
    call.show(clearance, _cleared(clearance))
    if not clearance.allowed:
        raise Exit(BlockedError.exit_status)


@command(attempt, "list")
@command(attempt, default=True)
def list_all(call: Call, task: Annotated[str | None, option("TEXT", "Only this task.")] = None) -> None:
    """List the attempts, oldest first.

    Example: tracker attempt list --task "fix the sitemap"
    """
    from tracker.app.attempts import find_attempts

    found = find_attempts(call.project, task)
    call.show(found, map(str, found) if found else ["No attempts. Record one with `tracker attempt add`."])


@command(attempt, acts=True)
def promote(
    call: Call,
    attempt_id: Annotated[int, Argument(metavar="ID", help="As `tracker attempt list` numbers it.")],
    rule: Annotated[str | None, option("TEXT", "The lesson in more general words.")] = None,
    page: options.Pages = None,
    change: options.Changes = None,
) -> None:
    """Propose an attempt's lesson as a lasting one.

    With --page or --change, `tracker check` shows it for those changes.

    Example: tracker attempt promote 3
    """
    from tracker.app import attempts
    from tracker.cli.views.lessons import headline

    proposed = attempts.promote(call.project, attempt_id, rule=rule, pages=page or (), changes=change or ())
    lesson = proposed.lesson
    waits = lesson.needs_acceptance and not lesson.accepted_by
    next_step = [f"It acts once a listed person runs `tracker lessons accept {lesson.id}`."] if waits else []
    call.show(lesson, [headline(lesson), *next_step], proposed.warnings)


@command(attempt, acts=True)
def reopen(call: Call, task: _Task, why: Annotated[str, option("TEXT", "What has changed.")]) -> None:
    """For a person: allow a capped task more attempts.

    Example: tracker attempt reopen --task "fix the sitemap" --why "The CDN is the cause"
    """
    from tracker.app import attempts

    left = attempts.reopen(call.project, task, why)
    call.show({"task": task, "attempts_left": left}, [f"Reopened. Attempts left on this task: {left}."])


def _cleared(clearance: "Clearance") -> Iterator[str]:
    for finding in clearance.findings:
        yield f"Blocked: {finding.message}"
        yield from (f"  {each}" for each in finding.attempts)
    if not clearance.findings:
        yield f"Go ahead: this is attempt {clearance.attempts_used + 1} of {clearance.max_attempts}."
    if clearance.related:
        yield "Similar attempts that failed:"
        yield from (f"  {each}" for each in clearance.related)
