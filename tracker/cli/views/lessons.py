"""Lessons as lines of text."""

from collections.abc import Iterable, Iterator, Sequence

from tracker.app.lessons import Caught, Proposed, Replay
from tracker.cli.output import fields, table
from tracker.hypotheses.wording import percent, subject
from tracker.learning.lessons.models import Lesson, LessonStatus

_LISTED_TESTS = 20


def listing(lessons: Iterable[Lesson]) -> Iterator[str]:
    rows = [(each.id, each.status, each.effect, each.scope.description, each.rule) for each in lessons]
    return table(("ID", "STATUS", "EFFECT", "SCOPE", "RULE"), rows)


def headline(lesson: Lesson) -> str:
    states = {
        LessonStatus.ACTIVE: f"active, {lesson.effect}",
        LessonStatus.MERGED: f"merged into lesson {lesson.merged_into}",
    }
    return f"Lesson {lesson.id} ({states.get(lesson.status, lesson.status)}): {lesson.rule}"


def details(lesson: Lesson) -> Iterator[str]:
    yield from _card(lesson)
    if lesson.history:
        yield from ("", "History")
        yield from (f"  {entry.day}  {entry.who}: {entry.message}" for entry in lesson.history)


def proposal(proposed: Proposed, people: Sequence[str]) -> Iterator[str]:
    lesson = proposed.lesson
    first, *rest = _card(lesson)
    yield from (first if proposed.is_new else f"Already recorded as {first}", *rest, "")
    if lesson.condition:
        yield from _history(proposed.replay.would_have_stopped)
    if lesson.status == LessonStatus.ACTIVE:
        yield "It acts from now on."
        return
    reason = "blocks" if lesson.blocks else f"touches {' and '.join(lesson.touches)}"
    yield f"It {reason}, so it acts only once a listed person runs `tracker lessons accept {lesson.id}`."
    if not people:
        yield f'Nobody is listed yet: put people = ["{lesson.author}"] at the top of config.toml.'


def replayed(replay: Replay) -> Iterator[str]:
    yield f"Lesson {replay.id}: {replay.rule}"
    for each in replay.cases:
        demand = "must be stopped" if each.must_stop else "must pass"
        yield f"  {'ok' if each.passed else 'FAILED':<6} {demand}: {each.case}"
    if replay.cases or replay.would_have_stopped:
        yield from (f"  {line}" for line in _history(replay.would_have_stopped))
    else:
        yield "  It has no cases to replay, and has stopped nothing."


def _card(lesson: Lesson) -> Iterator[str]:
    condition = lesson.condition
    yield headline(lesson)
    yield from fields(
        ("Event", lesson.event),
        ("Cause", lesson.cause),
        ("Boundary", lesson.boundary),
        ("Check", lesson.check),
        ("Scope", lesson.scope.description),
        ("Condition", condition and f"{lesson.effect} whenever a change is in the scope"),
        ("Must stop", condition and condition.must_stop),
        ("Must pass", condition and condition.must_pass),
        ("Touches", " and ".join(lesson.touches)),
        ("Source", lesson.source),
        ("Date", lesson.date),
        ("Written by", lesson.author),
        ("Accepted by", lesson.accepted_by),
    )


def _history(caught: Sequence[Caught]) -> Iterator[str]:
    if not caught:
        yield "It would have stopped none of the recorded changes."
        return
    improved = sum(each.verdict == "improved" for each in caught)
    yield f"It would have stopped {len(caught)} of the recorded changes, of which {improved} improved:"
    for each in caught[-_LISTED_TESTS:]:
        lift = "" if each.lift is None else f" {percent(each.lift)}"
        day = f", {each.changed_on}" if each.changed_on else ""
        yield f"  #{each.id} {subject(each.pages, each.change)}{day}: {each.verdict or each.status}{lift}"
    if len(caught) > _LISTED_TESTS:
        yield f"  Those are the latest {_LISTED_TESTS}; `tracker lessons test --json` lists them all."
