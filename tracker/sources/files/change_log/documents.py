"""The tables in a Markdown page, and the lists of records in a JSON or YAML document."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from tracker.errors import FileError
from tracker.phrases import phrase
from tracker.sources.files.change_log.cells import day_in
from tracker.sources.files.tables import ExportTable, ListedTable, TextTable

IsLog = Callable[[ExportTable], bool]
_Record = Mapping[Any, Any]

_MARKDOWN = re.compile(r"^[ >]*\|? *:?-+:? *\|[-|: ]*$", re.MULTILINE)
_JSON = re.compile(r'\s*(\[\s*[{\]]|\{\s*["}])')
_YAML = re.compile(r"(\s*(#.*|---|\w+:.*)\n)*\s*- +\{? *\w+: ")
_DEEPEST = 4
_NAMES = ("url", "path", "field")  # What stands for a record in a list of pages or of changes.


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
        from tracker.sources.files.change_log.markdown import markdown_tables

        return markdown_tables(table.name, text, is_log)
    elif ending != ".md" and _YAML.match(text):
        parse = _yaml
    else:
        return [table]
    try:
        documents = parse(text)
    except (ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise FileError(
            phrase("Cannot read {file}: {cause}. Mend that place.", file=table.name, cause=cause)
        ) from None
    lists = [] if documents[1:] else [each for document in documents for each in _lists(document)]
    return [
        each
        for records in lists or [_records(documents)]
        for each in _record_tables(table.name, records, is_log)
    ]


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
    """Those of a list, or of a mapping by id, by page or by day."""
    if isinstance(value, list):
        return [each for each in value if isinstance(each, dict)]
    if not isinstance(value, dict):
        return []
    names = {key: "page" if "/" in key else "date" if day_in(key) == key else "id" for key in value}
    if all(map(_has_text, value.values())):
        return [{names[key]: key} | each for key, each in value.items()]
    listed = (key for key in value if names[key] != "id" and isinstance(value[key], list))
    return [{names[key]: key} | dict(each) for key in listed for each in _records(value[key])]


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
    items = (
        next(filter(None, map(each.get, _NAMES)), None) if isinstance(each, dict) else each for each in listed
    )
    return " ; ".join(str(each) for each in items if isinstance(each, str | int | float))
