"""A small project with something in its tables, and ways to look at all that it stores."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

from sqlalchemy import MetaData, select

from tests.support.site import FakeSite
from tracker.store import database, migrate
from tracker.store.connections import transaction

SECOND_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision = "next"
down_revision = "{revision}"


def upgrade():
    with op.batch_alter_table("hypothesis") as table:  # SQLite rebuilds this table, which others point to.
        table.alter_column("author", nullable=True)
        table.add_column(sa.Column("novelty", sa.JSON))
    {last_step}
"""


def small_site():
    return FakeSite(days=120, pages=24).scale("/blog/p0", 1.6, date(2026, 2, 2))


def add_due_changes(tracker):
    tracker("add --page /blog/p0 --change title --on 2026-02-01 --before Tea --after 'Чай, 100% \"hot\"'")
    tracker("add --page /shop/p1 --page /shop/p2 --change h1 --on 2026-01-26 --tag keyword-first")


def fill_project(tracker):
    """Through the real commands, on 2026-03-02."""
    tracker("import", small_site().write())
    add_due_changes(tracker)
    tracker("run")
    tracker("note 1 'Seen in the results'")
    tracker("follow-up 1 --at 90d")
    tracker("add --page /blog/p3 --change content --planned")
    tracker("add --page /blog/p4 --change schema")
    tracker("cancel 5 --why 'Never shipped'")
    tracker(
        "attempt add --task 'fix the sitemap' --tried 'clear the cache' --result failed --lesson Uncached"
    )


def stored_rows(url=None):
    """Every row of every table as it is now, with no upgrade first."""
    address = os.environ.get("TRACKER_DATABASE_URL", "") if url is None else url
    with transaction(database.Database(Path(), address).engine, writing=False) as connection:
        schema = MetaData()
        schema.reflect(connection)
        return {
            name: [row._asdict() for row in connection.execute(select(table).order_by(*table.primary_key))]
            for name, table in schema.tables.items()
        }


def sql(statement, file="tracker.db"):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def load_dump(revision):
    """``tracker.db`` as the version with that schema left it."""
    dump = Path(__file__).parents[1] / "store" / "schemas" / f"{revision}.sql"
    with closing(sqlite3.connect("tracker.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))


def release_a_migration(monkeypatch, folder, last_step=""):
    """Stand in for a later version of the tracker, which has one more migration."""
    scripts = shutil.copytree(migrate.SCRIPTS, folder / "migrations")
    text = SECOND_MIGRATION.format(revision=database.REVISION, last_step=last_step)
    (scripts / "versions" / "next.py").write_text(text)
    monkeypatch.setattr(migrate, "SCRIPTS", scripts)
    monkeypatch.setattr(database, "REVISION", "next")
