from datetime import date

import pytest

from tests.support.ga4 import FakeGa4
from tests.support.stored import stored

DAY = date(2026, 2, 27)


@pytest.fixture
def ga4(site, clock):
    site.clicks[:] = 80
    with FakeGa4(site) as fake:
        fake.configure(history_days=10)
        yield fake


def test_key_events_and_revenue_are_counted_for_one_engine(tracker, ga4):
    ga4.configure(history_days=10, engine="google", key_events=["Signup"], revenue=True)
    tracker("collect")
    found = [
        stored("ga4", metric)["/blog/p0", DAY] for metric in ("sessions", "key_events", "signup", "revenue")
    ]
    assert found == [40, 10, 5, 100]


def test_days_that_may_still_move_are_left_for_later(tracker, ga4):
    tracker("collect")
    assert max(day for _, day in stored("ga4", "sessions")) == DAY


def test_parameters_can_keep_pages_apart(tracker, ga4):
    ga4.site.pages[:2] = ["/?p=1", "/?p=2"]
    ga4.configure(history_days=10, with_query_string=True, with_host=True)
    tracker("collect")
    assert {page for page, _ in stored("ga4", "sessions")} == set(ga4.site.pages)


@pytest.mark.parametrize(
    ("metadata", "word"),
    [
        ({"samplingMetadatas": [{"samplesReadCount": "1", "samplingSpaceSize": "9"}]}, "sampled"),
        ({"subjectToThresholding": True}, "thresholding"),
        ({"dataLossFromOtherRow": True}, "(other)"),
        ({"dataTruncationReasons": [{"dataTruncationDate": "2026-02-25"}]}, "retention"),
    ],
)
def test_doubtful_data_is_flagged_and_makes_no_zeros(tracker, ga4, metadata, word):
    ga4.metadata = metadata
    ga4.site.scale("/shop/p0", 0, DAY, DAY)
    assert word in tracker("collect").err
    assert ("/shop/p0", DAY) not in stored("ga4", "sessions")


def test_hidden_revenue_is_not_stored_as_zero(tracker, ga4):
    ga4.configure(revenue=True)
    ga4.metadata = {
        "schemaRestrictionResponse": {"activeMetricRestrictions": [{"metricName": "totalRevenue"}]}
    }
    assert "hides revenue" in tracker.error("collect")
    assert stored("ga4", "revenue") == {}


@pytest.mark.parametrize(("engine", "sessions"), [("yandex", 20), ("bing", 10)])
def test_an_engine_is_counted_under_all_its_names(tracker, ga4, engine, sessions):
    ga4.configure(history_days=4, engine=engine)
    tracker("collect")
    assert stored("ga4", "sessions")["/blog/p0", DAY] == sessions


def test_thresholding_that_left_small_rows_in_has_withheld_nothing(tracker, ga4):
    ga4.metadata = {"subjectToThresholding": True}
    ga4.site.scale("/shop/p0", 1 / 40, date.min).scale("/shop/p0", 0, DAY, DAY)
    assert not tracker("collect").err
    assert stored("ga4", "sessions")["/shop/p0", DAY] == 0


def test_under_thresholding_whole_days_count_and_nobody_is_told_to_fetch_again(tracker, site, clock):
    site.scale("/shop/p0", 0, date(2026, 2, 20))
    with FakeGa4(site) as ga4:
        ga4.configure(history_days=60)
        ga4.metadata = {"subjectToThresholding": True}
        tracker("add --site --change speed --on 2026-02-08 --window 7d")
        tracker("add --page /shop/p0 --change title --on 2026-02-19 --window 7d")
        tracker("collect")
    whole_site, quiet_page = tracker.json("measure")
    assert whole_site["result"]["raw"]["after"]["known_days"] == 7
    assert "another source" in quiet_page["waiting_for"]
    assert "collect" not in quiet_page["waiting_for"]
