"""One run with the clock ahead must leave nothing behind."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.service import configure
from tests.support.stored import as_first_released, stored
from tracker.days import Span

FIRST, TODAY = date(2026, 2, 20), date(2026, 3, 2)


def sell(days, orders=5):
    with closing(sqlite3.connect("crm.db")) as crm, crm:
        crm.execute("CREATE TABLE IF NOT EXISTS sales (day, page, orders)")
        crm.executemany("INSERT INTO sales VALUES (?, '/a', ?)", [(str(day), orders) for day in days])


def connect(zeros):
    query = "SELECT * FROM sales WHERE day >= :start AND day < :end"
    table = {"kind": "sql", "url": "sqlite:///crm.db", "query": query, "history_days": 10, "revised_days": 0}
    configure("crm", table | {"empty_days_are_zero": zeros})
    sell(Span(FIRST, TODAY - timedelta(1)))
    sell([TODAY], 1)  # The day has only begun.


@pytest.mark.parametrize("zeros", [True, False])
@pytest.mark.parametrize(("is_first_run", "back_on"), [(False, 1), (False, 40), (True, 5), (True, 40)])
def test_days_that_had_not_come_yet_are_fetched_when_they_have(tracker, clock, zeros, is_first_run, back_on):
    connect(zeros)
    if not is_first_run:
        tracker("collect")
    clock.tick(timedelta(8))
    tracker("collect")
    if not is_first_run:
        assert 0 not in stored("crm", "orders").values()

    clock.move_to(TODAY + timedelta(back_on))
    sell([TODAY], 4)
    sell(Span(TODAY + timedelta(1), TODAY + timedelta(back_on - 1)))
    tracker("collect")
    orders = stored("crm", "orders")
    assert set(orders.values()) == {5}
    assert len(orders) == len(Span(min(day for _, day in orders), TODAY)) + back_on - 1


def test_a_quiet_spell_is_zeros_once_a_later_row_or_another_days_pass_vouches_for_it(tracker, clock):
    connect(zeros=True)
    tracker("collect")
    clock.move_to("2026-04-20")
    sell([date(2026, 4, 10)])
    tracker("collect")
    assert tracker.json("sources")[0]["gaps"] == []
    assert tracker.json("sources")[0]["last_day"] == "2026-04-10"
    clock.tick(timedelta(1))
    tracker("collect")
    assert stored("crm", "orders")["/a", date(2026, 4, 20)] == 0


def test_the_zeros_that_the_first_release_kept_are_found_and_fetched_again(tracker, clock):
    connect(zeros=True)
    clock.move_to("2026-03-10")
    tracker("collect")
    as_first_released("crm", asked=[{"first": "2026-02-28", "last": "2026-03-09"}])
    clock.move_to("2026-03-07")
    sell(Span(TODAY + timedelta(1), date(2026, 3, 6)))

    found = tracker("doctor", status=1).out
    assert "in the future, through 2026-03-09" in found
    assert "tracker collect --source crm --since 2026-03-03" in found
    tracker("run")
    assert 0 not in stored("crm", "orders").values()
    assert tracker.json("doctor")["ok"]


def test_a_project_that_began_with_the_clock_ahead_is_reported_on(tracker, clock):
    clock.move_to("2027-03-02")
    tracker("add --page /a --change title --on 2026-02-20")
    tracker("add --page /b --change title")
    tracker("run")
    clock.move_to(TODAY)
    assert tracker.json("run")["reports"]
    assert "tracker amend 2 --on" in tracker("doctor", status=1).out


def test_reports_go_on_after_a_run_dated_ahead_and_its_week_is_written_again(tracker, clock):
    def run_on(day):
        clock.move_to(day)
        return [Path(path).name[:10] for path in tracker.json("run")["reports"][:1]]

    tracker("add --page /a --change title")
    assert run_on("2026-03-24") == ["2026-03-16"]
    clock.move_to("2026-03-03")
    found = [
        check["message"] for check in tracker.json("doctor", status=1)["checks"] if check["name"] == "clock"
    ]
    assert "dated 2026-03-24" in found[0]
    assert "2026-03-16_2026-03-22.md" in found[1]
    weeks = [run_on(day) for day in ("2026-03-09", "2026-03-16", "2026-03-23", "2026-03-24")]
    assert weeks == [["2026-03-02"], ["2026-03-09"], ["2026-03-16"], []]
