"""What one page's snapshots say about a change: whether it shipped, stayed, and stayed alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from http import HTTPStatus
from itertools import pairwise

from tracker.hypotheses.records import Hypothesis
from tracker.hypotheses.snapshots import Snapshot

TEXT_FIELDS = ("title", "description", "h1", "canonical")
"""Both kinds of change and fields of a snapshot. Only these can be typed as --before and --after."""

_FIELD_OF_KIND = {
    **{name: name for name in TEXT_FIELDS},
    "content": "text_hash",
    "redirect": "url",
    "url": "status",
    "new-page": "status",
}
_LASTING_STATUSES = (HTTPStatus.OK, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_SHIPPING_DAYS = 2  # Deploys and caches take a while.
_FRESH_DAYS = 90  # An older snapshot may predate edits that nobody recorded.

NOT_SHIPPED, REVERTED, CHANGED_AGAIN = "not_shipped", "reverted", "overlapping_change"


@dataclass(frozen=True)
class Sighting:
    code: str
    day: date
    field: str


@dataclass(frozen=True)
class _Look:
    day: date
    value: object


def fields_of(hypothesis: Hypothesis) -> list[str]:
    """Where a snapshot would show the change. Speed or schema, say, show nowhere."""
    return [_FIELD_OF_KIND[kind] for kind in hypothesis.change.split("+") if kind in _FIELD_OF_KIND]


def before_and_after(hypothesis: Hypothesis, snapshots: Sequence[Snapshot]) -> tuple[str, str] | None:
    """The old and new text, once an earlier snapshot and a later one differ."""
    if hypothesis.change not in TEXT_FIELDS or hypothesis.changed_on is None:
        return None
    old, since = _split(_looks(snapshots, hypothesis.change), hypothesis.changed_on)
    new = next((look for look in since if old and look.value != old.value), None)
    return (str(old.value or ""), str(new.value or "")) if old and new else None


def went_live(plan: Hypothesis, snapshots: Sequence[Snapshot]) -> bool:
    """Whether the latest snapshot shows a planned change that an earlier one did not."""

    def shows(field: str) -> bool:
        looks = [look for look in _looks(snapshots, field) if look.day >= plan.added_on]
        if len(looks) < 2 or _is_restless(looks[:-1], field):
            return False
        if after := _typed(plan, plan.after):
            return _reads(looks[-1].value, after, plan.before) and not _reads(
                looks[0].value, after, plan.before
            )
        return looks[-1].value != looks[0].value and snapshots[-1].state.status == HTTPStatus.OK

    fields = fields_of(plan)
    return bool(fields) and all(map(shows, fields))


def sightings(hypothesis: Hypothesis, snapshots: Sequence[Snapshot]) -> Iterator[Sighting]:
    assert hypothesis.changed_on
    own = fields_of(hypothesis)
    for field in own:
        if found := _fate(hypothesis, _looks(snapshots, field), field):
            yield found
    settled = hypothesis.changed_on + timedelta(_SHIPPING_DAYS)
    for field in (*TEXT_FIELDS, "robots", "status", "text_hash"):
        looks = _looks(snapshots, field)
        if field not in own and not _is_restless(looks, field):
            since = [look for look in looks if look.day >= hypothesis.changed_on]
            if day := next((day for day in _change_days(since) if day > settled), None):
                yield Sighting(CHANGED_AGAIN, day, field)


def _fate(hypothesis: Hypothesis, looks: list[_Look], field: str) -> Sighting | None:
    assert hypothesis.changed_on
    old, since = _split(looks, hypothesis.changed_on)
    before, after = (_typed(hypothesis, text) for text in (hypothesis.before, hypothesis.after))
    settled = hypothesis.changed_on + timedelta(_SHIPPING_DAYS)

    def is_old(look: _Look) -> bool:
        if after and _reads(look.value, after, before):
            return False
        return (old is not None and look.value == old.value) or bool(
            before and _reads(look.value, before, after)
        )

    if not since or _is_restless(looks, field):
        return None
    shipped = next((index for index, look in enumerate(since) if not is_old(look)), None)
    if shipped is None:
        return Sighting(NOT_SHIPPED, since[-1].day, field) if since[-1].day >= settled else None
    since = since[shipped:]
    if is_old(since[-1]):  # Only if it stays so: a stale cache can show the old page for a day.
        return Sighting(REVERTED, _change_days(since)[-1], field)
    later = [day for day in _change_days([look for look in since if not is_old(look)]) if day > settled]
    return Sighting(CHANGED_AGAIN, later[0], field) if later else None


def _looks(snapshots: Sequence[Snapshot], field: str) -> list[_Look]:
    """An error page has a title too, so only its status counts, and a passing outage not at all."""
    return [
        _Look(each.taken_on, getattr(each.state, field))
        for each in snapshots
        if each.state.status in (_LASTING_STATUSES if field == "status" else [HTTPStatus.OK])
    ]


def _split(looks: list[_Look], changed_on: date) -> tuple[_Look | None, list[_Look]]:
    """The last look before the change, and those since.

    One from the change day itself is earlier only if another that day differs, which proves the order.
    """
    earlier = [look for look in looks if 0 < (changed_on - look.day).days <= _FRESH_DAYS]
    since = [look for look in looks if look.day >= changed_on]
    that_day = [look for look in since if look.day == changed_on]
    if _change_days(that_day):
        return that_day[0], since[1:]
    return (earlier[-1] if earlier else None), since


def _change_days(looks: Sequence[_Look]) -> list[date]:
    return [later.day for earlier, later in pairwise(looks) if later.value != earlier.value]


def _is_restless(looks: Sequence[_Look], field: str) -> bool:
    """Text that changes by itself, with comments or prices, says nothing about edits."""
    changes = len(_change_days(looks))
    return field == "text_hash" and changes > 0 and (changes > 2 or changes == len(looks) - 1 > 1)


def _typed(hypothesis: Hypothesis, text: str | None) -> str | None:
    return text if hypothesis.change in TEXT_FIELDS and len(hypothesis.pages) == 1 else None


def _reads(value: object, text: str, rather_than: str | None) -> bool:
    """Sites add their name to a title, so it need only hold the text, unless it holds a longer rival."""
    shown, wanted, rival = (
        " ".join(str(each or "").casefold().split()) for each in (value, text, rather_than)
    )
    return wanted in shown and not (len(rival) > len(wanted) and rival in shown)
