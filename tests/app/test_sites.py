"""``tracker sites`` and ``sites report``, and the databases of a workspace."""

import os
import socket
import sqlite3
from contextlib import chdir, closing
from pathlib import Path

import pytest

from tests.support.site import FakeSite
from tests.support.workspace import own_databases, site, site_with_rule
from tracker.app import sites as use_cases
from tracker.app.workspace import Workspace

pytestmark = [own_databases, pytest.mark.usefixtures("clock")]

ADD = "add --page /blog/p0 --change title --config"
HUGO = 'baseURL = "https://example.com"\ntitle = "Made with Hugo"'


def by_name(tracker, line="sites"):
    return {each["name"]: each for each in tracker.json(line)}


def stored_at(variable):
    return f'[database]\nurl_env = "{variable}"'


def test_each_site_shows_what_runs_what_awaits_and_its_last_day(tracker):
    site_with_rule(tracker, "наш магазин", factor=0.5)
    tracker(ADD, "наш магазин")
    site("new")

    found = by_name(tracker)

    awaiting = len(tracker.json("review --config", "наш магазин"))
    counts = {name: (each["running"], each["awaiting"], each["last_day"]) for name, each in found.items()}
    assert counts == {"new": (0, 0, None), "наш магазин": (1, awaiting, str(FakeSite().days[-1]))}
    assert awaiting
    assert "наш магазин  1" in tracker("sites").out
    assert not Path("new/tracker.db").exists()
    assert [each.name for each in use_cases.list_sites(Workspace.open(), ["new", "gone"])] == ["new"]


def test_a_broken_site_is_listed_with_its_error_and_stops_no_other(tracker, monkeypatch):
    monkeypatch.setattr(use_cases, "_PATIENCE_SECONDS", 0)
    for name in ("fine", "busy"):
        tracker(ADD, site(name))
    site("syntax", "timezone = ")
    site("typo", 'timzone = "UTC"')
    site("unset", stored_at("NOWHERE_URL"))
    site("malformed", stored_at("MALFORMED_URL"))
    site("no-file", '[database]\nurl_file = "url.txt"')
    site("no-home", '[database]\nurl_file = "~no-such-user/url.txt"')
    site(os.fsdecode(b"latin-\xff"))
    site("down", stored_at("DOWN_URL"))
    (site("damaged") / "tracker.db").write_text("no database " * 100)
    Path("link").mkdir()
    Path("link/config.toml").symlink_to("gone.toml")

    with socket.socket() as closed, closing(sqlite3.connect("busy/tracker.db")) as writer:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DOWN_URL", f"postgresql://u:hush@127.0.0.1:{closed.getsockname()[1]}/x")
        monkeypatch.setenv("MALFORMED_URL", "hush")
        writer.execute("BEGIN EXCLUSIVE")
        found, text = by_name(tracker), tracker("sites").out

    assert found.pop("fine")["running"] == 1
    causes = {
        "syntax": "not valid TOML",
        "typo": "Did you mean 'timezone'?",
        "unset": "NOWHERE_URL is not set",
        "malformed": "`MALFORMED_URL` must look like",
        "no-file": "`database.url_file`",
        "no-home": "home folder",
        "latin-\ufffd": "Rename it",
        "down": "the server is running",
        "damaged": "tracker restore",
        "link": "Cannot read",
        "busy": "Another command is writing",
    }
    assert {name: causes[name] in each["problem"] for name, each in found.items()} == dict.fromkeys(
        causes, True
    )
    assert {(each["running"], each["awaiting"]) for each in found.values()} == {(None, None)}
    assert "hush" not in text
    assert "NOWHERE_URL" in tracker.error(ADD, "unset")
    assert not Path("unset/tracker.db").exists()


def test_other_folders_are_no_sites(tracker):
    site("hugo", HUGO), site(".aside"), Path("notes").mkdir(), Path("file").touch()
    assert tracker.json("sites") == []
    assert "tracker init" in tracker.error("sites run")
    site("shop")
    assert list(by_name(tracker)) == ["shop"]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs a folder that is closed to us")
def test_a_closed_folder_may_be_a_site_but_makes_no_workspace(tracker):
    Path("closed").mkdir(mode=0)
    assert tracker.json("sites") == []
    site("shop")
    assert "Permission denied" in by_name(tracker)["closed"]["problem"]


def test_the_workspace_is_found_as_a_config_is(tracker, folder, monkeypatch):
    site("a"), site("b"), Path("elsewhere").mkdir()
    Path("a/other.toml").write_text("simulated_today = 2025-01-01")
    monkeypatch.chdir("elsewhere")

    assert list(by_name(tracker, "sites --config ..")) == ["a", "b"]
    assert by_name(tracker, "sites --config ../a/other.toml")["a"]["today"] == "2025-01-01"
    monkeypatch.setenv("TRACKER_CONFIG", str(folder))
    assert list(by_name(tracker)) == ["a", "b"]
    assert list(by_name(tracker, "sites --config ../b")) == ["b"]


