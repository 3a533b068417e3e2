"""Everything that other tests, rules and lessons say about a change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from tracker.days import Span
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, started
from tracker.hypotheses.overlaps import why_left_out
from tracker.hypotheses.results import Finding, Verdict
from tracker.hypotheses.wording import outcome, pages_named, subject
from tracker.learning.checks.off_limits import OffLimits
from tracker.learning.lessons.lifecycle import active_lessons
from tracker.learning.lessons.models import ProposedChange
from tracker.learning.rules.evidence import count_sections
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import RuleStatus, advise
from tracker.next_steps import Step
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.store.transaction import Transaction

FAILED_BEFORE = "failed_before"
HARMFUL_RULE = "harmful_rule"
LESSON_BLOCK = "lesson_block"
KNOWN_ERRORS = frozenset((FAILED_BEFORE, HARMFUL_RULE, LESSON_BLOCK))
"""The findings which say that a change repeats a mistake."""
_FAILURES = (Verdict.WORSENED, Verdict.NO_EFFECT)
_RECALLED_TESTS = 5


class Level(StrEnum):
    BLOCK = "block"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class CheckFinding(Finding):
    """A finding, with the test, rule or lesson that it comes from."""

    level: Level
    hypothesis_id: int | None = None
    rule_id: int | None = None
    lesson_id: int | None = None

    @property
    def blocks(self) -> bool:
        return self.level == Level.BLOCK

    @property
    def warns(self) -> bool:
        return self.level != Level.NOTE


def examine(tx: Transaction, proposed: ProposedChange, itself: int | None = None) -> list[CheckFinding]:
    """The weightiest first. ``itself`` is the change's own hypothesis, if it has one already."""
    others = [test for test in list_hypotheses(tx) if test.id != itself]
    found = [
        *_from_tests(proposed, others),
        *_from_lessons(tx, proposed),
        *_from_rules(tx, proposed),
        *_from_config(tx, proposed),
    ]
    return sorted(found, key=lambda finding: list(Level).index(finding.level))


def failed_before(
    proposed: ProposedChange, on_its_pages: Iterable[Hypothesis], hypotheses: list[Hypothesis]
) -> bool:
    """Whether a past failure would block it."""
    return any(finding.code == FAILED_BEFORE for finding in _outcomes(proposed, on_its_pages, hypotheses))


def _from_config(tx: Transaction, proposed: ProposedChange) -> Iterator[CheckFinding]:
    off_limits = OffLimits.of(tx)
    if excluded := [page for page in proposed.pages if page != SITE and off_limits.excludes(page)]:
        message = phrase("The config's `exclude` keeps {pages} out of tests.", pages=pages_named(excluded))
        yield CheckFinding("excluded", message, Level.WARNING)
    for freeze in off_limits.frozen(Span.starting(proposed.on, proposed.window_days + 1), proposed.pages):
        message = phrase("{freeze} This change or its window falls on those days.", freeze=freeze.message)
        yield CheckFinding("frozen", message, Level.WARNING)


def _from_rules(tx: Transaction, proposed: ProposedChange) -> Iterator[CheckFinding]:
    sections = count_sections(proposed.pages, tx.sections)
    for advice in advise(
        list_rules(tx), sections, proposed.change, proposed.tag, proposed.on, proposed.traits
    ):
        rule = advice.rule
        if advice.blocks:
            yield CheckFinding(HARMFUL_RULE, advice.message, Level.BLOCK, rule_id=rule.id)
        elif advice.applies and rule.status != RuleStatus.OBSERVATION:
            is_good_news = rule.strong and not rule.harmful
            yield CheckFinding(
                "rule", advice.message, Level.NOTE if is_good_news else Level.WARNING, rule_id=rule.id
            )
        elif advice.applies:
            yield CheckFinding("observation", advice.message, Level.NOTE, rule_id=rule.id)
        elif rule.status != RuleStatus.OBSERVATION:
            yield CheckFinding("retest", advice.message, Level.NOTE, rule_id=rule.id)


def _from_lessons(tx: Transaction, proposed: ProposedChange) -> Iterator[CheckFinding]:
    for lesson in active_lessons(tx):
        if not lesson.scope.fits(proposed, tx.sections):
            continue
        message = phrase(
            "Lesson {id} ({scope}): {rule}", id=lesson.id, scope=lesson.scope.description, rule=lesson.rule
        )
        if lesson.blocks:
            yield CheckFinding(LESSON_BLOCK, message, Level.BLOCK, lesson_id=lesson.id)
        elif lesson.condition:
            yield CheckFinding("lesson_warning", message, Level.WARNING, lesson_id=lesson.id)
        else:
            yield CheckFinding("lesson_hint", message, Level.NOTE, lesson_id=lesson.id)


def _from_tests(proposed: ProposedChange, hypotheses: list[Hypothesis]) -> Iterator[CheckFinding]:
    tests = _changes(hypotheses)
    same_pages = [test for test in tests if _shared(proposed, test.touched_pages)]
    for test in same_pages:
        yield from _in_the_way(proposed, test)
    for test in tests:
        if _is_open(proposed, test):
            yield from _nearby(proposed, test)
    yield from _outcomes(proposed, same_pages, hypotheses)


