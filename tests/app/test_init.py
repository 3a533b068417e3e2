import io
import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite
from tests.support.yandex import FakeMetrica

CONFIG = Path("config.toml")


@pytest.fixture
def typed(tracker, monkeypatch):
    """Sit at a terminal, and give these answers in turn."""

    def answer(*lines):
        keyboard = io.StringIO("".join(f"{line}\n" for line in lines))
        keyboard.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", keyboard)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setattr("getpass.getpass", lambda _: keyboard.readline().strip())

    return answer


def settings():
    return tomllib.loads(CONFIG.read_text())


def test_without_a_terminal_it_writes_a_commented_config_and_recommends_metrica(tracker):
    assert "Metrica is recommended" in tracker("init").out
    assert '# site = "https://example.com"' in CONFIG.read_text()
    assert tracker.json("list") == []


def test_options_make_a_source_that_works(tracker, clock):
    with FakeSearchConsole(FakeSite(pages=2)) as google:
        key = google.credentials()["credentials_file"]
        line = f"init --config site/config.toml --site example.com --source gsc --credentials {key}"
        assert "Still needed" not in tracker(line, "--api-url", google.url).out
        assert google.requests == []
        checks = tracker.json("doctor --config site", status=1)["checks"]
    assert "sc-domain:example.com can be read" in checks[1]["message"]


def test_it_only_ever_adds(tracker):
    mine = '# Mine.\ntimezone = "Asia/Tokyo"  # Home.\n\n[schedule]\nat = "07:00"\n'
    CONFIG.write_text(mine)
    line = "init --timezone UTC --site https://example.com --source yandex-webmaster"
    said = tracker(line).out
    assert mine in CONFIG.read_text()
    assert all(part in said for part in ("keeps its own timezone", "YANDEX_TOKEN", "Metrica is recommended"))
    assert settings()["site"] == settings()["sources"]["yandex"]["host"] == "https://example.com"

    written = CONFIG.read_text()
    assert tracker.json(line)["changed"] is False
    assert "never overwrites" in tracker.error(f"{line} --host https://example.org", status=2)
    assert CONFIG.read_text() == written


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--source ga5", "Did you mean 'ga4'"),
        ("--source ga4", "needs --property"),
        ("--source ga4 --property G-123", "--property: give the numeric id"),
        ("--source metrica --counter 1 --host https://example.com", "takes no --host"),
        ("--source sql", "either --query-file or --bulk-export"),
        ("--counter 1", "which kind of source"),
        ("--timezone Mars", "--timezone: give a time zone"),
        ("--source ga4 --property 1 --name 'a b'", "only letters"),
    ],
)
def test_a_bad_option_writes_nothing(tracker, options, said):
    assert said in tracker.error(f"init {options}", status=2)
    assert not CONFIG.exists()


def test_a_broken_config_is_left_alone(tracker):
    CONFIG.write_text("site = ")
    assert "not valid TOML" in tracker.error("init --language ru")
    assert CONFIG.read_text() == "site = "


def test_at_a_terminal_it_walks_to_data_and_keeps_the_token_out_of_the_config(tracker, clock, typed):
    with FakeMetrica(FakeSite(pages=2, days=20)) as metrica:
        typed("example.com", "Moscow", "Europe/Moscow", "9", "2", "90000001", "yandex", metrica.token, "y")
        ran = tracker("init --api-url", metrica.url)
    assert "give a time zone" in ran.err
    assert "fetched 19 days" in ran.out
    assert settings()["timezone"] == "Europe/Moscow"
    assert metrica.token not in CONFIG.read_text() + ran.out
    assert Path(".secrets/.gitignore").read_text() == "*\n"
    assert os.name == "nt" or Path(".secrets/metrica.txt").stat().st_mode & 0o077 == 0


def test_at_a_terminal_a_source_that_fails_can_be_tried_again(tracker, clock, typed):
    with FakeSearchConsole() as google:
        google.faults = [google.bad_token("old")] * 2
        typed(
            "https://www.example.com",
            "",
            "",
            "",
            "nowhere.json",
            google.credentials()["credentials_file"],
            "y",
            "n",
        )
        ran = tracker("init --api-url", google.url)
    assert "answered 401" in ran.err
    assert "sc-domain:example.com can be read" in ran.out


def test_leaving_in_the_middle_of_the_questions_writes_nothing(tracker, typed, folder):
    typed("example.com", "UTC", "4")
    tracker("init", status=1)
    assert list(folder.iterdir()) == []


def test_json_never_prompts(tracker, typed):
    typed()
    assert json.loads(tracker("init --json").out)["created"]
