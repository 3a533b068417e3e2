"""Each row of a change log: what it records, or why it records nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from tracker.errors import FileError
from tracker.phrases import phrase
from tracker.sources.files.change_log import kinds
from tracker.sources.files.change_log.cells import (
    day_in,
    is_blank,
    is_not_live,
    is_put_off,
    is_reverted,
    notes_in,
    pages_in,
    tells_of_no_change,
    without_notes,
)
from tracker.sources.files.change_log.columns import (
    CHANGE,
    DETAILS,
    IS_LIVE,
    KIND,
    OTHER_COLUMNS,
    STATUS,
    Log,
    logs_in,
)
from tracker.sources.files.dates import read_days
from tracker.sources.files.headers import DATE, IGNORE, PAGE, spelled
from tracker.sources.files.models import ReadOptions
from tracker.sources.files.tables import Cells
from tracker.sources.files.unpack import Given

_DITTO = re.compile(r'(?i)[↑^ ]*(same( as above)?|as above|ditto|то же( самое)?|["〃↑]|-"-|-//-)\.?')
# The mark that keeps a spreadsheet from running a cell as a formula, and codes that no database takes.
_NOT_TEXT = re.compile(r"^'(?=\s*[-=+@＝＋－＠])|[\0\ud800-\udfff]")


@dataclass
class LoggedRow:
    file: str
    number: int
    typed: dict[str, str]
    """Its cells, by our name for their columns."""
    changed_on: date | None = None
    pages: tuple[str, ...] = ()
    kinds: Sequence[str] = ()
    """Empty where the row names none."""
    label: str | None = None
    """The word or two that it has for a kind, as typed."""
    details: dict[str, str] = field(default_factory=dict)
    """Such as ``why`` and ``window``."""
    note: str = ""
    """The cells that are not used."""
    skipped: str | None = None
    """Why it is rightly no change to measure, such as that it is only planned."""
    faults: list[str] = field(default_factory=list)
    """What cannot be read. With a day and a page, the rest of the row still can."""
    remarks: tuple[str, ...] = ()
    is_reverted: bool = False

    def with_noted(self, name: str) -> "LoggedRow":
        """With that detail moved to the note."""
        details = dict(self.details)
        cell = details.pop(name)
        remarks = (
            *self.remarks,
            phrase("the {part} {cell!r} is kept only as a note.", part=name, cell=cell[:60]),
        )
        return replace(self, details=details, note=_joined(self.note, f"{name}: {cell}"), remarks=remarks)

    def joined_with(self, other: "LoggedRow") -> "LoggedRow":
        why = _joined(self.details.get("why"), other.details.get("why"))
        details = other.details | self.details | ({"why": why} if why else {})
        return replace(
            self,
            details=details,
            note=_joined(self.note, other.note),
            faults=self.faults + other.faults,
            remarks=(
                *self.remarks,
                phrase("the same change in row {row} is joined to it.", row=other.number),
            ),
        )


@dataclass(frozen=True)
class ChangeLog:
    rows: list[LoggedRow]
    warnings: list[str]

    @property
    def addresses(self) -> list[str]:
        return [page for row in self.rows if not row.skipped for page in row.pages]


def read_log(
    given: Given, options: ReadOptions, known: Sequence[str], kinds_given: Sequence[str]
) -> ChangeLog:
    """``known`` are the project's kinds of change, and ``kinds_given`` are for the rows that say nothing."""
    logs, warnings = logs_in(given, options, has_change=bool(kinds_given))
    rows = [row for log in logs for row in _rows(log, options, known, kinds_given)]
    if not rows:
        raise FileError(
            phrase(
                "{file} lists no change. Add a row with a date, a page and a change.", file=logs[0].table.name
            )
        )
    if unused := dict.fromkeys(log.table.header[index] for log in logs for index in _unused(log, options)):
        warnings.append(phrase("Kept as a note, and otherwise not used: {columns}.", columns=unused))
    return ChangeLog(rows, warnings)


