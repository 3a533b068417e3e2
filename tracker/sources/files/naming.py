"""Which column is which: by the user's ``--column`` first, then by its header."""

from collections.abc import Mapping, Sequence
from itertools import islice

from tracker.errors import FileError, did_you_mean
from tracker.sources.files.headers import IGNORE, PAGE, spelled
from tracker.sources.files.tables import Table

_SAMPLE_ROWS = 20


def name_columns(
    table: Table, spellings: Mapping[str, Sequence[str]], given: Mapping[str, str]
) -> dict[str, int]:
    """Our name for each column that has one, in the table's order."""
    named: dict[str, int] = {}
    for header, name in given.items():
        if name != IGNORE and spelled(header) in table.words:
            if name in named:
                raise FileError(f"--column names two columns of {table.name} as {name!r}. Give it one.")
            named[name] = _only(table, spelled(header))
    free = set(table.words).difference(map(spelled, given))
    for name, words in spellings.items():
        found = [word for word in words if word in free]
        if found and name not in named:
            named[name] = _only(table, _with_addresses(table, found) if name == PAGE else found[0])
    return dict(sorted(named.items(), key=lambda pair: pair[1]))


def check_given(tables: Sequence[Table], given: Mapping[str, str]) -> None:
    """A header that no table has is a typo."""
    headers = [cell for table in tables for cell in table.header]
    for header in given:
        if spelled(header) not in map(spelled, headers):
            hint = did_you_mean(header, headers) or f" Its columns are {listed(tables[0])}."
            raise FileError(f"{tables[0].name} has no column {header!r}.{hint}")


def listed(table: Table) -> str:
    shown = [repr(cell[:40]) for cell in table.header if cell]
    return ", ".join(shown[:8]) + (" and more" if shown[8:] else "")


def _with_addresses(table: Table, words: list[str]) -> str:
    """Beside a column of URLs, one headed "Page" often holds the pages' names."""
    rows = [dict(zip(table.words, row, strict=False)) for _, row in islice(table.rows(), _SAMPLE_ROWS)]
    return max(words, key=lambda word: 2 * sum("/" in row.get(word, "") for row in rows) > len(rows))


def _only(table: Table, word: str) -> int:
    index = table.words.index(word)
    if table.words.count(word) > 1:
        raise FileError(f"{table.name} has two columns headed {table.header[index]!r}. Rename or delete one.")
    return index
