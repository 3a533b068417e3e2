from pathlib import Path

import pytest

from tests.support.measuring import CHANGED, FIRST, caveats, measured
from tests.support.site import FakeSite
from tracker import Tracker
from tracker.hypotheses.redirects import final_addresses
from tracker.pages import Site

pytestmark = pytest.mark.usefixtures("clock")
MOVES = {f"/blog/p{number}": f"/learn/p{number}" for number in range(15)}


def test_a_moved_section_is_one_test_by_pattern_or_by_map_and_its_old_addresses_are_no_controls(
    tracker, clock
):
    site = FakeSite().scale(list(MOVES), 0.8, FIRST)
    for old, new in MOVES.items():
        site.pass_on(old, new, 0.9, FIRST)
    tracker("import", site.write(clicks=site.clicks, impressions=site.clicks * 10))
    moved = measured(tracker, "--page '/learn/*' --moved-from '/blog/*'")
    result = moved["result"]
    assert (moved["redirects"], sorted(moved["pages"])) == (MOVES, sorted(MOVES.values()))
    assert (result["lift"], result["control_pages"]) == (pytest.approx(-0.2, abs=0.04), 15)
    assert "competing_page" not in caveats(moved)
    assert tracker.json("verify 1")["reproduced"]

    rows = "".join(f"301;https://example.com{old}/;{new}\r\n" for old, new in MOVES.items())
    Path("map.csv").write_text(f"Our migration\r\nStatus;Old URL;New URL\r\n{rows}", encoding="utf-8-sig")
    assert tracker.json(f"add --redirects map.csv --change title --on {CHANGED}")["id"] == 1
    assert Tracker().add(change="title", redirects=MOVES, on=CHANGED).id == 1
    by_ctr = measured(tracker, "--redirects map.csv --metric ctr")["result"]
    assert by_ctr["raw"]["after"]["average"] == pytest.approx(0.1)

    clock.move_to("2026-06-01")
    later = tracker.json("add --page /shop/p0 --change h1 --control /blog/p0 --control /learn/p0")
    assert [each["message"][-9:] for each in later["warnings"] if each["code"] == "changed_control"] == [
        "/blog/p0."
    ]


def test_pages_merged_into_one_count_together_and_a_forgotten_map_can_be_added(tracker):
    site = FakeSite().pass_on("/blog/p1", "/blog/p0", 1, FIRST).pass_on("/blog/p2", "/blog/p0", 1, FIRST)
    tracker("import", site.write())
    alone = measured(tracker)
    assert ("/blog/p1" in caveats(alone)["competing_page"], alone["result"]["lift"] > 1) == (True, True)
    Path("map.csv").write_text("/blog/p2,/blog/p1\n/blog/p1,/blog/p0\n")
    merged = tracker.json("amend 1 --redirects map.csv --reason 'They were merged'")
    assert merged["redirects"] == {"/blog/p2": "/blog/p0", "/blog/p1": "/blog/p0"}
    assert merged["result"]["lift"] == pytest.approx(0, abs=0.06)
    assert "--redirects" in tracker.error("amend 1 --page /blog/p5 --reason typo", status=2)
    assert tracker.json("add --page /new --moved-from '/shop/p1*'")["change"] == "url"


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([("/*", "/en/*")], {"/a/1": "/en/a/1", "/a/2.html": "/en/a/2.html"}),
        ([("/a/*.html", "/a/*")], {"/a/2.html": "/a/2"}),
        ([("/a/*", "/{b}")], {"/a/1": "/{b}", "/a/2.html": "/{b}"}),
        ([("/x/", "/x"), ("/x", "/y"), ("/y", "/z"), ("/k/", "/k")], {"/x": "/z", "/y": "/z", "/k": "/k"}),
    ],
)
def test_patterns_chains_and_other_spellings_lead_to_the_last_address(pairs, expected):
    assert final_addresses(pairs, Site(), ["/a/1", "/a/2.html", "/en/b", "(site)"], "redirects") == expected


@pytest.mark.parametrize(
    ("rows", "status", "complaint"),
    [
        ("from,to\n/x,/a\n/a,/b\n/b,/c\n/c,/a/", 2, "loop: /a → /b → /c → /a."),
        ("from,to\n/a,/a", 2, "loop: /a → /a."),
        ("from,to\n/a,/b\n/a,/b", 2, "/a is redirected twice"),
        ("from,to\n/a,/b\nhttps://example.com/a/,/c", 2, "twice, to /b and to /c"),
        ("from,to\n/a,/b/*", 2, "cannot be paired"),
        ("from,to\n/a,/b\n/c,", 1, "row 3: /c lacks its other address"),
        ("from,to\n/a,the home page", 1, "row 2: 'the home page' is not a page"),
        ("page,clicks\n/a,1", 1, "needs the columns from and to"),
        ("from,to\n", 1, "lists no redirect"),
    ],
)
def test_a_map_that_cannot_be_right_is_refused(tracker, rows, status, complaint):
    Path("map.csv").write_text(rows)
    assert complaint in tracker.error("add --redirects map.csv", status=status)
    assert not Path("tracker.db").exists()
