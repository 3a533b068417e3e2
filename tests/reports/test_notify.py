import base64
import html
import re
import socket
from datetime import date
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from tests.support.reports import MARKUP_PAGE, SECRET, Webhook, busy_week, markup_week
from tests.support.search_console import FakeSearchConsole
from tests.support.service import Answer
from tests.support.site import FakeSite
from tracker.app.project import Project
from tracker.app.report import weekly_report
from tracker.reports.notify import digest
from tracker.reports.outline import outline
from tracker.reports.translate import Language

pytestmark = pytest.mark.usefixtures("clock")


class Mailbox:
    def __init__(self):
        self.received = []

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def send_to(monkeypatch):
    def add(name, address, *settings):
        monkeypatch.setenv(f"{name.upper()}_URL", address)
        with Path("config.toml").open("a") as config:
            print(
                f"\n[reports.destinations.{name}]",
                f'url_env = "{name.upper()}_URL"',
                *settings,
                sep="\n",
                file=config,
            )

    return add


@pytest.fixture
def hook():
    with Webhook() as webhook:
        yield webhook


@pytest.fixture
def mailbox():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    box = Mailbox()
    box.address = f"mailto://127.0.0.1:{port}?from=tracker@example.com&to=team@example.com"
    server = Controller(box, hostname="127.0.0.1", port=port, server_hostname="localhost")
    server.start()
    yield box
    server.stop()


def test_verdicts_and_holds_make_one_alert_that_is_sent_once(tracker, send_to, hook):
    send_to("chat", hook.address, "weekly = false")
    busy_week(tracker)
    assert tracker.json("run")["sent"] == ["Sent an alert to chat."]
    assert tracker.json("run")["sent"] == []
    [alert] = hook.received
    held, improved, worsened, unclear = alert["message"].splitlines()
    assert held.startswith("• #4 content on /shop/p1 is held.")
    assert improved.startswith("• #1 title on /blog/p0: improved: clicks +")
    assert "worsened" in worsened
    assert "inconclusive" in unclear


def test_an_unusual_fall_makes_one_alert(tracker, clock, send_to, hook):
    send_to("chat", hook.address)
    site = FakeSite(days=90, pages=10)
    tracker("import", site.scale(site.pages[::2], 0.4, date(2026, 2, 23)).write())
    assert "the section /blog is down" in tracker("run").err
    clock.move_to("2026-03-03 12:00")
    tracker("run")
    [alert] = hook.received
    assert alert["message"].startswith("• Unusual fall: the section /blog is down")


def test_the_weekly_report_is_mailed_once_with_its_page_attached(tracker, clock, send_to, mailbox):
    busy_week(tracker)
    clock.move_to("2026-03-09 06:00")
    send_to("mail", mailbox.address)
    tracker("run")
    clock.move_to("2026-03-15 06:00")
    tracker("run")
    [mail] = mailbox.received
    assert mail["Subject"] == "Weekly SEO report, 2–8 Mar 2026"
    assert mail.get_body().get_content().startswith("Worked: #1 title on /blog/p0")
    [page] = mail.iter_attachments()
    assert page.get_payload(decode=True) == Path("reports", page.get_filename()).read_bytes()


def test_a_failed_destination_is_retried_alone_and_its_address_stays_secret(tracker, send_to, hook, mailbox):
    send_to("chat", hook.address)
    send_to("mail", mailbox.address)
    busy_week(tracker)
    hook.down = True
    ran = tracker("run", status=1)
    assert ran.err.count("Could not send to chat: the service answered 503.") == 1
    assert len(mailbox.received) == 2
    hook.down = False
    tracker("run")
    tracker("run")
    assert hook.titles == ["News of your SEO tests", "Weekly SEO report, 23 Feb – 1 Mar 2026"]
    assert len(mailbox.received) == 2
    assert SECRET not in ran.out + ran.err + tracker("journal --json").out
    assert not any(SECRET.encode() in file.read_bytes() for file in Path().rglob("*.*"))


def test_a_long_outage_ends_with_the_two_latest_reports(tracker, clock, send_to, hook):
    send_to("chat", hook.address)
    tracker("add --page /blog/x --change title --window 12w")
    hook.down = True
    for day in ("02", "09", "16", "23"):
        clock.move_to(f"2026-03-{day} 13:00")
        tracker("run", status=1)
    hook.down = False
    tracker("run")
    assert hook.titles == ["Weekly SEO report, 9–15 Mar 2026", "Weekly SEO report, 16–22 Mar 2026"]


