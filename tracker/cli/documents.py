"""A report's document as lines for the terminal."""

import shutil
import textwrap
from collections.abc import Iterator

from tracker.cli.output import table
from tracker.reports.document import Card, Document, Section
from tracker.reports.language import Language
from tracker.reports.outline import RECOMMENDATION

_WIDEST = 100


def to_lines(document: Document, say: Language) -> Iterator[str]:
    yield say(document.heading)
    if not document.sections:
        yield " ".join(map(say, document.opening))
        return
    yield ""
    for sentence in document.opening:
        yield from _wrapped(say(sentence), "", "  ")
    for section in document.sections:
        yield from _section(section, say)


def _section(section: Section, say: Language) -> Iterator[str]:
    title = say(section.title)
    yield from ("", title, "=" * len(title))
    if section.rows:
        yield from table(list(map(say, section.header)), (list(map(say, row.cells)) for row in section.rows))
    if section.note:
        yield say(section.note)
    for place, card in enumerate(section.cards):
        if place or section.rows:
            yield ""
        yield from _card(card, say)


def _card(card: Card, say: Language) -> Iterator[str]:
    yield from _wrapped(say(card.title) + (f": {say(card.badge)}" if card.badge else ""), "", "  ")
    lines = [
        *([say(card.subtitle)] if card.subtitle else ()),
        *(f"{say(each.label)}: {say(each.value)} ({say(each.note)})" for each in card.figures),
        *map(say, card.paragraphs),
        *([f"{say(RECOMMENDATION)}: {say(card.recommendation)}"] if card.recommendation else ()),
        *(f"{say(label)}: {say(text)}" for label, text in card.details),
    ]
    for line in lines:
        yield from _wrapped(line, "  ", "    ")
    for caveat in card.caveats:
        yield from _wrapped(say(caveat), "  ! ", "    ")
    if card.command:
        yield f"  $ {card.command}"


def _wrapped(text: str, first: str, rest: str) -> list[str]:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    return textwrap.wrap(
        text,
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
