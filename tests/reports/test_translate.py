import re
from datetime import date
from pathlib import Path
from string import Formatter

import pytest

from tests.support.reports import busy_week
from tests.tools.translations import CATALOGUES, forms, phrases, read
from tracker.config.settings import BUILT_IN_KINDS
from tracker.days import Span
from tracker.hypotheses.wording import subject
from tracker.phrases import Numeral, Phrase, counted, phrase
from tracker.reports.translate import Language
from tracker.sources.search_events import shipped_events
from tracker.store.json_columns import decode, encode

REFRESH = "Run `python tests/tools/translations.py`, and translate the empty entries."


def placeholders(template):
    """Its fields with their formats, and its commands, which must not be translated."""
    fields = {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name}
    return fields, set(re.findall("`.*?`", template))


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_every_phrase_that_can_reach_a_report_is_translated_with_its_placeholders(path):
    catalogue = read(path)
    translated = {
        each.id: forms(each.string) for each in catalogue if all(forms(each.string)) and not each.fuzzy
    }
    wanted = [message.id for message in phrases() if message.id]
    assert [template for template in wanted if template not in translated] == [], REFRESH
    for template in wanted:
        count = 1 if isinstance(template, str) else catalogue.num_plurals
        assert list(map(placeholders, translated[template])) == [placeholders(forms(template)[-1])] * count, (
            template
        )


@pytest.mark.parametrize(("n", "said"), [(1, "1 тест"), (3, "3 теста"), (11, "11 тестов"), (21, "21 тест")])
def test_russian_has_three_plural_forms(n, said):
    assert Language("ru")(counted("{n} test", "{n} tests", n)) == said


def test_a_sentence_that_ends_in_an_abbreviation_has_one_full_stop():
    assert (
        Language("ru")(phrase("{text}.", text=subject(["/a", "/b"], "title")))
        == "заголовок на /a и ещё 1 стр."
    )


def test_dates_and_figures_are_local_but_pages_and_commands_are_not():
    days = Span(date(2026, 4, 28), date(2026, 5, 3))
    text = phrase(
        "{days}; {lift}; {clicks:,.1f}; {page}; `tracker collect --since {day}`",
        days=days,
        lift=Numeral("+1.5%"),
        clicks=1234.5,
        page="/2026-04-28/v1.5",
        day=days.first,
    )
    unchanged = "/2026-04-28/v1.5; `tracker collect --since 2026-04-28`"
    assert Language("ru")(text) == f"28 апр – 3 мая 2026; +1,5%; 1\xa0234,5; {unchanged}"
    assert Language("en")(text) == f"28 Apr – 3 May 2026; +1.5%; 1,234.5; {unchanged}"


def test_users_text_is_never_taken_for_a_date_a_figure_or_a_command():
    stored = encode(phrase("{tags}", tags=["1.5", "2026-04-28", "`tracker drop`"]))
    assert list(Language("ru").pieces(decode(Phrase, stored))) == ["1.5, 2026-04-28, `tracker drop`"]


def test_a_phrase_stored_with_its_dates_and_figures_as_text_reads_like_a_new_one():
    template = "{day}; {days}; {lift}; {events}; {page}"
    values = {
        "day": "2026-04-28",
        "days": "2026-04-28 – 2026-05-03",
        "lift": "+1.5%",
        "events": ["Sale (new) (2026-05-01 – 2026-05-03)", "Typo (2026-13-01)"],
        "page": "/2026-04-28",
    }
    old = decode(Phrase, {"template": template, "plural": None, "values": values})
    assert old == template.format_map(values | {"events": ", ".join(values["events"])})
    for text in (old, decode(Phrase, encode(old))):
        assert Language("ru")(text) == (
            "28 апр 2026; 28 апр – 3 мая 2026; +1,5%; "
            "Sale (new) (1–3 мая 2026), Typo (2026-13-01); /2026-04-28"
        )


def test_what_was_measured_in_english_is_reported_in_russian(tracker, clock):
    busy_week(tracker)
    Path("config.toml").write_text('language = "ru"')
    report = tracker("report --format md").out
    assert report.startswith("# Еженедельный SEO-отчёт, 24 февр – 2 мар 2026")
    prose = re.sub(r"```.*?```|`.*?`|/\S+", "", report, flags=re.DOTALL)
    assert set(re.findall("[A-Za-z]{2,}", prose)) == {"SEO", "CTR"}


def test_the_products_own_names_are_translated_and_a_users_are_not():
    say = Language("ru")
    for kind in BUILT_IN_KINDS:
        assert not re.search("[a-z]", say(phrase("{change}", change=kind))), kind
    assert say(subject(["/title"], "title+my-kind")) == "заголовок+my-kind на /title"
    for event in shipped_events():
        assert not re.search("[a-z]{4}", say(phrase("{name}", name=event.name))), event.name
        assert Language("en")(phrase("{name}", name=event.name)) == event.name


def test_a_tag_that_the_first_release_stored_is_not_taken_for_a_figure():
    stored = {"template": "tagged {tag}", "plural": None, "values": {"tag": "2.0"}}
    assert Language("ru")(decode(Phrase, stored)).endswith(" 2.0")
