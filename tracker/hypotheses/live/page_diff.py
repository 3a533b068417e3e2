"""What one page's snapshots say about a change: whether it shipped, stayed, and stayed alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from http import HTTPStatus
from itertools import pairwise, takewhile

from tracker.days import Span
from tracker.hypotheses.live.snapshots import Snapshot
from tracker.hypotheses.live.text import is_text, wording, words
from tracker.hypotheses.models import WORDED_KINDS, Hypothesis, StartedHypothesis

TEXT_FIELDS = (*WORDED_KINDS, "canonical")
"""Both kinds of change and fields of a snapshot. Only these can be typed as `before` and `after`."""

_FIELD_OF_KIND = {
    **{name: name for name in TEXT_FIELDS},
    "content": "content",
    "redirect": "url",
    "url": "status",
    "new-page": "status",
}
_LASTING_STATUSES = (HTTPStatus.OK, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
SHIPPING_DAYS = 2  # Deploys and caches take a while.
_FRESH_DAYS = 90  # An older snapshot may predate edits that nobody recorded.

NOT_SHIPPED, REVERTED, CHANGED_AGAIN = "not_shipped", "reverted", "overlapping_change"


@dataclass(frozen=True)
class PageChange:
    code: str
    day: date
    field: str


@dataclass(frozen=True)
class _Observation:
    day: date
    value: object
    gist: object
    """The value without what changes by itself."""


def fields_of(hypothesis: Hypothesis) -> list[str]:
    """Where a snapshot would show the change. Speed or schema, say, show nowhere."""
    return [_FIELD_OF_KIND[kind] for kind in hypothesis.kinds if kind in _FIELD_OF_KIND]


def before_and_after(hypothesis: Hypothesis, snapshots: Sequence[Snapshot]) -> tuple[str | None, str | None]:
    """The text of an earlier snapshot, and that of the first later one that differs."""
    if hypothesis.change not in TEXT_FIELDS or hypothesis.changed_on is None:
        return None, None
    old, since = _split(_looks(snapshots, hypothesis.change), hypothesis.changed_on)
    if old is None:
        return None, None
    new = next((look for look in since if look.gist != old.gist), None)
    new = new or next((look for look in since if words(look.value) != words(old.value)), None)
    return str(old.value or ""), str(new.value or "") if new else None


def went_live(plan: Hypothesis, snapshots: Sequence[Snapshot]) -> bool:
    """Whether the latest snapshot shows a planned change that an earlier one did not."""

    def shows(field: str) -> bool:
        recent = _looks(_from(snapshots, plan.added_on), field)
        looks = [look for look in recent if look.day >= plan.added_on]
        if len(looks) < 2 or (field == "content" and _is_restless(recent[:-1])):
            return False
        is_typed = shows_new_text(plan, looks[-1].value)
        differs = looks[-1].value != looks[0].value if is_typed else looks[-1].gist != looks[0].gist
        return differs and is_typed is not False and snapshots[-1].state.status == HTTPStatus.OK

    fields = fields_of(plan)
    return bool(fields) and all(map(shows, fields))


def shows_new_text(hypothesis: Hypothesis, value: object) -> bool | None:
    """Whether a page's text holds the typed `after` text. None if nothing was."""
    before, after = (_typed(hypothesis, text) for text in (hypothesis.before, hypothesis.after))
    if not after:
        return None
    # A shortened title is also held by the old one.
    return words(after) in words(value) and not (is_text(value, before) and not is_text(value, after))


def page_changes(hypothesis: StartedHypothesis, snapshots: Sequence[Snapshot]) -> Iterator[PageChange]:
    own, snapshots = fields_of(hypothesis), _from(snapshots, hypothesis.changed_on)
    for field in own:
        if found := _shipping_status(hypothesis, _looks(snapshots, field), field):
            yield found
    settled = hypothesis.changed_on + timedelta(SHIPPING_DAYS)
    for field in (*TEXT_FIELDS, "robots", "status", "content"):
        looks = _looks(snapshots, field)
        if field not in own and (field in ("robots", "status") or not _is_restless(looks)):
            since = [look for look in looks if look.day >= hypothesis.changed_on]
            if day := next((day for day in _change_days(since) if day > settled), None):
                yield PageChange(CHANGED_AGAIN, day, field)


