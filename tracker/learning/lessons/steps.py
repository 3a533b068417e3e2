"""The steps of a lesson. Each one is appended to the journal, and no card is ever changed."""

from dataclasses import fields

from tracker.errors import StateError, UsageError
from tracker.learning.ledger import list_rules
from tracker.learning.lessons.cards import Card, Lesson, LessonStatus, Step
from tracker.learning.lessons.catalog import get_lesson, list_lessons
from tracker.learning.rules import RuleStatus
from tracker.store.coding import encode
from tracker.store.tables.lessons import LessonRow
from tracker.store.work import Work


def find_repeat(work: Work, card: Card) -> int | None:
    """The live lesson that the very same call made, on whatever day."""
    parts = [part.name for part in fields(Card) if part.name != "date"]
    for lesson in list_lessons(work):
        if lesson.live and all(getattr(lesson, part) == getattr(card, part) for part in parts):
            return lesson.id
    return None


def propose(work: Work, card: Card) -> int:
    row = LessonRow(card=encode(card))
    work.session.add(row)
    work.session.flush()
    work.log(Step.PROPOSED, f"Lesson {row.id}: {card.rule}", lesson=row.id, asks=card.needs_acceptance)
    return row.id


def accept(work: Work, lesson_id: int, why: str | None) -> None:
    """Accepting a lesson that already acts says that it still holds, which settles its review."""
    lesson = live_lesson(work, lesson_id)
    if lesson.needs_acceptance and not work.config.people:
        raise StateError(
            f"Only a person listed in the config can accept lesson {lesson.id}, and it lists nobody. "
            f'Put people = ["{work.who}"] at the top of config.toml.'
        )
    if lesson.accepted_by is None:
        _log(work, Step.ACCEPTED, lesson, "accepted", why)
    if lesson.status == LessonStatus.ACTIVE:
        confirmed = [rule.id for rule in list_rules(work) if rule.status == RuleStatus.CONFIRMED]
        _log(work, Step.KEPT, lesson, "reviewed and kept", why, confirmed_rules=confirmed)


def reject(work: Work, lesson_id: int, why: str | None) -> None:
    lesson = live_lesson(work, lesson_id)
    if lesson.status == LessonStatus.ACTIVE:
        raise StateError(
            f"Lesson {lesson.id} already acts. End it with `tracker lessons retire {lesson.id}`."
        )
    _log(work, Step.REJECTED, lesson, "rejected", why)


def retire(work: Work, lesson_id: int, why: str | None) -> None:
    _log(work, Step.RETIRED, live_lesson(work, lesson_id), "retired", why)


def merge(work: Work, lesson_id: int, into_id: int, why: str | None) -> None:
    """The lesson stops acting, and the other takes on its history."""
    if lesson_id == into_id:
        raise UsageError("A lesson cannot be merged into itself. Give another id to --into.")
    lesson, into = live_lesson(work, lesson_id), live_lesson(work, into_id)
    if not can_replace(work, into, lesson):
        raise StateError(
            f"Lesson {into.id} does not do all that lesson {lesson.id} does. Merge both into an active "
            f"lesson that does, or give that up with `tracker lessons retire {lesson.id}`."
        )
    _log(work, Step.MERGED, lesson, f"merged into lesson {into.id}", why, into=into.id)


def can_replace(work: Work, into: Lesson, lesson: Lesson) -> bool:
    """Whether all that is stopped today would still be stopped after a merge."""
    if lesson.status != LessonStatus.ACTIVE:
        return True
    if into.status != LessonStatus.ACTIVE:
        return False
    return lesson.condition is None or (
        into.condition is not None
        and into.blocks >= lesson.blocks
        and into.scope.includes(lesson.scope, work.config.sections)
    )


def live_lesson(work: Work, lesson_id: int) -> Lesson:
    lesson = get_lesson(work, lesson_id)
    if lesson.built_in:
        raise StateError(f"Lesson {lesson.id} is built in and stays as it is. `tracker resolve` ends a hold.")
    if not lesson.live:
        raise StateError(f"Lesson {lesson.id} is already {lesson.status}. To bring it back, add it anew.")
    return lesson


def _log(work: Work, step: Step, lesson: Lesson, done: str, why: str | None, **details: object) -> None:
    work.log(step, f"Lesson {lesson.id} {done}. {why or ''}".strip(), None, lesson=lesson.id, **details)
