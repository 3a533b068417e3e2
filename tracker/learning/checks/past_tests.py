"""What other tests of the same pages say about a change."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from tracker.hypotheses.models import Hypothesis, Status, Verdict
from tracker.hypotheses.overlaps import why_left_out
from tracker.hypotheses.wording import outcome, pages_named, subject
from tracker.learning.checks.models import FAILED_BEFORE, CheckFinding, Level
from tracker.learning.lessons.models import ProposedChange
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase

_FAILURES = (Verdict.WORSENED, Verdict.NO_EFFECT)
_RECALLED_TESTS = 5


def from_tests(case: ProposedChange, hypotheses: list[Hypothesis]) -> Iterator[CheckFinding]:
    tests = [each for each in hypotheses if each.status != Status.CANCELLED and not each.follows]
    same_pages = [test for test in tests if _shared(case, test.touched_pages)]
    for test in same_pages:
        yield from _in_the_way(case, test)
    for test in tests:
        if _is_open(case, test):
            yield from _nearby(case, test)
    ended = [test for test in same_pages if test.remeasure_on and test.remeasure_on <= case.on]
    yield from _outcomes(case, ended, hypotheses)


def _in_the_way(case: ProposedChange, test: Hypothesis) -> Iterator[CheckFinding]:
    named = _named(case, test)
    if test.changed_on is None:
        message = phrase(
            "{test} is planned. If this is that change, use `tracker start {id}`.", test=named, id=test.id
        )
        yield CheckFinding("planned_change", message, Level.WARNING, test.id)
    elif _is_open(case, test):
        message = phrase(
            "{test} has its window open until {last}. A second change inside it spoils the test.",
            test=named,
            last=test.remeasure_on,
        )
        yield CheckFinding("open_window", message, Level.WARNING if test.result else Level.BLOCK, test.id)
    elif case.on < test.changed_on <= case.on + timedelta(case.window_days):
        message = phrase(
            "{test} was made on {day}, inside this change's window.", test=named, day=test.changed_on
        )
        yield CheckFinding("overlapping_change", message, Level.WARNING, test.id)


def _nearby(case: ProposedChange, test: Hypothesis) -> Iterator[CheckFinding]:
    """Open tests of other pages that the change may still disturb."""
    if controls := _shared(case, test.controls):
        message = phrase(
            "Test {id} keeps {pages} as a control. Changing it leaves that test less to compare with.",
            id=test.id,
            pages=pages_named(controls),
        )
        yield CheckFinding("reserved_control", message, Level.WARNING, test.id)
    # Such a change moves a test's pages and its controls alike, so it does not spoil the test outright.
    if test.changed_on and (SITE in case.page_set) != (SITE in test.pages):
        message = phrase(
            "Test {id} ({subject}) is open until {last}, and a change to the whole site overlaps any other.",
            id=test.id,
            subject=subject(test.pages, test.change),
            last=test.remeasure_on,
        )
        yield CheckFinding("site_wide_overlap", message, Level.WARNING, test.id)


def _outcomes(
    case: ProposedChange, ended: list[Hypothesis], hypotheses: list[Hypothesis]
) -> Iterator[CheckFinding]:
    """Newest first, since a later success on a page answers an earlier failure."""
    redeemed: set[str] = set()
    recalled = 0
    for test in sorted(ended, key=lambda each: (each.changed_on, each.id), reverse=True):
        state = outcome(test.result) if test.result else test.status
        told = phrase(
            "{test} of {day}: {outcome}", test=_named(case, test), day=test.changed_on, outcome=state
        )
        alike = test.result if not case.kinds.isdisjoint(test.change.split("+")) else None
        if (
            alike
            and alike.verdict in _FAILURES
            and not redeemed.issuperset(_shared(case, test.touched_pages))
        ):
            yield _failure(case, test, told, why_left_out(test, alike, hypotheses))
        elif (recalled := recalled + 1) <= _RECALLED_TESTS:
            yield CheckFinding("past_test", told, Level.NOTE, test.id)
        if alike and alike.verdict == Verdict.IMPROVED and _repeats(case, test):
            redeemed |= set() if why_left_out(test, alike, hypotheses) else test.touched_pages


def _failure(case: ProposedChange, test: Hypothesis, told: Phrase, doubt: Phrase | None) -> CheckFinding:
    if doubt:
        message = phrase("{outcome}. It proves little: {doubt}.", outcome=told, doubt=doubt)
    elif not _repeats(case, test):
        message = phrase("{outcome}. That was a similar change, but not the same one.", outcome=told)
    else:
        message = phrase("This change already failed here. {outcome}.", outcome=told)
        return CheckFinding(FAILED_BEFORE, message, Level.BLOCK, test.id)
    return CheckFinding("similar_failure", message, Level.WARNING, test.id)


def _repeats(case: ProposedChange, test: Hypothesis) -> bool:
    """Only two different tags make another variant. A failed bundle does not convict any one part."""
    another_variant = case.tag and test.tag and case.tag != test.tag
    return case.kinds.issuperset(test.change.split("+")) and not another_variant


def _is_open(case: ProposedChange, test: Hypothesis) -> bool:
    """A plan is open too. A test that was reverted has nothing left to spoil."""
    if test.changed_on is None or test.remeasure_on is None:
        return True
    return test.changed_on <= case.on <= test.remeasure_on and not (
        test.reverted_on and test.reverted_on <= case.on
    )


def _shared(case: ProposedChange, pages: Iterable[str]) -> list[str]:
    return sorted(case.page_set.intersection(pages))


def _named(case: ProposedChange, test: Hypothesis) -> Phrase:
    pages = _shared(case, test.touched_pages)
    return phrase("Test {id} ({subject})", id=test.id, subject=subject(pages, test.change))
