import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.support.programme import WINTER, Programme
from tests.support.site import FakeSite
from tests.support.site_with_queries import site_with_queries
from tracker import Tracker
from tracker.app.project import Project
from tracker.app.transactions import writing
from tracker.hypotheses.live.snapshots import store_snapshots
from tracker.sources.page_state import PageState

pytestmark = pytest.mark.usefixtures("clock")


def pages_of(suggestions):
    return [page for each in suggestions for page in each["pages"]]


def falls(suggestions):
    reasons = ((reason, each["change"]) for each in suggestions for reason in each["reasons"])
    return [(reason.split()[0], change) for reason, change in reasons if "fell from" in reason]


def typed(tracker, suggestion):
    return tracker.json(suggestion["command"].removeprefix("tracker "))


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
    assert (first["pages"][0], first["change"]) == ("/blog/p0", "title")
    assert "CTR of 4.0%" in first["reasons"][0]
    assert (second["pages"], second["change"]) == (["/shop/p0"], "internal-links")


def test_decay_is_an_opportunity_unless_the_season_explains_it(tracker):
    site = FakeSite(days=560, pages=20).scale(["/blog/p0", "/blog/p1"], 0.5, date(2026, 1, 1))
    site.scale("/blog/p1", 0.5, date(2025, 1, 1), date(2025, 5, 1))
    tracker("import", site.write())
    found = tracker.json("suggest --limit 10")
    assert falls(found) == [("/blog/p0", "content")]


def test_a_seasonal_swing_ahead_is_warned_of(tracker):
    site = FakeSite(days=420, pages=12)
    tracker("import", site.scale(site.pages, 2, date(2025, 3, 4), date(2025, 4, 1)).write())
    assert "seasonal swing" in tracker("suggest --limit 1").out


def test_small_pages_are_grouped_within_their_section(tracker):
    tracker("import", FakeSite(pages=60, level=1).write())
    [best] = tracker.json("suggest --limit 1")
    assert len(best["pages"]) > 1
    assert all(page.startswith(best["section"]) for page in best["pages"])
    assert best["detectable_lift"] <= 0.3 < tracker.json("plan --page", best["pages"][0])["detectable_lift"]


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


def test_a_failure_closes_its_page_only_if_check_would_block_the_change(tracker, clock):
    programme = Programme(tracker).test("/blog/p0", 0.5, WINTER[0]).test("/blog/p1", 0.5, WINTER[0])
    programme.test("/blog/p1", 1, WINTER[0] + timedelta(5), "h1").replicate(1.6, first=2).replicate(
        1.6, first=6
    )
    programme.site.scale(["/blog/p0", "/blog/p1"], 50, date.min)
    programme.run()
    for test in tracker.json("list"):
        if test["pages"] in (["/blog/p0"], ["/blog/p1"]):
            tracker("revert --on 2026-01-15", test["id"])
    found = tracker.json("suggest --change title --limit 50")
    suggested = [page for each in found for page in (*each["pages"], *each["controls"])]
    assert "/blog/p0" not in suggested
    assert "/blog/p1" in suggested  # Its test was overlapped, and so proved little.


def test_a_confirmed_rule_is_rolled_out_in_its_section_and_retested_elsewhere(tracker, clock):
    Programme(tracker).replicate(1.4).run()
    found = tracker.json("suggest --limit 10")
    roll_out, retest, *_ = (each for each in found if each["change"] == "title")

    assert (roll_out["action"], roll_out["section"], roll_out["guessed"]) == ("roll_out", "/blog", False)
    assert len(roll_out["controls"]) == 5
    assert {*roll_out["pages"], *roll_out["controls"]} == {f"/blog/p{number}" for number in range(4, 14)}
    assert 0.2 < roll_out["expected_lift"] < 0.4

    assert (retest["action"], retest["section"], retest["guessed"]) == ("retest", "/shop", True)
    assert "only a reason to retest" in retest["reasons"][0]
    for guess in found[1:]:
        assert guess["guessed"]
        assert guess["expected_lift"] < roll_out["expected_lift"]
        assert "expect" not in " ".join([*guess["reasons"], guess["command"]])

    kinds = [each["change"] for each in found]
    assert len(set(kinds)) >= 3
    assert 2 * kinds.count("title") <= len(kinds) + 1

    added = [typed(tracker, each) for each in found]
    assert [(each["pages"], each["controls"], each["warnings"]) for each in added] == [
        (each["pages"], each["controls"], []) for each in found
    ]
    assert added[0]["detectable_lift"] == pytest.approx(roll_out["detectable_lift"])
    assert set(roll_out["controls"]).isdisjoint(pages_of(tracker.json("suggest --limit 50")))


