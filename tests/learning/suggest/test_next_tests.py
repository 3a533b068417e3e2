import re
import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.support.programme import WINTER, Programme
from tests.support.site import FakeSite
from tracker import Tracker

pytestmark = pytest.mark.usefixtures("clock")


def pages_of(suggestions):
    return [page for each in suggestions for page in each["pages"]]


def test_an_empty_folder_says_how_to_get_suggestions(tracker, folder):
    assert tracker.json("suggest") == []
    assert "tracker import" in tracker("suggest").out
    assert not list(folder.iterdir())


@pytest.mark.parametrize("words", ["--limit 0", "--change titel", "--source nowhere"])
def test_a_bad_option_is_one_line(tracker, words):
    assert tracker.error(f"suggest {words}", status=2)


def test_day_one_explores_different_changes_on_different_pages(tracker):
    tracker("import", FakeSite().write())
    found = tracker.json("suggest")
    assert len({each["change"] for each in found}) == 5
    assert len(set(pages_of(found))) == len(pages_of(found))
    assert all("explores" in each["reasons"][0] and each["rule_ids"] == [] for each in found)
    assert [each.command for each in Tracker().suggest(2)] == [each["command"] for each in found[:2]]


@pytest.mark.parametrize("days", [3, 30])
def test_a_short_history_still_gets_suggestions(tracker, days):
    tracker("import", FakeSite(days=days).write())
    assert tracker.json("suggest")


def test_an_old_archive_gets_suggestions_that_say_how_old_it_is(tracker):
    tracker("import", FakeSite(last=date(2019, 5, 31), days=400, pages=12).write())
    [best] = tracker.json("suggest --limit 1")
    assert "ends on 2019-05-31" in best["warnings"][-1]


def test_the_line_to_paste_records_the_test_whatever_the_address_holds(tracker):
    site = FakeSite()
    site.pages = [f"/blog/it's $(a) `b`; ж{number}?q=1&r=2" for number in range(len(site.pages))]
    tracker("import", site.write())
    [best] = tracker.json("suggest --limit 1")
    added = tracker.json(shlex.join(shlex.split(best["command"])[1:]))
    assert (added["pages"], added["change"]) == (best["pages"], best["change"])
    assert set(best["pages"]).isdisjoint(pages_of(tracker.json("suggest --limit 50")))


def test_a_low_ctr_and_a_place_just_off_the_top_come_first(tracker):
    site = FakeSite()
    position, impressions = np.full(site.clicks.shape, 2.0), site.clicks * 5
    position[1] = 6
    site.scale("/blog/p0", 0.2, date.min)
    tracker("import", site.write(clicks=site.clicks, impressions=impressions, position=position))
    first, second = tracker.json("suggest --limit 2")
    assert (first["pages"], first["change"]) == (["/blog/p0"], "title")
    assert "CTR of 4.0%" in first["reasons"][0]
    assert (second["pages"], second["change"]) == (["/shop/p0"], "internal-links")


def test_decay_is_an_opportunity_unless_the_season_explains_it(tracker):
    site = FakeSite(days=560, pages=20).scale(["/blog/p0", "/blog/p1"], 0.5, date(2026, 1, 1))
    site.scale("/blog/p1", 0.5, date(2025, 1, 1), date(2025, 5, 1))
    tracker("import", site.write())
    found = tracker.json("suggest --limit 10")
    assert [(each["pages"], each["change"]) for each in found if "fell from" in each["reasons"][0]] == [
        (["/blog/p0"], "content")
    ]


def test_a_seasonal_swing_ahead_is_warned_of(tracker):
    site = FakeSite(days=420, pages=12)
    tracker("import", site.scale(site.pages, 2, date(2025, 3, 4), date(2025, 4, 1)).write())
    assert "seasonal swing" in tracker("suggest --limit 1").out


def test_small_pages_are_grouped_within_their_section(tracker):
    tracker("import", FakeSite(pages=60, level=1).write())
    [best] = tracker.json("suggest --limit 1")
    assert len(best["pages"]) > 1
    assert all(page.startswith(best["section"]) for page in best["pages"])


