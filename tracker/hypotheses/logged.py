"""A change log is a living sheet. This tells which of its rows are new, and which were edited.

What each row last said is remembered, and only what has changed since is an edit. So an untouched row never
undoes a correction that was made by hand.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import SequenceMatcher
from typing import Any

from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, kinds_of, started
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.hypotheses.repeats import AMENDED
from tracker.pages import matches
from tracker.store.journal import entries
from tracker.store.json_columns import decode, encode
from tracker.store.transaction import Transaction

_TEXTS = ("tag", "why", "before", "after")
DESIGN = ("window", "metric")
DETAILS = (*_TEXTS, *DESIGN, "moved_from")

_FACT = "logged_rows"
_NEAR_DAYS = 7  # Nobody tests one kind of change on a page twice within them.


@dataclass(frozen=True, kw_only=True)
class Said:
    """What a row says of a change."""

    on: date
    pages: tuple[str, ...]
    """Sorted keys and patterns."""
    change: str | None
    """None if it names no kind."""
    label: str | None = None
    """Its own words for the kind, which release 894d67a stored as they were."""
    details: dict[str, str] = field(default_factory=dict)
    sources: tuple[str, ...] = ()
    row_id: str | None = None
    note: str = ""

    def without(self, edits: Container[str], old: "Said") -> "Said":
        """As it would be without those edits."""
        details = {name: (old if name in edits else self).details.get(name, "") for name in DETAILS}
        is_moved = any(name in edits for name in ("on", "pages", "changes"))
        return replace(old if is_moved else self, details=details, note=self.note)


@dataclass(frozen=True)
class Known:
    """A hypothesis as a log last had it, or else as it was first recorded."""

    test: int
    log: str
    said: Said
    is_remembered: bool = True
    is_gone: bool = False
    """Its row has since been deleted, so no later row is an edit of it."""
    is_undone: bool = False
    """Its loading was taken back, so its row is new again."""


def forget(tx: Transaction, tests: Container[int]) -> None:
    remembered = (decode(Known, each) for each in tx.fact(_FACT) or ())
    kept = (
        replace(each, is_gone=True, is_undone=True) if each.test in tests else each for each in remembered
    )
    tx.remember(_FACT, list(map(encode, kept)))


class Sheet:
    """One loading of a log. ``name`` is None if it was piped in."""

    def __init__(self, tx: Transaction, name: str | None, rows: Mapping[int, Said]) -> None:
        self._tx, self.rows = tx, rows
        self.tests = {test.id: test for test in started(list_hypotheses(tx)) if not test.follows}
        self._remembered = [decode(Known, each) for each in tx.fact(_FACT) or ()]
        everything = [
            each for each in (*reversed(self._remembered), *self._unremembered()) if not each.is_undone
        ]
        by_day = defaultdict(list)
        for known in everything:
            by_day[known.said.on].append(known)
        self._same_place = {
            index: [known for known in by_day[row.on] if _same_pages(known.said, row)]
            for index, row in rows.items()
        }
        alike = [(index, known) for index, found in self._same_place.items() for known in found]
        self._sizes = Counter(known.log for known in everything if not known.is_gone)
        self._still_here: dict[str, set[int]] = defaultdict(set)
        for _, known in alike:
            self._still_here[known.log].add(known.test)
        logs = (known.log for _, known in alike if known.is_remembered)
        self._name = name or next(logs, f"piped at {tx.now}")

        self.matched: dict[int, Known] = {}
        """By the index of its row."""
        taken = self._claim([(index, known) for index, known in alike if _same_kind(known.said, rows[index])])
        left = [known for known in everything if known.test not in taken and not known.is_gone]
        new = rows.keys() - self.matched.keys()
        self._claim(
            [(index, known) for index in sorted(new) for known in left if self._is_edit(known, index)]
        )

    def edits(self, index: int) -> dict[str, Any]:
        """The fields of an ``Amendment`` that bring a hypothesis level with what was edited in its row."""
        known = self.matched[index]
        test = self.tests[known.test]
        return {} if test.voided_on else dict(_edits(known, self.rows[index], _as_recorded(test, {})))

    def twins(self) -> list[int]:
        """Records of no known kind beside a row's own: release 894d67a added an edited row a second time."""
        taken, kinds = {known.test for known in self.matched.values()}, set(self._tx.config.kinds)
        beside = {known.test for found in self._same_place.values() for known in found} - taken
        tests = (self.tests[each] for each in sorted(beside))
        return [test.id for test in tests if not (test.dropped or kinds.issuperset(kinds_of(test.change)))]

    def as_kept(self, index: int) -> Said:
        """A label that was stored as typed stays the row's kind until it is edited."""
        old, row = self.matched[index].said, self.rows[index]
        return replace(row, change=old.change) if row.label and row.label == old.change else row

    def remember(self, rows: Mapping[int, Said]) -> list[int]:
        """``rows`` are by hypothesis. Returns those that the log had until now, and has no more."""
        others = [known for known in self._remembered if known.log != self._name]
        gone = [known for known in self._remembered if known.log == self._name and known.test not in rows]
        own = [Known(test, self._name, said) for test, said in rows.items()]
        self._tx.remember(
            _FACT, list(map(encode, [*others, *(replace(each, is_gone=True) for each in gone), *own]))
        )
        return [known.test for known in gone if not known.is_gone]

    def _claim(self, pairs: list[tuple[int, Known]]) -> set[int]:
        """One hypothesis for a row: this log's own first, then the most alike. Returns all that are taken."""

        def rank(pair: tuple[int, Known]) -> tuple[bool, bool, float]:
            row, known = self.rows[pair[0]], pair[1]
            likeness = SequenceMatcher(None, str(row), str(known.said)).quick_ratio()
            return known.log != self._name, not known.is_remembered, -likeness

        taken = {known.test for known in self.matched.values()}
        for index, known in sorted(pairs, key=rank):
            sources, given = known.said.sources, self.rows[index].sources
            is_counted_alike = not (sources and given) or sources == given
            if is_counted_alike and index not in self.matched and known.test not in taken:
                self.matched[index] = known
                taken.add(known.test)
        return taken

    def _is_edit(self, known: Known, index: int) -> bool:
        """Another log may well hold a like change, so the more that differs, the more must vouch for it."""
        old, row, test = known.said, self.rows[index], self.tests[known.test]
        is_same_place = known in self._same_place[index]
        here = self._still_here[known.log]
        shared = len(here) - (known.test in here)
        # Under another name, it is the same log if half of the other rows are here.
        shares_rows = shared > 0 and (known.log == self._name or 2 * shared >= self._sizes[known.log] - 1)
        is_same_log = shares_rows or known.log == self._name
        if test.voided_on or not (is_same_place or is_same_log):
            return False  # A void record is not mended: the row's new facts are a new change.
        texts = [[said.details.get(name) for name in ("why", "after")] for said in (old, row)]
        is_same_text = texts[0] == texts[1] and (shares_rows or any(texts[0]))
        if is_same_place:
            kinds = self._tx.config.kinds
            is_unnamed = any(
                kind == OTHER_KIND or kind not in kinds for kind in (old.change or OTHER_KIND).split("+")
            )
            return is_same_log or is_same_text or is_unnamed or not row.change
        is_same_day, is_same_pages = old.on == row.on, _same_pages(old, row)
        if old.row_id and row.row_id:
            return old.row_id == row.row_id and (is_same_day or is_same_pages)
        if not _same_kind(old, row):
            return False
        if is_same_day:
            return is_same_text or bool(set(old.pages) & set(row.pages))
        is_near = abs((old.on - row.on).days) <= _NEAR_DAYS
        return is_same_pages and (is_near or (is_same_text and shares_rows and row.on <= test.added_on))

    def _unremembered(self) -> Iterator[Known]:
        """Those that were recorded at one moment came from one log."""
        first: dict[int | None, dict[str, Any]] = defaultdict(dict)
        moments: dict[int | None, str] = {}
        for entry in entries(self._tx, actions=["added", AMENDED]):
            moments.setdefault(entry.hypothesis, str(entry.at))
            first[entry.hypothesis] = entry.details.get("was", {}) | first[entry.hypothesis]
        remembered = {known.test for known in self._remembered}
        for test in self.tests.values():
            if test.id not in remembered:
                log = moments.get(test.id, f"#{test.id}")
                yield Known(test.id, log, _as_recorded(test, first[test.id]), is_remembered=False)


