"""Attempts at tasks whose feedback is immediate."""

from datetime import date, datetime

from sqlmodel import Field

from tracker.store.tables.base import Row


class AttemptRow(Row, table=True):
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
