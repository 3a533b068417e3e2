"""Rows by day, page and search query."""

from datetime import date

from sqlmodel import Field

from tracker.store.tables import TableModel


class QueryTextsRow(TableModel, table=True):
    """The texts of the queries numbered from ``first_id`` on, as a compressed JSON list."""

    __tablename__ = "query_texts"

    first_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    packed: bytes


class QueryDayRow(TableModel, table=True):
    """A source's day. One that is dropped stays, empty, for its revision."""

    __tablename__ = "query_day"

    source: str = Field(primary_key=True)
    day: date = Field(primary_key=True)
    revision: int
    site_coverage: int  # Of the pages that are not listed in ``packed``.
    pages: int
    rows: int
    packed: bytes  # Last, so that SQLite reads the other columns without it.


class OverwrittenQueriesRow(TableModel, table=True):
    """A source's day as it was before an import."""

    __tablename__ = "overwritten_queries"

    id: int = Field(default=None, primary_key=True)
    entry_id: int = Field(default=None, foreign_key="journal.id")
    source: str
    day: date
    packed: bytes | None  # None once another writer has changed the day.
