"""Which weekly reports have been written, and what each destination has been sent."""

from datetime import date
from typing import Any

from sqlmodel import JSON, Field

from tracker.store.tables import TableModel


class WeeklyReportRow(TableModel, table=True):
    """``standing`` is the part of the report that history could not give back.

    A row is replaced only if a wrong clock wrote it before its week was over.
    """

    __tablename__ = "weekly_report"

    monday: date = Field(primary_key=True)
    standing: Any = Field(sa_type=JSON)


class DestinationRow(TableModel, table=True):
    """Known by its name in the config. Its address is a secret, and is never stored."""

    __tablename__ = "destination"

    name: str = Field(primary_key=True)
    alerted_through: int  # A journal id.
    reported_through: date  # A Monday.
