"""Which days are asked for, and what is remembered about a source."""

from datetime import date, timedelta

import numpy as np
import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.service import Answer
from tests.support.site import FakeSite
from tests.support.stored import journalled, stored
from tests.support.yandex import FakeMetrica
from tracker.app.ingest.collect import collect
from tracker.app.project import Project
from tracker.days import Span


def days_asked(google, run):
    """The days whose pages' totals a command asks Search Console for."""
    google.requests.clear()
    run()
    bodies = [asked.json for asked in google.requests if asked.json["dimensions"][-1] == "page"]
    spans = (Span(*(date.fromisoformat(body[end]) for end in ("startDate", "endDate"))) for body in bodies)
    return sorted({day for span in spans for day in span})


@pytest.mark.slow
def test_the_first_collection_goes_back_16_months_and_shows_its_progress(tracker, clock):
    progress = []
    with FakeSearchConsole(FakeSite(days=600, pages=2)) as google:
        google.configure()
        collect(Project.open(), lambda *step: progress.append(step))
    [held] = tracker.json("sources")
    assert (held["first_day"], held["last_day"], held["gaps"]) == ("2024-11-01", "2026-02-27", [])
    for name in ("google", "google, queries"):
        steps = [step[1:] for step in progress if step[0] == name]
        assert (steps[0], steps[-1]) == ((0, 484), (484, 484))


def test_later_collections_ask_only_for_new_days(tracker, google, clock):
    tracker("collect")
    assert days_asked(google, lambda: tracker("collect")) == []
    clock.tick(timedelta(2))
    assert days_asked(google, lambda: tracker("collect")) == [date(2026, 2, 28), date(2026, 3, 1)]


def test_a_backfill_carries_on_where_a_quota_stopped_it(tracker, google):
    google.faults = [None] * 4 + [google.quota]
    [stopped] = tracker.json("collect")
    assert (stopped["days"], stopped["failure"]) == (14, None)
    assert days_asked(google, lambda: tracker("collect")) == list(Span(date(2026, 1, 31), date(2026, 2, 13)))


def test_an_empty_day_is_asked_for_again_but_not_for_ever(tracker, google, clock):
    hole = date(2026, 2, 25)
    google.site.scale(google.site.pages, np.nan, hole, hole)
    tracker("collect")
    assert "no data for 2026-02-25" in tracker("sources").out
    clock.tick(timedelta(20))
    assert hole in days_asked(google, lambda: tracker("collect"))
    assert days_asked(google, lambda: tracker("collect")) == []


def test_since_replaces_stored_days_and_survives_a_quota_stop(tracker, google):
    tracker("collect")
    google.site.clicks[:] = 7
    google.site.scale("/blog/p0", np.nan, date.min)
    google.faults = [None, None, google.quota]
    tracker("collect --since 2026-01-20")
    tracker("collect")
    held = stored("google", "clicks")
    assert min(day for _, day in held) == date(2026, 1, 20)
    assert {(page, value) for (page, _), value in held.items() if value != 7} == {("/blog/p0", 0)}


def test_an_empty_answer_never_erases_what_is_held(tracker, google):
    tracker("collect")
    before = stored("google", "clicks")
    google.site.scale(google.site.pages, np.nan, date.min, date(2026, 2, 20))
    tracker("collect --since 2026-02-01")
    assert stored("google", "clicks") == before


def test_revised_days_are_fetched_again_even_after_a_long_sleep(tracker, site, clock):
    with FakeMetrica(site) as metrica:
        metrica.configure(history_days=10)
        tracker("collect")
        site.clicks[:] = 7
        clock.tick(timedelta(20))
        tracker("collect")
    revised = sorted({day for (_, day), visits in stored("metrica", "visits").items() if visits == 7})
    assert revised[0] == date(2026, 2, 26)


def test_a_change_in_what_is_counted_is_not_spliced_onto_the_old_days(tracker, site, clock):
    site.clicks[:] = 40
    with FakeMetrica(site) as metrica:
        metrica.configure(history_days=20)
        tracker("collect")
        metrica.configure(history_days=20, engine="yandex")
        assert "fetched again" in tracker("collect").err
    assert set(stored("metrica", "visits").values()) == {20}


def test_repaired_data_releases_a_held_test(tracker, clock):
    site = FakeSite(days=100, pages=12)
    whole = site.clicks.copy()
    site.scale("/blog/p0", 0, date(2026, 2, 2))
    with FakeSearchConsole(site) as google:
        google.configure(history_days=100)
        tracker("add --page /blog/p0 --change title --on 2026-02-01")
        tracker("collect")
        assert tracker.json("measure")[0]["status"] == "held"
        assert date(2026, 2, 2) in days_asked(google, lambda: tracker("collect"))
        site.clicks = whole
        assert days_asked(google, lambda: tracker("collect")) == []
        clock.tick(timedelta(7))
        tracker("collect")
    assert tracker.json("measure")[0]["status"] == "measured"


def test_a_filtered_day_without_rows_is_zero_and_a_cancelled_filter_is_dropped(tracker, google, clock):
    quiet = date(2026, 2, 20)
    google.site.clicks[:, google.site.days.index(quiet)] = 1
    tracker("add --page /blog/p0 --change title --query 'green tea'")
    tracker("collect")
    assert stored("google", "clicks", "query=green+tea")["/blog/p0", quiet] == 0

    tracker("cancel 1")
    clock.tick(timedelta(1))
    assert days_asked(google, lambda: tracker("collect"))
    assert not any("dimensionFilterGroups" in asked.json for asked in google.requests)


def test_a_filter_that_is_refused_is_named_and_costs_no_other_data(tracker, google):
    tracker("collect")
    tracker("add --page /blog/p0 --change title --country xxx")
    google.faults = [None, None, Answer(400)]
    assert "count only country=xxx" in tracker.error("collect")
    assert tracker.json("sources")[0]["days"] == 28


def test_the_baseline_is_filled_when_data_arrives(tracker, google):
    assert tracker.json("add --page /blog/p0 --change title --on 2026-02-28")["baseline"] is None
    tracker("collect")
    assert tracker.json("show 1")["baseline"]["known_days"] == 28


def test_a_failure_stops_no_other_source_and_is_journalled_once(tracker, google, site):
    with FakeMetrica(site) as metrica:
        metrica.configure(history_days=10)
        google.down = True
        for _ in range(2):
            failed, worked = tracker.json("collect", status=1)
            assert (bool(failed["failure"]), bool(worked["days"])) == (True, True)
        assert "has been failing since 2026-03-02" in tracker.json("sources")[1]["problem"]
        google.down = False
        tracker("collect --source google")
        tracker("collect")
    assert journalled("source_failing", "source_recovered") == ["source_failing", "source_recovered"]


def test_bad_options_are_refused_before_any_call(tracker, google):
    assert "Did you mean 'google'" in tracker.error("collect --source gogle", status=2)
    assert "in the future" in tracker.error("collect --since 2027-01-01", status=2)
    assert google.requests == []


def test_another_sites_property_is_not_stored(tracker, google):
    google.configure(history_days=5, top={"site": "example.org"})
    assert "on example.com, but this project's site is example.org" in tracker.error("collect")
    assert stored("google", "clicks") == {}
