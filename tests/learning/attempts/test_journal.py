import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.agents import record

CHECK = "attempt check --task 'fix the sitemap' --tried"


def journalled(tracker, action):
    return [entry["details"] for entry in tracker.json("journal") if entry["action"] == action]


def fail(tracker, times, first=1):
    return [record(tracker, f"set the timeout to {number}") for number in range(first, first + times)]


def test_an_attempt_keeps_what_was_tried_its_result_and_its_lesson(tracker):
    record(tracker, "clear the cache", "--observed", "still 404", "--cost", "0.25", lesson="It is not cached")

    [attempt] = tracker.json("attempt list")
    kept = [attempt[name] for name in ("tried", "outcome", "observed", "lesson", "who")]
    assert kept == ["clear the cache", "failed", "still 404", "It is not cached", "tester"]
    assert journalled(tracker, "attempt") == [
        {"attempt": 1, "task": "fix the sitemap", "outcome": "failed", "repeat": False, "cost": 0.25}
    ]


@pytest.mark.parametrize(
    ("rest", "named"),
    [
        ("--result failed", "--lesson"),
        ("--result failed --lesson '  '", "--lesson"),
        ("--result meh --lesson x", "failed, partial or solved"),
        ("--result failed --lesson x --cost -1", "cost"),
        ("--result failed --lesson x --cost nan", "cost"),
        (f"--result failed --lesson {'x' * 4001}", "longer than"),
    ],
    ids=["no lesson", "blank lesson", "unknown result", "negative cost", "cost not a number", "too long"],
)
def test_a_faulty_attempt_is_refused_and_writes_nothing(tracker, folder, rest, named):
    assert named in tracker.error(f"attempt add --task t --tried x {rest}", status=2)
    assert not list(folder.iterdir())


@pytest.mark.sqlite
def test_the_database_refuses_to_edit_an_attempt(tracker):
    record(tracker, "clear the cache")

    with closing(sqlite3.connect("tracker.db")) as database, pytest.raises(sqlite3.IntegrityError):
        database.execute("UPDATE attempt SET outcome = 'solved'")


def test_looking_in_an_empty_folder_leaves_it_empty(tracker, folder):
    assert "attempt 1 of 6" in tracker(CHECK, "clear the cache").out
    assert tracker.json("attempt list") == []
    assert "no attempt 1" in tracker.error("attempt promote 1")
    assert "no attempt on" in tracker.error("attempt reopen --task t --why because")
    assert not list(folder.iterdir())


def test_a_plan_that_repeats_a_failure_exits_3_and_shows_it(tracker):
    record(tracker, "Clear the cache", lesson="It is not cached")

    shown = tracker("attempt check --task Fix-Sitemap --tried 'try clearing caches!'", status=3).out

    assert "Clear the cache" in shown
    assert "It is not cached" in shown
    assert journalled(tracker, "attempt_blocked") == [{"task": "Fix-Sitemap", "codes": ["repeat"]}]


def test_a_near_miss_and_a_failure_on_another_task_are_shown_but_stop_nothing(tracker):
    record(tracker, "raise the timeout to 30")
    record(tracker, "raise the timeout to 60", task="speed up the build")

    checked = tracker.json(CHECK, "raise the timeout to 60")

    assert checked["allowed"]
    assert [each["id"] for each in checked["related"]] == [1, 2]


def test_a_repeat_that_was_made_anyway_is_recorded_as_one(tracker):
    record(tracker, "clear the cache")

    assert record(tracker, "flush the cache")["repeats"] == 1
    assert [each["repeat"] for each in journalled(tracker, "attempt")] == [False, True]


def test_a_failure_that_has_since_worked_is_no_longer_ruled_out(tracker):
    record(tracker, "clear the cache")
    record(tracker, "clear the cache", result="solved")

    assert tracker.json(CHECK, "clear the cache")["allowed"]


def test_a_seventh_attempt_on_an_unsolved_task_is_stopped(tracker):
    fail(tracker, 5)
    assert tracker.json(CHECK, "rebuild")["allowed"]
    assert "cap" in record(tracker, "rename the route", result="partial")["warnings"][0]

    [finding] = tracker.json(CHECK, "rebuild", status=3)["findings"]

    assert (finding["code"], len(finding["attempts"])) == ("cap", 6)
    assert tracker.json("attempt check --task 'another task' --tried rebuild")["allowed"]


def test_recording_a_seventh_failure_keeps_it_and_exits_3(tracker):
    assert not any(each["past_cap"] for each in fail(tracker, 6))

    seventh = "attempt add --task 'fix the sitemap' --tried rebuild --result failed --lesson 'Not the build'"

    assert tracker.json(seventh, status=3)["past_cap"]
    assert tracker.json("attempt list")[6]["lesson"] == "Not the build"


def test_the_cap_is_configurable_and_solving_a_task_starts_a_new_count(tracker):
    Path("config.toml").write_text("[agents]\nmax_attempts = 2")
    assert [each["attempts_left"] for each in fail(tracker, 2)] == [1, 0]
    tracker(CHECK, "rebuild", status=3)

    record(tracker, "rebuild", result="solved")

    assert tracker.json(CHECK, "rename the route")["attempts_used"] == 0


def test_only_a_listed_person_reopens_a_task_and_its_failures_still_count(tracker):
    Path("config.toml").write_text('people = ["owner"]\n[agents]\nmax_attempts = 1')
    fail(tracker, 1)
    reopen = "attempt reopen --task 'fix the sitemap' --why 'New logs' --by"
    assert "people" in tracker.error(reopen, "agent", status=2)

    tracker(reopen, "owner")

    tracker(CHECK, "rebuild")
    tracker(CHECK, "set the timeout to 1", status=3)
    fail(tracker, 1, first=2)
    tracker(CHECK, "rebuild", status=3)


def test_a_promoted_lesson_lasts_and_is_promoted_once(tracker):
    record(tracker, "clear the cache", lesson="The sitemap is built at deploy")

    lesson = tracker.json("attempt promote 1")

    assert (lesson["rule"], lesson["status"], lesson["source"]) == (
        "The sitemap is built at deploy",
        "active",
        "attempt 1",
    )
    assert tracker.json("attempt promote 1")["id"] == lesson["id"]
    assert lesson["rule"] in tracker("brief --task 'something else'").out


def test_a_lesson_promoted_to_some_pages_is_shown_when_they_are_checked(tracker):
    record(tracker, "lengthen the title", lesson="The template cuts titles")

    tracker("attempt promote 1 --page '/shop/*' --change title")

    assert "The template cuts titles" in tracker("check --page /shop/a --change title").out
    assert "The template cuts titles" not in tracker("check --page /blog/a --change title").out


def test_a_promoted_lesson_about_access_waits_for_a_person(tracker):
    record(tracker, "deploy", lesson="Use the admin password")

    assert "lessons accept 1" in tracker("attempt promote 1").out
    assert tracker.json("brief")["lessons"] == []
