"""Daily numbers, and which days they are known for."""

from datetime import date, datetime

from sqlmodel import JSON, Field, UniqueConstraint

from tracker.store.tables import TableModel


class SourceRow(TableModel, table=True):
    """A source that has delivered data or failed to. Ids follow the order of arrival."""

    __tablename__ = "source"

    id: int = Field(default=None, primary_key=True)
    name: str = Field(unique=True)
    engine: str | None = None
    collected_at: datetime | None = None
    failing_since: datetime | None = None
    failure: str | None = None


class PageRow(TableModel, table=True):
    __tablename__ = "page"

    id: int = Field(default=None, primary_key=True)
    key: str  # Not indexed: a long address would not fit PostgreSQL's index.


class SeriesRow(TableModel, table=True):
    __tablename__ = "series"
    __table_args__ = (UniqueConstraint("source", "segment", "metric"),)

    id: int = Field(default=None, primary_key=True)
    source: str
    segment: str
    metric: str


class MonthRow(TableModel, table=True):
    """A month of all pages. ``store/month_blocks.py`` has the format."""

    __tablename__ = "daily"

    series_id: int = Field(primary_key=True, foreign_key="series.id")
    month: int = Field(primary_key=True)  # YYYYMM
    pages: bytes  # Their ids, ascending, and for each whether any day is known.
    packed: bytes


class CoverageRow(TableModel, table=True):
    """A day that was fetched or imported. ``revision`` rises whenever the day's numbers change."""

    __tablename__ = "coverage"

    series_id: int = Field(primary_key=True, foreign_key="series.id")
    day: date = Field(primary_key=True)
    scope: str
    revision: int


class OverwrittenRow(TableModel, table=True):
    """A month of a series as it was before an import."""

    __tablename__ = "overwritten"

    id: int = Field(default=None, primary_key=True)
    entry_id: int = Field(default=None, foreign_key="journal.id")
    series_id: int = Field(foreign_key="series.id")
    month: int  # YYYYMM
    days: dict[str, str | None] = Field(sa_type=JSON)  # Each changed day's scope. None once changed again.
    packed: bytes  # The pages that had rows, those of them that were written, and their values.