def _edits(known: Known, row: Said, now: Said) -> Iterator[tuple[str, Any]]:
    old = known.said
    if row.on not in (old.on, now.on):
        yield "on", row.on
    if not any(_same_pages(each, row, exactly=True) for each in (old, now)):
        yield "pages", row.pages
    if row.change and row.change != now.change and not _same_kind(old, row):
        yield "changes", [row.change]
    for name in DETAILS:
        before, current, after = (each.details.get(name, "") for each in (old, now, row))
        if known.is_remembered:
            is_edited = after != before and (bool(after) or name in _TEXTS)
        else:  # It was typed in, or read by older rules, so only a plain difference counts.
            is_edited = bool(after) and before == current and before not in after.split(" — ")
        if is_edited and after != current:
            yield name, after


def _as_recorded(test: Hypothesis, was: dict[str, Any]) -> Said:
    values = vars(test) | {"metric": test.frame.metric} | was
    values["window"] = values["window_days"]
    return Said(
        on=date.fromisoformat(str(values["changed_on"])),
        pages=tuple(sorted(values["pages"])),
        change=values["change"],
        details={name: str(values[name]) for name in DETAILS if values[name]},
        sources=tuple(frame.source for frame in test.frames if frame.source),
    )


def _same_kind(old: Said, row: Said) -> bool:
    return (old.change or OTHER_KIND) in (row.change or OTHER_KIND, row.label)


def _same_pages(old: Said, row: Said, *, exactly: bool = False) -> bool:
    """Release 894d67a stored a pattern as the pages that it then matched, and a page with its notes."""
    pages = set(old.pages) if exactly else {re.sub(r"^/`|/?[` ].*", "", page) for page in old.pages}
    if set(row.pages) in (pages, set(old.pages)):
        return True
    patterns = [page for page in row.pages if "*" in page]
    named = set(row.pages).difference(patterns)
    rest = pages - named
    return (
        named <= pages and bool(rest) and all(any(matches(page, each) for each in patterns) for page in rest)
    )
