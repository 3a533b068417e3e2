"""Read lessons. A lesson's status is whatever its steps in the journal add up to."""

from collections import defaultdict

from sqlmodel import col, select

from tracker.errors import NotFoundError
from tracker.learning.lessons.cards import ZERO_GATE, Card, Lesson, LessonStatus, Step
from tracker.store.coding import decode
from tracker.store.journal import Entry, entries
from tracker.store.tables.lessons import LessonRow
from tracker.store.work import Work

_ENDINGS: dict[str, LessonStatus] = {
    Step.REJECTED: LessonStatus.REJECTED,
    Step.RETIRED: LessonStatus.RETIRED,
    Step.MERGED: LessonStatus.MERGED,
}


def list_lessons(work: Work) -> list[Lesson]:
    """Every lesson ever written, after the built-in one."""
    histories = defaultdict(list)
    for entry in entries(work, actions=list(Step)):
        histories[entry.details["lesson"]].append(entry)
        if entry.action == Step.MERGED:
            histories[entry.details["into"]] += histories[entry.details["lesson"]]
    rows = work.session.exec(select(LessonRow).order_by(col(LessonRow.id)))
    return [ZERO_GATE, *(_lesson(row, histories[row.id]) for row in rows)]


def active_lessons(work: Work) -> list[Lesson]:
    """The written lessons that act."""
    return [each for each in list_lessons(work) if each.status == LessonStatus.ACTIVE and not each.built_in]


def get_lesson(work: Work, lesson_id: int) -> Lesson:
    for lesson in list_lessons(work):
        if lesson.id == lesson_id:
            return lesson
    raise NotFoundError(f"There is no lesson {lesson_id}. `tracker lessons` shows the ids.")


def _lesson(row: LessonRow, history: list[Entry]) -> Lesson:
    card = decode(Card, row.card)
    own = [entry for entry in history if entry.details["lesson"] == row.id]
    accepted_by = next((entry.who for entry in own if entry.action == Step.ACCEPTED), None)
    waiting = card.needs_acceptance and accepted_by is None
    return Lesson(
        **vars(card),
        id=row.id,
        status=_ENDINGS.get(own[-1].action, LessonStatus.PROPOSED if waiting else LessonStatus.ACTIVE),
        accepted_by=accepted_by,
        merged_into=own[-1].details.get("into"),
        history=tuple(sorted(history, key=lambda entry: entry.id)),
    )