def _in_the_way(proposed: ProposedChange, test: Hypothesis) -> Iterator[CheckFinding]:
    named = _named(proposed, test)
    if test.changed_on is None:
        message = phrase(
            "{test} is planned. If this is that change, use `{step}`.",
            test=named,
            step=Step("start", test.id),
        )
        yield CheckFinding("planned_change", message, Level.WARNING, test.id)
    elif _is_open(proposed, test):
        message = phrase(
            "{test} has its window open until {last}. A second change inside it spoils the test.",
            test=named,
            last=test.remeasure_on,
        )
        yield CheckFinding("open_window", message, Level.WARNING if test.result else Level.BLOCK, test.id)
    elif proposed.on < test.changed_on <= proposed.on + timedelta(proposed.window_days):
        message = phrase(
            "{test} was made on {day}, inside this change's window.", test=named, day=test.changed_on
        )
        yield CheckFinding("overlapping_change", message, Level.WARNING, test.id)


def _nearby(proposed: ProposedChange, test: Hypothesis) -> Iterator[CheckFinding]:
    """Open tests of other pages that the change may still disturb."""
    if controls := _shared(proposed, test.controls):
        message = phrase(
            "Test {id} keeps {pages} as a control. Changing it leaves that test less to compare with.",
            id=test.id,
            pages=pages_named(controls),
        )
        yield CheckFinding("reserved_control", message, Level.WARNING, test.id)
    # Such a change moves a test's pages and its controls alike, so it does not spoil the test outright.
    if test.changed_on and (SITE in proposed.page_set) != (SITE in test.pages):
        message = phrase(
            "Test {id} ({subject}) is open until {last}, and a change to the whole site overlaps any other.",
            id=test.id,
            subject=subject(test.pages, test.change),
            last=test.remeasure_on,
        )
        yield CheckFinding("site_wide_overlap", message, Level.WARNING, test.id)


def _outcomes(
    proposed: ProposedChange, on_its_pages: Iterable[Hypothesis], hypotheses: list[Hypothesis]
) -> Iterator[CheckFinding]:
    """Newest first, since a later success on a page answers an earlier failure."""
    ended = [test for test in started(_changes(on_its_pages)) if test.remeasure_on <= proposed.on]
    redeemed: set[str] = set()
    recalled = 0
    for test in sorted(ended, key=lambda test: (test.changed_on, test.id), reverse=True):
        state = outcome(test.result) if test.result else phrase("{status}", status=test.status)
        told = phrase(
            "{test} of {day}: {outcome}", test=_named(proposed, test), day=test.changed_on, outcome=state
        )
        alike = test.result if not proposed.kinds.isdisjoint(test.kinds) else None
        if (
            alike
            and alike.verdict in _FAILURES
            and not redeemed.issuperset(_shared(proposed, test.touched_pages))
        ):
            yield _failure(proposed, test, told, why_left_out(test, alike, hypotheses))
        elif (recalled := recalled + 1) <= _RECALLED_TESTS:
            yield CheckFinding("past_test", told, Level.NOTE, test.id)
        if alike and alike.verdict == Verdict.IMPROVED and _repeats(proposed, test):
            redeemed |= set() if why_left_out(test, alike, hypotheses) else test.touched_pages


def _failure(proposed: ProposedChange, test: Hypothesis, told: Phrase, doubt: Phrase | None) -> CheckFinding:
    if doubt:
        message = phrase("{outcome}. It proves little: {doubt}.", outcome=told, doubt=doubt)
    elif not _repeats(proposed, test):
        message = phrase("{outcome}. That was a similar change, but not the same one.", outcome=told)
    else:
        message = phrase("This change already failed here. {outcome}.", outcome=told)
        return CheckFinding(FAILED_BEFORE, message, Level.BLOCK, test.id)
    return CheckFinding("similar_failure", message, Level.WARNING, test.id)


def _repeats(proposed: ProposedChange, test: Hypothesis) -> bool:
    """Only two different tags make another variant. A failed bundle does not convict any one part."""
    another_variant = proposed.tag and test.tag and proposed.tag != test.tag
    return proposed.kinds.issuperset(test.kinds) and not another_variant


def _is_open(proposed: ProposedChange, test: Hypothesis) -> bool:
    """A plan is open too. A test that was reverted has nothing left to spoil."""
    if not isinstance(test, StartedHypothesis):
        return True
    return test.changed_on <= proposed.on <= test.remeasure_on and not (
        test.reverted_on and test.reverted_on <= proposed.on
    )


def _changes(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    return [test for test in hypotheses if not test.dropped and not test.follows]


def _shared(proposed: ProposedChange, pages: Iterable[str]) -> list[str]:
    return sorted(proposed.page_set.intersection(pages))


def _named(proposed: ProposedChange, test: Hypothesis) -> Phrase:
    pages = _shared(proposed, test.touched_pages)
    return phrase("Test {id} ({subject})", id=test.id, subject=subject(pages, test.change))