def test_busy_resting_and_reserved_pages_are_skipped(tracker):
    site = FakeSite(pages=12)
    tracker("import", site.write())
    first, second, third, fourth, *_ = pages_of(tracker.json("suggest"))
    tracker("add --change title --page", first, "--control", second)
    tracker("add --change title --planned --page", third)
    tracker("add --change title --on 2026-02-10 --window 7d --page", fourth)
    tracker("measure")
    after = pages_of(tracker.json("suggest --limit 50"))
    assert after
    assert {first, second, third, fourth}.isdisjoint(after)


def test_rules_steer_toward_what_helped_and_never_to_what_check_blocks(tracker):
    programme = Programme(tracker).replicate(1.4, change="h1").replicate(0.6, first=4)
    programme.test("/shop/p0", 0.5, WINTER[0], "h1").replicate(1.4, "/shop", "h1", first=1).run()
    found = tracker.json("suggest --limit 30")
    assert (found[0]["change"], found[0]["section"]) == ("h1", "/blog")
    assert found[0]["reasons"][0].startswith(f"Rule {found[0]['rule_ids'][0]}: Confirmed")
    assert "--expect" in found[0]["command"]
    assert not [each for each in found if (each["change"], each["section"]) == ("title", "/blog")]
    assert "/shop/p0" not in pages_of(tracker.json("suggest --change h1 --limit 50"))


def test_a_failure_closes_its_page_only_if_check_would_block_the_change(tracker):
    programme = Programme(tracker).test("/blog/p0", 0.5, WINTER[0]).test("/blog/p1", 0.5, WINTER[0])
    programme.test("/blog/p1", 1, WINTER[0] + timedelta(5), "h1").replicate(1.6, first=2).replicate(
        1.6, first=6
    )
    programme.site.scale(["/blog/p0", "/blog/p1"], 50, date.min)
    programme.run()
    suggested = pages_of(tracker.json("suggest --change title --limit 50"))
    assert "/blog/p0" not in suggested
    assert "/blog/p1" in suggested  # Its test was overlapped, and so proved little.


def test_a_rule_from_another_section_is_only_a_reason_to_retest(tracker):
    Programme(tracker).replicate(1.4).run()
    in_shop = next(
        each for each in tracker.json("suggest --change title --limit 30") if each["section"] == "/shop"
    )
    assert "only a reason to retest" in in_shop["reasons"][0]
    shown = tracker("suggest --change title --limit 30").out
    assert set(re.findall(r"title on (/\w+)/.*\((expected|a first guess):", shown)) == {
        ("/blog", "expected"),
        ("/shop", "a first guess"),
    }


def test_a_harmful_kind_gets_no_suggestion_and_the_rules_are_named_as_a_cause(tracker):
    Programme(tracker).replicate(0.6).run()
    assert "the rules expect the change to do harm" in tracker("suggest --change title").out


def test_a_blocking_lesson_closes_its_scope(tracker):
    Path("config.toml").write_text('people = ["tester"]')
    tracker("import", FakeSite().write())
    tracker(
        "lessons add --rule r --event e --cause c --boundary b --block --section /shop --change title",
        *("--must-stop", "/shop/x title 2026-03-02", "--must-pass", "/blog/x title 2026-03-02"),
    )
    [lesson] = [each for each in tracker.json("lessons") if not each["built_in"]]
    tracker("lessons accept", lesson["id"])
    assert {each["section"] for each in tracker.json("suggest --change title --limit 30")} == {"/blog"}


def test_a_change_that_has_just_won_on_a_page_is_left_in_place(tracker, clock):
    programme = Programme(tracker).test("/blog/p0", 1.6, WINTER[1])
    programme.site.scale("/blog/p0", 50, date.min)
    programme.run()
    assert "/blog/p0" not in pages_of(tracker.json("suggest --change title --limit 50"))
    clock.move_to("2026-05-01")
    assert "/blog/p0" in pages_of(tracker.json("suggest --change title --limit 50"))


@pytest.mark.parametrize("level", [60, 2], ids=["pages", "groups"])
def test_suggest_plan_and_add_state_the_same_detectable_lift(tracker, level):
    tracker("import", FakeSite(level=level).write())
    tracker("add --page /blog/p1 --change h1 --on 2026-02-10")
    [first] = tracker.json("suggest --limit 1")
    pages = [f"--page={page}" for page in first["pages"]]

    stated = [tracker.json(line, *pages)["detectable_lift"] for line in ("plan", "add --change title")]

    assert stated == [pytest.approx(first["detectable_lift"])] * 2
