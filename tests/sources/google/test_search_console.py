import json
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

from tests.support.google import google_error
from tests.support.stored import stored
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.config.load import load_config
from tracker.errors import QuotaError
from tracker.sources.google import search_console
from tracker.store.series import Coverage, Series, coverage

DAY = date(2026, 2, 27)


def test_a_service_account_signs_its_own_token_request(tracker, google, monkeypatch):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {
        "client_email": "bot@example.com",
        "private_key": key.decode(),
        "token_uri": f"{google.url}/token",
    }
    Path("key.json").write_text(json.dumps(account))
    google.configure(history_days=10, credentials_file=None)
    for value in ("key.json", json.dumps(account)):
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", value)
        tracker("collect")
        claims = jwt.decode(google.grants.pop()["assertion"], verify=False)
        assert claims["scope"] == "https://www.googleapis.com/auth/webmasters.readonly"

    google.configure(credentials_file="key.json", property="https://example.com/")
    assert "Add bot@example.com as a user of https://example.com/" in tracker.error("collect")
    assert "It can read: sc-domain:example.com." in tracker("doctor", status=1).out


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"installed": {}}', '{"private_key": "hush", "client_email": "a"}', '{"private_key": 5}'],
)
def test_a_file_that_holds_no_credentials_is_not_quoted(tracker, google, text):
    Path("google-login.json").write_text(text)
    message = tracker.error("collect")
    assert "neither a service account's JSON key nor a sign-in" in message
    assert "hush" not in message


def test_an_expired_access_token_is_renewed(tracker, google):
    google.faults = [None, google.bad_token("old")]
    tracker("collect")
    assert len(google.grants) == 2


def test_a_disabled_api_is_explained(tracker, google):
    google.faults = [google_error(403, "It has not been used.", details=[{"reason": "SERVICE_DISABLED"}])]
    assert "Enable that API" in tracker.error("collect")


def test_the_load_quota_gets_one_wait_of_15_minutes_where_that_is_allowed(tracker, google, waits):
    google.configure(longest_wait_seconds=900)
    google.faults = [google.quota] * 3
    assert tracker.json("collect")[0]["paused"]
    assert waits == [900]


def test_only_final_data_is_asked_for(tracker, google):
    tracker("collect")
    assert {asked.json["dataState"] for asked in google.requests} == {"final"}


def test_a_jump_link_adds_its_clicks_but_not_its_impressions(tracker, google):
    google.site.pages[1] = "/blog/p0#part"
    tracker("collect")
    parent, link = google.site.clicks[:2, google.site.days.index(DAY)]
    assert stored("google", "clicks")["/blog/p0", DAY] == parent + link
    assert stored("google", "impressions")["/blog/p0", DAY] == parent * 20
    assert stored("google", "position")["/blog/p0", DAY] == 7.5


def test_a_large_site_is_asked_day_by_day_and_pages_past_the_cap_are_unknown(tracker, google, monkeypatch):
    monkeypatch.setattr(search_console, "PAGE_ROWS", 2)
    monkeypatch.setattr(search_console, "DAILY_CAP", 3)
    google.daily_cap = 3
    google.configure(history_days=6)
    assert "bulk export" in tracker("collect").err
    assert len(stored("google", "clicks")) == 4 * 3
    assert google.requests[-1].json["startDate"] == google.requests[-1].json["endDate"]


def test_a_subdomain_that_comes_first_does_not_become_the_main_host(tracker, google):
    google.origin = ""
    google.site.pages = [
        "https://m.example.com/a",
        "https://example.com/b",
        "http://example.com/c",
        "app://x/y",
    ]
    google.site.scale("https://m.example.com/a", 9, date.min)
    tracker("collect")
    assert {page for page, _ in stored("google", "clicks")} == {"//m.example.com/a", "/b", "/c"}


def test_inspection_tells_the_last_crawl_until_its_quota_is_spent(google):
    google.crawled["https://example.com/a"] = "2026-03-01T04:17:09Z"
    with closing(load_config().sources["google"].open()) as source:
        assert source.last_crawl("https://example.com/a") == datetime(2026, 3, 1, 4, 17, 9, tzinfo=UTC)
        assert source.last_crawl("https://example.com/b") is None
        google.faults = [google_error(429, "Quota exceeded for sc-domain:example.com.")]
        with pytest.raises(QuotaError):
            source.last_crawl("https://example.com/a")


@pytest.mark.parametrize(("pages_cap", "rows_cap"), [(3, 3), (9, 4)])
def test_a_filter_on_a_capped_day_makes_no_zeros(tracker, google, monkeypatch, pages_cap, rows_cap):
    """The cap may be reached by the pages alone, or only by pages and queries."""
    google.configure(history_days=4)
    google.site.scale("/shop/p0", 0, date.min)
    google.site.clicks[1, google.site.days.index(DAY)] = 1  # So that the filter leaves it no row.
    monkeypatch.setattr(search_console, "DAILY_CAP", pages_cap)
    tracker("collect")
    monkeypatch.setattr(search_console, "DAILY_CAP", rows_cap)
    tracker("add --page /shop/p0 --change title --query tea")
    tracker("collect")
    with reading(Project.open()) as tx:
        assert coverage(tx, Series("google", "clicks", "query=tea"))[DAY] == Coverage.PAGES


def test_a_gcloud_sign_in_names_its_quota_project(tracker, google):
    login = Path("google-login.json")
    login.write_text(json.dumps(json.loads(login.read_text()) | {"quota_project_id": "seo"}))
    tracker("doctor", status=1)
    assert google.requests[0].headers["x-goog-user-project"] == "seo"
