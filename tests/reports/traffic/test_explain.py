from datetime import date
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup

from tests.support.reports import MARKUP
from tests.support.site import FakeSite
from tests.support.site_with_queries import site_with_queries
from tracker import Tracker

pytestmark = pytest.mark.usefixtures("clock")


def unusual(told):
    return [each["section"] for each in told["sections"] if each["unusual"]]


def test_it_tells_where_the_clicks_went_and_what_else_happened(tracker):
    Path("config.toml").write_text('[[events]]\nname = "Redesign"\nfirst = 2026-02-03\npages = "/blog/*"')
    site = FakeSite(days=430, pages=12)
    site.scale(site.pages[::2], 0.5, date(2026, 2, 2))
    tracker("import", site.write())
    tracker("add --page /shop/p1 --change title --on 2026-02-10")
    told = tracker.json("explain")
    assert (told["before"], told["after"]) == (site.clicks[:, -56:-28].sum(), site.clicks[:, -28:].sum())
    assert told["year_ago"]["after"] == site.clicks[:, -392:-364].sum()
    assert sum(each["after"] for each in told["sections"]) == told["after"]
    assert (unusual(told), told["causes"]) == (["/blog"], None)
    assert told["pages"][0]["page"].startswith("/blog")
    assert [each["name"] for each in told["events"] if each["kind"] in ("event", "change")] == [
        "Redesign",
        "#1 title on /shop/p1",
    ]
    text = " ".join(tracker("explain").out.split())
    assert "Traffic: clicks fell 2" in text
    assert "moved unlike the rest of the site" in text

    for page in ("/shop", "/shop/*"):
        shop = Tracker().explain(page, since=date(2026, 2, 9))
        assert (shop.after, shop.sections[0].unusual) == (site.clicks[1::2, -21:].sum(), False)
        assert "Redesign" not in [event.name for event in shop.events]


def test_a_move_of_the_whole_site_singles_out_no_section_and_may_be_the_season(tracker):
    site = FakeSite(days=430, pages=12)
    site.scale(site.pages, 0.5, date(2026, 2, 2)).scale(site.pages, 0.5, date(2025, 2, 3), date(2025, 4, 1))
    tracker("import", site.write())
    told = tracker.json("explain")
    assert unusual(told) == []
    assert "may be the season" in " ".join(told["summary"])


def test_missing_days_are_left_out_of_both_periods(tracker):
    site = FakeSite(days=60, pages=6)
    tracker("import", site.scale(site.pages, np.nan, date(2026, 2, 10), date(2026, 2, 19)).write())
    told = tracker.json("explain --since 2026-02-04 --until 2026-03-03")
    assert (told["missing_days"], unusual(told)) == (12, [])
    assert told["after"] == pytest.approx(told["before"], rel=0.05)
    assert "(16 of 28)" in told["summary"][0]
    first = tracker.json("explain --since 2026-01-01 --until 2026-01-07")
    assert (first["before"], first["after"]) == (None, site.clicks[:, :7].sum())


def test_causes_add_up_and_queries_stay_text(tracker):
    site_with_queries(tracker, rank=2, shared=MARKUP)
    told = tracker.json("explain --limit 40")
    for each in (told, *told["sections"], *told["pages"]):
        assert sum(each["causes"].values()) == pytest.approx(each["after"] - each["before"])
    assert told["causes"]["rank"] == pytest.approx(0.8 * (told["after"] - told["before"]), rel=0.1)
    assert "Causes: worse rank" in " ".join(told["summary"])
    assert MARKUP in [each["query"] for each in told["queries"]]
    page = BeautifulSoup(tracker("explain --limit 40 --format html").out, "html.parser")
    assert (page.script, len(page.select("svg"))) == (None, 1)
    assert "\x1b" not in tracker("explain --limit 40").out + tracker("queries --competing").out


def test_a_query_under_a_cut_is_not_lost(tracker):
    site_with_queries(tracker, cut=True)
    assert tracker.json("explain")["causes"]["lost_queries"] == 0
    assert "only the top rows" in tracker("queries").out


def test_queries_are_listed_with_those_that_pages_compete_for(tracker):
    site_with_queries(tracker)
    first, second, shared = tracker.json("queries --page /blog/p0")
    assert (first["query"], first["impressions"], first["position"]) == ("/blog/p0 a", 14000, 2)
    assert (second["competing_pages"], shared["competing_pages"]) == ([], ["/shop/p0"])
    assert first["page_hidden_share"] == pytest.approx(0.2, abs=0.01)
    assert {row["page"] for row in tracker.json("queries --competing")} == {"/blog/p0", "/shop/p0"}
    assert (len(tracker.json("queries")), tracker.json("queries --until 2025-01-01")) == (36, [])
    assert "20% of the clicks" in tracker("queries").out


def test_mistakes_are_named(tracker, folder):
    assert "no traffic" in tracker.error("explain")
    assert (tracker.json("queries"), list(folder.iterdir())) == ([], [])
    tracker("import", FakeSite(days=20, pages=4).write())
    assert tracker.json("explain")["days"] == {"first": "2026-02-23", "last": "2026-03-01"}
    assert "Did you mean '/blog/p1'" in tracker.error("explain --page /blgo/p1")
    assert "Its days are 2026-02-10 – 2026-03-01" in tracker.error("explain --until 2025-01-01")
    assert "Swap" in tracker.error("explain --since 2026-03-01 --until 2026-02-01", status=2)
    assert "last day with data" in tracker.error("explain --since 2026-04-01", status=2)
    assert "over 730 days" in tracker.error("explain --since 2016-02-01", status=2)
    assert "no source 'gsc'" in tracker.error("queries --source gsc", status=2)


def test_a_handful_of_clicks_is_not_made_much_of(tracker):
    site = FakeSite(days=14, pages=2, level=1, seed=1)
    tracker("import", site.write())
    assert "could be chance" in tracker.json("explain")["summary"][0]


def test_a_source_with_only_totals_is_explained_and_watched(tracker):
    days = FakeSite(days=70).days
    rows = [f"{day},{300 if day >= date(2026, 2, 23) else 900}" for day in days]
    Path("site.csv").write_text("\n".join(["date,clicks", *rows]))
    tracker("import site.csv --site")
    report = tracker.json("report")
    assert (report["traffic"]["before"], report["traffic"]["after"], report["traffic"]["sections"]) == (
        6300,
        2100,
        [],
    )
    assert "the whole site is down 67%" in report["falls"][0]["message"]
    assert "No page with data" in tracker.error("explain --page /x")
