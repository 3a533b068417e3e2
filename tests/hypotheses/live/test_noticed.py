"""Changes on the live site that nobody recorded, and pages that drop out of search."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.reports import Webhook
from tests.support.site import FakeSite
from tests.support.website import Website
from tracker.app.live_pages import watch_all
from tracker.app.project import Project

pytestmark = pytest.mark.usefixtures("clock")

NOINDEX = "<meta name=robots content='NoIndex, follow'>"


@pytest.fixture
def web(tracker):
    site = FakeSite(last=date(2026, 3, 1), days=60, pages=14).scale("/shop/p6", 5, date.min)
    with Website() as website:
        website.pages = site.pages
        for page in site.pages:
            website.publish(page, f"All about {page}")
        Path("config.toml").write_text(f'site = "{website.url}"\n')
        tracker("import", site.write())
        yield website


@pytest.fixture
def look(clock):
    """The part of a run that looks at the live site, on a day of March."""

    def look(day):
        clock.move_to(f"2026-03-{day:02} 12:00")
        return " ".join(watch_all(Project.open()).warnings)

    return look


def noticed(tracker):
    return [each for each in tracker.json("review") if each["kind"] == "noticed_change"]


def typed(command):
    return command.removeprefix("tracker ")


def test_a_change_is_told_once_and_one_command_records_it(tracker, web, look):
    assert look(2) + look(5) == ""
    web.publish("/blog/p1", "Чай <b> in 2026")

    assert "/blog/p1 changed with no test on record (2026-03-05 – 2026-03-06)" in look(6)
    assert look(7) == ""
    [item] = noticed(tracker)
    assert "title from “All about /blog/p1 | Shop” to “Чай" in item["message"]
    added = tracker.json(typed(item["command"]), "--why", "Fresher")
    assert (added["pages"], added["change"], added["changed_on"]) == (["/blog/p1"], "title", "2026-03-06")
    assert (added["before"], added["after"]) == (item["edits"][0]["before"], item["edits"][0]["after"])
    assert noticed(tracker) == []
    assert "No noticed change 1 is open" in tracker.error(typed(item["command"]))


def test_a_template_is_one_item_even_if_it_comes_through_over_days(tracker, web, look):
    look(2)
    for day, pages in ((3, web.pages[:3]), (4, web.pages[3:6])):
        for page in pages:
            web.publish(page, f"Buy: All about {page}")
        web.publish("/shop/p5", "Something else")
        look(day)
    for number, page in enumerate(web.pages[6:11]):
        web.publish(page, f"All about {page}", head=f"<meta name=description content={'abcde'[number]}>")
    look(5)

    template, alone, descriptions = noticed(tracker)
    assert [len(each["edits"]) for each in (template, alone, descriptions)] == [6, 1, 5]
    assert set(tracker.json(typed(template["command"]))["pages"]) == set(web.pages[:6])
    assert len(noticed(tracker)) == 2


def test_the_page_is_no_control_until_its_change_is_dismissed(tracker, web, look, clock):
    look(2)
    web.publish("/blog/p1", "Edited")
    web.publish("/blog/p2", "All about /blog/p2", head="<link rel=canonical href=/elsewhere>")
    look(3)
    kept, dismissed = sorted(noticed(tracker), key=lambda item: item["edits"][0]["page"])
    assert tracker.json(typed(dismissed["alternative"])) == [kept]

    clock.move_to("2026-03-26")
    tracker("import", FakeSite(last=date(2026, 3, 25), days=84, pages=14).write())
    tracker("add --page /blog/p0 --change h1 --on 2026-03-02")
    assert set(web.pages) - set(tracker.json("measure")[0]["result"]["controls"]) == {"/blog/p0", "/blog/p1"}


def test_a_notice_returns_when_its_record_is_voided(tracker, web, look):
    look(2)
    web.publish("/blog/p1", "Edited")
    look(3)
    [notice] = noticed(tracker)
    recorded = tracker.json(typed(notice["command"]))
    assert not noticed(tracker)
    tracker(f"void {recorded['id']} --why Slip")
    assert noticed(tracker) == [notice]


def test_what_is_recorded_undone_or_changes_by_itself_asks_nobody(tracker, web, look):
    web.publish("/shop/p0", "Kettle, $49.99 (12 reviews)")
    tracker("add --page /blog/p0 --change title")
    look(2)
    for day, quote in enumerate(("Hello", "Welcome", "Greetings", "Salute"), 6):
        web.publish("/blog/p0", "Shipped late")
        web.publish("/blog/p1", "Recorded later")
        web.publish("/blog/p2", "A slip" if day == 6 else "All about /blog/p2")
        web.publish("/blog/p3", quote)
        web.publish("/shop/p0", f"Kettle, ${day},200.50 ({day} reviews)")
        look(day)

    assert [item["edits"][0]["page"] for item in noticed(tracker)] == ["/blog/p1"]
    tracker("add --page /blog/p1 --change title")
    assert noticed(tracker) == []


def test_a_redirect_is_one_edit_and_not_those_of_its_target(tracker, web, look):
    look(2)
    web.replies["/blog/p1"] = (301, {"Location": "/blog/p2"}, b"")
    look(3)

    [item] = noticed(tracker)
    assert [edit["field"] for edit in item["edits"]] == ["url"]
    assert tracker.json(typed(item["command"]))["change"] == "redirect"


def test_only_the_busiest_pages_that_robots_txt_allows_are_fetched(tracker, web, look):
    tracker("add --page /blog/p0 --change title")
    with Path("config.toml").open("a") as config:
        config.write("[live]\nmax_pages = 2")
    web.replies["/robots.txt"] = (
        200,
        {},
        b"User-agent: *\nDisallow: /*/p\nAllow: /shop/p5$\nAllow: /shop/p6$",
    )
    for day in (2, 3):
        web.asked.clear()
        look(day)
        assert sorted(web.asked) == ["/blog/p0", "/robots.txt", "/shop/p6"]
        web.replies["/robots.txt"] = (503, {}, b"")  # Its last copy stands.


def test_nothing_untested_is_fetched_before_robots_txt_is_known(web, look):
    web.replies["/robots.txt"] = (500, {}, b"")
    assert "robots.txt. It answers HTTP 500" in look(2)
    assert web.asked == ["/robots.txt"]


def test_noindex_and_failing_pages_send_one_alert(tracker, web, look, clock, monkeypatch):
    web.publish("/shop/p1", head=NOINDEX)  # It always was.
    with Webhook() as chat, Path("config.toml").open("a") as config:
        monkeypatch.setenv("CHAT_URL", chat.address)
        print('[reports.destinations.chat]\nurl_env = "CHAT_URL"\nweekly = false', file=config, flush=True)
        look(2)
        web.publish("/blog/p1", "All about /blog/p1", head=NOINDEX)
        web.publish(
            "/blog/p4", "All about /blog/p4", head="<meta name=robots content=max-image-preview:none>"
        )
        web.replies["/blog/p2"] = (500, {}, b"<title>Oops</title>")
        web.replies["/blog/p3"] = (302, {"Location": "/blog/p3"}, b"")
        for day in (3, 4):
            clock.move_to(f"2026-03-0{day} 12:00")
            tracker("run")

    [alert] = chat.received
    assert sorted(alert["message"].splitlines()) == [
        "• The live site has stopped answering for /blog/p3.",
        "• The live site now answers HTTP 500 for /blog/p2.",
        "• The live site now marks /blog/p1 as noindex, which takes a page out of search.",
    ]
    web.publish("/blog/p2", "All about /blog/p2")
    look(5)
    assert {item["edits"][0]["page"] for item in noticed(tracker)} == {"/blog/p1", "/blog/p4"}
