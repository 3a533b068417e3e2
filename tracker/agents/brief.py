"""What to read before acting, cut to a size budget."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tracker.agents import notes
from tracker.agents.reading_list import (
    Item,
    attempt_items,
    lesson_items,
    rule_items,
    typed_items,
    window_items,
)
from tracker.agents.repository import repository_of
from tracker.app.project import Project
from tracker.config.agents import LEAST_BRIEF_CHARS
from tracker.errors import UsageError
from tracker.learning.attempts import list_attempts
from tracker.store.site import site_for

_HEADINGS = {
    "rules": "Rules:",
    "lessons": "Active lessons:",
    "open_windows": "Open windows (changing these pages now spoils the test):",
    "failed_attempts": "Failed attempts (do not repeat them):",
    "solutions": "What worked:",
    "notes": "Typed into loop-journal.md:",
}


@dataclass(frozen=True)
class Brief:
    sections: Mapping[str, Sequence[Item]]
    left_out: Mapping[str, int]

    @property
    def lines(self) -> list[str]:
        return list(self._lines()) or ["No rules, lessons, open windows or failed attempts to read."]

    @property
    def record(self) -> dict[str, object]:
        shown = {
            name: [{"id": each.id, "text": each.text} for each in items]
            for name, items in self.sections.items()
        }
        return {**shown, "left_out": self.left_out}

    def _lines(self) -> Iterator[str]:
        for name, items in self.sections.items():
            if items:
                yield from (_HEADINGS[name], *(f"- {item.text}" for item in items), "")
        if self.left_out:
            counts = ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in self.left_out.items())
            yield f"Left out to fit: {counts}. See `tracker brief` with --page, --task or a larger --budget."


def brief(
    project: Project, page: str | None = None, task: str | None = None, budget: int | None = None
) -> Brief:
    """``budget`` is in characters of the text, line ends included."""
    budget = project.config.agents.brief_chars if budget is None else budget
    if budget < LEAST_BRIEF_CHARS:
        raise UsageError(f"The budget counts characters, and must be at least {LEAST_BRIEF_CHARS}.")
    repository = repository_of(project.config.folder)
    with project.reading() as work:
        key = None if page is None else site_for(work, [page]).key(page)
        attempts = list_attempts(work)
        failures, solutions = attempt_items(work, attempts, task)
        own_lessons = notes.typed_lessons(repository) if repository else []
        sections: dict[str, Iterable[Item]] = {
            "rules": rule_items(work, key),
            "lessons": [*lesson_items(work, key, task), *typed_items(own_lessons, task)],
            "open_windows": window_items(work, key),
            "failed_attempts": failures,
            "solutions": solutions,
            "notes": typed_items(notes.typed_entries(repository, attempts) if repository else [], task),
        }
        ranked = {name: sorted(items, key=lambda item: -item.weight) for name, items in sections.items()}
    return _fitted(ranked, budget)


def _fitted(sections: Mapping[str, Sequence[Item]], budget: int) -> Brief:
    """Each further item of a section is worth less, so that a long section never crowds out the others."""
    if _size(whole := Brief(sections, {})) <= budget:
        return whole
    counts = Counter({name: len(items) for name, items in sections.items() if items})
    room = budget - _size(Brief({}, counts))
    queue = [
        (item.weight / place, name, item)
        for name, items in sections.items()
        for place, item in enumerate(items, 1)
    ]
    kept: dict[str, list[Item]] = {name: [] for name in sections}
    for _, name, item in sorted(queue, key=lambda entry: -entry[0]):
        needed = len(f"- {item.text}\n") + (0 if kept[name] else len(f"{_HEADINGS[name]}\n\n"))
        if needed <= room:
            kept[name].append(item)
            counts[name] -= 1
            room -= needed
    return Brief(kept, +counts)


def _size(brief: Brief) -> int:
    return sum(len(line) + 1 for line in brief.lines)
