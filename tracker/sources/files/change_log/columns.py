"""Which tables are a change log, and which of their columns says what."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tracker.errors import FileError, UsageError, did_you_mean
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.sources.files import headers
from tracker.sources.files.change_log.cells import day_in, is_blank, pages_in, without_notes
from tracker.sources.files.change_log.documents import tables_within
from tracker.sources.files.headers import DATE, IGNORE, PAGE, spelled
from tracker.sources.files.models import ReadOptions
from tracker.sources.files.tables import ExportTable, check_given, name_columns
from tracker.sources.files.unpack import Given, tables_in

KIND, CHANGE, STATUS, OTHER_COLUMNS, PROBLEM = "kind", "change", "status", "other_columns", "problem"
IS_LIVE = "is_live"
DETAILS = ("tag", "why", "before", "after", "window", "expected", "author", "metric", "source", "moved_from")

_OLD, _NEW = "before|old|previous|prev|original|было|стар..|до", "after|new|стало|нов..|после"
_TEXT = "title|description|desc|h1|тайтл"
_OLD_OR_NEW_TEXT = re.compile(rf"({_OLD}|{_NEW})?(?:meta|seo)?({_TEXT})(?:tag)?({_OLD}|{_NEW})?")


def _day_of(event: str) -> str:
    return f"(date|day|дата)?(of)?({event})(date|day|on|at)?"


_DAY_OF_CHANGE = _day_of(
    "deploy(ed|ment)?|(go|went)?live(since)?|ship(ped)?|launch(ed)?|released?|implemented|applied|changed?"
    "|выкладки|выката|выкатки|внедрения|изменения|правки|запуска|выложено|внедрено|fechasolicitud"
)
_START = _day_of("(test)?start(ed)?|начал[оа]|старта?")
# Patterns for headers as `spelled` gives them. Of several columns, the one with the earliest pattern counts.
_PATTERNS = {
    DATE: (
        _DAY_OF_CHANGE,
        "|".join((*headers.DATES, "when", "когда", "data")),
        _START,
        _day_of("(last)?(updated?|modified|refresh(ed)?|edit(ed)?)|done|merged|made|обновления"),
        _day_of("publish(ed)?|публикации"),
        _day_of("reviewed|logged|created|timestamp"),
    ),
    PAGE: (
        "|".join((*headers.PAGES, "страницы", "slugs?")),
        "(target|affected|changed|test|variant|treatment|live|new|page)?(page|url|path|route|slug)s?"
        "(affected|changed|touched|urls?|paths?|scope|section)?",
        "scope|targets?|where|area|post|article|link|canonical|где|раздел|статья|объект",
    ),
    KIND: (
        "(change|edit|action)(type|kind)|typeofchange|kind|типизменения",
        "type|(seo)?(fields?|elements?)(changed)?|тип|tipo",
    ),
    CHANGE: (
        ""
        "(main|key|seo|exact)?changes?(made|description|summary|details|applied)?|what(was|we)?(changed|done|did)"
        ""
        ""
        "|изменени[ея]|что(сделано|сделали|изменили|изменено|поменяли|меняли|меняем)|правк[аи]|änderung|cambios?"
        "",
        "what|(actions?|edits?|modifications?|fix|work)(taken|made|done)?|intervention|treatment|действие",
        "summary|description|details|experiment|test|описание|эксперимент",
    ),
    "id": ("id|(experiment|test|change)id",),
    "tag": ("tag|variant|тег",),
    "why": (
        "why|reason|rationale|причина|зачем|почему",
        "hypothesis|гипотеза",
        "notes?|comments?|комментарий",
    ),
    "before": (f"({_OLD})(value|text)?",),
    "after": (f"({_NEW})(value|text)?",),
    "window": ("window(days)?|окно",),
    "expected": ("expected(lift)?|expect",),
    "author": ("author|by|who|автор",),
    "metric": ("metric|метрика",),
    "source": ("source|источник",),
    "moved_from": ("movedfrom|(old|previous)(url|path|address|page)|стар(ыйадрес|ыйurl)",),
    STATUS: (
        "(deploy(ment)?|implementation|rollout|change|test|experiment)?(status|state)|статус",
        "results?|verdict|outcome|результат|вердикт|итог",
    ),
    IS_LIVE: ("(is)?(deployed|live|shipped|done|implemented)|внедрено|выложено",),
    OTHER_COLUMNS: ("othercolumns",),
    PROBLEM: (PROBLEM,),
}


@dataclass(frozen=True)
class Log:
    table: ExportTable
    columns: dict[str, list[int]]
    """By our name for them, the best first."""
    texts: dict[str, dict[str, int]]
    """For a kind such as title, its columns of text ``before`` and ``after``."""

    @property
    def is_whole(self) -> bool:
        return DATE in self.columns and PAGE in self.columns

    @property
    def plainness(self) -> int:
        """2 if it says that something was changed, and 0 if it is more like a table of traffic."""
        words = self.table.words
        is_dated_by_change = re.fullmatch(f"{_DAY_OF_CHANGE}|{_START}", words[self.columns[DATE][0]])
        if self.texts or is_dated_by_change or self.columns.keys() & {KIND, CHANGE, "after", "moved_from"}:
            return 2
        has_metrics = any(word in each for each in headers.METRICS.values() for word in words)
        return int(not has_metrics or bool(self.columns.keys() & {STATUS, "why"}))


class _Known:
    """The headers by which a table's row of headers is told from its titles."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = set(map(spelled, given))

    def __contains__(self, word: object) -> bool:
        patterns = (pattern for each in _PATTERNS.values() for pattern in each)
        return word in self._given or any(re.fullmatch(pattern, str(word)) for pattern in patterns)


