"""A document as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator

from tracker.reports.document import Card, Document, Section, Table
from tracker.reports.outline import CAVEATS, HOW_TO_READ, RECOMMENDATION
from tracker.reports.render.terminal_chart import traffic_chart
from tracker.reports.traffic.models import Explanation
from tracker.reports.translate import Code, Language

Write = Callable[[str], str]

# An underscore inside a word is not markup, and many addresses have one.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|#(?!\d)|&(?=#?\w+;)")


def to_markdown(document: Document, language: Language) -> str:
    def write(text: str) -> str:
        return "".join(map(_piece, language.pieces(text)))

    title = f"# {write(document.heading)}"
    if document.letterhead and document.letterhead.name:
        title = f"{title}\n\n**{write(document.letterhead.name)}**\n"
    if not document.sections:
        return f"{title}\n{' '.join(map(write, document.opening))}\n"
    blocks = [title.rstrip(), _bullets(map(write, document.opening))]
    blocks += [block for section in document.sections for block in _section(section, write, language)]
    if document.glossary:
        blocks += [f"## {write(HOW_TO_READ)}", _bullets(map(write, document.glossary))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("<", "&lt;").replace(">", "&gt;")


def _piece(piece: str) -> str:
    if not isinstance(piece, Code):
        return escaped(piece)
    # A backtick would end the code early, and a bar the table's cell.
    return escaped(f"`{piece}`") if "`" in piece or "|" in piece else f"`{piece}`"


def _section(section: Section, write: Write, language: Language) -> Iterator[str]:
    yield f"## {write(section.title)}"
    if section.rows:
        yield _table(section, write)
    if section.note:
        yield write(section.note)
    for card in section.cards:
        yield from _card(card, write, language)
        if card.commands:  # Each is one line that starts with the program's name, so none ends the fence.
            yield "\n".join(("```sh", *map(language, card.commands), "```"))


def _table(table: Section | Table, write: Write) -> str:
    lines = [table.header, ["---"] * len(table.header), *(row.cells for row in table.rows)]
    return "\n".join(f"| {' | '.join(map(write, cells))} |" for cells in lines)


def _card(card: Card, write: Write, language: Language) -> Iterator[str]:
    yield f"### {write(card.title)}" + (f": {write(card.badge)}" if card.badge else "")
    if card.subtitle:
        yield write(card.subtitle)
    yield _bullets(
        f"{write(figure.label)}: **{write(figure.value)}** ({write(figure.note)})" for figure in card.figures
    )
    if isinstance(card.plot, Explanation) and (chart := list(traffic_chart(card.plot, language))):
        yield "\n".join(("```text", *chart, "```"))
    yield from map(write, card.paragraphs)
    yield from (_table(table, write) for table in card.tables)
    if card.recommendation:
        yield f"**{write(RECOMMENDATION)}:** {write(card.recommendation)}"
    yield _bullets(f"{write(label)}: {write(text)}" for label, text in card.details)
    for label, items in (*card.lists, (CAVEATS, card.caveats)):
        if items:
            yield f"{write(label)}:"
            yield _bullets(map(write, items))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
