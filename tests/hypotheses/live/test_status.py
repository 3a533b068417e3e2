import gzip
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from urllib3.util import parse_url

from tests.support.measuring import caveats
from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite
from tests.support.website import Website
from tracker.sources.live_page import LiveSite

pytestmark = pytest.mark.usefixtures("clock")
ADD = "add --page /blog/p0 --change title"


@pytest.fixture
def web():
    with Website() as website:
        website.publish("/blog/p0")
        Path("config.toml").write_text(f'site = "{website.url}"\n')
        yield website


@pytest.fixture
def run_on(tracker, clock):
    def run(day):
        clock.move_to(f"2026-03-{day:02} 12:00")
        return tracker("run").err

    return run


def finished(tracker, run_on):
    tracker("import", FakeSite(last=date(2026, 3, 25)).write())
    run_on(26)
    return tracker.json("show 1")


def test_a_snapshot_holds_what_a_search_engine_reads(tracker, web):
    page = """<meta charset=windows-1251><META NAME="Description" content=" Про  чай ">
        <link rel=canonical href=/c><meta name=robots content=NOINDEX><svg><title>Icon</title></svg>
        <title>Чай &amp; мы</title><h1>Зелёный <b>чай</b></h1>Текст"""
    web.replies["/чай/"] = (200, {"X-Robots-Tag": "nofollow"}, page.encode("cp1251"))
    [snapshot] = tracker.json("snapshot /чай")
    assert snapshot["state"].pop("text_hash")
    assert snapshot["state"].pop("words_hash")
    assert snapshot["state"] == {
        "status": 200,
        "url": f"{web.url}/%D1%87%D0%B0%D0%B9/",
        "title": "Чай & мы",
        "description": "Про чай",
        "h1": "Зелёный чай",
        "canonical": "/c",
        "robots": "noindex, nofollow",
    }


def test_an_earlier_snapshot_gives_the_before_text(tracker, web):
    tracker("snapshot /blog/p0")
    web.publish("/blog/p0", "New title")
    added = tracker.json(ADD)
    assert (added["before"], added["after"]) == ("Old title | Shop", "New title | Shop")


def test_a_snapshot_from_after_the_change_never_does(tracker, web, clock):
    web.publish("/blog/p0", "New title")
    tracker("snapshot /blog/p0")
    clock.move_to("2026-03-04")
    web.publish("/blog/p0", "Third title")
    assert tracker.json(f"{ADD} --on 2026-03-01")["before"] is None


def test_a_plan_starts_on_the_day_its_change_goes_live(tracker, web, run_on):
    tracker(f"{ADD} --planned")
    web.publish("/blog/p0", text="Only the text changed.")
    run_on(3)
    assert tracker.json("show 1")["status"] == "planned"
    web.publish("/blog/p0", "New title", text="Only the text changed.")
    assert "went live" in run_on(4)
    shown = tracker.json("show 1")
    assert (shown["changed_on"], shown["before"]) == ("2026-03-04", "Old title | Shop")
    assert caveats(finished(tracker, run_on)).keys() <= {"no_year_ago_data", "search_update"}


def test_a_plan_with_its_text_waits_for_that_text(tracker, web, run_on):
    tracker(f"{ADD} --planned --after 'New title'")
    web.publish("/blog/p0", "Someone else's title")
    run_on(3)
    web.publish("/blog/p0", "New title")
    run_on(4)
    assert tracker.json("show 1")["changed_on"] == "2026-03-04"


@pytest.mark.parametrize(
    ("titles", "code"),
    [
        (["Old title", "Old title"], "not_shipped"),
        (["New title", "Old title"], "reverted"),
        (["New title", "Third title"], "overlapping_change"),
    ],
)
def test_a_change_that_did_not_stand_alone_is_caught_once_and_teaches_nothing(
    tracker, web, run_on, titles, code
):
    web.publish("/blog/p0", titles[0])
    tracker(f"{ADD} --before 'Old title' --after 'New title'")
    web.publish("/blog/p0", titles[1])
    assert "#1" in run_on(8)
    assert run_on(9) == ""
    assert code in caveats(finished(tracker, run_on))
    assert not any(rule["evidence"] for rule in tracker.json("rules"))


def test_an_outage_a_late_deploy_and_restless_text_spoil_nothing(tracker, web, run_on):
    tracker(f"{ADD} --before 'Old title'")
    for day in range(3, 9):
        web.publish("/blog/p0", "New title", text=f"{day} comments")
        if day == 6:
            web.replies["/blog/p0"] = (503, {}, b"<title>Down</title>")
        run_on(day)
    assert finished(tracker, run_on)["result"]["spoiled_by"] is None