def _rows(log: Log, options: ReadOptions, known: Sequence[str], given: Sequence[str]) -> list[LoggedRow]:
    table, rows, unused = log.table, [], _unused(log, options)
    for number, as_split in _without_dittos(log):
        cells = _rejoined(log, as_split)
        typed = {name: next(filter(None, (cells[i] for i in at)), "") for name, at in log.columns.items()}
        row = LoggedRow(table.name, number, typed, details={n: typed[n] for n in DETAILS if typed.get(n)})
        noted = (f"{table.header[index]}: {cells[index]}" for index in unused if cells[index])
        row.note = _joined(typed.get(OTHER_COLUMNS), *noted)
        _read_pages(row, slugs="slug" in table.words[log.columns[PAGE][0]])
        _read_change(row, log, cells, known, given)
        if any(as_split[table.width :]):
            row.pages = () if cells is as_split else row.pages
            row.faults = [
                phrase(
                    "it has more cells than the header. Put quotes around any value with {separator!r}.",
                    separator=table.separator,
                )
            ]
        elif not day_in(typed[DATE]):
            row.faults.insert(0, _date_fault(typed[DATE]))
        statuses = [cells[index] for index in log.columns.get(STATUS, ())]
        row.skipped, row.is_reverted = _why_skipped(row, statuses, known), any(map(is_reverted, statuses))
        for name in ("metric", "source"):  # Any name would pass for one whose data is yet to come.
            row = row if re.fullmatch(r"[\w.-]*", row.details.get(name, "")) else row.with_noted(name)
        rows.append(row)
    dated = {row.number: day for row in rows if (day := day_in(row.typed[DATE]))}
    days = read_days(table, {day: number for number, day in reversed(dated.items())}, options.date_order)
    for row in rows:
        row.changed_on = days.get(dated.get(row.number, ""))
    return rows


def _without_dittos(log: Log) -> Iterator[tuple[int, Cells]]:
    width = log.table.width
    above = [""] * width
    for number, row in log.table.rows():
        cells = ["" if is_blank(cell) else _NOT_TEXT.sub("", cell.strip()) for cell in row]
        cells += [""] * (width - len(cells))
        for index in (index for name in (DATE, PAGE, KIND, CHANGE) for index in log.columns.get(name, ())):
            cells[index] = above[index] if _DITTO.fullmatch(without_notes(cells[index])) else cells[index]
        if any(cells) and list(map(spelled, cells[:width])) != log.table.words[:width]:
            above = cells
            yield number, cells


def _rejoined(log: Log, cells: Cells) -> Cells:
    """Surplus cells go back into the row's prose, if its day and its pages stand safely before that."""
    surplus, known = log.table.size_of(cells) - log.table.width, max(log.columns[DATE] + log.columns[PAGE])
    prose = [at for name in (CHANGE, "why") for at in log.columns.get(name, ()) if " " in cells[at]]
    at = next(iter(prose), log.table.width - 1)
    if surplus <= 0 or at <= known or pages_in(cells[known + 1]).pages:
        return cells
    end = at + surplus + 1
    return [*cells[:at], f"{log.table.separator} ".join(cells[at:end]), *cells[end:]]


def _unused(log: Log, options: ReadOptions) -> list[int]:
    """A status decides only whether a row is read, so its words are kept too."""
    used = {at[0] for name, at in log.columns.items() if name not in (STATUS, IS_LIVE, "id")}
    used.update(index for sides in list(log.texts.values())[:1] for index in sides.values())
    ignored = {spelled(header) for header, name in options.columns.items() if name == IGNORE}
    words = log.table.words
    return [index for index, word in enumerate(words) if word and word not in ignored and index not in used]


