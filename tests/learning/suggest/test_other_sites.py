"""A rule that another site has confirmed is a reason to test here, and never evidence."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.site import FakeSite
from tests.support.workspace import own_databases, site, site_with_rule
from tracker import Tracker
from tracker.app.project import Project, Role
from tracker.app.rules import next_tests
from tracker.cli.output import json_text

pytestmark = [own_databases, pytest.mark.usefixtures("clock")]

ALONE = "share_rules = false"


@pytest.fixture
def here(tracker):
    """Runs a command on a site that has traffic, and no test."""
    tracker("import", FakeSite().write(), "--config", site("here"))
    return lambda line: tracker.json(f"{line} --config here")


def told(suggestions, field="reasons"):
    return [line for each in suggestions for line in each[field] if "another site" in line]


def test_a_kind_that_helped_elsewhere_comes_first_and_is_still_a_guess(tracker, here):
    before = here("suggest")
    site_with_rule(tracker, "acme", change="images")
    stored = Path("acme/tracker.db").read_bytes()

    first, *_ = found = here("suggest")

    assert "images" not in [each["change"] for each in before]
    assert (first["change"], first["action"], first["guessed"]) == ("images", "test", True)
    assert (first["expected_lift"], first["rule_ids"], here("rules")) == (0, [], [])
    assert "--expect" not in first["command"]
    assert first["reasons"][-1].startswith("On another site, acme: Confirmed: images changes in /shop")
    assert len({each["change"] for each in found}) > 2
    assert Tracker("here/config.toml").suggest()[0].reasons[-1] == first["reasons"][-1]
    assert Path("acme/tracker.db").read_bytes() == stored

    tracker("add --page /blog/p0 --change h1 --on 2026-01-05 --config here")
    here("run")
    kept = [path.read_bytes() for path in Path("here").rglob("*") if path.is_file()]
    said = json_text([here(line) for line in ("report", "report --client", "brief", "journal")]).encode()
    assert not any(b"acme" in text for text in (*kept, said))

    for name in ("here", "acme"):
        site("here"), site(name, ALONE)
        assert told(here("suggest")) == []


def test_a_site_that_the_reader_may_not_see_gives_nothing_of_itself_away(tracker, here):
    config = 'site = "acme.example"\nlive.enabled = false'
    site_with_rule(tracker, "acme", tag="acme-style", config=config)
    project = Project.open("here")
    account = project.acting_as("ann", Role.VIEWER)

    named, hidden = (next_tests(account, visible=sites) for sites in (["here", "acme"], ["here"]))

    assert "acme" in json_text(named)
    assert "acme" not in json_text([hidden, next_tests(account)])
    assert hidden[0].reasons[-1] == (
        "On another site, some title changes were confirmed to help. "
        "That is a reason to test here, not evidence."
    )
    assert [each.command for each in hidden] == [each.command for each in named]


def test_harm_elsewhere_is_a_warning_and_blocks_nothing(tracker, here):
    before = here("suggest")
    site_with_rule(tracker, "acme", factor=0.5)
    found = here("suggest")
    assert [each["command"] for each in found] == [each["command"] for each in before]
    assert (len(told(found, "warnings")), told(found)) == (1, [])
    assert here("check --page /blog/p0 --change title")["allowed"]


def test_this_sites_own_rule_outweighs_another(tracker):
    site_with_rule(tracker, "here", factor=0.5)
    before = tracker.json("suggest --config here")
    site_with_rule(tracker, "acme")
    assert [each["command"] for each in tracker.json("suggest --config here")] == [
        each["command"] for each in before
    ]


def test_a_neighbour_that_is_broken_busy_or_someone_elses_is_passed_over_untouched(
    tracker, here, monkeypatch
):
    site_with_rule(tracker, "acme")
    site("syntax", "timezone = "), site("new"), site("unset", '[database]\nurl_env = "NOWHERE_URL"')
    (site("damaged") / "tracker.db").write_text("no database " * 100)
    (site(os.fsdecode(b"latin-\xff")) / "tracker.db").touch()
    (site("blank") / "tracker.db").touch()
    tracker("add --page /x --change h1 --config", site("busy"))

    with closing(sqlite3.connect("busy/tracker.db")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert told(here("suggest"))

    assert (Path("new/tracker.db").exists(), Path("blank/tracker.db").stat().st_size) == (False, 0)
    if os.name == "posix" and os.geteuid() == 0:
        os.chown("acme", 65534, -1)
        assert told(here("suggest")) == []
