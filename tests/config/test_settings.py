import re
import shutil
import socket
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
        ("simulated_today = 9999-12-31", "Check its year"),
        ('[[events]]\nname = "Sale"\nfirst = 0001-01-01', "Check its year"),
        pytest.param(f"people = {'[' * 9999}{']' * 9999}", "too deeply", id="nested"),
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


@pytest.mark.sqlite
@pytest.mark.parametrize("config", [None, "", 'author = "ann"'])
def test_a_subfolder_belongs_to_the_project_above_it(tracker, folder, monkeypatch, config):
    if config is None:
        tracker("add --page /x --change title")
    else:
        Path("config.toml").write_text(config)
    Path("blog/posts").mkdir(parents=True)
    Path("blog/config.toml").write_text('baseURL = "https://example.com"\ntitle = "Made with Hugo"')
    monkeypatch.chdir("blog/posts")
    tracker("add --page /y --change title")
    assert list(folder.rglob("tracker.db")) == [folder / "tracker.db"]
    assert f"apart from the one in {folder}" in tracker("init").out
    assert tracker.json("list") == []


def test_two_sites_cannot_share_a_database_but_one_can_move(tracker):
    def configure(text):
        Path("config.toml").write_text(f"{text}\nlive.enabled = false")

    configure('site = "https://www.example.com"')
    tracker("add --page /x --change title")
    configure('site = "shop.example.com"')
    for line in ("add --page /x --change h1", "list", "collect"):
        assert "This database holds example.com" in tracker.error(line)
    configure('site = "example.org"\nformer_site = "example.com"')
    assert tracker.json("add --page https://example.org/y --change h1")["pages"] == ["/y"]


@pytest.mark.parametrize("password", ["hush@t99", "hush@t99/t99", "a@hush:1/t99?t99", "hush@t99@t99"])
def test_a_bare_at_in_the_databases_password_gives_none_of_it_away(tracker, monkeypatch, password):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"postgresql://u:{password}@127.0.0.1:{closed.getsockname()[1]}/x"
        monkeypatch.setenv("TRACKER_DATABASE_URL", address)
        said = tracker.error("list")
    assert "%40" in said
    assert not {"hush", "t99"} & set(re.findall(r"\w+", said))
