"""``tracker doctor`` finds what version 0.1 stored wrongly, and the repair that it names works."""

import re
from datetime import date

import numpy as np
import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite
from tests.support.stored import as_first_released, stored
from tracker.app.project import Project
from tracker.app.transactions import writing
from tracker.sources.base import Fetched
from tracker.sources.rows import Rows
from tracker.store.daily import store_rows

pytestmark = pytest.mark.usefixtures("clock")

DAY = date(2026, 2, 20)


def store_unchecked(records, source="import"):
    rows = [(day, page, {"clicks": clicks}) for day, page, clicks in records]
    with writing(Project.open()) as tx:
        store_rows(tx, source, Rows.of(Fetched(rows, ["clicks"], {day for day, _, _ in rows})))


def traffic(least=0):
    site = FakeSite(days=50, pages=30, level=12)
    clicks = site.rng.poisson(site.clicks * site.rng.lognormal(-1, 1.2, (30, 1)))
    return [
        (site.days[column], f"https://example.com{site.pages[row]}", clicks[row, column])
        for row, column in np.argwhere(clicks >= least)
    ]


def findings(tracker):
    return [
        each["message"] for each in tracker.json("doctor", status=None)["checks"] if each["name"] == "stored"
    ]


def repair(tracker, cause):
    [finding] = findings(tracker)
    assert cause in finding
    tracker(re.search("`tracker (.*?)`", finding)[1])
    assert findings(tracker) == []


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ([(date(2006, 2, 20), "/a", 5)], "mistyped year"),
        ([(date(2027, 2, 20), "/a", 5)], "in the future"),
        ([(date(2026, 1, 5), "/a", -5)], "negative clicks"),
        ([(DAY, f"https://other.org/{path}", 5) for path in ("", "a", "b", "c")], "on other.org"),
    ],
)
def test_wrong_rows_are_found_and_dropped_alone(tracker, wrong, cause):
    store_unchecked(traffic())
    right = stored("import", "clicks")
    assert findings(tracker) == []
    store_unchecked(wrong)
    repair(tracker, cause)
    assert {key: value for key, value in stored("import", "clicks").items() if key in right or value} == right


def test_a_dump_cut_at_its_top_rows_is_found(tracker):
    store_unchecked(traffic(least=4))
    repair(tracker, "cut at its top rows")


def test_a_dump_that_lost_only_its_rows_without_clicks_is_found(tracker):
    rng = np.random.default_rng(0)
    shown = {(day, page): rng.poisson(60) for day, page, _ in traffic()}
    rows = [
        (*key, {"clicks": rng.binomial(count, 0.06), "impressions": count}) for key, count in shown.items()
    ]
    for source, least in (("whole", 0), ("cut", 1)):
        kept = [row for row in rows if row[2]["clicks"] >= least]
        with writing(Project.open()) as tx:
            store_rows(
                tx, source, Rows.of(Fetched(kept, ["clicks", "impressions"], {day for day, _ in shown}))
            )
    repair(tracker, "--source cut")


def test_zeros_from_an_unchecked_reply_are_fetched_again(tracker):
    with FakeSearchConsole(FakeSite(days=30, pages=4)) as google:
        google.configure(history_days=20)
        tracker("collect")
        right = stored("google", "clicks")
        store_unchecked([(DAY, "/blog/p0", 0)], "google")
        assert findings(tracker) == []  # A reply that was checked is believed.
        as_first_released("google")
        repair(tracker, f"at zero on {DAY}")
    assert stored("google", "clicks") == right


def test_a_database_that_two_sites_shared_is_found(tracker):
    store_unchecked(traffic())
    with writing(Project.open()) as tx:
        for host in ("example.org", "example.com"):
            tx.log("main_host", f"Paths now mean pages of {host}.")
    repair(tracker, "two sites")
