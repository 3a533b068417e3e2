"""Find the edits between two looks at pages, and journal those that nobody recorded, a template's as one."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from http import HTTPStatus
from itertools import count, pairwise
from urllib.parse import urlsplit

from tracker.hypotheses.live.noticed import KIND_OF_FIELD, NOTICED, Edit, Notice, could_change, open_notices
from tracker.hypotheses.live.page_diff import NOT_SHIPPED, TEXT_FIELDS, page_changes
from tracker.hypotheses.live.snapshots import NO_ANSWER, Snapshot
from tracker.hypotheses.live.status import is_watched
from tracker.hypotheses.live.text import wording
from tracker.hypotheses.models import WORDED_KINDS, Hypothesis, started
from tracker.phrases import Phrase, phrase
from tracker.store.journal import entries
from tracker.store.transaction import Transaction

_RESTLESS_CHANGES, _RESTLESS_DAYS = 3, timedelta(28)
_TEMPLATE_PAGES = 5  # Their new texts need have nothing in common.
_ROLL_OUT_DAYS = timedelta(3)  # Caches let a new template through page by page.


def notice_edits(
    tx: Transaction, snapshots: Mapping[str, Sequence[Snapshot]], hypotheses: Sequence[Hypothesis]
) -> list[Phrase]:
    """Each page's last snapshot is a new one. Returns the news."""
    notices = open_notices(tx, hypotheses)
    unsettled = {(edit.page, edit.field): edit for notice in notices for edit in notice.edits}
    by_page: dict[str, list[Edit]] = defaultdict(list)
    withdrawn = []
    for page, looks in snapshots.items():
        for edit in _edits(looks):
            earlier = unsettled.get((page, edit.field), edit)
            edit = replace(edit, before=earlier.before, since=earlier.since)
            if _is_same(edit.field, edit.before, edit.after) or _is_restless(looks, edit.field):
                if (page, edit.field) in unsettled:
                    withdrawn.append(replace(edit, after=edit.before))
            elif not _is_shipping(tx, edit, looks, hypotheses):
                by_page[page].append(edit)
    if withdrawn:
        tx.log(
            NOTICED, phrase("A noticed change was undone, or keeps changing."), notice=None, edits=withdrawn
        )

    numbers = count(
        1 + max((each.details["notice"] or 0 for each in entries(tx, actions=[NOTICED])), default=0)
    )
    recent = {_pattern_of(each): each.id for each in notices if tx.today - each.day <= _ROLL_OUT_DAYS}
    new = set()
    for edits in _grouped(list(by_page.values())):
        notice = Notice(0, edits)
        number = recent.get(_pattern_of(notice)) or next(numbers)
        tx.log(NOTICED, notice.message, notice=number, edits=edits)
        new.add(number)
    return [notice.message for notice in open_notices(tx, hypotheses) if notice.id in new]


def _edits(looks: Sequence[Snapshot]) -> Iterator[Edit]:
    """An error page has a title too, and so has the page at a redirect's end, but neither is this page's."""
    *earlier, now = (each for each in looks if each.state.status != NO_ANSWER or each is looks[-1])
    served = [each for each in earlier if each.state.status == HTTPStatus.OK]

    def changed(then: Snapshot, fields: Sequence[str]) -> Iterator[Edit]:
        for field in fields:
            if not _is_same(field, before := _value(then, field), after := _value(now, field)):
                yield Edit(now.page, field, before, after, then.taken_on, now.taken_on)

    if earlier and now.state.status != NO_ANSWER:
        yield from changed(earlier[-1], ["status"])
    if served and now.state.status == HTTPStatus.OK:
        own_fields = [field for field in KIND_OF_FIELD if field not in ("url", "status")]
        yield from list(changed(served[-1], ["url"])) or changed(served[-1], own_fields)


def _value(snapshot: Snapshot, field: str) -> str:
    value = str(getattr(snapshot.state, field) or "")
    # A redirect may add a session's id or a slash.
    return urlsplit(value)._replace(query="").geturl().rstrip("/") if field == "url" else value


def _is_same(field: str, one: str, other: str) -> bool:
    return wording(one) == wording(other) if field in WORDED_KINDS else one == other


def _is_restless(looks: Sequence[Snapshot], field: str) -> bool:
    first = looks[-1].taken_on - _RESTLESS_DAYS
    served = [each for each in looks if each.taken_on >= first and each.state.status == HTTPStatus.OK]
    changes = sum(not _is_same(field, _value(a, field), _value(b, field)) for a, b in pairwise(served))
    return field in TEXT_FIELDS and changes >= _RESTLESS_CHANGES


def _is_shipping(
    tx: Transaction, edit: Edit, looks: Sequence[Snapshot], hypotheses: Sequence[Hypothesis]
) -> bool:
    """Whether it is the change of a running test, however late."""
    return any(
        is_watched(test, tx.today)
        and edit.page in test.touched_pages
        and could_change(test, edit.field)
        and all(each.code == NOT_SHIPPED for each in page_changes(test, looks) if each.field == edit.field)
        for test in started(hypotheses)
    )


def _grouped(pages: Sequence[Sequence[Edit]]) -> list[tuple[Edit, ...]]:
    """Pages that gained and lost the same words, and then any many that changed in the same fields."""
    alike: dict[Hashable, list[Sequence[Edit]]] = defaultdict(list)
    for edits in pages:
        alike[_pattern(edits)].append(edits)
    by_fields: dict[Hashable, list[Sequence[Edit]]] = defaultdict(list)
    for [edits] in (group for group in alike.values() if len(group) == 1):
        by_fields[tuple(edit.field for edit in edits)].append(edits)
    groups = [group for group in alike.values() if len(group) > 1]
    for group in by_fields.values():
        groups += [group] if len(group) >= _TEMPLATE_PAGES else [[edits] for edits in group]
    return [tuple(edit for edits in group for edit in edits) for group in groups]


def _pattern_of(notice: Notice) -> Hashable:
    return _pattern([edit for edit in notice.edits if edit.page == notice.edits[0].page])


def _pattern(edits: Sequence[Edit]) -> Hashable:
    def difference(edit: Edit) -> Hashable:
        before, after = (Counter(re.findall(r"\w+|\S", text)) for text in (edit.before, edit.after))
        return edit.field, frozenset(before - after), frozenset(after - before)

    return tuple(map(difference, edits))
