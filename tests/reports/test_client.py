import re
from base64 import b64encode
from pathlib import Path
from string import Formatter

import pytest

from tests.support.programme import Programme
from tests.support.reports import busy_week, html_of
from tests.tools.translations import forms, phrases
from tracker.phrases import Phrase
from tracker.reports.client import reworded
from tracker.reports.client_words import REPLACED, REWORDED
from tracker.reports.translate import Language

pytestmark = pytest.mark.usefixtures("clock")

INTERNAL = re.compile(
    r"tracker |`|\$ |#\d|([Tt]est|[Rr]ule|[Ll]esson|[Тт]ест\w*|[Пп]равил\w+) \d+\b(?! \w+ 20)"
)
LOGO = b'<?xml version="1.0"?>\n<!-- A comment -->\n<svg xmlns="http://www.w3.org/2000/svg"/>'


def test_a_clients_copy_has_the_findings_but_no_commands_or_numbering(tracker):
    busy_week(tracker)
    tracker("add --page /blog/p1 --change h1 --on 2026-02-15")
    tracker("add --page /blog/p7 --change h1 --on 2026-01-05 --source elsewhere")
    tracker("lessons add --rule 'Keep prices' --event Fuss --cause Haste --boundary None --touches money")
    Path("logo.svg").write_bytes(LOGO)
    letterhead = '[reports]\nname = "A <b> Co"\nlogo = "logo.svg"'
    Path("config.toml").write_text(f'language = "ru"\n{letterhead}')
    russian = tracker("report --client").out
    Path("config.toml").write_text(letterhead)
    page = html_of(tracker, "report --client --month 2026-03 --format html")
    for text in (page.body.get_text(" "), russian):
        assert not INTERNAL.search(text)
        assert "A <b> Co" in text
        assert "Keep prices" not in text
    assert page.img["src"] == f"data:image/svg+xml;base64,{b64encode(LOGO).decode()}"
    assert len(page.select("#outcomes article svg")) == 3
    assert not page.select("#rules")

    client, team = tracker("report --client --json").out, tracker.json("report")
    assert not INTERNAL.search(client)
    assert all(str(each["result"]["lift"]) in client for each in team["outcomes"])
    assert team["rules"]


def test_a_client_is_told_a_rule_that_several_tests_agree_on(tracker):
    Programme(tracker).replicate(0.6).run()
    page = html_of(tracker, "report --all --client")
    assert "title changes in /blog harm clicks" in page.select_one("#rules").text
    assert page.select("#test-1 a[href='#rule-1']")
    assert not INTERNAL.search(page.body.get_text(" "))


def test_no_phrase_brings_a_client_a_command_or_a_number():
    templates = {forms(message.id)[0]: forms(message.id) for message in phrases() if message.id}
    assert {*REPLACED, *REWORDED} <= templates.keys()
    for template, (_, *plural) in templates.items():
        names = {name for _, name, _, _ in Formatter().parse(" ".join([template, *plural])) if name}
        values = {name: 987 if name in ("id", "ids") else 2 for name in names}
        values |= {"n": 2} if plural else {}
        told = reworded(Phrase(template, plural[0] if plural else None, values))
        assert not re.search("`|987", told + Language("ru")(told)), template


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "Cannot read the logo"), (b"text", "is no PNG"), (b"GIF8" * 2**19, "over 1 MB")],
    ids=["missing", "no image", "too large"],
)
def test_a_bad_logo_is_named_and_stops_only_the_clients_copy(tracker, content, said):
    Path("config.toml").write_text('reports.logo = "logo.png"')
    if content:
        Path("logo.png").write_bytes(content)
    assert said in tracker.error("report --client --out report.html")
    assert not Path("report.html").exists()
    tracker("report --format html")
