"""Mend a record, or say that it was never true. The journal keeps what it said before, with who and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from tracker.days import parse_days
from tracker.errors import StateError, UsageError
from tracker.hypotheses.frames import window_after
from tracker.hypotheses.history import start_over
from tracker.hypotheses.lifecycle import require_open_design, with_follow_ups
from tracker.hypotheses.load import frame_rows, get_hypothesis, hypothesis_row
from tracker.hypotheses.measure.revisions import restate_overlaps
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.redirects import Pair
from tracker.hypotheses.repeats import AMENDED, choose_test, seen_result
from tracker.hypotheses.request import (
    HypothesisInput,
    change_of,
    check_sources,
    kind_spelled,
    pages_and_controls,
    past_day,
)
from tracker.hypotheses.results import SeenLift
from tracker.hypotheses.source_info import source_info
from tracker.hypotheses.wording import pages_named
from tracker.next_steps import Field, Step
from tracker.phrases import Phrase, join, phrase
from tracker.store.journal import entries
from tracker.store.json_columns import decode, encode
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction

_WHAT_IS_MEASURED = {"pages", "redirects", "changed_on", "window_days", "metric"}
_WHAT_IT_TEACHES = {"pages", "redirects", "changed_on", "change", "tag", "reverted_on"}
WHICH_CHANGE = {"pages", "redirects", "changed_on", "change", "voided_on", "cancelled_on"}
_OF_FOLLOW_UPS_TOO = {"controls", "moved_from", "before", "after", "why", "voided_on", *_WHAT_IT_TEACHES}
_PARTS = {
    part.replace(" ", "_"): part
    for part in (
        phrase("pages"),
        phrase("controls"),
        phrase("redirects"),
        phrase("moved from"),
        phrase("change"),
        phrase("tag"),
        phrase("why"),
        phrase("before"),
        phrase("after"),
        phrase("metric"),
        phrase("window days"),
        phrase("changed on"),
        phrase("reverted on"),
        phrase("voided on"),
        phrase("cancelled on"),
        phrase("kept on"),
    )
}


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """As typed. What is None or has no items stays as it is, and empty text clears a field."""

    pages: Sequence[str] = ()
    moved_from: str | None = None
    redirects: Sequence[Pair] = ()
    changes: Sequence[str] = ()
    on: date | None = None
    tag: str | None = None
    why: str | None = None
    before: str | None = None
    after: str | None = None
    window: str | int | None = None
    metric: str | None = None
    reverted_on: date | None = None
    not_reverted: bool = False
    restore: bool = False
    """Take back a void, a cancellation or a decision to keep."""


@dataclass(frozen=True)
class AmendedTest:
    """A test as it stood, with its result, before an amendment. Its rule of then keeps a trace of it."""

    id: int
    change: str
    tag: str | None
    pages: tuple[str, ...]
    seen_lifts: list[SeenLift]


def amend(
    tx: Transaction, hypothesis_id: int, typed: Amendment, reason: str, extra_kinds: Sequence[str] = ()
) -> bool:
    """Returns whether anything was different."""
    old = get_hypothesis(tx, hypothesis_id)
    _require(reason, "reason")
    if typed == Amendment():
        raise UsageError(
            phrase(
                "Say what to correct, such as {page}, {change} or {on}.",
                page=Field("page"),
                change=Field("change"),
                on=Field("on"),
            )
        )
    if old.voided_on and not typed.restore:
        raise StateError(
            phrase(
                "Hypothesis {id} is void. If it was true after all, add {field}.",
                id=old.id,
                field=Field("restore"),
            )
        )
    was = vars(old) | {"metric": old.frame.metric}
    new = {name: value for name, value in _checked(tx, old, typed, extra_kinds).items() if value != was[name]}
    if not new:
        return False
    if old.follows and new.keys() - {"voided_on", "cancelled_on"}:
        raise StateError(
            phrase("Hypothesis {id} is a follow-up. Amend hypothesis {first}.", id=old.id, first=old.follows)
        )
    if new.keys() & {"window_days", "metric"}:
        require_open_design(tx, old)
    seen = seen_result(tx, old) if new.keys() & WHICH_CHANGE else None
    _apply(tx, old, new)
    told = join((_difference(name, was[name], value) for name, value in new.items()), "; ")
    details: dict[str, Any] = {"was": {name: was[name] for name in new}, "now": new, "seen": encode(seen)}
    if new.keys() & _WHAT_IT_TEACHES and old.seen_lifts and not old.follows:
        details["taught"] = encode(AmendedTest(old.id, old.change, old.tag, old.pages, old.seen_lifts))
    because = reason if isinstance(reason, Phrase) else reason.strip().rstrip(".")
    tx.log(AMENDED, phrase("{reason}. Changed {parts}.", reason=because, parts=told), old.id, **details)
    if new.keys() & WHICH_CHANGE and not old.follows:
        row = hypothesis_row(tx, old.id)
        row.repeats = None
        choose_test(tx, row.change, row.changed_on, newcomer=old.id)
        choose_test(tx, old.change, old.changed_on)
        restate_overlaps(tx, {*old.touched_pages, *row.pages, *(row.redirects or ())})
    return True


def void(tx: Transaction, hypothesis_id: int, why: str) -> None:
    """The change was never made as recorded. Its result stays in sight, and on its rule as left out."""
    hypothesis = get_hypothesis(tx, hypothesis_id)
    _require(why, "why")
    if hypothesis.voided_on:
        raise StateError(
            phrase("Hypothesis {id} was already voided on {day}.", id=hypothesis_id, day=hypothesis.voided_on)
        )
    for row in with_follow_ups(tx, hypothesis_id):
        row.voided_on = row.voided_on or tx.today
    tx.log("voided", why.strip(), hypothesis_id)
    choose_test(tx, hypothesis.change, hypothesis.changed_on)
    restate_overlaps(tx, hypothesis.touched_pages)


def amended_tests(tx: Transaction) -> list[AmendedTest]:
    amendments = (entry.details for entry in entries(tx, actions=[AMENDED]))
    return [decode(AmendedTest, details["taught"]) for details in amendments if "taught" in details]


def _require(text: str, field: str) -> None:
    if not text.strip():
        raise UsageError(
            phrase("Give {field}, so that the journal can tell what was wrong.", field=Field(field)),
            field=field,
        )


def _checked(
    tx: Transaction, old: Hypothesis, typed: Amendment, extra_kinds: Sequence[str]
) -> dict[str, Any]:
    texts = {"why": typed.why, "before": typed.before, "after": typed.after}
    texts["tag"] = typed.tag and kind_spelled(typed.tag)
    new: dict[str, Any] = {name: text.strip() or None for name, text in texts.items() if text is not None}
    if typed.pages or typed.redirects or typed.moved_from is not None:
        new |= _pages(tx, old, typed)
    if typed.changes:
        new["change"] = change_of(typed.changes, (*tx.config.kinds, *extra_kinds))
    if typed.window is not None:
        new["window_days"] = parse_days(typed.window)
    if typed.metric:
        new["metric"] = typed.metric.strip().lower()
        sources = [frame.source for frame in old.frames if frame.source]
        check_sources(sources, new["metric"], old.frame.filters, source_info(tx))
    if typed.restore:
        new |= dict.fromkeys(("voided_on",) if old.voided_on else ("cancelled_on", "kept_on"))
    return new | _days(tx, old, typed)


def _pages(tx: Transaction, old: Hypothesis, typed: Amendment) -> dict[str, Any]:
    moved_from = old.moved_from if typed.moved_from is None and not typed.redirects else typed.moved_from
    if old.redirects and moved_from is None and not typed.redirects:
        raise UsageError(
            phrase(
                "Hypothesis {id} has its pages from a redirect map. Give the right one with {redirects}, or "
                "{moved_from} if nothing was moved.",
                id=old.id,
                redirects=Field("redirects"),
                moved_from=Field("moved_from", ""),
            ),
            field="page",
        )
    named = typed.pages or (() if typed.redirects else old.pages)
    request = HypothesisInput(pages=named, changes=(), moved_from=moved_from, redirects=typed.redirects)
    site = adopt_site(tx, request.addresses)
    pages, _, redirects = pages_and_controls(tx, site, request)
    changed = {*pages, *redirects}
    return {
        "pages": old.pages if set(pages) == set(old.pages) else pages,
        "moved_from": site.key(moved_from) if moved_from else None,
        "redirects": redirects,
        "controls": tuple(page for page in old.controls if page not in changed),
    }


def _days(tx: Transaction, old: Hypothesis, typed: Amendment) -> dict[str, date | None]:
    if old.changed_on is None:
        if typed.on or typed.reverted_on:
            raise StateError(
                phrase(
                    "Hypothesis {id} is only planned. `{step}` gives it its day.",
                    id=old.id,
                    step=Step("start", old.id),
                )
            )
        return {}
    changed_on = past_day(tx, typed.on) if typed.on else old.changed_on
    reverted_on = past_day(tx, typed.reverted_on, "reverted_on") if typed.reverted_on else old.reverted_on
    if reverted_on and not typed.not_reverted and reverted_on < changed_on:
        raise UsageError(
            phrase(
                "A change that was made on {changed_on} cannot have been reverted on {reverted_on}.",
                changed_on=changed_on,
                reverted_on=reverted_on,
            ),
            field="reverted_on" if typed.reverted_on else "on",
        )
    return {"changed_on": changed_on, "reverted_on": None if typed.not_reverted else reverted_on}


def _apply(tx: Transaction, old: Hypothesis, new: dict[str, Any]) -> None:
    for row in with_follow_ups(tx, old.id):
        shared = new.keys() if row.id == old.id else new.keys() & _OF_FOLLOW_UPS_TOO
        row.sqlmodel_update({name: new[name] for name in shared - {"metric"}})
        if shared & _WHAT_IT_TEACHES:
            row.fingerprint = ""  # The call that made it now describes another change.
        if shared & _WHAT_IS_MEASURED:
            row.kept_on = None  # That decision rested on another result.
        last = (
            window_after(row.changed_on, row.window_days, row.settle_days).last
            if row.changed_on
            else date.min
        )
        reverts = (old.reverted_on, row.reverted_on) if "reverted_on" in shared else ()
        for frame in frame_rows(tx, row.id):
            frame.metric = new["metric"] if "metric" in shared else frame.metric
            if shared & _WHAT_IS_MEASURED or any(day and day <= last for day in reverts):
                start_over(tx, frame, keep_alarm=not shared & _WHAT_IS_MEASURED)


def _difference(name: str, was: object, now: object) -> Phrase:
    part = _PARTS.get(name, name)
    return phrase("{part}: {was} → {now}", part=part, was=_shown(name, was), now=_shown(name, now))


def _shown(name: str, value: object) -> object:
    if not value:
        return phrase("none")
    if isinstance(value, tuple | dict):
        return pages_named([*value])
    return phrase("{change}", change=value) if name == "change" else value
