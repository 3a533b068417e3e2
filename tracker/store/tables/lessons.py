"""Lesson cards. What became of each one is in the journal."""

from typing import Any

from sqlmodel import JSON, Field

from tracker.store.tables.base import Row


class LessonRow(Row, table=True):
    """Only appended to."""

    __tablename__ = "lesson"

    id: int = Field(default=None, primary_key=True)
    card: Any = Field(sa_type=JSON)
