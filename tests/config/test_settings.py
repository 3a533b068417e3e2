import shutil
from pathlib import Path

import pytest


def test_the_shipped_config_works_as_it_is(tracker, request):
    shutil.copy(request.config.rootpath / "config.toml", ".")
    assert tracker.json("add --page /x --change title")["window_days"] == 21
    assert tracker("run").err == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('timezon = "UTC"', "Did you mean 'timezone'?"),
        ('timezone = "Mars/Olympus"', "Europe/Berlin"),
        ('default_window = "soon"', "21d"),
        ('country = "Russia"', "ISO code"),
        ('people = "me"', "square brackets"),
        ('[schedule]\nlanguage = "ru"', "above the first [table]"),
        ('[sources.g]\nproperty = "x"', "needs a `kind`"),
        ("site = example.com", "line 1"),
    ],
)
def test_a_bad_config_names_its_fault_and_nothing_is_written(tracker, text, cause):
    Path("config.toml").write_text(text + "\n")
    assert cause in tracker.error("add --page /x --change title")
    assert not Path("tracker.db").exists()


def test_a_misplaced_secret_is_not_repeated(tracker):
    Path("config.toml").write_text('token = "s3cret"')
    assert "s3cret" not in tracker.error("list")


def test_a_config_saved_by_notepad_is_read(tracker):
    Path("config.toml").write_bytes('\ufeffchange_kinds = ["цена"]\r\n'.encode())
    assert tracker.json("add --page /x --change Цена")["change"] == "цена"


@pytest.mark.sqlite
def test_the_database_lives_beside_the_config(tracker, monkeypatch):
    Path("site").mkdir()
    Path("site/config.toml").touch()
    tracker("--config site/config.toml add --page /x --change title")
    assert tracker.json("list") == []
    assert len(tracker.json("list --config site/config.toml")) == 1
    monkeypatch.setenv("TRACKER_CONFIG", "site/config.toml")
    assert len(tracker.json("list")) == 1


def test_a_config_that_was_asked_for_must_exist(tracker):
    assert "no config at" in tracker.error("list --config missing.toml")


def test_today_is_the_configs_day(tracker, clock):
    Path("config.toml").write_text('timezone = "Pacific/Auckland"')
    assert tracker.json("add --page /x --change title")["changed_on"] == "2026-03-03"


def test_a_country_without_a_calendar_is_pointed_out(tracker):
    Path("config.toml").write_text('country = "ZZ"')
    assert "Check `country`" in tracker("add --page /x --change title").err
