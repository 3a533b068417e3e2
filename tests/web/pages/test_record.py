"""Recording and planning a change in the form."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.reports import one_winner
from tests.support.web import TODAY, inside
from tests.support.website import Website

pytestmark = pytest.mark.sqlite

LABEL = "Record a change"


def test_the_check_says_what_the_command_would_and_stores_nothing(tracker, home):
    journal = tracker.json("journal")
    checked = home.follow(LABEL).press("Check", page="/blog/p5", change="title", window="4w")

    assert tracker.json("plan --page /blog/p5 --window 4w")["message"] in checked.text
    assert "title changes in /blog" in checked.text
    assert tracker.json("journal") == journal

    saved = checked.press("Save", before="Tea", after="Чай in 2026", why="Line one\r\nLine two")
    assert "Recorded. Its window closes on 30 Mar 2026." in saved.text
    test = tracker.json("show 6")
    assert (test["pages"], test["change"], test["window_days"]) == (["/blog/p5"], "title", 28)
    assert (test["after"], test["why"], test["author"]) == ("Чай in 2026", "Line one\nLine two", "tester")


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("page", "", "Name the changed page with “Pages”"),
        ("page", "/nowhere/*", "No known page matches"),
        ("change", "", "Say what was changed with “Kind of change”"),
        ("on", "31.02.2026", "Cannot read the date"),
        ("on", "2026-04-01", "give “It is only planned”"),
        ("window", "soon", "'soon'"),
        ("expected", "lots", "Cannot read the expected lift"),
        ("redirects", "/old", "not an old and a new address"),
        ("control", "/blog/p5", "both changed and a control"),
    ],
)
def test_a_bad_form_keeps_what_was_typed_and_says_what_is_wrong_beside_the_field(
    tracker, home, name, typed, said
):
    values = {"page": "/blog/p5", "change": "h1", "why": '"><b>Fresher</b>', name: typed}
    again = home.follow(LABEL).press("Save", 422, **values)

    assert said in again.texts(f"#{name}-problem")[0]
    assert not again.html.select("details:not([open]) .problem")
    kept = {each: again.fields("Save").get(each, [""]) for each in values}
    assert kept == {each: [value] for each, value in values.items()}
    assert len(tracker.json("list")) == 5


def test_pages_may_share_a_line_and_a_test_may_count_in_two_sources(tracker, home):
    tracker("import --source bing", one_winner().write())
    home.follow(LABEL).press("Save", page="/blog/p5, /blog/p6 /a b,c", change="h1", source=["import", "bing"])
    test = tracker.json("show 6")
    assert (test["pages"], test["other_frames"][0]["source"]) == (["/blog/p5", "/blog/p6", "/a b,c"], "bing")


def test_a_migration_is_pasted_from_two_columns_and_amended(tracker, home):
    saved = home.follow(LABEL).press("Save", redirects="/blog/p5\t/tea/5\r\n/blog/p6 /tea/6\r\n")
    assert tracker.json("show 6")["redirects"] == {"/blog/p5": "/tea/5", "/blog/p6": "/tea/6"}
    saved.follow("Amend").press("Save", redirects="/blog/p7 /tea/7", reason="Wrong sheet")
    assert tracker.json("show 6")["pages"] == ["/tea/7"]


def test_a_double_click_records_once_and_both_clicks_hear_of_it(tracker, home):
    form = home.follow(LABEL)
    with ThreadPoolExecutor(3) as clicks:
        pages = list(clicks.map(lambda _: form.press("Save", page="/blog/p5", change="h1"), range(3)))
    assert all("Recorded. Its window closes" in page.text for page in pages)
    assert len(tracker.json("list")) == 6

    anew = home.follow(LABEL).press("Check", page="/blog/p5", change="h1")
    assert "This is already recorded as test 6." in anew.text
    assert "nothing was added" in anew.press("Save").text


def test_a_plan_that_repeats_a_failure_is_blocked_until_it_has_a_reason(tracker, home):
    blocked = home.follow(LABEL).press("Save", 422, page="/shop/p0", change="h1", planned="yes")
    assert "“Reason to go ahead”" in blocked.text
    assert len(tracker.json("list")) == 5

    assert "Planned." in blocked.press("Save", override="New wording").text
    assert any("New wording" in entry["message"] for entry in tracker.json("journal"))


def test_a_suggestion_opens_the_form_filled_in(tracker, home):
    [best] = tracker.json("suggest --limit 1")
    form = inside(home, "suggestions").follow("Plan this")
    assert "this test can detect" in form.text
    form.press("Save")
    test = tracker.json("show 6")
    assert (test["pages"], test["change"], test["status"]) == (best["pages"], best["change"], "planned")


def test_a_noticed_change_opens_the_form_filled_in_or_is_dismissed(tracker, home):
    with Website() as website:
        for day, title in ((2, "Old"), (3, "New")):
            Path("config.toml").write_text(f'{TODAY.replace("03-02", f"03-0{day}")}site = "{website.url}"\n')
            website.publish("/blog/p7", f"{title} <tea>")
            website.publish("/shop/p8", text="Tea", head=f"<meta name=description content={title}>")
            tracker("run")
        queue = inside(home, "decisions")
        assert queue.text.count("A change that nobody recorded") == 2
        form = queue.follow("Record it")
        recorded = form.press("Save")
        queue = inside(home, "decisions").follow("Dismiss").press("Dismiss", why="A typo")

    assert form.fields("Save")["on"] == ["2026-03-03"]
    assert recorded.html.find("a", string="Open the live page")["href"].startswith(website.url)
    assert "New" in recorded.texts(".facts")[0]
    assert "A change that nobody recorded" not in queue.text


def test_pages_are_found_by_any_part_of_their_address(home):
    def found(typed):
        return home.visitor.session.get(f"{home.url}/pages", params={"like": typed}).json()

    assert found("SHOP p1") == ["/shop/p1", "/shop/p10", "/shop/p11"]
    assert found("https://example.com/blog/p7/") == ["/blog/p7"]
    assert found("%") == []
    assert "The nearest known pages: /blog/p7" in home.follow(LABEL).press("Check", page="/blgo/p7").text
