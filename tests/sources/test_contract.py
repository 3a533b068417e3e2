"""What every source that is fetched over HTTP must do."""

import json
import logging
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.support.ga4 import FakeGa4
from tests.support.search_console import FakeSearchConsole
from tests.support.service import Answer
from tests.support.small_project import stored_rows
from tests.support.stored import stored
from tests.support.yandex import FakeMetrica, FakeWebmaster

DAY = date(2026, 2, 24)


@pytest.fixture(params=[FakeSearchConsole, FakeWebmaster, FakeMetrica, FakeGa4])
def service(request, site, clock):
    with request.param(site, lag=3) as fake:
        # Each then holds 2026-02-14 to 2026-02-27.
        fake.configure(history_days=None if request.param is FakeWebmaster else 16)
        yield fake


def held(service, segment=""):
    return stored(service.name, service.metric, segment)


def published(service, share=1):
    rows = service.traffic("2026-02-14", service.last_day, share)
    return {(page, day): clicks for day, page, clicks in rows}


def test_every_page_of_a_long_reply_is_read(tracker, service):
    service.page_size = 3
    [collected] = tracker.json("collect")
    assert held(service) == published(service)
    assert (collected["days"], collected["calls"]) == (14, len(service.requests))


def test_an_empty_reply_is_unknown_and_no_failure(tracker, service):
    service.site.clicks[:] = np.nan
    assert "answers, but has no recent data" in tracker("collect").err
    assert held(service) == {}


def test_an_absent_page_is_zero_and_an_absent_day_is_unknown(tracker, service):
    service.site.scale("/blog/p0", np.nan, DAY, DAY)
    service.site.scale(service.site.pages, np.nan, DAY + timedelta(1), DAY + timedelta(1))
    tracker("collect")
    assert held(service) == published(service) | {("/blog/p0", DAY): 0}


def test_days_that_come_late_are_unknown_until_they_come(tracker, service):
    service.lag = 6
    tracker("collect")
    assert max(day for _, day in held(service)) == DAY
    service.lag = 3
    tracker("collect")
    assert held(service).items() >= published(service).items()


def test_throttling_is_waited_out(tracker, service, waits):
    service.faults = [service.throttle, Answer(429, headers={"Retry-After": "45"})]
    assert not tracker("collect").err
    assert held(service) == published(service)
    assert len(waits) == 2
    assert waits[1] == 45


def test_a_spent_quota_stops_until_the_next_run(tracker, service, waits):
    service.faults = [service.quota]
    assert "quota is spent" in tracker("collect").err
    assert (len(service.requests), waits) == (1, [])
    tracker("collect")
    assert held(service) == published(service)


def test_an_outage_fails_after_a_bounded_number_of_attempts(tracker, service):
    service.down = True
    assert "answered 503" in tracker.error("collect")
    assert len(service.requests) == 4


@pytest.mark.parametrize("cut", [Answer(200, "{}", missing_bytes=500), Answer(200, '{"rows": [{"ke')])
def test_a_truncated_body_is_never_taken_for_data(tracker, service, cut):
    service.faults = [cut] * 5
    assert "cut short" in tracker.error("collect")
    assert held(service) == {}
    tracker("collect")
    assert held(service) == published(service)


def test_a_bad_token_names_the_fix_and_is_kept_secret(tracker, service, caplog):
    caplog.set_level(logging.INFO)
    tracker("collect")
    service.requests.clear()
    service.revoke()
    message = tracker("collect", status=1).err
    assert "`tracker login`" in message or "oauth.yandex.com" in message
    assert len(service.requests) <= 1

    said = [tracker(line, status=None) for line in ("doctor", "sources --json", "journal", "report")]
    database = b"".join(file.read_bytes() for file in Path().glob("tracker.db*")).decode("latin-1")
    everything = f"{message} {said} {caplog.text} {database}"
    assert "***" in message
    assert not [secret for secret in service.secrets if secret in everything]


def test_a_test_of_one_device_gets_that_part_of_the_traffic(tracker, service):
    tracker("add --page /blog/p0 --change title --device mobile")
    tracker("collect")
    assert held(service, "device=mobile") == published(service, share=0.5)
    assert held(service) == published(service)


def test_doctor_proves_the_credentials(tracker, service):
    checks = tracker.json("doctor", status=1)["checks"]
    assert [check["status"] for check in checks if check["name"] == "credentials"] == ["ok"]
    assert service.requests


def spoiled(reply):
    """The reply with one thing wrong at a time, in any service's shape."""
    text = json.dumps(reply)
    number = r'("(?:clicks|value)": "?|"metrics": \[)(?!\d{8})\d[\d.]*'
    yield from (
        {"error": {"code": 500}},
        {"errors": [], **reply},
        {"message": "Please sign in."},
        [],
        "<html>",
    )
    for wrong in ("-5", "NaN", "1e999", "[]"):
        yield re.sub(number, rf"\g<1>{wrong}", text, count=1)
    yield re.sub(r'"(clicks|statistics|metrics|metricValues)"', '"other"', text, count=1)
    yield re.sub(r"2026(-?)02", r"2026\g<1>13", text, count=1)
    if "statistics" not in text:  # Webmaster is not told which days to send.
        yield re.sub(r'("(keys|name|value)": \[?")2026', r"\g<1>2025", text, count=1)


def test_a_reply_that_is_wrong_in_any_way_changes_nothing(tracker, service):
    is_webmaster, answer, replies = isinstance(service, FakeWebmaster), service.answer, []
    service.page_size = 2 if is_webmaster else 30
    service.configure(history_days=None if is_webmaster else 16, attempts=1)
    service.answer = lambda asked: replies.append(answer(asked)) or replies[-1]
    tracker("collect")
    before = stored_rows()
    # The second page of the report by page: what came before it must not pass for the whole.
    place = [at for at, each in enumerate(replies) if "/p" in json.dumps(each.body)][1]
    for wrong in spoiled(replies[place].body):
        service.faults = [*[None] * place, Answer(200, wrong)]
        assert "stored" in tracker("collect --since 2026-02-14", status=1).err, wrong
    after = stored_rows()
    assert (after["daily"], after["coverage"]) == (before["daily"], before["coverage"])
