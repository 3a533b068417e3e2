"""The journal, and small facts about the project."""

from datetime import date, datetime
from typing import Any

from sqlmodel import JSON, Field

from tracker.store.tables import TableModel

PHRASE = "_phrase"
"""Among an entry's details: the template and values of its message."""


class JournalRow(TableModel, table=True):
    """Only appended to."""

    __tablename__ = "journal"

    id: int = Field(default=None, primary_key=True)
    at: datetime
    day: date  # In the project's time zone.
    who: str
    action: str = Field(index=True)
    hypothesis_id: int | None = Field(default=None, foreign_key="hypothesis.id", index=True)
    message: str
    details: dict[str, Any] = Field(sa_type=JSON)


class FactRow(TableModel, table=True):
    __tablename__ = "fact"

    name: str = Field(primary_key=True)
    value: Any = Field(sa_type=JSON)
