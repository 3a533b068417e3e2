"""A report's document in the format asked for, and where it goes. The terminal's layout is here."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from textwrap import TextWrapper

from tracker.cli import output
from tracker.cli.call import Call
from tracker.reports.document import Card, Document, Section, Table
from tracker.reports.outline import RECOMMENDATION
from tracker.reports.render.html import to_html
from tracker.reports.render.markdown import to_markdown
from tracker.reports.render.terminal_chart import traffic_chart
from tracker.reports.traffic.models import Explanation
from tracker.reports.translate import Language

_WIDEST = 100
_BY_SUFFIX = {".md": "md", ".html": "html", ".htm": "html", ".json": "json", ".txt": "text"}


def render(document: Document, form: str, language: str) -> str:
    return {"text": _to_text, "md": to_markdown, "html": to_html}[form](document, Language(language))


def form_of(call: Call, form: str | None, out: Path | None, usual: str | None = None) -> str:
    """The format that is asked for, or that the file's name ends in, or else the ``usual`` one."""
    if out:
        return form or _BY_SUFFIX.get(out.suffix.lower()) or usual or "md"
    return "json" if call.as_json else form or usual or "text"


def emit_as(
    call: Call,
    record: object,
    document: Document,
    form: str | None,
    out: Path | None,
    page: str,
    usual: str | None = None,
) -> None:
    form = form_of(call, form, out, usual)
    if form == "json":
        emit(call, record, output.json_text(record) + "\n", out, None)
    else:
        emit(
            call,
            record,
            render(document, form, call.project.config.language),
            out,
            page if form == "html" else None,
        )


def emit(call: Call, record: object, text: str, out: Path | None, page: str | None) -> None:
    """Nobody reads HTML in a terminal, so there a ``page`` goes to the reports' folder under that name."""
    if page and not out and sys.stdout.isatty():
        out = call.project.config.reports_folder / page
    if out:
        with call.project.output_file(out) as file:
            file.write(text)
        call.show(record, [f"Wrote {out}"])
    else:
        print_document(text)


def print_document(text: str) -> None:
    if not sys.stdout.isatty():
        output.use_utf8()
    print(text, end="")


def opening(document: Document, say: Language) -> Iterator[str]:
    yield from (say(document.heading), "")
    for sentence in document.opening:
        yield from _wrapped(say(sentence), "", "  ")


def _to_text(document: Document, say: Language) -> str:
    return "".join(f"{line}\n" for line in _lines(document, say))


def _lines(document: Document, say: Language) -> Iterator[str]:
    if document.letterhead and document.letterhead.name:
        yield say(document.letterhead.name)
    if not document.sections:
        yield from (say(document.heading), " ".join(map(say, document.opening)))
        return
    yield from opening(document, say)
    for section in document.sections:
        yield from _section(section, say)


def _section(section: Section, say: Language) -> Iterator[str]:
    title = say(section.title)
    yield from ("", title, "=" * len(title))
    if section.rows:
        yield from _table(section, say)
    if section.note:
        yield say(section.note)
    for place, card in enumerate(section.cards):
        if place or section.rows:
            yield ""
        yield from _card(card, say)


def _table(table: Section | Table, say: Language) -> Iterator[str]:
    return output.table(list(map(say, table.header)), (list(map(say, row.cells)) for row in table.rows))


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
    for label, items in card.lists:
        yield f"  {say(label)}:"
        yield from (line for item in items for line in _wrapped(say(item), "  - ", "    "))
    if isinstance(card.plot, Explanation):
        yield from ("", *(f"  {line}" for line in traffic_chart(card.plot, say)))
    for table in card.tables:
        yield from ("", *(f"  {line}" for line in _table(table, say)))
    for caveat in card.caveats:
        yield from _wrapped(say(caveat), "  ! ", "    ")
    yield from (f"  $ {say(command)}" for command in card.commands)


def _wrapped(text: str, first: str, rest: str) -> list[str]:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    return TextWrapper(width, first, rest, break_long_words=False, break_on_hyphens=False).wrap(text)
