from datetime import date
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from tests.support.small_project import fill_project, load_dump, release_a_migration, sql, stored_rows
from tracker.app.project import Project
from tracker.app.transactions import reading, writing
from tracker.days import month_of
from tracker.errors import StorageError
from tracker.stats.effect import METHOD_VERSION
from tracker.store import backup, migrate
from tracker.store.database import REVISION
from tracker.store.months import read_month
from tracker.store.tables import all_tables

SCRIPTS = ScriptDirectory(migrate.SCRIPTS)


def test_the_migrations_build_the_tables_that_the_code_describes():
    assert SCRIPTS.get_heads() == [REVISION]
    with Project.open().database.connection(writing=True) as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


@pytest.mark.sqlite
@pytest.mark.parametrize("revision", [script.revision for script in SCRIPTS.walk_revisions()])
def test_every_released_schema_opens_whole(tracker, clock, revision):
    """A new schema gets its dump from ``python -m tests.tools.dump_schema``."""
    load_dump(revision)
    before = stored_rows()
    del before["daily"]  # Its rows are packed anew, which the next test follows.

    listed = tracker.json("list")
    assert [each["status"] for each in listed] == ["measured", "measured", "running", "planned", "cancelled"]
    assert (listed[0]["result"]["verdict"], listed[0]["after"]) == ("improved", 'Чай, 100% "hot"')
    after = stored_rows()
    assert all(len(after[name]) >= len(rows) for name, rows in before.items())
    with Project.open().database.connection(writing=False) as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []
    for line in ("show 1", "journal", "rules", "suggest", "run"):
        assert tracker.json(line)
    [check] = tracker.json("verify 1")["checks"]  # A later method may give another answer, and says so.
    assert ("The stored result stands" in tracker("verify 1").out) == (
        check["stored_method"] < METHOD_VERSION
    )
    assert tracker.json("rules")[0]["evidence"] == [1]
    assert tracker.json("show 1")["result"] == listed[0]["result"]
    assert tracker.json("add --page /blog/p5 --change title")["baseline"]["known_days"] == 28


@pytest.mark.sqlite
@pytest.mark.parametrize("server", [None, "postgres_url"])
def test_the_released_database_keeps_every_value_when_it_migrates(
    tracker, clock, request, monkeypatch, server
):
    load_dump("0001")
    before = stored_rows()
    if server:
        monkeypatch.setenv("TRACKER_DATABASE_URL", request.getfixturevalue(server))
        with (
            backup.open_backup(Path("tracker.db")) as old,
            migrate.reshaping(Project.open().database.url) as new,
        ):
            backup._copy(old, new)
        before = stored_rows()
    assert before.pop("alembic_version") == [{"version_num": "0001"}]

    tracker("list")

    after = stored_rows()
    with reading(Project.open()) as tx:
        for old in before.pop("daily"):
            ids, values = read_month(tx, old["series_id"], month_of(date(*divmod(old["month"], 100), 1)))
            np.testing.assert_array_equal(values[ids == old["page_id"]], [np.frombuffer(old["packed"])])
    for name, rows in before.items():
        assert [{key: new[key] for key in old} for old, new in zip(rows, after[name], strict=True)] == rows
    assert "an older version made it" in tracker.error("import --undo")
    for line in ("drop --source import --since 2026-02-20", "void 2 --why Unshipped", "run"):
        tracker(line)


def test_an_upgrade_takes_a_backup_first_and_keeps_every_row(tracker, clock, monkeypatch, folder):
    fill_project(tracker)
    tracker("backup by-hand.db")
    before = stored_rows()
    release_a_migration(monkeypatch, folder)

    tracker("list")

    upgraded = before | {"alembic_version": [{"version_num": "next"}]}
    upgraded["hypothesis"] = [row | {"novelty": None} for row in before["hypothesis"]]
    assert stored_rows() == upgraded
    copy = f"sqlite:///backups/before-upgrade-from-{REVISION}.db"
    assert stored_rows(copy) == stored_rows("sqlite:///by-hand.db")


def test_a_backup_of_an_older_schema_is_upgraded_as_it_is_restored(tracker, clock, monkeypatch, folder):
    tracker("add --page /a --change title")
    tracker("backup old.db")
    release_a_migration(monkeypatch, folder)
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///elsewhere.db")

    tracker("restore old.db")

    assert stored_rows()["alembic_version"] == [{"version_num": "next"}]
    assert tracker.json("show 1")["pages"] == ["/a"]
    tracker("backup new.db")
    assert sql("SELECT novelty FROM hypothesis", "new.db") == [(None,)]  # Absent, which is not JSON's null.


@pytest.mark.parametrize("mistake", ["SELECT nothing FROM nowhere", "DELETE FROM hypothesis"])
def test_an_upgrade_that_goes_wrong_is_undone(tracker, monkeypatch, folder, mistake):
    tracker("add --page /a --change title")
    before = stored_rows()
    release_a_migration(monkeypatch, folder, f"op.execute({mistake!r})")

    assert "Report this" in tracker.error("list")
    assert stored_rows() == before


def test_an_upgrade_does_not_start_without_its_backup(tracker, monkeypatch, folder):
    tracker("add --page /a --change title")
    before = stored_rows()
    release_a_migration(monkeypatch, folder)
    Path("backups").write_text("A file is in the folder's way.")

    assert "backups" in tracker.error("list")
    assert stored_rows() == before


@pytest.mark.sqlite
@pytest.mark.parametrize("line", ["list", "run", "add --page /b --change title", "backup"])
def test_a_database_from_a_newer_version_is_refused_untouched(tracker, folder, line):
    tracker("add --page /a --change title")
    sql("UPDATE alembic_version SET version_num = '9999'")
    before = {path: path.read_bytes() for path in folder.iterdir()}

    assert "newer version" in tracker.error(line)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("edit", ["UPDATE journal SET who = 'someone'", "DELETE FROM journal"])
def test_the_database_itself_refuses_to_edit_history(tracker, edit):
    tracker("add --page /a --change title")
    with pytest.raises(StorageError, match="only appended to"), writing(Project.open()) as tx:
        tx.session.exec(text(edit))