def test_a_failing_source_is_announced_once(tracker, clock, send_to, hook):
    with FakeSearchConsole() as console:
        console.configure("google")
        send_to("chat", hook.address)
        console.down = True
        tracker("run", status=1)
        clock.move_to("2026-03-03")
        tracker("run", status=1)
    [alert] = hook.received
    assert alert["message"].startswith("• google has been failing since 2 Mar 2026")


def test_send_delivers_a_report_now_to_an_address_kept_in_a_file(tracker, hook):
    Path("hook.txt").write_text(hook.address + "\n")
    Path("config.toml").write_text('[reports.destinations.chat]\nurl_file = "hook.txt"')
    markup_week(tracker)
    assert tracker("report --send").err == "Sent the report to chat.\n"
    [sent] = hook.received
    assert MARKUP_PAGE in sent["message"]
    assert base64.b64decode(sent["attachments"][0]["base64"]).startswith(b"<!doctype html>")


def test_a_clients_destination_gets_only_the_clients_copy(tracker, clock, send_to, hook):
    send_to("client", hook.address, "client = true")
    busy_week(tracker)
    tracker("run")
    tracker("report --send")
    assert len(hook.received) == 3
    for sent in hook.received:
        files = [base64.b64decode(file["base64"]).decode() for file in sent["attachments"]]
        assert not re.search(r"tracker |#\d ", " ".join([sent["message"], *files]))
    assert "title change on /blog/p0: improved" in hook.received[0]["message"]


def test_users_text_stays_text_in_slack_and_telegram(tracker, send_to, monkeypatch):
    with Webhook() as slack, Webhook({"ok": True, "result": {}}) as telegram:
        monkeypatch.setattr(NotifySlack, "webhook_url", slack.url)
        monkeypatch.setattr(NotifyTelegram, "notify_url", f"{telegram.url}/bot")
        send_to("slack", f"https://hooks.slack.com/services/T0000/B0000/{SECRET}", "weekly = false")
        send_to("telegram", f"tgram://1234:{SECRET}/-100123", "weekly = false")
        tracker("add --change title --on 2026-01-01 --page", "/<!channel>/@everyone")
        markup_week(tracker)
        tracker("run")
    [to_slack], [to_telegram] = slack.received, telegram.received
    assert to_slack["mrkdwn"] is False
    for text in (to_slack["attachments"][0]["text"], to_telegram["text"]):
        assert "/blog/&lt;b&gt;$x^$/_a_|&amp;amp;" in text
        assert "/&lt;!channel&gt;/@\u200beveryone" in text


def test_a_chat_gets_whole_lines_once_even_if_it_refuses_the_file(tracker, clock, send_to, monkeypatch):
    with Webhook({"ok": True, "result": {}}) as telegram:
        take = telegram.handle
        telegram.handle = lambda asked: take(asked) if "sendMessage" in asked.path else Answer(403)
        monkeypatch.setattr(NotifyTelegram, "notify_url", f"{telegram.url}/bot")
        monkeypatch.setattr(NotifyTelegram, "body_maxlen", 1500)
        send_to("chat", f"tgram://1234:{SECRET}/-100123", "alerts = false")
        busy_week(tracker)
        clock.move_to("2026-03-09")
        assert "but not its file" in tracker("run").err
        sent = len(telegram.received)
        tracker("run")
    assert len(telegram.received) == sent
    *kept, mark = html.unescape(telegram.received[-1]["text"]).replace("\xa0", " ").splitlines()
    whole = digest(outline(weekly_report(Project.open(), date(2026, 3, 2))), Language("en")).body
    assert mark == "… Cut to fit. `tracker report` has the rest."
    assert kept[1:] == list(filter(None, whole.splitlines()))[: len(kept) - 1]


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("", "CHAT_URL is not set"),
        (f"nothing://{SECRET}", "not a valid Apprise URL"),
        (f"nothing://{SECRET} nothing://{SECRET}", "several addresses"),
    ],
)
def test_a_bad_address_is_named_but_never_shown(tracker, send_to, address, said):
    send_to("chat", address)
    error = tracker("report --send", status=1).err
    assert said in error
    assert SECRET not in error


def test_an_address_typed_into_the_config_is_refused_and_not_repeated(tracker):
    for key in ("url", "url_env"):
        Path("config.toml").write_text(f'[reports.destinations.chat]\n{key} = "nothing://{SECRET}"')
        error = tracker.error("run")
        assert "secret" in error
        assert SECRET not in error
