"""Changes from a change log."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from tracker.errors import FileError, UsageError, did_you_mean
from tracker.next_steps import Field
from tracker.sources.files import headers
from tracker.sources.files.dates import read_date, read_days
from tracker.sources.files.headers import DATE, IGNORE, PAGE, spelled, words
from tracker.sources.files.models import ReadOptions
from tracker.sources.files.page_lists import is_page, split_targets
from tracker.sources.files.tables import ExportTable, check_given, name_columns
from tracker.sources.files.unpack import tables_in

_CHANGE = "change"
_REQUIRED = {
    DATE: (*words("changed on; change date; date changed; дата изменения; fecha_solicitud"), *headers.DATES),
    PAGE: (*headers.PAGES, *words("страницы; slug")),
    _CHANGE: words(
        "change type; type of change; kind; тип изменения; change; changes; type; изменение; тип; änderung; "
        "cambio; tipo; modification; what changed; что изменили"
    ),
}
_OPTIONAL = {
    "tag": words("tag; variant; тег"),
    "before": words("before; old; было"),
    "after": words("after; new; стало"),
    "why": words("why; reason; hypothesis; what; note; notes; comment; причина; гипотеза; комментарий"),
    "window": words("window; window days; окно"),
    "expected": words("expected; expected lift; expect"),
    "author": words("author; by; who; автор"),
    "metric": words("metric; метрика"),
    "source": words("source; источник"),
}
_COLUMNS = _REQUIRED | _OPTIONAL


@dataclass(frozen=True)
class LoggedChange:
    row: int
    changed_on: date
    pages: tuple[str, ...]
    change: str
    details: dict[str, str]
    """The other cells that are filled, such as ``why`` and ``window``."""


def read_changes(
    path: Path, options: ReadOptions, *, skip_non_pages: bool = False
) -> tuple[list[LoggedChange], list[str]]:
    """With warnings about what was skipped."""
    table, columns = _find_log(path, options)
    entries, warnings = [], list(table.warnings)
    first_row: dict[str, int] = {}
    for number, row in table.rows():
        cells = {name: "".join(row[index : index + 1]).strip() for name, index in columns.items()}
        if _is_remark(cells, table, columns):
            warnings.append(f"Skipped row {number}, which records no change.")
            continue
        if table.size_of(row) > table.width:  # A short row just leaves its last cells empty.
            table.check_size(number, len(row))
        first_row.setdefault(cells[DATE], number)
        if not cells[_CHANGE]:
            raise table.error(number, "it does not say what was changed. Give a kind such as title.")
        targets = split_targets(cells[PAGE]) or [""]
        pages = tuple(each for each in targets if is_page(each, slugs=table.words[columns[PAGE]] == "slug"))
        for other in (each for each in targets if each not in pages):
            if not skip_non_pages:
                raise table.error(
                    number,
                    f"{other!r} is not a page. Give a path or URL, "
                    f"or pass it over with {Field('skip_non_pages')}.",
                )
            warnings.append(f"Skipped row {number}: {other!r} is not a page.")
        if pages:
            entries.append(
                (number, pages, {name: cell for name, cell in cells.items() if cell or name == DATE})
            )
    days = read_days(table, first_row, options.date_order)
    if not entries:
        raise FileError(
            f"{table.name} lists no change to a page. Add a row with a date, a page and a change."
        )
    changes = [
        LoggedChange(number, days[cells.pop(DATE)], pages, cells.pop(_CHANGE), cells)
        for number, pages, cells in entries
    ]
    return changes, warnings


def _find_log(path: Path, options: ReadOptions) -> tuple[ExportTable, dict[str, int]]:
    for name in set(options.columns.values()) - {*_COLUMNS, IGNORE}:
        hint = did_you_mean(name, _COLUMNS) or f" Use one of {', '.join(_COLUMNS)}."
        raise UsageError(f"A change log has no column {name!r}.{hint}", field="column")
    known = frozenset(map(spelled, options.columns)).union(*_COLUMNS.values())
    tables = tables_in(path, known, options.encoding)
    check_given(tables, options.columns)
    named = [(table, name_columns(table, _COLUMNS, options.columns)) for table in tables]
    logs = [(table, columns) for table, columns in named if columns.keys() >= _REQUIRED.keys()]
    if logs[1:]:
        raise FileError(f"Both {logs[0][0].name} and {logs[1][0].name} list changes. Save each on its own.")
    if logs:
        return logs[0]
    table, columns = max(named, key=lambda pair: len(pair[1]))
    missing = next(name for name in _REQUIRED if name not in columns)
    raise FileError(
        f"{table.name} has no {missing} column, only {table.listed}. "
        f"Name it with {Field('column', f'{missing}=HEADER')}."
    )


def _is_remark(cells: dict[str, str], table: ExportTable, columns: dict[str, int]) -> bool:
    """A repeated header, or a row such as a subheading that has neither a page nor a day."""
    is_header = all(spelled(cells[name]) == table.words[columns[name]] for name in _REQUIRED)
    has_page = any(map(is_page, split_targets(cells[PAGE])))
    return is_header or not (has_page or read_date(cells[DATE]))
