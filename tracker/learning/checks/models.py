"""One thing that is known about a change, and how much it weighs."""

from dataclasses import dataclass
from enum import StrEnum

from tracker.hypotheses.models import Finding

FAILED_BEFORE = "failed_before"
HARMFUL_RULE = "harmful_rule"
LESSON_BLOCK = "lesson_block"
KNOWN_ERRORS = frozenset((FAILED_BEFORE, HARMFUL_RULE, LESSON_BLOCK))
"""The findings which say that a change repeats a mistake."""


class Level(StrEnum):
    BLOCK = "block"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class CheckFinding(Finding):
    """A finding, with the test, rule or lesson that it comes from."""

    level: Level
    hypothesis_id: int | None = None
    rule_id: int | None = None
    lesson_id: int | None = None

    @property
    def blocks(self) -> bool:
        return self.level == Level.BLOCK

    @property
    def warns(self) -> bool:
        return self.level != Level.NOTE
