"""What one page's snapshots say about a change: whether it shipped, stayed, and stayed alone."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from http import HTTPStatus
from itertools import pairwise, takewhile

from tracker.days import Span
from tracker.hypotheses.live.snapshots import Snapshot
from tracker.hypotheses.models import Hypothesis, StartedHypothesis

TEXT_FIELDS = ("title", "description", "h1", "canonical")
"""Both kinds of change and fields of a snapshot. Only these can be typed as `before` and `after`."""

_FIELD_OF_KIND = {
    **{name: name for name in TEXT_FIELDS},
    "content": "text_hash",
    "redirect": "url",
    "url": "status",
    "new-page": "status",
}
_LASTING_STATUSES = (HTTPStatus.OK, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_NAME_SEPARATOR = re.compile(r" (?:[-–—|·•»/]|::) ")
_SHIPPING_DAYS = 2  # Deploys and caches take a while.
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
    new = next((look for look in since if look.value != old.value), None)
    return str(old.value or ""), str(new.value or "") if new else None


def went_live(plan: Hypothesis, snapshots: Sequence[Snapshot]) -> bool:
    """Whether the latest snapshot shows a planned change that an earlier one did not."""

    def shows(field: str) -> bool:
        looks = [look for look in _looks(snapshots, field) if look.day >= plan.added_on]
        if len(looks) < 2 or _is_restless(looks[:-1], field) or looks[-1].value == looks[0].value:
            return False
        return (
            snapshots[-1].state.status == HTTPStatus.OK and shows_new_text(plan, looks[-1].value) is not False
        )

    fields = fields_of(plan)
    return bool(fields) and all(map(shows, fields))


def shows_new_text(hypothesis: Hypothesis, value: object) -> bool | None:
    """Whether a page's text holds the typed `after` text. None if nothing was."""
    before, after = (_typed(hypothesis, text) for text in (hypothesis.before, hypothesis.after))
    if not after:
        return None
    # A shortened title is also held by the old one.
    return _words(after) in _words(value) and not (is_text(value, before) and not is_text(value, after))


def page_changes(hypothesis: StartedHypothesis, snapshots: Sequence[Snapshot]) -> Iterator[PageChange]:
    own = fields_of(hypothesis)
    for field in own:
        if found := _shipping_status(hypothesis, _looks(snapshots, field), field):
            yield found
    settled = hypothesis.changed_on + timedelta(_SHIPPING_DAYS)
    for field in (*TEXT_FIELDS, "robots", "status", "text_hash"):
        looks = _looks(snapshots, field)
        if field not in own and not _is_restless(looks, field):
            since = [look for look in looks if look.day >= hypothesis.changed_on]
            if day := next((day for day in _change_days(since) if day > settled), None):
                yield PageChange(CHANGED_AGAIN, day, field)


def _shipping_status(
    hypothesis: StartedHypothesis, looks: list[_Observation], field: str
) -> PageChange | None:
    old, since = _split(looks, hypothesis.changed_on)
    if not since or _is_restless(looks, field):
        return None
    settled = hypothesis.changed_on + timedelta(_SHIPPING_DAYS)
    is_old = _telling_old(hypothesis, old, since)
    unshipped = list(takewhile(is_old, since))
    since = since[len(unshipped) :]
    # One that shipped in the end is spoiled only if it missed much of its window.
    too_late = max(settled, late_in(hypothesis.frame.window)) if since else settled
    if unshipped and unshipped[-1].day >= too_late:
        return PageChange(NOT_SHIPPED, unshipped[-1].day, field)
    if since and is_old(since[-1]):  # Only if it stays so: a stale cache can show the old page for a day.
        return PageChange(REVERTED, _change_days(since)[-1], field)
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
    if old and not (is_text(old.value, after) and _words(before) != _words(after)):
        return lambda look: look.value == old.value
    if before and _words(before) != _words(after):
        return lambda look: is_text(look.value, before) and not is_text(look.value, after)
    if shows_new_text(hypothesis, since[0].value) is False:
        return lambda look: look.value == since[0].value
    return lambda _: False


def _looks(snapshots: Sequence[Snapshot], field: str) -> list[_Observation]:
    """An error page has a title too, so only its status counts, and a passing outage not at all."""
    return [
        _Observation(each.taken_on, getattr(each.state, field))
        for each in snapshots
        if each.state.status in (_LASTING_STATUSES if field == "status" else [HTTPStatus.OK])
    ]


def _split(looks: list[_Observation], changed_on: date) -> tuple[_Observation | None, list[_Observation]]:
    """The last look before the change, and those since.

    One from the change day itself is earlier only if another that day differs, which proves the order.
    """
    earlier = [look for look in looks if 0 < (changed_on - look.day).days <= _FRESH_DAYS]
    since = [look for look in looks if look.day >= changed_on]
    that_day = [look for look in since if look.day == changed_on]
    if _change_days(that_day):
        return that_day[0], since[1:]
    return (earlier[-1] if earlier else None), since


def _change_days(looks: Sequence[_Observation]) -> list[date]:
    return [later.day for earlier, later in pairwise(looks) if later.value != earlier.value]


def _is_restless(looks: Sequence[_Observation], field: str) -> bool:
    """Text that changes by itself, with comments or prices, says nothing about edits."""
    changes = len(_change_days(looks))
    return field == "text_hash" and changes > 0 and (changes > 2 or changes == len(looks) - 1 > 1)


def _typed(hypothesis: Hypothesis, text: str | None) -> str | None:
    return text if hypothesis.change in TEXT_FIELDS and len(hypothesis.pages) == 1 else None


def is_text(value: object, text: str | None) -> bool:
    """Whether a page shows just that text, give or take the site's name before or after it."""
    parts = _NAME_SEPARATOR.split(str(value or ""))
    return bool(text) and _words(text) in (_words(" ".join(each)) for each in (parts, parts[1:], parts[:-1]))


def _words(text: object) -> str:
    """People retype quotes, dashes and capitals in their own way."""
    return " ".join(["", *re.findall(r"\w+", str(text or "").casefold()), ""])
