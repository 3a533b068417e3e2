"""Choose the next tests. With a ``Work`` at hand, call ``tracker.learning.suggesting.suggest``."""

from collections.abc import Sequence

from tracker.app.project import Project
from tracker.learning.suggesting import suggest
from tracker.learning.suggestions import Suggestion


def next_tests(
    project: Project, limit: int, *, source: str | None = None, changes: Sequence[str] = ()
) -> list[Suggestion]:
    with project.reading() as work:
        return suggest(work, limit, source=source, changes=changes)
