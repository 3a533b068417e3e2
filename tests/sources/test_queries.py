"""Rows by day, page and query from the web services."""

import json
from datetime import date, timedelta

import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.service import Answer
from tests.support.site import FakeSite
from tests.support.stored import journalled, stored, stored_queries
from tests.support.yandex import FakeWebmaster
from tracker.days import Span
from tracker.sources.google import search_console
from tracker.sources.yandex import webmaster
from tracker.stats.query_rows import QueryCoverage

DAY = date(2026, 2, 24)


@pytest.fixture(params=[FakeSearchConsole, FakeWebmaster])
def service(request, site, clock):
    with request.param(site, lag=3) as fake:
        # Each then holds 2026-02-14 to 2026-02-27.
        fake.limits = {"history_days": None if request.param is FakeWebmaster else 16, "attempts": 1}
        fake.configure(**fake.limits)
        yield fake


def published(service, first="2026-02-14"):
    return {row[:3]: row[3] for row in service.by_query(first, service.last_day)}


def is_by_query(asked):
    return b'"query"]' in asked.body or b'"URL", "operation"' in asked.body


def spoil_queries(service, spoiled, after=0):
    """From then on, the replies by query pass through ``spoiled``, all but the first few."""
    service.requests.clear()

    def answer(asked):
        usual = type(service).answer(service, asked)
        is_spoiled = is_by_query(asked) and sum(map(is_by_query, service.requests)) > after
        return spoiled(usual) if is_spoiled else usual

    service.answer = answer


def test_queries_are_kept_beside_the_totals_and_follow_them(tracker, service, clock):
    service.configure(**service.limits, keep_queries=False)
    tracker("collect")
    assert not any(map(is_by_query, service.requests))

    service.configure(**service.limits)
    service.page_size = 1 if service.name == "yandex" else 30
    assert "Queries came for 14 days." in tracker("collect").out
    rows, coverage = stored_queries(service.name)
    assert rows == published(service)
    assert set(coverage.values()) == {QueryCoverage.COMPLETE}
    assert stored(service.name, "clicks")["/blog/p0", DAY] > rows[DAY, "/blog/p0", "green tea"]

    service.requests.clear()
    tracker("collect")
    assert not any(map(is_by_query, service.requests))
    service.queries = {"black tea": 0.5}
    tracker("collect --since 2026-02-14")
    assert stored_queries(service.name)[0] == published(service)
    clock.tick(timedelta(2))
    tracker("collect")
    assert stored_queries(service.name)[0] == published(service)


def test_no_fault_in_the_queries_costs_the_totals_or_is_stored(tracker, service):
    def changed(old, new):
        return lambda usual: Answer(200, json.dumps(usual.body).replace(old, new))

    faults = [
        lambda _: service.quota,
        lambda _: Answer(400),
        lambda _: Answer(200, {"error": {"code": 500}}),
        changed(": 7.5", ": -7.5"),
        changed('"QUERY"', '"URL"') if service.name == "yandex" else changed(', "green tea"]', "]"),
    ]
    for fault in faults:
        spoil_queries(service, fault)
        assert "Its totals are stored, but not all its queries" in tracker("collect").err
        assert stored_queries(service.name) == ({}, {})
    [held] = tracker.json("sources")
    assert (held["days"], held["failure"], held["query_days_left"]) == (14, None, 14)
    assert "Its queries fail" in tracker("doctor", status=1).out
    assert journalled("queries_failing", "source_failing") == ["queries_failing"]

    del service.answer
    assert not tracker("collect").err
    assert stored_queries(service.name)[0] == published(service)
    assert "Its queries fail" not in tracker("doctor", status=1).out


def test_a_backfill_takes_several_runs_and_starts_with_the_days_of_open_tests(tracker, google):
    google.configure(history_days=62, query_calls_per_run=6)
    tracker("add --page /blog/p0 --change title --on 2026-01-22 --window 7d")
    assert "Later runs fetch the rest of the queries" in tracker("collect").out
    assert {day for day, _ in stored_queries("google")[1]} == set(Span(date(2026, 1, 1), date(2026, 1, 29)))
    assert "29 of its days are still to be fetched" in tracker("sources").out

    spoil_queries(google, lambda _: google.quota, after=2)
    assert "quota is spent" in tracker("collect").err
    assert max(stored_queries("google")[1])[0] == google.last_day
    del google.answer
    assert tracker.json("collect")[0]["query_days_left"] == 0
    assert stored_queries("google")[0] == published(google, "2026-01-01")


def test_a_row_under_search_consoles_cut_is_unknown(tracker, google, monkeypatch):
    monkeypatch.setattr(search_console, "PAGE_ROWS", 5)
    monkeypatch.setattr(search_console, "DAILY_CAP", 7)
    google.daily_cap = 7
    google.configure(history_days=8)
    google.site.scale(
        google.site.pages[1:], 0, DAY
    )  # The latest days are small, so several are asked at once.
    tracker("collect")
    rows, coverage = stored_queries("google")
    assert len(rows) == 4 * 2 + 2 * 7
    assert coverage[DAY, "/shop/p0"] == QueryCoverage.COMPLETE
    assert coverage[DAY - timedelta(1), "/shop/p0"] == QueryCoverage.TOP_ROWS


def test_a_row_that_comes_twice_has_displaced_another(tracker, google):
    def repeating(usual):
        rows = usual.body.get("rows", [])
        return Answer(200, {"rows": rows[:1] + rows[:-1]})

    spoil_queries(google, repeating)
    google.configure(history_days=3)
    tracker("collect")
    assert set(stored_queries("google")[1].values()) == {QueryCoverage.TOP_ROWS}


def test_webmaster_is_asked_for_tested_pages_first_and_for_the_rest_in_turn(tracker, clock, monkeypatch):
    site = FakeSite(days=30, pages=24).scale("/blog/p0", 0.2, date.min).scale("/shop/p0", 0, date.min)
    with FakeWebmaster(site) as yandex:
        yandex.configure(query_calls_per_run=5)
        tracker("add --page /blog/p0 --change title")
        tracker("collect")
        pages = {page for _, page in stored_queries("yandex")[1]}
        assert pages > {"/blog/p0", "/shop/p0"}
        assert {page[:5] for page in pages - {"/shop/p0"}} == {"/blog"}
        assert sum(map(is_by_query, yandex.requests)) == len(pages) - 1 == 10

        tracker("collect")
        monkeypatch.setattr(webmaster, "QUERY_CAP", 2)
        tracker("collect")
        rows, coverage = stored_queries("yandex")
        assert rows == published(yandex, "2026-02-15")
        assert list(coverage.values()).count(QueryCoverage.TOP_ROWS) == 3 * 14
