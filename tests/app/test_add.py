from datetime import date
from pathlib import Path

import pytest

from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


def test_everything_typed_is_stored(tracker):
    site = FakeSite()
    tracker("import", site.write())
    tracker(
        "add --page https://www.example.com/blog/p0/?utm_source=x --change Title --window 3w "
        "--tag 'Year in title' --before Old --after '[b]New[/b]' --why 'Low CTR' --expected 10% --by ana"
    )
    shown = tracker.json("show 1")
    assert (
        shown.items()
        >= {
            "pages": ["/blog/p0"],
            "change": "title",
            "tag": "year-in-title",
            "status": "running",
            "changed_on": "2026-03-02",
            "remeasure_on": "2026-03-23",
            "before": "Old",
            "why": "Low CTR",
            "expected_lift": 0.1,
            "author": "ana",
            "result": None,
        }.items()
    )
    assert shown["frame"]["window"] == {"first": "2026-03-03", "last": "2026-03-23"}
    assert shown["baseline"]["total"] == site.clicks[0, -28:].sum()
    assert "[b]New[/b]" in tracker("show 1").out


def test_the_same_call_twice_is_one_hypothesis(tracker):
    ids = [tracker.json(f"add --page {page} --change title")["id"] for page in ("/x", "x/", "/x#top", "/y")]
    assert ids == [1, 1, 1, 2]


def test_without_data_it_is_stored_and_gets_its_baseline_later(tracker):
    assert "tracker import" in tracker("add --page /blog/p0 --change title").err
    assert tracker.json("show 1")["baseline"] is None
    tracker("import --source gsc", FakeSite().write())
    shown = tracker.json("show 1")
    assert (shown["frame"]["source"], shown["baseline"]["known_days"]) == ("gsc", 28)


def test_a_complete_baseline_changes_only_with_a_large_revision(tracker):
    site = FakeSite()
    tracker("import", site.write())
    baseline = tracker.json("add --page /blog/p0 --change title")["baseline"]
    tracker("import", site.scale("/blog/p0", 1.1, date.min).write())
    assert tracker.json("show 1")["baseline"] == baseline
    tracker("import", FakeSite().scale("/blog/p0", 2, date.min).write())
    assert tracker.json("show 1")["baseline"]["total"] == 2 * baseline["total"]


def test_an_unknown_page_is_recorded_with_its_nearest_neighbours(tracker):
    tracker("import", FakeSite().write())
    assert "/blog/p12" in tracker("add --page /blgo/p12 --change title").err
    assert len(tracker.json("list")) == 1
    assert "Did you mean '/blog/p12'?" in tracker.error("plan --page /blgo/p12")


def test_it_says_what_the_test_can_detect_and_what_would_do_better(tracker):
    tracker("import", FakeSite(level=4, pages=80).write())
    added = tracker.json("add --page /blog/p0 --change title")
    assert added["detectable_lift"] > 0.2
    assert "more_pages" in {each["code"] for each in added["outlook"]["alternatives"]}
    assert tracker.json("plan --page '/shop/*'")["detectable_lift"] < added["detectable_lift"] / 2


def test_a_group_is_repeated_pages_a_pattern_or_a_file(tracker):
    tracker("import", FakeSite(pages=6).write())
    Path("pages.txt").write_text("/blog/p0\n\n/blog/p1/\n/blog/p2\n")
    calls = ["--page /blog/p0 --page /blog/p1 --page /blog/p2", "--page '/blog/*'", "--pages-file pages.txt"]
    for call in calls:
        assert tracker.json(f"add {call} --change title")["pages"] == ["/blog/p0", "/blog/p1", "/blog/p2"]


def test_several_kinds_are_one_bundle(tracker):
    assert tracker.json("add --page /x --change title --change h1")["change"] == "h1+title"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--page /x --change titel", "Did you mean 'title'?"),
        ("--page /x", "--change"),
        ("--change title", "--page"),
        ("--page /x --change title --window soon", "21d, 3w or 21"),
        ("--page /x --change title --on 03/01/2026", "YYYY-MM-DD"),
        ("--page /x --change title --on 2026-03-03", "in the future"),
        ("--page /x --change title --expected 10", "percentage"),
        ("--page '/x/*' --change title", "No known page matches"),
        ("--page /x --site --change title", "site-wide"),
        ("--page /x --control /x --change title", "both changed and a control"),
        ("--page /x --change title --device watch", "desktop"),
        ("--page /x --change title --colour red", "No such option"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(tracker, arguments, cause):
    assert cause in tracker.error(f"add {arguments}", status=2)
    assert cause in tracker.json(f"add {arguments}", status=2)["error"]["message"]
    assert not list(Path().iterdir())


@pytest.mark.parametrize("line", ["show", "cancel", "start", "measure", "verify", "journal", "revert"])
def test_an_unknown_id_is_named(tracker, line):
    assert "no hypothesis 99999999999999999999" in tracker.error(line, "9" * 20)


def test_text_cannot_steer_the_terminal(tracker):
    assert "\x1b" not in tracker("add --page /x --change title --why", "\x1b[2Jgone").out


def test_a_metric_of_another_source_names_that_source(tracker):
    site = FakeSite(pages=2)
    tracker("import --source gsc", site.write())
    tracker("import --source crm", site.write(orders=site.clicks))
    assert "--source crm" in tracker.error("add --page /blog/p0 --change title --metric orders", status=2)


def test_a_chosen_control_with_a_change_of_its_own_is_not_dropped_in_silence(tracker):
    tracker("add --page /b --change h1 --on 2026-02-20")
    assert "near this one: /b." in tracker("add --page /a --change title --control /b --control /c").err
