"""The tables of a Markdown page, with what their headings say of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tracker.sources.files.change_log.cells import day_in, heads_plans
from tracker.sources.files.tables import Cells, ExportTable, ListedTable

_PIPE = re.compile(r"(?<!\\)\|")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|`[^`]*`')


def markdown_tables(name: str, text: str, is_log: Callable[[ExportTable], bool]) -> list[ExportTable]:
    """A heading such as "Planned" is its rows' status. A dated one gives their day, if no table has days."""
    found = list(_tables(name, text))
    is_dated = any(is_log(table) for table, _ in found)
    tables: list[ExportTable] = []
    for as_written, headings in found:
        days = ["" if is_dated else day_in(each) or "" for each in headings]
        plans = [each if heads_plans(each) else "" for each in headings]
        tables.append(_with_column(_with_column(as_written, "date", days), "status", plans))
    return tables


def _with_column(table: ListedTable, name: str, cells: Sequence[str]) -> ListedTable:
    if name in table.words or not any(cells):
        return table
    rows = [(number, [*row, cell]) for (number, row), cell in zip(table.numbered, cells, strict=False)]
    return ListedTable(table.name, [], [*table.header, name], rows)


def _tables(name: str, text: str) -> Iterator[tuple[ListedTable, list[str]]]:
    """With each row's heading. A row's number is its line."""
    parser, lines = MarkdownIt().enable(["table", "strikethrough"]), text.split("\n")
    links: dict[str, Any] = {}
    tables: list[list[tuple[int, str]]] = []
    heading = ""
    for token, following in pairwise(parser.parse(text, links)):
        span = range(*token.map or (0,))
        if token.type == "heading_open":
            heading = following.content
        elif token.type == "table_open":
            tables.append([(at, heading) for at in span])
        elif token.type == "paragraph_open" and tables:  # Rows that a blank line or a comment has cut off.
            tables[-1] += [(at, heading) for at in span if lines[at].lstrip().startswith("|")]
    for (top, _), (rule, _), *body in tables:
        source = [_mended(lines[at], lines[top]) for at in (top, rule, *(at for at, _ in body))]
        header, *cells = _cells(parser.parse("\n".join(source), links))
        rows = [(at + 1, row) for (at, _), row in zip(body, cells, strict=False)]
        yield ListedTable(name, [], header, rows), [heading for _, heading in body]


def _mended(line: str, header: str) -> str:
    """Without what nests it in a quote or a list. In a row that is too long, a quoted pipe is text."""
    line = line.lstrip("> \t")
    if len(_PIPE.findall(line)) > len(_PIPE.findall(header)):
        return _QUOTED.sub(lambda quoted: _PIPE.sub(r"\\|", quoted[0]), line)
    return line


def _cells(tokens: Sequence[Token]) -> list[Cells]:
    rows: list[Cells] = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows:
            rows[-1].append(_plain(token.children or ()))
    return rows or [[]]


def _plain(tokens: Sequence[Token]) -> str:
    """Without markup and what is struck out. A link is followed by its address, in brackets."""
    text, opened = "", []
    for token in tokens:
        if token.nesting > 0:
            opened.append((token, text))
        elif token.nesting == 0:
            text += "\n" if re.fullmatch(r"(?i)<br */?>", token.content) else token.content
        else:
            start, before = opened.pop()
            inside = text.removeprefix(before)
            if token.tag == "s":
                text = before
            elif token.tag == "a":
                text += "" if "/" in inside else f" ({start.attrs['href']})"
            elif before.endswith("/"):  # The stars of two patterns, and no emphasis.
                text = f"{before}{token.markup}{inside}{token.markup}"
    return text.strip()