def test_a_price_that_moves_spoils_no_test_and_starts_no_plan_but_a_rewrite_does(tracker, web, run_on):
    def publish(title, price, stock, text="A kettle"):
        for page in ("/blog/p0", "/blog/p1"):
            web.publish(page, f"{title}, {price} руб.", f"{text} for {price}. <i class=stock>{stock}</i>")

    publish("New title", "1 200", "In stock")
    tracker(f"{ADD} --before 'Old title, 990 руб.' --after 'New title, 990 руб.'")
    tracker("add --page /blog/p1 --change content --planned")
    publish("New title", "1 350,50", "Sold out")
    assert run_on(8) == ""
    publish("New title", "1 350,50", "Sold out", "The best kettle")
    said = run_on(9)
    assert "#1: On 2026-03-09, the main text of /blog/p0 changed" in said
    assert "#2: The planned change went live" in said


def test_a_redirect_off_the_site_is_not_followed(tracker, web):
    with Website() as elsewhere:
        web.replies["/blog/p0"] = (302, {"Location": f"{elsewhere.url}/x"}, b"")
        assert "not the configured site" in tracker(ADD).err
        assert elsewhere.asked == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((301, {"Location": "/blog/p0"}, b""), "redirects more than"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 6_000_000)), "larger than"),
    ],
    ids=["loop", "oversized"],
)
def test_a_page_that_cannot_be_fetched_blocks_nothing(tracker, web, reply, cause):
    web.replies["/blog/p0"] = reply
    assert cause in tracker(ADD).err
    assert cause in tracker("run").err
    assert tracker.json("show 1")["status"] == "running"


@pytest.mark.parametrize(("recrawled_on", "flagged"), [(4, False), (20, True)])
@pytest.mark.slow
def test_google_is_asked_until_it_has_recrawled(tracker, web, run_on, recrawled_on, flagged):
    with FakeSearchConsole(FakeSite(last=date(2026, 3, 31))) as google:
        google.origin = web.url
        google.configure(history_days=120)
        tracker(ADD)
        for day in (3, 5, 15, 21, 27):
            crawled = f"2026-03-{recrawled_on:02}" if day > recrawled_on else "2026-02-20"
            google.crawled[f"{web.url}/blog/p0"] = f"{crawled}T04:17:09Z"
            run_on(day)
    assert ("not_recrawled" in caveats(tracker.json("show 1"))) == flagged
    assert f"Google recrawled /blog/p0 on 2026-03-{recrawled_on:02}" in tracker("show 1").out


@pytest.mark.parametrize(
    ("typed", "title", "shipped"),
    [
        ("--before 'Green tea'", "Green tea in 2026", True),
        ("--before 'Green tea'", "Green tea", False),
        ("--after 'Green tea - a guide'", "Green Tea — A Guide", True),
        ("--after 'Green tea in 2026'", "Green tea", False),
        ("--before 'Green tea guide' --after 'Green tea'", "Green tea guide", False),
    ],
)
def test_either_text_is_enough_to_tell_whether_it_shipped(tracker, web, run_on, typed, title, shipped):
    web.publish("/blog/p0", title)
    tracker(f"{ADD} {typed}")
    assert ("had not shipped" not in run_on(5)) == shipped


def test_a_change_that_missed_much_of_its_window_teaches_nothing(tracker, web, run_on):
    tracker(f"{ADD} --before 'Old title'")
    run_on(15)
    web.publish("/blog/p0", "New title")
    run_on(16)
    assert "2026-03-15" in caveats(finished(tracker, run_on))["not_shipped"]


def test_a_plan_to_shorten_a_title_starts_when_it_is_shorter(tracker, web, run_on):
    tracker(f"{ADD} --planned --after Old")
    assert run_on(3) == ""
    web.publish("/blog/p0", "Old")
    assert "went live" in run_on(4)


def test_a_plan_that_starts_by_itself_is_checked_again(tracker, web, run_on):
    tracker(f"{ADD} --planned")
    tracker("add --page /blog/p0 --change schema")
    web.publish("/blog/p0", "New title")
    assert "Test 2" in run_on(3)


def test_the_before_text_does_not_wait_for_the_new_one(tracker, web, clock):
    tracker("snapshot /blog/p0")
    clock.move_to("2026-03-04")
    added = tracker.json(ADD)
    assert (added["before"], added["after"]) == ("Old title | Shop", None)


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ("--page /blog/typo", "HTTP 404"),
        ("--page /blog/p0 --after 'New title'", "may not have shipped"),
        ("--page /blog/p0 --after 'Old title' --planned", "tracker start 1"),
    ],
)
def test_add_says_at_once_when_the_live_page_is_not_as_described(tracker, web, arguments, warning):
    assert warning in tracker(f"add --change title {arguments}").err


def test_comments_are_no_part_of_the_main_text(tracker, web):
    hashes = set()
    for comment in ("First!", "Second."):
        web.publish("/blog/p0", text=f"About tea.<div id=comments>{comment}</div>")
        hashes.add(tracker.json("snapshot /blog/p0")[0]["state"]["text_hash"])
    assert len(hashes) == 1


def test_a_default_port_that_is_spelled_out_is_the_same_site():
    with closing(LiveSite("https://example.com", (), 10)) as site:
        assert site._is_own(parse_url("https://www.example.com:443/x"))
        assert not site._is_own(parse_url("https://example.com:8443/x"))
