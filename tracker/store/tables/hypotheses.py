"""Hypotheses, what each counts, and what was measured."""

from datetime import date, datetime
from typing import Any

from sqlmodel import JSON, Field

from tracker.store.tables import TableModel


class HypothesisRow(TableModel, table=True):
    __tablename__ = "hypothesis"

    id: int = Field(default=None, primary_key=True)
    fingerprint: str = Field(index=True)  # Of the call that made it, so that a repeat finds it.
    pages: list[str] = Field(sa_type=JSON)
    controls: list[str] = Field(sa_type=JSON)
    moved_from: str | None = None
    change: str
    tag: str | None = None
    before: str | None = None
    after: str | None = None
    why: str | None = None
    expected_lift: float | None = None
    author: str
    added_on: date
    changed_on: date | None = None
    window_days: int
    settle_days: int
    follows: int | None = Field(default=None, foreign_key="hypothesis.id")
    reverted_on: date | None = None
    cancelled_on: date | None = None
    log_lift_when_stopped: float | None = None
    redirects: dict[str, str] | None = Field(default=None, sa_type=JSON)
    repeats: int | None = None
    kept_on: date | None = None
    voided_on: date | None = None


class FrameRow(TableModel, table=True):
    """One way of counting a hypothesis. Its first frame gives the result."""

    __tablename__ = "frame"

    id: int = Field(default=None, primary_key=True)
    hypothesis_id: int = Field(default=None, foreign_key="hypothesis.id", index=True)
    source: str | None = None  # Empty until a source arrives.
    metric: str | None = None  # Empty until that source's default is known.
    filters: dict[str, str] = Field(sa_type=JSON)
    baseline: Any = Field(default=None, sa_type=JSON)
    detectable_lift: float | None = None
    waiting_for: Any = Field(default=None, sa_type=JSON)
    seen_revision: int = -1  # Of the data when the frame was last judged.
    data_revised: bool = False  # Enough to matter, since its result.


class InputsRow(TableModel, table=True):
    """The numbers that a measurement was made from, compressed."""

    __tablename__ = "inputs"

    id: int = Field(default=None, primary_key=True)
    packed: bytes
    curve: Any = Field(default=None, sa_type=JSON)


class MeasurementRow(TableModel, table=True):
    """Only appended to. The latest of a frame counts, and one with no result withdraws the last."""

    __tablename__ = "measurement"

    id: int = Field(default=None, primary_key=True)
    frame_id: int = Field(foreign_key="frame.id", index=True)
    inputs_id: int | None = Field(default=None, foreign_key="inputs.id")
    recorded_at: datetime
    recorded_on: date
    result: Any = Field(sa_type=JSON)
    hold: Any = Field(default=None, sa_type=JSON)


class AlarmRow(TableModel, table=True):
    """Only appended to, in the same way."""

    __tablename__ = "alarm"

    id: int = Field(default=None, primary_key=True)
    frame_id: int = Field(foreign_key="frame.id", index=True)
    recorded_on: date
    alarm: Any = Field(sa_type=JSON)