def _read_pages(row: LoggedRow, *, slugs: bool) -> None:
    targets = pages_in(row.typed[PAGE], slugs=slugs)
    row.pages = targets.pages
    row.faults += [phrase("{cell!r} is not a page.", cell=other) for other in targets.others]
    if not (row.pages or targets.others):
        cell = row.typed[PAGE]
        row.faults.append(
            phrase("{cell!r} is not a page.", cell=cell) if cell else phrase("an empty cell is not a page.")
        )
    former = pages_in(row.details.pop("moved_from", "")).pages or (targets.moved_from,)
    if len(former) == len(row.pages) == 1 and former[0] not in (None, *row.pages):
        row.details["moved_from"] = str(former[0])


def _read_change(row: LoggedRow, log: Log, cells: Cells, known: Sequence[str], given: Sequence[str]) -> None:
    said = [text for name in (KIND, CHANGE) if (text := row.typed.get(name))]
    labelled = next(filter(None, (kinds.kinds_labelled(text, known) for text in said)), [])
    sentences = [text for text in said if not kinds.kinds_labelled(text, known)]
    row.label = next(filter(kinds.is_label, said[:1]), None)
    texts = {kind: {side: cells[index] for side, index in sides.items()} for kind, sides in log.texts.items()}
    rewritten = [kind for kind, text in texts.items() if _is_rewritten(text)]
    row.details = (
        next(({side: each for side, each in text.items() if each} for text in texts.values()), {})
        | row.details
    )

    told = [kind for text in sentences for kind in kinds.kinds_told(text)]
    notes = {note.casefold() for note in notes_in(row.typed[PAGE])}
    is_new = kinds.NEW_PAGE in told or (
        notes <= {"new", "new page", "новая"} and len(notes_in(row.typed[PAGE])) == len(row.pages) > 0
    )
    moved = ["url"] if "moved_from" in row.details else []
    named = [kinds.NEW_PAGE] if is_new else [*told, *rewritten, *moved]
    row.kinds = labelled or (given if given and not said else named)
    if row.label in sentences[:-1]:  # A label of the log's own, beside a sentence.
        row.note = _joined(sentences.pop(0), row.note)
    if why := " — ".join(filter(None, (*sentences, row.details.get("why")))):
        row.details["why"] = why

    if not row.kinds and row.label and (meant := kinds.kind_mistyped(row.label, known)):
        row.faults.append(
            phrase("{label!r} is not a kind of change. Did you mean {meant!r}?", label=row.label, meant=meant)
        )
    if not (row.kinds or said) and log.columns.keys() & {KIND, CHANGE}:
        row.faults.append(phrase("it does not say what was changed."))


def _is_rewritten(text: dict[str, str]) -> bool:
    is_kept = spelled(text["after"]) in ("", "unchanged", "same", "nochange", "kept", "безизменений")
    return not is_kept and text["after"] != text.get("before")


def _joined(*texts: str | None) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))


def _date_fault(cell: str) -> str:
    problem = phrase("cannot read the date {cell!r}", cell=cell[:60]) if cell else phrase("the date is empty")
    return phrase("{problem}. Write one real day, such as 2026-03-31.", problem=problem)


def _why_skipped(row: LoggedRow, statuses: Sequence[str], known: Sequence[str]) -> str | None:
    day = row.typed[DATE]
    if not row.pages and not day_in(day):
        return phrase("it records no change.")
    for status in filter(is_not_live, (*statuses, *notes_in(day))):
        return phrase("it is not live: {cell!r}.", cell=status[:60])
    if re.fullmatch("(?i)no|n|false|0|нет|❌|✗", row.typed.get(IS_LIVE, "")):
        return phrase("it is not live.")
    if day and not any(map(str.isdigit, day)):
        return phrase("it has no day yet: {cell!r}.", cell=day[:60])
    if row.label and kinds.marks_no_change(row.label) and not kinds.kinds_labelled(row.label, known):
        return phrase("{label!r} is no change to a page.", label=row.label)
    if tells_of_no_change(sentence := row.typed.get(CHANGE, "")):
        return phrase("it tells of no live change: {cell!r}.", cell=sentence[:60])
    if CHANGE not in row.typed and is_put_off(why := row.typed.get("why", "")):
        return phrase("it is not live: {cell!r}.", cell=why[:60])
    return None