def logs_in(given: Given, options: ReadOptions, *, has_change: bool) -> tuple[list[Log], list[str]]:
    """With warnings about the file. ``has_change`` means that the user has said what was changed."""
    for name in set(options.columns.values()) - {*_PATTERNS, IGNORE}:
        hint = did_you_mean(
            name, _PATTERNS, phrase("Use one of {choices}.", choices=(DATE, PAGE, CHANGE, *DETAILS))
        )
        raise UsageError(
            phrase("A change log has no column {column!r}.{hint}", column=name, hint=hint), field="column"
        )
    files = tables_in(given, _Known(options.columns), options.encoding)
    tables = [
        table for file in files for table in tables_within(file, lambda each: _log(each, options).is_whole)
    ] or files
    check_given(tables, options.columns)
    found = [_log(table, options) for table in tables]
    whole = [log for log in found if log.is_whole]
    if not whole:
        log = max(found, key=lambda each: len(each.columns))
        raise _lacks(log.table, PAGE if DATE in log.columns else DATE)
    best = max(log.plainness for log in whole)
    if not (best or has_change):
        raise _lacks(whole[0].table, CHANGE)
    logs = [log for log in whole if log.plainness == best]
    others = [
        log.table
        for log in found
        if log not in logs and _holding(log.table, PAGE, log.columns.get(PAGE, []), [])
    ]
    warnings = [
        phrase("Passed over a table that is no log of dated changes: {columns}.", columns=each.listed)
        for each in others
    ]
    return logs, [*(line for file in files for line in file.warnings), *warnings]


def _lacks(table: ExportTable, name: str) -> FileError:
    columns, column = table.listed or phrase("nothing"), Field("column", f"{name}=HEADER")
    fix = (
        phrase("Name it with {column}, or give {field}.", column=column, field=Field("change"))
        if name == CHANGE
        else phrase("Name it with {field}.", field=column)
    )
    return FileError(
        phrase(
            "{file} has no {column} column, only {columns}. {fix}",
            file=table.name,
            column=name,
            columns=columns,
            fix=fix,
        ),
        field="column",
    )


def _log(table: ExportTable, options: ReadOptions) -> Log:
    columns = {name: [index] for name, index in name_columns(table, {}, options.columns).items()}
    taken = set(map(spelled, options.columns))
    free = {index: spelled(without_notes(cell)) for index, cell in enumerate(table.header)}
    free = {index: word for index, word in free.items() if word and table.words[index] not in taken}
    texts: dict[str, dict[str, int]] = {}
    for index, word in list(free.items()):
        if (match := _OLD_OR_NEW_TEXT.fullmatch(word)) and (side := match[1] or match[3]):
            kind = {"desc": "description", "тайтл": "title"}.get(match[2], match[2])
            texts.setdefault(kind, {})["after" if re.fullmatch(_NEW, side) else "before"] = index
            del free[index]
    for name, patterns in _PATTERNS.items():
        found = [index for each in patterns for index, word in free.items() if re.fullmatch(each, word)]
        if name in (DATE, PAGE):
            found = _holding(table, name, found, plain=[i for i in found if free[i] in headers.COLUMNS[name]])
        if found and name not in columns:
            columns[name] = list(dict.fromkeys(found if name in (PAGE, STATUS) else found[:1]))
            free = {index: word for index, word in free.items() if index not in columns[name]}
    return Log(table, columns, {kind: sides for kind, sides in texts.items() if "after" in sides})


def _holding(table: ExportTable, name: str, found: list[int], plain: list[int]) -> list[int]:
    """The columns that do hold days or addresses, or else those that are plainly headed so."""

    def holds(index: int) -> bool:
        cells = (cell for _, row in table.rows() for cell in row[index : index + 1] if not is_blank(cell))
        slugs = "slug" in table.words[index]
        return any(day_in(cell) if name == DATE else pages_in(cell, slugs=slugs).pages for cell in cells)

    return sorted(filter(holds, found), key=lambda index: "slug" in table.words[index]) or plain
