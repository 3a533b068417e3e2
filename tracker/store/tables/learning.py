"""Rules with their histories, lesson cards, and attempts."""

from datetime import date, datetime
from typing import Any

from sqlmodel import JSON, Field

from tracker.store.tables import TableModel


class RuleRow(TableModel, table=True):
    """Only appended to. It ties an id to a scope for life; what the rule says comes from the evidence."""

    __tablename__ = "rule"

    id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    change: str
    tag: str | None = None
    section: str
    source: str
    metric: str


class RuleVersionRow(TableModel, table=True):
    """Only appended to. A rule as it stood after new evidence or a person's decision."""

    __tablename__ = "rule_version"

    id: int = Field(default=None, primary_key=True)
    rule_id: int = Field(foreign_key="rule.id", index=True)
    day: date
    rule: Any = Field(sa_type=JSON)


class RuleDecisionRow(TableModel, table=True):
    """Only appended to."""

    __tablename__ = "rule_decision"

    id: int = Field(default=None, primary_key=True)
    rule_id: int = Field(foreign_key="rule.id", index=True)
    day: date
    who: str
    action: str
    why: str | None = None


class LessonRow(TableModel, table=True):
    """Only appended to."""

    __tablename__ = "lesson"

    id: int = Field(default=None, primary_key=True)
    card: Any = Field(sa_type=JSON)


class AttemptRow(TableModel, table=True):
    """Only appended to."""

    __tablename__ = "attempt"

    id: int = Field(default=None, primary_key=True)
    at: datetime
    day: date  # In the project's time zone.
    who: str
    task: str
    tried: str
    outcome: str
    observed: str | None
    lesson: str
    cost: float | None
    repeats: int | None = Field(foreign_key="attempt.id")
