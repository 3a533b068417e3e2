from pathlib import Path

import pytest

from tests.support.site_with_queries import site_with_queries
from tests.support.website import Website

pytestmark = pytest.mark.usefixtures("clock")


def add(tracker, before, after, page="/blog/p0", change="title"):
    call = f"add --page {page} --change {change} --on 2026-02-01"
    return tracker.json(call, "--before", before, "--after", after)["traits"]


def test_traits_follow_the_text_as_it_is_amended(tracker):
    assert add(tracker, "Best teas", "Best teas of 2026") == ["year-added", "longer"]
    assert "year-added, longer" in tracker("show 1").out
    assert tracker.json("amend 1 --reason typo --after", "Best teas?")["traits"] == ["question-added"]


def test_notes_on_another_kind_of_change_are_no_wording(tracker):
    assert add(tracker, "thin", "1500 words (with photos)", change="content") == []


def test_the_brand_comes_from_the_config_or_else_from_the_old_titles(tracker):
    assert add(tracker, "Sencha | Leaf", "Sencha, loose") == []
    assert add(tracker, "Assam | Leaf", "Assam, loose", "/blog/p1") == ["brand-dropped"]
    assert tracker.json("show 1")["traits"] == ["brand-dropped"]
    Path("config.toml").write_text('brand_terms = ["loose"]')
    tracker("measure")
    assert [test["traits"] for test in tracker.json("list")] == [["brand-added"]] * 2


def test_the_main_query_counts_once_its_rows_arrive_and_is_never_the_brand(tracker):
    assert add(tracker, "All about tea", "Tea: all about") == []
    Path("config.toml").write_text('brand_terms = ["blog"]')
    site_with_queries(tracker)
    assert tracker.json("show 1")["traits"] == ["query-first"]


@pytest.mark.parametrize(
    ("pages", "typed"), [(["/a"], []), (["/a"], ["--after", "Teas for 2026"]), (["/a", "/b"], [])]
)
def test_traits_are_read_from_what_the_live_pages_showed(tracker, clock, pages, typed):
    with Website() as web:
        Path("config.toml").write_text(f'site = "{web.url}"\n')
        for page in pages:
            web.publish(page, "Our best teas")
        tracker("add --change title --planned", *typed, *(f"--page={page}" for page in pages))
        for page, title in zip(pages, ["Teas for 2026", "Why tea, in 2026, is best"], strict=False):
            web.publish(page, title)
        clock.move_to("2026-03-05 12:00")
        tracker("run")
    assert tracker.json("show 1")["traits"] == ["year-added"]
