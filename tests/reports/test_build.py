"""Which report a result belongs to, and what stays in reports until it is settled."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.reports import busy_week, html_of, one_winner, week_site
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


def ids(rows):
    return [row["id"] for row in rows]


def back_filled(tracker):
    """#1 is of this week, #2 of December and #3, a group of ten, of January."""
    site = FakeSite(days=200, pages=40, level=150).scale("/blog/p1", 1.6, date(2025, 11, 21))
    tracker("import", site.write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    tracker("add --page /blog/p1 --change title --on 2025-11-20")
    tracker("add --change h1 --on 2025-12-15", *(f"--page=/shop/p{number}" for number in range(10)))
    tracker("measure")


def test_a_result_that_was_recorded_late_belongs_to_the_month_of_its_window(tracker):
    back_filled(tracker)
    week = tracker.json("report")
    assert (ids(week["outcomes"]), ids(week["older_outcomes"])) == ([1], [3, 2])
    assert "/blog/p1" not in " ".join(week["summary"])
    assert "Older changes, measured only now: 2 results of changes made 2025-11-20" in week["summary"][1]

    months = [tracker.json("report --month", month) for month in ("2025-12", "2026-01", "2026-02", "2026-03")]
    assert [ids(month["outcomes"]) for month in months] == [[2], [3], [], [1]]
    december, *_, march = months
    assert december["summary"][0].startswith("Worked: #2 title on /blog/p1")
    assert (december["first_day"], december["last_day"]) == ("2025-12-01", "2025-12-31")
    assert december["traffic"]["days"] == {"first": "2025-12-01", "last": "2025-12-31"}
    assert (ids(december["running"]), december["suggestions"]) == ([3], [])
    assert december["outcomes"][0]["rule_ids"] == [change["rule"]["id"] for change in december["rules"]]
    assert march["last_day"] == "2026-03-02"
    assert ids(tracker.json("report --since 2025-12-11 --until 2026-01-05")["outcomes"]) == [2, 3]
    assert ids(tracker.json("report --since 2025-12-12 --until 2026-01-04")["outcomes"]) == []

    tracker("void 2 --why 'Never shipped'")
    assert tracker.json("report --until 2025-12-31")["outcomes"] == []


def test_the_history_goes_by_the_day_of_the_change_and_links_tests_and_rules(tracker):
    back_filled(tracker)
    page = html_of(tracker, "report --all")
    assert "20 Nov 2025 – 2 Mar 2026" in page.select_one(".subtitle").text
    months = [title.text.removeprefix("Changed in ") for title in page.select("[id^=month] h2")]
    assert months == ["February 2026", "December 2025", "November 2025"]
    index = [(row.a["href"], row.select("td")[1].text) for row in page.select("#outcomes tbody tr")]
    assert index == [("#test-1", "1 Feb 2026"), ("#test-3", "15 Dec 2025"), ("#test-2", "20 Nov 2025")]
    assert all(f"/shop/p{number}" in page.select_one("#test-3").text for number in range(10))
    for each in (page, html_of(tracker, "show 2 --html")):
        [to_rule] = each.select("#test-2 a")
        assert "title changes in /blog" in to_rule.text
        assert each.select(f"{to_rule['href']} a[href='#test-2']")


def test_a_harmful_change_and_a_plan_stay_in_later_reports_with_their_pages(tracker, clock):
    Path("config.toml").write_text('site = "https://www.example.com"\nlive.enabled = false')
    busy_week(tracker)
    tracker("add --page /blog/p9 --change speed --planned")
    clock.move_to("2026-09-01")
    record, page = tracker.json("report"), html_of(tracker, "report --format html")
    assert (record["outcomes"], ids(record["planned"])) == ([], [6])
    assert record["decisions"][0]["pages"] == ["/shop/p0"]
    opening = page.select_one(".opening")
    assert "whether to revert #2 h1 on /shop/p0 (clicks -" in opening.text
    assert "Planned, and not started: #6 speed on /blog/p9." in opening.text
    assert {"#test-2", "#test-4"} <= {link["href"] for link in opening.select("a")}
    links = [link["href"] for link in page.select("#decisions a")]
    assert links == ["#test-2", "https://www.example.com/shop/p0"]
    assert len(page.select("#test-2 svg, #test-4 svg")) == 2


def test_a_week_is_not_at_odds_with_the_run_that_writes_it(tracker, clock):
    tracker("import", FakeSite(last=date(2026, 2, 15), days=116, pages=24, level=150).write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    assert "overdue" in tracker("run").err
    clock.move_to("2026-03-12")
    tracker("import", FakeSite(last=date(2026, 3, 10), days=139, pages=24, level=150).write())
    tracker("run")
    week = tracker.json("report --week-of 2026-03-02")
    assert (week["overdue"], week["running"][0]["measured_on"]) == ([], "2026-03-12")
    assert week["health"][0]["last_day"] == week["traffic"]["days"]["last"] == "2026-03-08"
    assert week["summary"] == [
        "Nothing was measured in these days. Results came later for #1 title on /blog/p0."
    ]


def test_an_outcome_with_no_estimate_has_its_chart_too(tracker):
    tracker("import", week_site().scale("/blog/p3", 0, date(2025, 1, 1), date(2026, 1, 29)).write())
    tracker("add --page /blog/p3 --change new-page --on 2026-02-01")
    tracker("measure")
    card = html_of(tracker, "report --all").select_one("#test-1")
    assert "unmeasurable" in card.header.text
    assert [bool(card.select(f"svg .{line}")) for line in ("actual", "expected")] == [True, False]


def test_a_better_position_is_not_told_with_a_minus(tracker):
    site = one_winner()
    position = site.rng.normal(8, 0.2, site.clicks.shape)
    position[0, site.days.index(date(2026, 2, 2)) :] *= 0.6
    tracker("import", site.write(clicks=site.clicks, impressions=site.clicks * 20, position=position))
    tracker("add --page /blog/p0 --change content --on 2026-02-01 --metric position")
    tracker("measure")
    assert tracker.json("report")["summary"][0] == "Worked: #1 content on /blog/p0 (position 40% better)."