def test_out_of_its_season_a_rule_is_retested_on_pages_that_lack_the_change(tracker, clock):
    Programme(tracker).replicate(1.4).run()
    clock.move_to("2026-09-01")
    in_blog = [
        each for each in tracker.json("suggest --change title --limit 9") if each["section"] == "/blog"
    ]

    assert {each["action"] for each in in_blog} == {"retest"}
    assert "in this season it is only a reason to retest" in in_blog[0]["reasons"][0]
    assert {f"/blog/p{number}" for number in range(4)}.isdisjoint(pages_of(in_blog))


def test_the_wording_that_won_is_rolled_out_to_the_titles_that_lack_it(tracker):
    programme = Programme(tracker)
    for number in range(8):
        after, factor = (("Tea 2026", 1.5), ("Fine tea", 1))[number % 2]
        programme.test(f"/blog/p{number}", factor, WINTER[number // 4], before="Good tea", after=after)
    programme.run()
    with writing(Project.open()) as tx:
        pages = {f"/blog/p{number}": PageState(200, "", title="Oolong") for number in range(8, 14)}
        pages["/blog/p8"] = PageState(200, "", title="Oolong in 2026")
        pages["/blog/p9"] = PageState(200, "", title="Oolong", robots="noindex")
        store_snapshots(tx, pages)

    [best] = tracker.json("suggest --limit 1")

    assert (best["action"], best["tag"]) == ("roll_out", "year-added")
    assert {*best["pages"], *best["held_back"]} == {f"/blog/p{number}" for number in range(10, 14)}
    assert (len(best["held_back"]), len(best["controls"])) == (2, 5)
    assert best["titles"] == dict.fromkeys(best["pages"], "Oolong")
    assert best["wording"][0] == "Wording that has won in /blog: add a year."
    assert "“Good tea” became “Tea 2026”" in best["wording"][-1]
    assert typed(tracker, best)["tag"] == "year-added"


def test_a_test_comes_with_its_pages_titles_and_main_queries(tracker):
    site = site_with_queries(tracker)
    rows = (f"2025-06-01,{page},title,Old,New {page}" for page in site.pages)
    Path("log.csv").write_text("\n".join(["date,page,change,before,after", *rows]))
    tracker("add --from log.csv")
    tracker("measure")
    for test in tracker.json("list"):
        tracker("cancel", test["id"], status=None)

    [best] = tracker.json("suggest --limit 1")

    page = best["pages"][0]
    assert best["titles"][page] == f"New {page}"
    listed = tracker.json("queries --since 2026-02-02 --page", page)
    assert best["queries"][:3] == [{name: row[name] for name in best["queries"][0]} for row in listed]
    assert f"found by “{page} a” (position 2.0)" in tracker("suggest --limit 1").out
    assert f"titled “New {page}”" in tracker("report").out


def test_where_clicks_are_too_few_a_test_counts_rank(tracker):
    site, rng = FakeSite(days=90, pages=16, level=0.3), np.random.default_rng(0)
    rows = (
        f"{day},{page},{page} {query},{clicks * (query == 'a'):.0f},40,{rng.normal(8, 0.5):.1f}"
        for page, daily in zip(site.pages, site.clicks, strict=True)
        for day, clicks in zip(site.days, daily, strict=True)
        for query in "ab"
    )
    Path("queries.csv").write_text("\n".join(["date,page,query,clicks,impressions,position", *rows]))
    tracker("import queries.csv")

    found = tracker.json("suggest")

    assert {each["metric"] for each in found} == {"rank"}
    assert {each["change"] for each in found} == {"title", "h1", "content", "internal-links"}
    added = typed(tracker, found[0])
    assert added["frame"]["metric"] == "rank"
    assert added["detectable_lift"] == pytest.approx(found[0]["detectable_lift"])
    assert added["detectable_lift"] < 0.15


def test_a_page_that_awaits_a_revert_gets_no_test_and_its_fall_is_no_opportunity(tracker, clock):
    programme = Programme(tracker).test("/blog/p0", 0.5, WINTER[1], "h1")
    programme.site.scale("/blog/p0", 50, date.min)
    programme.run()
    assert "/blog/p0" not in pages_of(tracker.json("suggest --limit 50"))

    tracker("keep 1 --why 'The lawyers insist'")
    found = tracker.json("suggest --limit 50")
    assert "/blog/p0" in pages_of(found)
    assert falls(found) == []


def test_excluded_frozen_and_utility_pages_are_left_out(tracker, clock):
    site = FakeSite(pages=16)
    unwanted = ["/login", "/de/cart", "/terms.pdf", "/legal", "/legal/x", "/offer?id=1"]
    site.pages[:6] = unwanted
    tracker("import", site.scale(unwanted, 50, date.min).write())
    Path("config.toml").write_text(
        'exclude = ["/legal/*", "offer/"]\n'
        '[[events]]\nname = "Sale"\nfirst = 2026-03-20\nlast = 2026-03-25\npages = "/shop/*"\nfrozen = true'
    )

    assert {page[:5] for page in pages_of(tracker.json("suggest --limit 50"))} == {"/blog"}
    assert "freezes /shop/*" in tracker("suggest --limit 1").err
    checked = tracker.json("check --change title --page /shop/p4 --page /legal/x")
    assert [each["code"] for each in checked["findings"]] == ["excluded", "frozen"]
    assert tracker.json("split '/*'")["excluded"] == ["/legal", "/legal/x", "/offer?id=1"]
    assert "freezes /shop/*" in tracker("brief --page /shop/p4").out
    assert tracker.json("brief --page /blog/p4")["off_limits"] == []

    clock.move_to("2026-03-26")
    assert "/shop" in {each["section"] for each in tracker.json("suggest")}


def test_an_empty_pattern_in_exclude_is_refused(tracker):
    Path("config.toml").write_text('exclude = [""]')
    assert "exclude" in tracker("suggest", status=None).err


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


def test_a_winner_is_never_replaced(tracker, clock):
    programme = Programme(tracker).test("/blog/p0", 1.6, WINTER[1])
    programme.site.scale("/blog/p0", 50, date.min)
    programme.run()
    assert "/blog/p0" not in pages_of(tracker.json("suggest --change title --limit 50"))
    clock.move_to("2027-05-01")
    assert "/blog/p0" not in pages_of(tracker.json("suggest --change title --limit 50"))
    assert "/blog/p0" in pages_of(tracker.json("suggest --change h1 --limit 50"))


@pytest.mark.parametrize("level", [60, 2], ids=["pages", "groups"])
def test_suggest_plan_and_add_state_the_same_detectable_lift(tracker, level):
    tracker("import", FakeSite(level=level).write())
    tracker("add --page /blog/p1 --change h1 --on 2026-02-10")
    [first] = tracker.json("suggest --limit 1")
    pages = [f"--window={first['window_days']}", *(f"--page={page}" for page in first["pages"])]

    stated = [tracker.json(line, *pages)["detectable_lift"] for line in ("plan", "add --change title")]

    assert stated == [pytest.approx(first["detectable_lift"])] * 2
