"""Many people at once. How long they wait is measured in ``tests/benchmarks/web.py``."""

import socket
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
import requests

from tests.support.small_project import add_due_changes, small_site, sql
from tests.support.team import Team, runs_of, served
from tests.support.web import serving
from tracker.app.home import shared_by_many
from tracker.app.hypotheses import find_hypotheses
from tracker.app.project import Project
from tracker.app.transactions import reading, writing


@pytest.fixture
def project(tracker):
    Path("config.toml").write_text("simulated_today = 2026-03-02\n")
    tracker("import", small_site().write())
    add_due_changes(tracker)
    return Project.open()


def test_twenty_people_during_a_run_get_no_error_and_lose_no_write(project, folder):
    with served(folder) as site:
        team = Team(site, [1, 2], [f"/new/page-{number}" for number in range(1000)])
        team.work(lambda visit: not visit)
        team.work(lambda _: not runs_of(project), pause=0.2, people=2)
        assert not project.database.file or sql("PRAGMA journal_mode") == [("wal",)]

    assert (team.errors, team.not_stored_once(project), runs_of(project)) == ([], [], [[]])
    assert len(team.notes) + len(team.changes) >= 20
    assert all(test.result for test in find_hypotheses(project)[:2])
    if project.database.file:  # One file again, which can be copied, or read in a read-only folder.
        assert sql("PRAGMA journal_mode") == [("delete",)]
        assert not list(Path().glob("tracker.db-*"))


def test_a_site_whose_database_hangs_holds_up_no_other(workspace, monkeypatch):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        serving() as address,
        ThreadPoolExecutor(45) as pool,
    ):
        monkeypatch.setenv("BLOG_URL", f"postgresql://127.0.0.1:{silent.getsockname()[1]}/blog")
        Path("blog/config.toml").write_text('database.url_env = "BLOG_URL"')
        hung = [pool.submit(requests.get, f"{address}/sites/blog/tests") for _ in range(45)]
        assert not wait(hung, timeout=1).done
        assert requests.get(f"{address}/sites/shop/tests").ok
        assert not any(each.done() for each in hung)
        silent.close()
        assert {each.result().status_code for each in hung} == {503}


def test_a_long_write_holds_up_no_reader_and_a_long_read_no_writer(project, folder):
    with shared_by_many(), serving() as address, ThreadPoolExecutor(45) as pool:
        team = Team(f"{address}/sites/{folder.name}", [1], [])
        with reading(Project.open()) as slow:
            assert slow.fact("bulk") is None
            with writing(project) as tx:
                tx.remember("bulk", "x" * 5_000_000)  # More than SQLite holds in memory.
                tx.session.flush()
                notes = [pool.submit(team.note, 1) for _ in range(45)]  # More than the server has threads.
                assert not wait(notes, timeout=1).done
                team.read("list", "/tests")
            assert all(note.result() for note in notes)
    assert (team.errors, team.not_stored_once(project)) == ([], [])
