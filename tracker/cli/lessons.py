"""``tracker lessons``."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from tracker.cli import options
from tracker.cli.call import Call, command
from tracker.cli.options import day_option, option
from tracker.errors import UsageError

if TYPE_CHECKING:
    from tracker.app.lessons import Decided

app = Typer()
group = Typer()
app.add_typer(group, name="lessons")

LessonId = Annotated[int, Argument(metavar="ID", help="The lesson, as `tracker lessons` numbers it.")]


@command(group, "list")
@command(group, default=True)
def list_all(call: Call) -> None:
    """List the lessons that hint, warn or block."""
    from tracker.app.lessons import find_lessons
    from tracker.cli.views.lessons import listing

    found = find_lessons(call.project)
    call.show(found, listing(found))


@command(group)
def show(call: Call, lesson_id: LessonId) -> None:
    """Show a lesson's card and its history.

    Example: tracker lessons show 1
    """
    from tracker.app.lessons import find_lesson
    from tracker.cli.views.lessons import details

    lesson = find_lesson(call.project, lesson_id)
    call.show(lesson, details(lesson))


@command(group, acts=True)
def add(
    call: Call,
    rule: Annotated[str | None, option("TEXT", "What to do from now on.")] = None,
    event: Annotated[str | None, option("TEXT", "What happened.")] = None,
    cause: Annotated[str | None, option("TEXT", "Why it happened.")] = None,
    boundary: Annotated[str | None, option("TEXT", "Where the rule does not hold.")] = None,
    check: Annotated[str | None, option("TEXT", "How to tell that it is followed.")] = None,
    source: Annotated[str | None, option("TEXT", "Where it was learned, such as test 12.")] = None,
    day: Annotated[date | None, day_option("When, if not today.", "--date")] = None,
    page: Annotated[list[str] | None, option("PAGE", "Scope: a page or a * pattern.")] = None,
    section: Annotated[list[str] | None, option("NAME", "Scope: a section, such as /shop.")] = None,
    change: Annotated[list[str] | None, option("KIND", "Scope: a kind of change.")] = None,
    tag: Annotated[str | None, option("TAG", "Scope: changes with this tag.", "--tag")] = None,
    months: Annotated[
        list[str] | None, option("LIST", "Scope: such as 11,12 or nov-jan.", "--months", "--month")
    ] = None,
    since: Annotated[date | None, day_option("Scope: the first day.")] = None,
    until: Annotated[date | None, day_option("Scope: the last day.")] = None,
    metric: Annotated[str | None, option("NAME", "Scope: tests that count this.")] = None,
    window_under: Annotated[str | None, option("DAYS", "Scope: tests with a shorter window.")] = None,
    warn: Annotated[bool, Option("--warn", help="Warn of every change in the scope.")] = False,
    block: Annotated[bool, Option("--block", help="Block them, once a listed person accepts it.")] = False,
    must_stop: Annotated[
        str | None, option("CASE", 'A change it must stop: "PAGE CHANGE DATE", or a test\'s id.')
    ] = None,
    must_pass: Annotated[str | None, option("CASE", "A change it must let through.")] = None,
    touches: Annotated[
        list[str] | None, option("money|access", "Then it too waits for a listed person.")
    ] = None,
    file: Annotated[Path | None, option("FILE", "The card, as TOML.", "--from", "--file")] = None,
) -> None:
    """Propose a lesson.

    Without --warn or --block it is a hint, shown to whoever next makes a change in its scope.

    \b
    Example:
      tracker lessons add --rule "No shop title changes in the peak season" \\
        --event "Clicks fell in Black Friday week" --cause "A slow recrawl" \\
        --boundary "Fixing a typo is fine" \\
        --block --section /shop --change title --months nov-dec \\
        --must-stop "/shop/shoes title 2026-11-20" \\
        --must-pass "/shop/shoes title 2026-03-02"
    """
    from tracker.app.lessons import propose_lesson, read_draft
    from tracker.cli.views.lessons import proposal

    if warn and block:
        raise UsageError("Give --warn or --block, not both.")
    card = {"rule": rule, "event": event, "cause": cause, "boundary": boundary, "check": check}
    where = {"pages": page, "sections": section, "changes": change, "tag": tag, "metric": metric}
    when = {"months": months, "since": since, "until": until, "window_under": window_under}
    condition = {
        "action": "block" if block else warn and "warn",
        "must_stop": must_stop,
        "must_pass": must_pass,
    }
    about = {"source": source, "date": day, "touches": touches}
    draft = read_draft(file, {**card, **where, **when, **condition, **about})
    proposed = propose_lesson(call.project, draft)
    call.show(proposed.lesson, proposal(proposed, call.project.config.people), proposed.warnings)


@command(group, "test")
def replay(
    call: Call, lesson_id: Annotated[int | None, Argument(metavar="ID", help="Only this lesson.")] = None
) -> None:
    """Replay lessons over their cases and the history.

    Exits with 1 if a case fails.
    """
    from tracker.app.lessons import replay_lessons
    from tracker.cli.views.lessons import replayed

    replays = replay_lessons(call.project, lesson_id)
    call.show(replays, (line for each in replays for line in replayed(each)))
    if not all(each.passed for each in replays):
        raise Exit(1)


@command(group, acts=True)
def accept(call: Call, lesson_id: LessonId, why: options.Why = None) -> None:
    """Let a proposed lesson act, or keep one under review.

    Example: tracker lessons accept 1 --by NAME
    """
    from tracker.app import lessons

    _show_decided(call, lessons.accept(call.project, lesson_id, why))


@command(group, acts=True)
def reject(call: Call, lesson_id: LessonId, why: options.Why = None) -> None:
    """Turn down a proposed lesson.

    Example: tracker lessons reject 1 --why "Too broad"
    """
    from tracker.app import lessons

    _show_decided(call, lessons.reject(call.project, lesson_id, why))


@command(group, acts=True)
def retire(call: Call, lesson_id: LessonId, why: options.Why = None) -> None:
    """Stop a lesson from acting. Its history stays.

    Example: tracker lessons retire 1 --why "The shop has moved"
    """
    from tracker.app import lessons

    _show_decided(call, lessons.retire(call.project, lesson_id, why))


@command(group, acts=True)
def merge(
    call: Call,
    lesson_id: LessonId,
    into: Annotated[int, option("ID", "The lesson that stays.")],
    why: options.Why = None,
) -> None:
    """Fold a lesson and its history into another.

    Example: tracker lessons merge 2 --into 1
    """
    from tracker.app import lessons

    _show_decided(call, lessons.merge(call.project, lesson_id, into, why))


def _show_decided(call: Call, decided: "Decided") -> None:
    from tracker.cli.views.lessons import headline

    call.show(decided.lesson, [headline(decided.lesson)], decided.warnings)
