"""Real processes that compete, hang, run out of disk or may not write."""

import ctypes
import os
import signal
import socket
from pathlib import Path
from threading import Event

import pytest

from tests.support.forking import Fork, needs_fork
from tests.support.search_console import FakeSearchConsole
from tests.support.small_project import add_due_changes, small_site, sql, stored_rows

pytestmark = needs_fork


@pytest.fixture
def hanging_source():
    """Gives an event that is set when a request has arrived. It gets no answer."""
    asked, over = Event(), Event()
    with FakeSearchConsole() as google:
        answer = google.answer
        google.answer = lambda request: (asked.set(), over.wait(), answer(request))[-1]
        google.configure(history_days=10, timeout_seconds=600)
        yield google, asked
        over.set()


def test_cron_the_daemon_and_ten_adds_at_once_do_everything_once(tracker, clock):
    tracker("import", small_site().write())
    add_due_changes(tracker)

    daemon = Fork("daemon")
    try:
        adds = [f"add --page /blog/p{number} --change content" for number in range(1, 11)]
        others = [Fork(line) for line in ("run", *adds, "measure", "run")]
        ran = [each.wait() for each in others]
        daemon.wait_to_hear("The next is at")
    finally:
        ran_daemon = daemon.stop(signal.SIGTERM)

    assert [each for each in (*ran, ran_daemon) if each.status or "locked" in each.err] == []
    assert [each["id"] for each in tracker.json("list")] == list(range(1, 13))
    rows = stored_rows()
    assert [row["frame_id"] for row in rows["measurement"]] == [1, 2]
    announced = [line for each in (*ran, ran_daemon) for line in each.out.splitlines() if "Wrote" in line]
    assert len(announced) == len(set(announced)) >= len(rows["weekly_report"]) > 0


def test_commands_that_race_to_create_the_database_all_succeed(tracker):
    racers = [Fork(f"add --page /p{number % 4} --change title") for number in range(6)]
    assert [each.wait().status for each in racers] == [0] * 6
    assert sorted(each["pages"] for each in tracker.json("list")) == [["/p0"], ["/p1"], ["/p2"], ["/p3"]]


@pytest.mark.parametrize(("line", "sent", "status"), [("run", "SIGKILL", -9), ("daemon", "SIGTERM", 0)])
def test_a_hung_pass_blocks_no_one_and_its_lock_dies_with_it(
    tracker, clock, hanging_source, line, sent, status
):
    _, asked = hanging_source
    hung = Fork(line)
    try:
        assert asked.wait(120)
        Path("config.toml").unlink()
        assert tracker.json("run")["skipped"]
        tracker("add --page /a --change title")
    finally:
        ran = hung.stop(signal.Signals[sent])

    assert ran.status == status
    assert not tracker.json("run")["skipped"]


def test_a_source_that_hangs_costs_only_its_time_limit(tracker, clock, hanging_source):
    google, _ = hanging_source
    Path("config.toml").unlink()
    tracker("import", small_site().write())
    add_due_changes(tracker)
    google.configure(history_days=10, timeout_seconds=0.5, attempts=1)

    ran = tracker("run", status=1)

    assert "did not answer within 0.5 seconds" in ran.err
    assert "improved" in ran.out


@pytest.mark.sqlite
@pytest.mark.parametrize("line", ["import traffic.csv", "backup"])
def test_a_full_disk_gets_one_line_and_loses_nothing(tracker, line):
    tracker("add --page /blog/p0 --change title")
    small_site().write()
    before = stored_rows()

    ran = Fork(line, prepare=lambda: _fill_the_disk_at(Path("tracker.db").stat().st_size - 1)).wait()

    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert "free space" in ran.err
    assert sql("PRAGMA integrity_check") == [("ok",)]
    assert stored_rows() == before
    assert not list(Path().glob("backups/*"))
    tracker(line)


@pytest.mark.sqlite
def test_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_written(tracker, folder):
    tracker("add --page /a --change title")
    before = stored_rows()
    folder.chmod(0o555)
    try:
        lines = ("list", "add --page /b --change title", "run", "backup")
        listed, *writers = [Fork(line, prepare=_give_up_privileges).wait() for line in lines]
    finally:
        folder.chmod(0o755)

    assert (listed.status, "/a" in listed.out) == (0, True)
    assert [(each.status, each.err.count("\n"), "Check" in each.err) for each in writers] == [
        (1, 1, True)
    ] * 3
    assert stored_rows() == before


def test_a_database_server_that_is_down_is_named_without_its_password(tracker, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}/site"
        monkeypatch.setenv("TRACKER_DATABASE_URL", f"postgres://team:hush@{address}?sslpassword=hush")
        message = tracker.error("run")
    assert address in message
    assert "that the server is running" in message
    assert "hush" not in message


@pytest.mark.parametrize("address", ["mysql://team:hush@127.0.0.1/site", "hush", "sqlite://"])
def test_an_address_that_is_no_database_of_ours_is_refused(tracker, monkeypatch, address):
    monkeypatch.setenv("TRACKER_DATABASE_URL", address)
    message = tracker.error("list")
    assert "TRACKER_DATABASE_URL must look like" in message
    assert "hush" not in message


def _fill_the_disk_at(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def _give_up_privileges():
    """Root ignores permissions, until its process drops every capability."""
    if os.geteuid() == 0:
        version_3_for_this_process, no_capabilities = (
            (ctypes.c_uint32 * 2)(0x20080522),
            (ctypes.c_uint32 * 6)(),
        )
        assert ctypes.CDLL(None).capset(version_3_for_this_process, no_capabilities) == 0
