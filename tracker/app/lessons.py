"""Propose lessons and decide on them. An agent's notes are brought level after each."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Concatenate, NamedTuple

from pydantic import ValidationError

from tracker.app.agents import notes
from tracker.app.project import Project
from tracker.app.transactions import P, decides, reads, write
from tracker.errors import FileError, UsageError, did_you_mean
from tracker.hypotheses.load import list_hypotheses
from tracker.learning.lessons import lifecycle
from tracker.learning.lessons.drafts import PARTS, Draft, card_from
from tracker.learning.lessons.lifecycle import get_lesson, list_lessons
from tracker.learning.lessons.models import Lesson
from tracker.learning.lessons.replay import Caught as Caught, Replay as Replay, replay
from tracker.learning.review import lessons_awaiting
from tracker.phrases import phrase
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction

find_lessons = reads(list_lessons)
find_lesson = reads(get_lesson)


@dataclass(frozen=True)
class Proposed:
    lesson: Lesson
    is_new: bool
    replay: Replay
    warnings: tuple[str, ...]


class Decided(NamedTuple):
    lesson: Lesson
    warnings: list[str]


def propose_lesson(project: Project, draft: Draft, *, warn_of_blanks: bool = True) -> Proposed:
    """Anyone may. One that blocks, or touches money or access, then waits for a listed person."""

    def propose(tx: Transaction) -> Proposed:
        adopt_site(tx, draft.pages)
        card = card_from(tx, draft)
        repeat = lifecycle.find_repeat(tx, card)
        lesson = get_lesson(tx, repeat or lifecycle.propose(tx, card))
        clashes = (item for item in lessons_awaiting(tx) if item.kind != "proposed_lesson")
        warnings: list[str] = [clash.message for clash in clashes if lesson.id in clash.ids]
        if warn_of_blanks and (blanks := [PARTS[part] for part in draft.blanks if not getattr(lesson, part)]):
            warnings.append(
                phrase("The card gives no {blanks}, which will make it harder to judge later.", blanks=blanks)
            )
        return Proposed(lesson, not repeat, replay(tx, lesson, list_hypotheses(tx)), tuple(warnings))

    proposed = write(project, propose)
    return replace(proposed, warnings=(*proposed.warnings, *notes.refresh(project)))


def read_draft(file: Path | None, given: Mapping[str, object]) -> Draft:
    """A card's TOML file, if there is one, with whatever is ``given`` laid over it."""
    try:
        written = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file else {}
    except ValueError as error:
        raise FileError(
            phrase("{file} is not valid TOML in UTF-8: {error}. Mend that line.", file=file, error=error)
        ) from None
    try:
        return Draft.model_validate(written | {key: value for key, value in given.items() if value})
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if key in Draft.model_fields:
            raise UsageError(
                phrase("The lesson's `{key}`: {msg}.", key=key, msg=fault["msg"]), field=key
            ) from None
        hint = did_you_mean(key, Draft.model_fields, phrase("Use {choices}.", choices=Draft.model_fields))
        raise FileError(
            phrase("{file}: `{key}` is no part of a lesson.{hint}", file=file, key=key, hint=hint)
        ) from None


@reads
def replay_lessons(tx: Transaction, lesson_id: int | None) -> list[Replay]:
    """One lesson, or all that act or wait."""
    history = list_hypotheses(tx)
    if lesson_id is not None:
        return [replay(tx, get_lesson(tx, lesson_id), history)]
    return [replay(tx, lesson, history) for lesson in list_lessons(tx) if lesson.live]


def _decision(
    step: Callable[Concatenate[Transaction, int, P], None],
) -> Callable[Concatenate[Project, int, P], Decided]:
    def use_case(project: Project, lesson_id: int, /, *args: P.args, **kwargs: P.kwargs) -> Decided:
        decides(step)(project, lesson_id, *args, **kwargs)
        return Decided(find_lesson(project, lesson_id), notes.refresh(project))

    return use_case


def accept(project: Project, lesson_id: int, /, why: str | None) -> Decided:
    return _decision(lifecycle.accept)(project, lesson_id, why, signed_in=project.role is not None)


reject = _decision(lifecycle.reject)
retire = _decision(lifecycle.retire)
merge = _decision(lifecycle.merge)
