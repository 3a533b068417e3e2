"""``loop-journal.md`` and ``lessons.md``: the tracker's memory as files, beside what people type there."""

import re
from collections.abc import Iterable, Sequence

from filelock import FileLock

from tracker.app.agents.repository import Repository, read, repository_of, write
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.errors import FileError
from tracker.learning.attempts.journal import Attempt, list_attempts
from tracker.learning.lessons.lifecycle import active_lessons
from tracker.learning.lessons.models import Lesson
from tracker.phrases import Private, phrase
from tracker.reports.render.markdown import escaped

_JOURNAL_HEAD = (
    "# Loop journal",
    "Only ever appended to. `tracker attempt add` writes here, and so can you: `tracker brief` shows both.",
)
_BEGIN = "<!-- tracker: active lessons. This part is rewritten; type your own outside it. -->"
_END = "<!-- tracker: end of active lessons -->"
# It never spans two openings, so a lost closing line cannot take the user's text with it.
_OUR_LESSONS = re.compile(
    rf"(?:\r?\n)?{re.escape(_BEGIN)}(?:(?!{re.escape(_BEGIN)}).)*?{_END}(?:\r?\n)?", re.DOTALL
)


def refresh(project: Project) -> list[str]:
    """Bring the project's repository, if it has one, level with the database.

    The database already holds everything and the next refresh catches up, so a failure is only a warning.
    """
    try:
        if repository := repository_of(project.config.folder):
            bring_up_to_date(repository, project)
    except (OSError, FileError) as error:
        cause = error.message if isinstance(error, FileError) else Private(str(error), error.strerror or "")
        return [phrase("The agent's notes in .claude are behind: {cause}", cause=cause)]
    return []


def bring_up_to_date(repository: Repository, project: Project) -> None:
    with FileLock(repository.lock):
        with reading(project) as tx:
            attempts, lessons = list_attempts(tx), active_lessons(tx)
        _append_attempts(repository, attempts)
        text, ours = read(repository.lessons), _lessons_part(lessons)
        found = _OUR_LESSONS.search(text)
        start, end = found.span() if found else (len(text), len(text))
        write(repository.lessons, text[:start] + ("\n" if start else "") + ours + text[end:])


def withdraw(repository: Repository) -> None:
    """Take out the lessons, and a journal in which nothing was ever entered."""
    text = read(repository.lessons)
    if rest := _OUR_LESSONS.sub("", text):
        write(repository.lessons, rest)
    elif text:
        repository.lessons.unlink()
    if read(repository.journal).split() == " ".join(_JOURNAL_HEAD).split():
        repository.journal.unlink()


def typed_entries(repository: Repository, attempts: Iterable[Attempt]) -> list[str]:
    """What the journal holds that this database did not write: notes, or another clone's attempts."""
    known = {entry[0]: entry for entry in (_JOURNAL_HEAD, *map(_entry, attempts))}
    typed, written = [], list[str]()
    for line in map(str.strip, read(repository.journal).splitlines()):
        written = list(known.get(line, written))
        if line in written:
            written.remove(line)
            line = ""
        typed.append(line)
    return _passages("\n".join(typed))


def typed_lessons(repository: Repository) -> list[str]:
    return _passages(_OUR_LESSONS.sub("\n\n", read(repository.lessons)))


def _append_attempts(repository: Repository, attempts: Iterable[Attempt]) -> None:
    text = read(repository.journal)
    present = set(map(str.strip, text.splitlines()))
    missing = [entry for entry in map(_entry, attempts) if entry[0] not in present]
    with repository.journal.open("a", encoding="utf-8") as file:
        if not text:
            file.write("\n\n".join(_JOURNAL_HEAD) + "\n")
        elif missing and not text.endswith("\n"):
            file.write("\n")
        file.writelines("\n".join(("", heading, "", *lines, "")) for heading, *lines in missing)


def _entry(attempt: Attempt) -> tuple[str, ...]:
    """The heading is how an entry is recognised. Its time tells it from the same number in another clone."""
    fields = {
        "Task": attempt.task,
        "Tried": attempt.tried,
        "Result": attempt.outcome,
        "Observed": attempt.observed,
        "Lesson": attempt.lesson,
        "By": attempt.who,
    }
    return (f"## Attempt {attempt.id}, {attempt.at:%Y-%m-%d %H:%M:%S} UTC", *_bullets(fields))


def _lessons_part(lessons: Sequence[Lesson]) -> str:
    lines = [_BEGIN, "", "# Active lessons", ""]
    for lesson in lessons:
        fields = {
            "Rule": lesson.rule,
            "Scope": lesson.scope.description,
            "Event": lesson.event,
            "Cause": lesson.cause,
            "Boundary": lesson.boundary,
            "Check": lesson.check,
            "Accepted by": lesson.accepted_by,
        }
        lines += [f"## Lesson {lesson.id} ({lesson.effect})", "", *_bullets(fields), ""]
    return "\n".join([*lines, *([] if lessons else ["None yet.", ""]), _END, ""])


def _bullets(fields: dict[str, str | None]) -> list[str]:
    return [f"- {label}: {escaped(' '.join(text.split()))}" for label, text in fields.items() if text]


def _passages(markdown: str) -> list[str]:
    """One line for each section under a subheading, and for each paragraph or list item outside one."""
    text = markdown.encode(errors="surrogateescape").decode("utf-8-sig", errors="replace").replace("\r", "")
    passages = []
    for section in re.split(r"^(?=#+ )|\n{4,}", text, flags=re.MULTILINE):
        passages += (
            [section] if section.startswith("##") else re.split(r"\n\n|^[-*] ", section, flags=re.MULTILINE)
        )
    return [line for passage in passages if (line := " ".join(passage.split()).lstrip("# "))]
