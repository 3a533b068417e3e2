"""Propose lessons and decide on them, each in one transaction."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from tracker.app.project import Project
from tracker.app.transactions import reading, reads, write
from tracker.errors import FileError, UsageError, did_you_mean
from tracker.hypotheses.load import list_hypotheses
from tracker.learning.lessons import lifecycle
from tracker.learning.lessons.drafts import Draft, card_from
from tracker.learning.lessons.lifecycle import get_lesson, list_lessons
from tracker.learning.lessons.models import Lesson
from tracker.learning.lessons.replay import Replay, replay
from tracker.learning.review import lessons_awaiting
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class Proposed:
    lesson: Lesson
    is_new: bool
    warnings: tuple[str, ...]


def propose_lesson(project: Project, draft: Draft) -> Proposed:
    """Anyone may. One that blocks, or touches money or access, then waits for a listed person."""

    def propose(tx: Transaction) -> tuple[Lesson, bool, list[str]]:
        adopt_site(tx, draft.pages)
        card = card_from(tx, draft)
        repeat = lifecycle.find_repeat(tx, card)
        lesson = get_lesson(tx, repeat or lifecycle.propose(tx, card))
        awaiting = (item for item in lessons_awaiting(tx) if item.kind != "proposed_lesson")
        return lesson, not repeat, [item.message for item in awaiting if lesson.id in item.ids]

    lesson, is_new, clashes = write(project, propose)
    blanks = [part for part in draft.blanks if not getattr(lesson, part)]
    thin = (
        [f"The card gives no {', '.join(blanks)}, which will make it harder to judge later."]
        if blanks
        else []
    )
    return Proposed(lesson, is_new, (*clashes, *thin))


def read_draft(file: Path | None, given: Mapping[str, object]) -> Draft:
    """A card's TOML file, if there is one, with whatever is ``given`` laid over it."""
    try:
        written = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file else {}
    except ValueError as error:
        raise FileError(f"{file} is not valid TOML in UTF-8: {error}. Mend that line.") from None
    try:
        return Draft.model_validate(written | {key: value for key, value in given.items() if value})
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if key in Draft.model_fields:
            raise UsageError(f"The lesson's `{key}`: {fault['msg']}.") from None
        hint = did_you_mean(key, Draft.model_fields) or f" Use {', '.join(Draft.model_fields)}."
        raise FileError(f"{file}: `{key}` is no part of a lesson.{hint}") from None


def decide(project: Project, lesson_id: int, step: Callable[[Transaction], None]) -> Lesson:
    """Take one of ``learning.lessons.steps``. Each can set or lift a block, so it needs a person."""
    project.require_person()
    write(project, step)
    return reads(get_lesson)(project, lesson_id)


def replay_lessons(project: Project, lesson_id: int | None) -> list[Replay]:
    """One lesson, or all that act or wait."""
    with reading(project) as tx:
        history = list_hypotheses(tx)
        if lesson_id is not None:
            return [replay(tx, get_lesson(tx, lesson_id), history)]
        return [replay(tx, lesson, history) for lesson in list_lessons(tx) if lesson.live]
