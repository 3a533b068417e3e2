from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from sqlalchemy import text

from tests.support.small_project import fill_project, sql, stored_rows
from tracker.app.backup import restore
from tracker.app.hypotheses import find_hypotheses
from tracker.app.project import Project
from tracker.app.transactions import reading, writing
from tracker.hypotheses.load import has_hypotheses, list_hypotheses
from tracker.store.locks import run_lock

VIEWS = ("list", "show 1", "journal", "rules", "suggest", "attempt list")


def test_a_backup_brings_back_every_row(tracker, clock):
    fill_project(tracker)
    before = stored_rows()
    done = tracker.json("backup")
    tracker("add --page /blog/p7 --change title")

    tracker("restore --force", done["file"])

    assert stored_rows() == before
    assert done["rows"] == {name: len(rows) for name, rows in before.items() if name != "alembic_version"}
    assert tracker.json("add --page /blog/p8 --change title")["id"] == 6


@pytest.mark.sqlite
def test_a_project_moves_to_postgresql_and_back(tracker, clock, postgres_url, monkeypatch):
    fill_project(tracker)
    sql("UPDATE hypothesis SET follows = 5 WHERE id = 4")  # A row may point to a later one.
    seen = [tracker.json(line) for line in VIEWS]
    tracker("backup site.db")

    monkeypatch.setenv("TRACKER_DATABASE_URL", postgres_url + "?options=-cTimeZone%3DAsia/Tokyo")
    tracker("restore site.db")

    assert [tracker.json(line) for line in VIEWS] == seen
    tracker("backup back.db")
    assert stored_rows("sqlite:///back.db") == stored_rows("sqlite:///tracker.db")
    assert tracker.json("add --page /blog/p8 --change title")["id"] == 6


def test_a_restore_on_postgresql_waits_for_readers_and_later_ones_wait_for_it(
    tracker, postgres_url, monkeypatch
):
    monkeypatch.setenv("TRACKER_DATABASE_URL", postgres_url)
    tracker("add --page /a --change title")
    tracker("backup one.db")
    tracker("add --page /b --change title")
    project = Project.open()

    def blocked(work, count):
        waiting = "SELECT count(*) FROM pg_locks JOIN pg_database ON database = oid WHERE NOT granted"
        while tx.session.scalar(text(f"{waiting} AND datname = current_database()")) < count:
            assert not wait([work], timeout=0.02).done
        return work

    with ThreadPoolExecutor(2) as pool, reading(project) as tx:
        assert has_hypotheses(tx)
        restored = blocked(pool.submit(restore, project, Path("one.db"), force=True), 1)
        later = blocked(pool.submit(find_hypotheses, project), 2)
        assert len(list_hypotheses(tx)) == 2
    assert restored.result().rows["hypothesis"] == len(later.result()) == 1


def test_a_restore_replaces_data_only_when_forced_and_keeps_a_copy(tracker, clock):
    tracker("add --page /a --change title")
    tracker("backup one.db")
    tracker("add --page /b --change title")

    assert "--force" in tracker.error("restore one.db")
    assert len(tracker.json("list")) == 2

    previous = tracker.json("restore one.db --force")["previous"]
    assert len(tracker.json("list")) == 1

    tracker("restore --force", previous)
    assert len(tracker.json("list")) == 2


def test_a_restore_leaves_other_tables_alone(tracker):
    with writing(Project.open()) as tx:
        tx.session.exec(text("CREATE TABLE orders AS SELECT 7 AS amount"))
    assert "orders" not in tracker.json("backup site.db")["rows"]

    tracker("restore site.db")

    assert stored_rows()["orders"] == [{"amount": 7}]


def test_a_backup_replaces_a_file_only_when_forced(tracker, clock):
    Path("notes.txt").write_text("mine")
    assert "already exists" in tracker.error("backup notes.txt")
    assert Path("notes.txt").read_text() == "mine"

    assert "holds nothing yet" in tracker("backup notes.txt --force").err
    assert [Path(tracker.json("backup .")["file"]).name for _ in range(2)] == [
        "tracker-2026-03-02-120000.db",
        "tracker-2026-03-02-120000-2.db",
    ]


@pytest.mark.sqlite
@pytest.mark.parametrize("command", ["backup", "restore"])
def test_the_database_is_never_its_own_backup(tracker, command):
    tracker("add --page /a --change title")
    assert "own database" in tracker.error(f"{command} tracker.db --force")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda file: file.unlink(), "There is no file"),
        (lambda file: file.write_text("date,page,clicks\n" * 100), "is not a backup"),
        (lambda file: file.write_bytes(b""), "is not a backup"),
        (lambda file: file.write_bytes(file.read_bytes()[:20_000]), "is damaged"),
        (lambda file: sql("UPDATE alembic_version SET version_num = '9999'", file), "newer version"),
        (lambda file: sql("DROP TABLE frame", file), "no such table"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(tracker, spoil, said):
    tracker("add --page /a --change title")
    tracker("backup site.db")
    spoil(Path("site.db"))
    before = stored_rows()

    assert said in tracker.error("restore site.db --force")
    assert stored_rows() == before


@pytest.mark.sqlite
def test_a_damaged_database_is_named_and_a_backup_replaces_it(tracker):
    tracker("add --page /a --change title")
    tracker("backup site.db")
    Path("tracker.db").write_bytes(b"noise" * 1000)
    assert "tracker restore FILE --force" in tracker.error("list")

    done = tracker.json("restore site.db --force")

    assert Path(done["previous"]).read_bytes() == b"noise" * 1000
    assert tracker.json("show 1")["pages"] == ["/a"]


@pytest.mark.sqlite
def test_a_damaged_database_is_set_aside_with_the_log_that_a_killed_server_left(tracker):
    tracker("add --page /a --change title")
    tracker("backup site.db")
    sql("PRAGMA journal_mode = WAL")
    with reading(Project.open()) as tx:
        tx.fact("any")  # The log stays for as long as anyone reads.
        tracker("note 1 OnlyInTheLog")
        left = {file: file.read_bytes() for file in Path().glob("tracker.db-*")}
    for file, content in {**left, Path("tracker.db"): b"noise" * 1000}.items():
        file.write_bytes(content)

    previous = tracker.json("restore site.db --force")["previous"]

    assert b"OnlyInTheLog" in Path(f"{previous}-wal").read_bytes()
    assert not any(file.exists() for file in left)
    assert "OnlyInTheLog" not in tracker("journal").out


def test_a_restore_is_refused_during_a_run(tracker):
    tracker("backup site.db")
    with run_lock(Project.open().database):
        assert "A run is at work" in tracker.error("restore site.db")
