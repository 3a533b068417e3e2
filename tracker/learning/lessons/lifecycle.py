"""The steps of a lesson. Each is appended to the journal, and its status is whatever they add up to."""

from collections import defaultdict
from dataclasses import fields

from sqlmodel import col, select

from tracker.errors import NotFoundError, StateError, UsageError, blaming
from tracker.learning.lessons.models import Lesson, LessonCard, LessonStatus, LessonStep, zero_gate_lesson
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import RuleStatus
from tracker.next_steps import Field, Step
from tracker.phrases import join, phrase
from tracker.store.journal import Entry, entries
from tracker.store.json_columns import decode, encode
from tracker.store.tables.learning import LessonRow
from tracker.store.transaction import Transaction

_ENDINGS: dict[str, LessonStatus] = {
    LessonStep.REJECTED: LessonStatus.REJECTED,
    LessonStep.RETIRED: LessonStatus.RETIRED,
    LessonStep.MERGED: LessonStatus.MERGED,
}


def list_lessons(tx: Transaction) -> list[Lesson]:
    """Every lesson ever written, after the built-in one."""
    histories = defaultdict(list)
    for entry in entries(tx, actions=list(LessonStep)):
        histories[entry.details["lesson"]].append(entry)
        if entry.action == LessonStep.MERGED:
            histories[entry.details["into"]] += histories[entry.details["lesson"]]
    rows = tx.session.exec(select(LessonRow).order_by(col(LessonRow.id)))
    return [zero_gate_lesson(), *(_lesson(row, histories[row.id]) for row in rows)]


def active_lessons(tx: Transaction) -> list[Lesson]:
    """The written lessons that act."""
    return [
        lesson for lesson in list_lessons(tx) if lesson.status == LessonStatus.ACTIVE and not lesson.built_in
    ]


def get_lesson(tx: Transaction, lesson_id: int) -> Lesson:
    for lesson in list_lessons(tx):
        if lesson.id == lesson_id:
            return lesson
    raise NotFoundError(
        phrase("There is no lesson {id}. `{step}` shows the ids.", id=lesson_id, step=Step("lessons")),
        field="id",
    )


def _lesson(row: LessonRow, history: list[Entry]) -> Lesson:
    card = decode(LessonCard, row.card)
    own = [entry for entry in history if entry.details["lesson"] == row.id]
    accepted_by = next((entry.who for entry in own if entry.action == LessonStep.ACCEPTED), None)
    waiting = card.needs_acceptance and accepted_by is None
    return Lesson(
        **vars(card),
        id=row.id,
        status=_ENDINGS.get(own[-1].action, LessonStatus.PROPOSED if waiting else LessonStatus.ACTIVE),
        accepted_by=accepted_by,
        merged_into=own[-1].details.get("into"),
        history=tuple(sorted(history, key=lambda entry: entry.id)),
    )


def find_repeat(tx: Transaction, card: LessonCard) -> int | None:
    """The live lesson that the very same call made, on whatever day."""
    parts = [part.name for part in fields(LessonCard) if part.name != "date"]
    for lesson in list_lessons(tx):
        if lesson.live and all(getattr(lesson, part) == getattr(card, part) for part in parts):
            return lesson.id
    return None


def propose(tx: Transaction, card: LessonCard) -> int:
    row = LessonRow(card=encode(card))
    tx.session.add(row)
    tx.session.flush()
    tx.log(
        LessonStep.PROPOSED,
        phrase("Lesson {id}: {rule}", id=row.id, rule=card.rule),
        lesson=row.id,
        asks=card.needs_acceptance,
    )
    return row.id


def accept(tx: Transaction, lesson_id: int, why: str | None, *, signed_in: bool) -> None:
    """Accepting a lesson that already acts says that it still holds, which settles its review."""
    lesson = live_lesson(tx, lesson_id)
    if lesson.needs_acceptance and not (signed_in or tx.config.people):
        raise StateError(
            phrase(
                "Only a person listed in the config can accept lesson {id}, and it lists nobody. Put people "
                '= ["{who}"] at the top of config.toml.',
                id=lesson.id,
                who=tx.who,
            )
        )
    if lesson.accepted_by is None:
        _log(tx, LessonStep.ACCEPTED, lesson, phrase("Lesson {id} accepted.", id=lesson.id), why)
    if lesson.status == LessonStatus.ACTIVE:
        confirmed = [rule.id for rule in list_rules(tx) if rule.status == RuleStatus.CONFIRMED]
        _log(
            tx,
            LessonStep.KEPT,
            lesson,
            phrase("Lesson {id} reviewed and kept.", id=lesson.id),
            why,
            confirmed_rules=confirmed,
        )


def reject(tx: Transaction, lesson_id: int, why: str | None) -> None:
    lesson = live_lesson(tx, lesson_id)
    if lesson.status == LessonStatus.ACTIVE:
        raise StateError(
            phrase(
                "Lesson {id} already acts. End it with `{step}`.",
                id=lesson.id,
                step=Step("lessons retire", lesson.id),
            )
        )
    _log(tx, LessonStep.REJECTED, lesson, phrase("Lesson {id} rejected.", id=lesson.id), why)


def retire(tx: Transaction, lesson_id: int, why: str | None) -> None:
    _log(
        tx, LessonStep.RETIRED, live_lesson(tx, lesson_id), phrase("Lesson {id} retired.", id=lesson_id), why
    )


def merge(tx: Transaction, lesson_id: int, into_id: int, why: str | None) -> None:
    """The lesson stops acting, and the other takes on its history."""
    if lesson_id == into_id:
        raise UsageError(
            phrase("A lesson cannot be merged into itself. Give another id to {field}.", field=Field("into")),
            field="into",
        )
    lesson = live_lesson(tx, lesson_id)
    with blaming("into"):
        into = live_lesson(tx, into_id)
    if not can_replace(tx, into, lesson):
        raise StateError(
            phrase(
                "Lesson {into} does not do all that lesson {id} does. Merge both into an active lesson that "
                "does, or give that up with `{step}`.",
                into=into.id,
                id=lesson.id,
                step=Step("lessons retire", lesson.id),
            ),
            field="into",
        )
    _log(
        tx,
        LessonStep.MERGED,
        lesson,
        phrase("Lesson {id} merged into lesson {into}.", id=lesson.id, into=into.id),
        why,
        into=into.id,
    )


def can_replace(tx: Transaction, into: Lesson, lesson: Lesson) -> bool:
    """Whether all that is stopped today would still be stopped after a merge."""
    if lesson.status != LessonStatus.ACTIVE:
        return True
    if into.status != LessonStatus.ACTIVE:
        return False
    return lesson.condition is None or (
        into.condition is not None
        and into.blocks >= lesson.blocks
        and into.scope.includes(lesson.scope, tx.sections)
    )


def live_lesson(tx: Transaction, lesson_id: int) -> Lesson:
    lesson = get_lesson(tx, lesson_id)
    if lesson.built_in:
        raise StateError(
            phrase(
                "Lesson {id} is built in and stays as it is. `{step}` ends a hold.",
                id=lesson.id,
                step=Step("resolve"),
            )
        )
    if not lesson.live:
        raise StateError(
            phrase(
                "Lesson {id} is already {status}. To bring it back, add it anew.",
                id=lesson.id,
                status=lesson.status,
            )
        )
    return lesson


def _log(
    tx: Transaction, step: LessonStep, lesson: Lesson, done: str, why: str | None, **details: object
) -> None:
    tx.log(step, join([done, why and why.rstrip()]), None, lesson=lesson.id, **details)