def _shipping_status(
    hypothesis: StartedHypothesis, looks: list[_Observation], field: str
) -> PageChange | None:
    old, since = _split(looks, hypothesis.changed_on)
    if not since or (field == "content" and _is_restless(looks)):
        return None
    settled = hypothesis.changed_on + timedelta(SHIPPING_DAYS)
    is_old = _telling_old(hypothesis, old, since)
    unshipped = list(takewhile(is_old, since))
    since = since[len(unshipped) :]
    # One that shipped in the end is spoiled only if it missed much of its window.
    too_late = max(settled, late_in(hypothesis.frame.window)) if since else settled
    if unshipped and unshipped[-1].day >= too_late:
        return PageChange(NOT_SHIPPED, unshipped[-1].day, field)
    if since and is_old(since[-1]):  # Only if it stays so: a stale cache can show the old page for a day.
        last_new = max(index for index, look in enumerate(since) if not is_old(look))
        return PageChange(REVERTED, since[last_new + 1].day, field)
    later = [day for day in _change_days([look for look in since if not is_old(look)]) if day > settled]
    return PageChange(CHANGED_AGAIN, later[0], field) if later else None


def late_in(window: Span) -> date:
    """A change that takes effect only after this day shows far less than its true lift."""
    return window.first + timedelta(len(window) // 3)


def _telling_old(
    hypothesis: Hypothesis, old: _Observation | None, since: list[_Observation]
) -> Callable[[_Observation], bool]:
    """How to know the page as it was before: by a snapshot, by its typed text, or by lacking the new."""
    before, after = (_typed(hypothesis, text) for text in (hypothesis.before, hypothesis.after))
    # An earlier snapshot that has the new text only shows that the change was made sooner than was said.
    if old and not (is_text(old.value, after) and words(before) != words(after)):
        # A test may change nothing but a number.
        is_reworded = any(look.gist != old.gist for look in since)
        return lambda look: look.gist == old.gist if is_reworded else look.value == old.value
    if before and words(before) != words(after):
        return lambda look: is_text(look.value, before) and not is_text(look.value, after)
    if shows_new_text(hypothesis, since[0].value) is False:
        return lambda look: words(look.value) == words(since[0].value)
    return lambda _: False


def _from(snapshots: Sequence[Snapshot], day: date) -> list[Snapshot]:
    return [each for each in snapshots if (day - each.taken_on).days <= _FRESH_DAYS]


def _looks(snapshots: Sequence[Snapshot], field: str) -> list[_Observation]:
    """An error page has a title too, so only its status counts, and a passing outage not at all."""
    # Snapshots of the first release lack the hash of the words, but a later one of the same text tells it.
    words_of = {each.state.text_hash: each.state.words_hash or each.state.text_hash for each in snapshots}
    looks = []
    for each in snapshots:
        if each.state.status in (_LASTING_STATUSES if field == "status" else [HTTPStatus.OK]):
            value = words_of[each.state.text_hash] if field == "content" else getattr(each.state, field)
            looks.append(
                _Observation(each.taken_on, value, wording(value) if field in WORDED_KINDS else value)
            )
    return looks


def _split(looks: list[_Observation], changed_on: date) -> tuple[_Observation | None, list[_Observation]]:
    """The last look before the change, and those since.

    One from the change day itself is earlier only if another that day differs, which proves the order.
    """
    earlier = [look for look in looks if 0 < (changed_on - look.day).days <= _FRESH_DAYS]
    since = [look for look in looks if look.day >= changed_on]
    that_day = [look for look in since if look.day == changed_on]
    if len({look.value for look in that_day}) > 1:
        return that_day[0], since[1:]
    return (earlier[-1] if earlier else None), since


def _change_days(looks: Sequence[_Observation]) -> list[date]:
    return [later.day for earlier, later in pairwise(looks) if later.gist != earlier.gist]


def _is_restless(looks: Sequence[_Observation]) -> bool:
    """Text that keeps changing by itself, as with a list of the latest posts, says nothing about edits."""
    changes = len(_change_days(looks))
    return changes > 2 or changes == len(looks) - 1 > 1


def _typed(hypothesis: Hypothesis, text: str | None) -> str | None:
    return text if hypothesis.change in TEXT_FIELDS and len(hypothesis.pages) == 1 else None
