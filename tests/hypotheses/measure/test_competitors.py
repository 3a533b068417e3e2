from datetime import timedelta

import pytest

from tests.support.measuring import FIRST, caveats, measured
from tests.support.search_site import SearchSite
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


@pytest.mark.parametrize(
    ("giver", "taker", "delay", "options", "controls"),
    [
        ("/blog/p0", "/news/fresh", 0, "", 29),
        ("/blog/p0", "/shop/p7", 4, "", 28),
        ("/shop/p7", "/blog/p0", 0, "--control '/shop/*'", 14),
        ("/blog/p0", "/news/fresh", 0, "--window 5d", 29),
    ],
)
def test_clicks_that_only_moved_name_the_other_page_and_teach_nothing(
    tracker, giver, taker, delay, options, controls
):
    tracker("import", FakeSite().pass_on(giver, taker, 0.4, FIRST + timedelta(delay)).write())
    shown = measured(tracker, f"--page /blog/p0 {options}")
    [other] = {giver, taker} - {"/blog/p0"}
    assert f"a day on {other}." in caveats(shown)["competing_page"]
    assert shown["result"]["control_pages"] == controls
    [rule] = tracker.json("rules")
    assert (rule["evidence"], other in rule["left_out"][0]["reason"]) == ([], True)
    assert tracker.json("review") == []
    assert f"from another page: #1 title on /blog/p0 ({other})." in tracker("report").out
    assert tracker.json("verify 1")["reproduced"]


def test_a_real_loss_is_not_put_down_to_another_test_a_small_newcomer_or_a_spike(tracker):
    site = FakeSite().scale("/blog/p0", 0.6, FIRST).scale("/shop/p1", 1.4, FIRST)
    site.pass_on("/shop/p2", "/shop/small", 0.05, FIRST).scale("/blog/p3", 9, FIRST, FIRST)
    tracker("import", site.write())
    assert measured(tracker)["result"]["competing_pages"] == ["/shop/p1"]
    other = measured(tracker, "--page /shop/p1")
    tracker("measure")
    for shown, verdict in ((tracker.json("show 1"), "worsened"), (other, "improved")):
        assert (shown["result"]["verdict"], "competing_page" in caveats(shown)) == (verdict, False)
    assert [rule["evidence"] for rule in tracker.json("rules")] == [[1], [2]]


@pytest.mark.parametrize(("queries_of", "named"), [(0, ["/blog/p1"]), (1, [])])
def test_with_queries_only_a_page_on_the_same_searches_competes(tracker, queries_of, named):
    site = SearchSite(demand=300, days=70)
    for numbers in (site.demand, site.position, site.appeal):
        numbers[1] = numbers[0]
    site.queries[1] = site.queries[queries_of]
    tracker("import", site.scale("demand", 0, 0.5, FIRST).scale("demand", 1, 1.5, FIRST).write())
    assert measured(tracker)["result"]["competing_pages"] == named


def test_the_hold_of_a_page_that_fell_silent_names_the_one_that_rose(tracker):
    tracker("import", FakeSite().pass_on("/blog/p0", "/learn/p0", 1, FIRST).write())
    assert "a day on /learn/p0." in measured(tracker)["holds"][0]["message"]
