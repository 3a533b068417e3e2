"""How changes get in each other's way: as controls, as explanations, and as evidence."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Protocol

from tracker.days import Span
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.results import Result, Verdict
from tracker.phrases import Phrase, phrase

# A change takes weeks to be recrawled and to settle; until then its page predicts nothing.
UNSETTLED_DAYS = 56
OTHER_KIND = "other"


class Change(Protocol):
    @property
    def change(self) -> str: ...
    @property
    def changed_on(self) -> date | None: ...
    @property
    def touched_pages(self) -> frozenset[str]: ...


def disturbed_pages(hypotheses: Iterable[Hypothesis], changed_on: date, until: date) -> set[str]:
    """Pages that were changed or reverted too near a test to be its controls, and addresses given up."""
    near = Span(changed_on - timedelta(UNSETTLED_DAYS), until)
    pages: set[str] = set()
    for other in hypotheses:
        if other.voided_on or other.changed_on is None:
            continue
        if any(day and day in near for day in (other.changed_on, other.reverted_on)):
            pages |= other.touched_pages
        elif other.changed_on <= until < (other.reverted_on or date.max):
            pages.update(other.redirects)
    return pages


def other_changes(hypothesis: Hypothesis, hypotheses: Iterable[Hypothesis], days: Span) -> list[Hypothesis]:
    """Different changes made to any of its pages on those days, cancelled ones included."""
    pages = hypothesis.touched_pages
    return [
        other
        for other in hypotheses
        if other.changed_on
        and other.changed_on in days
        and not (other.follows or other.voided_on)
        and not same_change(hypothesis, other)
        and not pages.isdisjoint(other.touched_pages)
    ]


def why_left_out(hypothesis: Hypothesis, result: Result, hypotheses: list[Hypothesis]) -> Phrase | None:
    """Why a result must not teach, or None. It is judged afresh, since changes can be recorded late."""
    tested = result.frame.since_change
    if dropped := why_dropped(hypothesis):
        return dropped
    if hypothesis.follows:
        return phrase("a follow-up of test {id}", id=hypothesis.follows)
    if result.verdict == Verdict.UNMEASURABLE:
        return phrase("unmeasurable")
    if hypothesis.data_revised:
        return phrase("its data was revised, and it is yet to be measured again")
    if result.unconfirmed:
        return phrase("money that no second source or person has confirmed")
    if hypothesis.reverted_on and hypothesis.reverted_on in tested:
        return phrase("reverted on {day}, inside its window", day=hypothesis.reverted_on)
    return why_change_left_out(hypothesis, tested, hypotheses) or result.spoiled_by


def why_dropped(hypothesis: Hypothesis) -> Phrase | None:
    if hypothesis.status == Status.VOID:
        return phrase("voided on {day}", day=hypothesis.voided_on)
    return phrase("cancelled on {day}", day=hypothesis.cancelled_on) if hypothesis.dropped else None


def why_change_left_out(hypothesis: Hypothesis, tested: Span, hypotheses: list[Hypothesis]) -> Phrase | None:
    """Why those days can say nothing about its kind of change, whatever they show."""
    if overlaps := other_changes(hypothesis, hypotheses, tested):
        return phrase("overlapped by test {ids} inside its window", ids=[other.id for other in overlaps])
    if hypothesis.repeats:
        return phrase("a second look at the change of test {id}", id=hypothesis.repeats)
    if hypothesis.change == OTHER_KIND:
        return phrase("its kind of change is not known; amend it to say which")
    return None


def same_change(one: Change, other: Change) -> bool:
    same_act = (one.changed_on, one.change) == (other.changed_on, other.change)
    return same_act and not one.touched_pages.isdisjoint(other.touched_pages)
