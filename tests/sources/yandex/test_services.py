from datetime import date
from hashlib import sha256
from pathlib import Path

import pytest

from tests.support.stored import as_first_released, journalled, stored
from tests.support.yandex import FakeMetrica, FakeWebmaster, metrica_error, webmaster_error

DAY = date(2026, 2, 27)


@pytest.fixture
def webmaster(site, clock):
    with FakeWebmaster(site) as fake:
        fake.configure()
        yield fake


@pytest.fixture
def metrica(site, clock):
    site.clicks[:] = 42
    with FakeMetrica(site) as fake:
        fake.configure(history_days=10)
        yield fake


def test_daily_collection_keeps_more_than_webmaster_does(tracker, webmaster, clock):
    tracker("collect")
    clock.move_to("2026-03-14")
    assert not tracker("collect").err
    [held] = tracker.json("sources")
    assert (held["first_day"], held["last_day"], held["gaps"]) == ("2026-02-15", "2026-03-12", [])


def test_the_warning_comes_before_days_are_lost_and_the_loss_is_told_once(tracker, webmaster, clock):
    tracker("collect")
    clock.move_to("2026-03-04")
    webmaster.down = True
    assert "collect by 2026-03-14, or days are lost" in tracker("collect", status=1).err
    assert "collect by 2026-03-14" in tracker("doctor", status=1).out

    clock.move_to("2026-03-20")
    webmaster.down = False
    assert "2026-03-01 – 2026-03-04 had gone" in tracker("collect").err
    assert not tracker("collect").err
    assert journalled("days_lost") == ["days_lost"]
    assert ("/blog/p0", date(2026, 3, 2)) not in stored("yandex", "clicks")


def test_a_scheduler_that_stopped_is_warned_of_in_time(tracker, webmaster, clock):
    tracker("collect")
    clock.move_to("2026-03-08")
    assert "collect by 2026-03-14" in tracker("sources").err


def test_a_site_that_yandex_has_not_loaded_yet_is_no_failure(tracker, webmaster):
    webmaster.faults = [None, None, webmaster_error(404, "HOST_NOT_LOADED")]
    assert tracker.json("collect")[0]["failure"] is None


def test_a_wrong_host_is_told_the_right_ones(tracker, webmaster):
    webmaster.main_mirror = {"unicode_host_url": "https://www.example.com/"}
    assert "Set `host` to https://www.example.com/" in tracker.error("collect")
    webmaster.configure(host="http://example.com")
    assert "not among the token's sites (https://example.com/)" in tracker.error("collect")


def test_the_token_may_come_from_the_environment(tracker, webmaster, monkeypatch):
    webmaster.configure(token_file=None)
    assert "YANDEX_TOKEN is not set" in tracker.error("collect")
    monkeypatch.setenv("YANDEX_TOKEN", webmaster.token)
    assert tracker.json("collect")[0]["days"] == 14


def test_a_token_in_the_wrong_place_or_shape_is_not_quoted(tracker, webmaster):
    Path("yandex.token").write_text("hush\nтокен")
    assert "hush" not in tracker.error("collect")
    webmaster.configure(token_file="y0_hush")
    assert "hush" not in tracker.error("collect")


def test_metrica_counts_goals_for_one_engine(tracker, metrica):
    metrica.configure(history_days=10, engine="yandex", goals={"signups": 7001})
    tracker("collect")
    assert stored("metrica", "visits")["/blog/p0", DAY] == 21
    assert stored("metrica", "signups")["/blog/p0", DAY] == 2


@pytest.mark.parametrize("error", ["query_error", "too_much_rows"])
def test_a_range_that_is_too_complex_is_halved(tracker, metrica, error):
    metrica.longest_range, metrica.too_large = 3, error
    assert tracker.json("collect")[0]["days"] == 9


def test_a_range_that_keeps_timing_out_is_halved(tracker, metrica):
    metrica.faults = [metrica_error(504, "timeout")] * 2
    assert tracker.json("collect")[0]["days"] == 9
    assert metrica.requests[-1].params["date1"] > metrica.requests[0].params["date1"]


@pytest.mark.parametrize(("flag", "word"), [("sampled", "sampled"), ("contains_sensitive_data", "threshold")])
def test_doubtful_data_is_flagged_once_and_makes_no_zeros(tracker, metrica, flag, word):
    metrica.flags = {flag: True}
    metrica.site.scale("/shop/p0", 0, DAY, DAY)
    assert word in tracker("collect").err
    assert ("/shop/p0", DAY) not in stored("metrica", "visits")
    assert not tracker("collect").err
    assert word in tracker("sources").out


def test_a_privacy_flag_beside_small_rows_has_withheld_nothing(tracker, metrica):
    metrica.flags = {"contains_sensitive_data": True}
    metrica.site.scale("/shop/p0", 1 / 21, date.min).scale("/shop/p0", 0, DAY, DAY)
    assert not tracker("collect").err
    assert stored("metrica", "visits")["/shop/p0", DAY] == 0


def test_days_of_another_attribution_are_never_mixed_with_new_ones(tracker, metrica):
    metrica.configure(history_days=45)
    tracker("collect")
    as_first_released(
        "metrica", definition=sha256(b'{"kind":"yandex-metrica","counter":"90000001"}').hexdigest()
    )
    metrica.site.clicks[:] = 30
    metrica.faults = [None, metrica.quota]
    assert "fetched again" in tracker("collect").err
    assert set(stored("metrica", "visits").values()) == {30}
    tracker("collect")
    assert tracker.json("sources")[0]["days"] == 44
