"""What the live site showed, and when Google had last crawled it."""

from datetime import date
from typing import Any

from sqlmodel import JSON, Field

from tracker.store.tables import TableModel


class SnapshotRow(TableModel, table=True):
    """Only appended to."""

    __tablename__ = "snapshot"

    id: int = Field(default=None, primary_key=True)
    page_id: int = Field(foreign_key="page.id", index=True)
    taken_on: date
    state: Any = Field(sa_type=JSON)


class CrawlRow(TableModel, table=True):
    """Only appended to. Google tells only its latest crawl, so each answer is kept."""

    __tablename__ = "crawl"

    id: int = Field(default=None, primary_key=True)
    page_id: int = Field(foreign_key="page.id", index=True)
    asked_on: date
    crawled_on: date | None = None