def test_a_project_with_others_inside_is_a_site_too_and_keeps_its_own_cron_line(tracker, folder):
    site("."), site(folder.name)
    assert list(by_name(tracker)) == [f"{folder.name}-top", folder.name]
    ran = tracker("cron")
    assert "tracker run" in ran.out
    assert "sites run" in ran.err


def test_a_command_for_one_site_says_that_it_is_above_them(tracker):
    site("shop"), site("syntax", "timezone = ")
    assert "such as shop" in tracker("list").err
    assert "tracker sites run" in tracker("run").err
    assert {each["site"] for each in tracker.json("doctor", status=1)["checks"]} == {"shop", "syntax"}
    assert not Path("tracker.db").exists()


def test_two_sites_never_share_a_database(tracker, folder, monkeypatch):
    site("a"), site("b"), site("own", stored_at("OWN_URL"))
    monkeypatch.setenv("OWN_URL", "sqlite:///own.db")
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///shared.db")

    found = by_name(tracker)
    assert ["TRACKER_DATABASE_URL" in (each["problem"] or "") for each in found.values()] == [
        True,
        True,
        False,
    ]
    assert "TRACKER_DATABASE_URL" in tracker.error("cron")
    tracker(ADD, "own")
    assert list(folder.rglob("*.db")) == [folder / "own/own.db"]

    monkeypatch.delenv("TRACKER_DATABASE_URL")
    for name, address in {"a": "ann@localhost/seo", "b": "bob@127.0.0.1:5432/seo"}.items():
        (site(name, '[database]\nurl_file = "url.txt"') / "url.txt").write_text(f"postgres://{address}\n")
    assert all("same database" in by_name(tracker)[name]["problem"] for name in "ab")


def test_the_variable_does_not_displace_the_file_of_an_only_site(tracker, monkeypatch):
    tracker(ADD, site("shop"))
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///other.db")
    assert "TRACKER_DATABASE_URL" in by_name(tracker)["shop"]["problem"]
    with chdir("shop"):
        assert by_name(tracker)["shop"]["running"] == 0
    site(".")
    assert [each["problem"] is None for each in tracker.json("sites")] == [True, False]


@pytest.mark.slow
def test_a_site_on_postgresql_stands_beside_one_in_a_file(tracker, postgres_url, monkeypatch):
    monkeypatch.setenv("SHOP_URL", postgres_url)
    today = "simulated_today = 2026-03-02\n"  # A run's own process does not have this one's clock.
    site_with_rule(tracker, "shop", config=today + stored_at("SHOP_URL"))
    tracker("import", FakeSite().write(), "--config", site("blog", today))
    tracker(ADD, "blog")

    assert [(each["running"], each["problem"]) for each in tracker.json("sites")] == [(1, None), (0, None)]
    assert "On another site, shop" in tracker("suggest --change title --config blog").out
    assert "shop (4)" in tracker("sites report").out
    assert tracker.json("backup --config shop")["database"].startswith("postgresql://")
    assert tracker.json("cron")["variables"] == ["SHOP_URL"]
    tracker("sites run")
    assert all(each["last_run"] for each in tracker.json("sites"))
    assert not Path("shop/tracker.db").exists()


def test_the_report_is_one_page_over_all(tracker):
    site_with_rule(tracker, "a<b>|c", factor=0.5, config='language = "ru"')
    site("syntax", "timezone = ")

    record = tracker.json("sites report --all")
    text = tracker("sites report --all --language en").out
    tracker("sites report --all --out all.html")

    harmed, broken = record["sites"]
    assert (len(harmed["report"]["outcomes"]), len(harmed["matters"]), broken["report"]) == (4, 4, None)
    for words in (
        "Could not be read: syntax.",
        "Needs a decision: a<b>|c (4).",
        "#1 title",
        "not valid TOML",
    ):
        assert words in " ".join(text.split())
    page = Path("all.html").read_text(encoding="utf-8")
    assert "SEO-отчёт по всем сайтам" in page
    assert "a<b>" not in page
    assert r"| a&lt;b&gt;\|c |" in tracker("sites report --format md").out
    assert tracker.json("sites report --month 2025-10")["sites"][0]["report"]["outcomes"] == []
    assert [each.name for each in use_cases.report_sites(Workspace.open(), ["syntax"]).sites] == ["syntax"]
    assert "has not begun" in tracker.error("sites report --month 2027-01", status=2)
    assert "own file" in tracker.error("sites report --out", "a<b>|c/tracker.db", status=2)
