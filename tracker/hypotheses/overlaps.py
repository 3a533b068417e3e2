"""How changes get in each other's way: as controls, as explanations, and as evidence."""

from collections.abc import Iterable
from datetime import date, timedelta

from tracker.days import Span
from tracker.hypotheses.models import Hypothesis, Result, Status, Verdict
from tracker.phrases import Phrase, phrase

# A change takes weeks to be recrawled and to settle; until then its page predicts nothing.
UNSETTLED_DAYS = 56


def disturbed_pages(hypotheses: Iterable[Hypothesis], changed_on: date, until: date) -> set[str]:
    """Pages that were changed or reverted too near a test to be its controls."""
    near = Span(changed_on - timedelta(UNSETTLED_DAYS), until)
    return {
        page
        for other in hypotheses
        if (other.changed_on and other.changed_on in near)
        or (other.reverted_on and other.reverted_on in near)
        for page in other.touched_pages
    }


def other_changes(hypothesis: Hypothesis, hypotheses: Iterable[Hypothesis], days: Span) -> list[Hypothesis]:
    """Different changes made to any of its pages on those days."""
    pages = hypothesis.touched_pages
    return [
        other
        for other in hypotheses
        if other.changed_on
        and other.changed_on in days
        and _is_a_change(other)
        and not _same_change(hypothesis, other)
        and not pages.isdisjoint(other.touched_pages)
    ]


def why_left_out(hypothesis: Hypothesis, result: Result, hypotheses: list[Hypothesis]) -> Phrase | None:
    """Why a result must not teach, or None. It is judged afresh, since changes can be recorded late."""
    tested = result.frame.since_change
    if hypothesis.follows:
        return phrase("a follow-up of test {id}", id=hypothesis.follows)
    if result.verdict == Verdict.UNMEASURABLE:
        return phrase("unmeasurable")
    if result.unconfirmed:
        return phrase("money that no second source or person has confirmed")
    if hypothesis.reverted_on and hypothesis.reverted_on in tested:
        return phrase("reverted on {day}, inside its window", day=hypothesis.reverted_on)
    if overlaps := other_changes(hypothesis, hypotheses, tested):
        return phrase("overlapped by test {ids} inside its window", ids=[other.id for other in overlaps])
    if result.spoiled_by:
        return result.spoiled_by
    if first := _first_look(hypothesis, result, hypotheses):
        return phrase("a second look at the change of test {id}", id=first.id)
    return None


def _first_look(hypothesis: Hypothesis, result: Result, hypotheses: list[Hypothesis]) -> Hypothesis | None:
    """An earlier record of the same change by the same count. Adding it again must not add evidence."""
    for other in hypotheses:
        if other.id < hypothesis.id and _is_a_change(other) and _same_change(hypothesis, other):
            counts = {(frame.source, frame.metric) for frame in other.frames}
            if (result.frame.source, result.frame.metric) in counts:
                return other
    return None


def _is_a_change(hypothesis: Hypothesis) -> bool:
    return not hypothesis.follows and hypothesis.status != Status.CANCELLED


def _same_change(one: Hypothesis, other: Hypothesis) -> bool:
    same_act = (one.changed_on, one.change) == (other.changed_on, other.change)
    return same_act and not one.touched_pages.isdisjoint(other.touched_pages)
