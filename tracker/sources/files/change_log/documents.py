"""The tables in a Markdown page, and the lists of records in a JSON or YAML document."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from tracker.errors import FileError
from tracker.sources.files.tables import Cells, ExportTable, ListedTable, TextTable

if TYPE_CHECKING:
    from markdown_it.token import Token

IsLog = Callable[[ExportTable], bool]
_Record = Mapping[Any, Any]

_UNDER_A_HEADER = r"[ >]*\|? *:?-+:? *\|[-|: ]*$"
_MARKDOWN = re.compile(f"^{_UNDER_A_HEADER}", re.MULTILINE)
_BLANKS_IN_A_TABLE = re.compile(rf"(?<=\|\n)( *\n)+(?=\|(?!.*\n{_UNDER_A_HEADER}))", re.MULTILINE)
_JSON = re.compile(r'\s*(\[\s*[{\]]|\{\s*["}])')
_YAML = re.compile(r"(\s*(#.*|---|\w+:.*)\n)*\s*- +\{? *\w+: ")
_DEEPEST = 4


def tables_within(table: ExportTable, is_log: IsLog) -> list[ExportTable]:
    """Those of a text file that turns out to be a document. Any other table is itself."""
    if not isinstance(table, TextTable):
        return [table]
    text, ending = table.text(), PurePath(table.name).suffix.lower()
    if ending in (".yml", ".yaml"):
        parse = _yaml
    elif ending == ".json" or _JSON.match(text):
        parse = _json
    elif _MARKDOWN.search(text):
        return list(_markdown_tables(table.name, text))
    elif ending != ".md" and _YAML.match(text):
        parse = _yaml
    else:
        return [table]
    try:
        documents = parse(text)
    except (ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise FileError(f"Cannot read {table.name}: {cause}. Mend that place.") from None
    lists = [] if documents[1:] else [each for document in documents for each in _lists(document)]
    return [
        each
        for records in lists or [_records(documents)]
        for each in _record_tables(table.name, records, is_log)
    ]


def _markdown_tables(name: str, text: str) -> Iterator[ExportTable]:
    """A row's number is its line."""
    from markdown_it import MarkdownIt

    # A blank line would end the table, and make prose of the rows after it.
    text = _BLANKS_IN_A_TABLE.sub(lambda blanks: "|\n" * blanks[0].count("\n"), text)
    rows: list[tuple[int, Cells]] = []
    for token in MarkdownIt().enable(["table", "strikethrough"]).parse(text):
        if token.type == "tr_open" and token.map:
            rows.append((token.map[0] + 1, []))
        elif token.type == "inline" and rows:
            rows[-1][1].append(_plain(token.children or ()))
        elif token.type == "table_close":
            yield ListedTable(name, [], rows[0][1], rows[1:])
            rows = []


def _plain(tokens: Sequence["Token"]) -> str:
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


def _json(text: str) -> list[object]:
    is_one_a_line = re.match(r"\s*\{.*\} *\n\s*\{", text)
    return list(map(json.loads, filter(str.strip, text.split("\n")) if is_one_a_line else [text]))


def _yaml(text: str) -> list[object]:
    import yaml

    try:
        return list(yaml.load_all(text, yaml.BaseLoader))  # It makes only text, lists and mappings.
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _record_tables(name: str, records: Sequence[_Record], is_log: IsLog, depth: int = 0) -> list[ExportTable]:
    """Records that are no log may hold one, and then lend it their fields, as a day does to its changes."""
    rows = [dict(_fields(record)) for record in records]
    header = list(dict.fromkeys(key for row in rows for key in row))
    table = ListedTable(
        name, [], header, list(enumerate(([row.get(key, "") for key in header] for row in rows), 1))
    )
    if is_log(table) or depth == _DEEPEST:
        return [table]
    inner: dict[str, list[_Record]] = defaultdict(list)
    for record in records:
        lent = {key: value for key, value in record.items() if not _records(value)}
        for key, value in record.items():
            inner[key] += [lent | dict(each) for each in _records(value)]
    nested = (_record_tables(name, each, is_log, depth + 1) for each in inner.values() if each)
    return [each for tables in nested for each in tables] or [table]


def _lists(value: object, depth: int = 0) -> Iterator[list[_Record]]:
    """The outermost lists of records. What a document says of itself, such as its date, is in none."""
    if records := _records(value):
        yield records
    elif isinstance(value, dict) and depth < _DEEPEST:
        for each in value.values():
            yield from _lists(each, depth + 1)


def _records(value: object) -> list[_Record]:
    """Those of a list, or of a mapping by id or by page."""
    if isinstance(value, list):
        return [each for each in value if isinstance(each, dict)]
    if isinstance(value, dict) and all(map(_has_text, value.values())):
        return [{"page" if "/" in key else "id": key} | each for key, each in value.items()]
    return []


def _has_text(record: object) -> bool:
    return isinstance(record, dict) and any(isinstance(value, str) for value in record.values())


def _fields(record: _Record) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{part}", _text(each)) for part, each in value.items())
        else:
            yield key, _text(value)


def _text(value: object) -> str:
    listed = value if isinstance(value, list) else [value]
    items = (each.get("url") or each.get("path") if isinstance(each, dict) else each for each in listed)
    return " ; ".join(str(each) for each in items if isinstance(each, str | int | float))
