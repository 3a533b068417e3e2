"""Alarms, redirect maps, corrections, rows by query, and a block for each month."""

from io import BytesIO

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Plain additions, which SQLite makes without rebuilding a table.
    op.add_column("hypothesis", sa.Column("redirects", sa.JSON()))
    op.add_column("hypothesis", sa.Column("repeats", sa.Integer()))
    op.add_column("hypothesis", sa.Column("kept_on", sa.Date()))
    op.add_column("hypothesis", sa.Column("voided_on", sa.Date()))
    op.add_column("frame", sa.Column("data_revised", sa.Boolean(), nullable=False, server_default=sa.false()))
    _add_queries()
    _pack_months()
    op.create_table(
        "alarm",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("frame_id", sa.Integer(), nullable=False),
        sa.Column("recorded_on", sa.Date(), nullable=False),
        sa.Column("alarm", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["frame_id"], ["frame.id"], name=op.f("fk_alarm_frame_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alarm")),
    )
    op.create_index(op.f("ix_alarm_frame_id"), "alarm", ["frame_id"], unique=False)
    _refuse_edits("alarm")
    _mark_repeats()
    op.create_table(
        "overwritten",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("entry_id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("month", sa.Integer(), nullable=False),
        sa.Column("days", sa.JSON(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["entry_id"], ["journal.id"], name=op.f("fk_overwritten_entry_id")),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_overwritten_series_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_overwritten")),
    )
    on_table = "" if op.get_bind().dialect.name == "sqlite" else " ON weekly_report"
    op.execute(f"DROP TRIGGER weekly_report_no_update{on_table}")  # A wrong clock may write a week too early.


def _refuse_edits(table: str) -> None:
    action = "EXECUTE FUNCTION refuse_edit()"
    if op.get_bind().dialect.name == "sqlite":
        action = "BEGIN SELECT RAISE(ABORT, 'history is only appended to'); END"
    for edit in ("update", "delete"):
        op.execute(f"CREATE TRIGGER {table}_no_{edit} BEFORE {edit} ON {table} FOR EACH ROW {action}")


def _mark_repeats() -> None:
    """A later record of the same change by the same count was already no evidence. Now it is marked so."""
    names = ("id", "change", "changed_on", "moved_from", "follows", "cancelled_on", "repeats")
    tests = sa.table("hypothesis", sa.column("pages", sa.JSON), *map(sa.column, names))
    frames = sa.table("frame", *map(sa.column, ("hypothesis_id", "source", "metric")))
    live = tests.c.changed_on.is_not(None), tests.c.follows.is_(None), tests.c.cancelled_on.is_(None)
    query = sa.select(tests, frames).join(frames, frames.c.hypothesis_id == tests.c.id).where(*live)
    first: dict[tuple[object, ...], int] = {}
    for row in op.get_bind().execute(query.order_by(tests.c.id)).all():
        pages = filter(None, (*row.pages, row.moved_from))
        keys = [(row.change, row.changed_on, row.source, row.metric, page) for page in pages]
        if (earliest := min(first.setdefault(key, row.id) for key in keys)) != row.id:
            op.execute(tests.update().where(tests.c.id == row.id).values(repeats=earliest))


def _add_queries() -> None:
    op.create_table(
        "query_texts",
        sa.Column("first_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("first_id", name=op.f("pk_query_texts")),
    )
    op.create_table(
        "query_day",
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("site_coverage", sa.Integer(), nullable=False),
        sa.Column("pages", sa.Integer(), nullable=False),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("source", "day", name=op.f("pk_query_day")),
    )
    op.create_table(
        "overwritten_queries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("entry_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("packed", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["entry_id"], ["journal.id"], name=op.f("fk_overwritten_queries_entry_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_overwritten_queries")),
    )


def _pack_months() -> None:
    """A row for each page's month becomes one for the month, without its zeros or its unknown days."""
    old = sa.table(
        "daily", *map(sa.column, ("series_id", "month", "page_id")), sa.column("packed", sa.LargeBinary)
    )
    connection, months = op.get_bind(), []
    for series_id, month in connection.execute(sa.select(old.c.series_id, old.c.month).distinct()).all():
        query = sa.select(old.c.page_id, old.c.packed).filter_by(series_id=series_id, month=month)
        ids, days = zip(*connection.execute(query.order_by(old.c.page_id)), strict=True)
        grid = np.frombuffer(b"".join(days), "<f8").reshape(len(ids), -1)
        unknown, zero = np.isnan(grid), grid == 0
        mostly_unknown = unknown.sum(axis=0) > zero.sum(axis=0)
        is_own = ~np.where(mostly_unknown, unknown, zero)
        masks = np.packbits(is_own, axis=1, bitorder="little").view("<u4").ravel()
        pages = _saved(np.array(ids, np.uint32), ~unknown.all(axis=1))
        packed = _saved(np.where(mostly_unknown, np.nan, 0.0), masks, grid[is_own])
        months.append({"series_id": series_id, "month": month, "pages": pages, "packed": packed})
    op.drop_table("daily")
    new = op.create_table(
        "daily",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("month", sa.Integer(), nullable=False),
        sa.Column("pages", sa.LargeBinary(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_daily_series_id")),
        sa.PrimaryKeyConstraint("series_id", "month", name=op.f("pk_daily")),
    )
    for row in months:
        connection.execute(new.insert(), row)


def _saved(*arrays: np.ndarray) -> bytes:
    with BytesIO() as file:
        for array in arrays:
            np.save(file, array)
        return file.getvalue()
