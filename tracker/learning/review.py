"""Everything that awaits a person, each with the step that settles it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations

from tracker.hypotheses.live.noticed import Edit, open_notices
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, open_alarms
from tracker.hypotheses.what_moved import outcome_with_rank
from tracker.hypotheses.wording import ALARM_ADVICE, outcome, revert_or_keep, subject
from tracker.learning.checks.journal import Ruling, list_decisions
from tracker.learning.lessons import lint
from tracker.learning.lessons.lifecycle import can_replace, list_lessons
from tracker.learning.lessons.models import Lesson, LessonStatus, LessonStep
from tracker.learning.recommendation import REVERT, recommendations
from tracker.learning.rules.decisions import pending_proposals
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import Rule
from tracker.next_steps import BLANK, Step
from tracker.phrases import Phrase, as_sentence, join, phrase
from tracker.store.journal import version_of
from tracker.store.transaction import Transaction

HARMFUL_CHANGE, ALARM, NOTICED_CHANGE = "harmful_change", "alarm", "noticed_change"
UNCONFIRMED_MONEY = "unconfirmed_money"


@dataclass(frozen=True)
class Awaiting:
    """``kind`` says what ``ids`` are of. ``alternative`` is the other answer."""

    kind: str
    ids: tuple[int, ...]
    message: Phrase
    command: Step
    alternative: Step | None = None
    edits: tuple[Edit, ...] = field(default=(), kw_only=True)
    """Of a noticed change: each page's text before and after."""

    @property
    def gist(self) -> Phrase:
        """The message about a test, for a place that already names the test."""
        said = self.message.values
        found = said.get("outcome") and as_sentence(said["outcome"])
        return join([found, said.get("alarm"), said.get("why"), said.get("advice")])


def awaiting(tx: Transaction) -> list[Awaiting]:
    hypotheses = list_hypotheses(tx)
    alarms, doubts = tx.keep(
        "doubts", hypotheses, lambda: ([*_alarms(hypotheses)], [*_measurements(hypotheses)])
    )
    # A test with no result changes no advice, unless it carries a decision.
    judged = [test for test in hypotheses if test.results or test.reverted_on or test.kept_on], list_rules(tx)
    harms = tx.keep("harmful changes", judged, lambda: harmful_changes(*judged, tx.today))
    noticed = (
        Awaiting(NOTICED_CHANGE, (each.id,), each.message, *each.answers, edits=each.edits)
        for each in open_notices(tx, hypotheses)
    )
    return [
        *alarms,
        *harms,
        *noticed,
        *doubts,
        *_widenings(tx),
        *lessons_awaiting(tx),
    ]


def harmful_changes(hypotheses: Sequence[Hypothesis], rules: Sequence[Rule], day: date) -> list[Awaiting]:
    """Each change that a result speaks against, once, until it is reverted or kept."""
    advice, found = recommendations(hypotheses, rules, day), {}
    for test in reversed(hypotheses):  # So that the first record speaks for the change.
        for result in () if test.dropped or test.data_revised else reversed(test.results):
            if (said := advice[test.id, result.frame.source]).code == REVERT:
                changed = test.follows or test.id
                message = phrase(
                    "The change of test {id} ({subject}) is still live. Its result is {outcome}. {advice}",
                    id=test.id,
                    subject=subject(test.pages, test.change),
                    outcome=outcome_with_rank(result),
                    advice=said.message,
                )
                answers = revert_or_keep(changed)
                found[test.first_record] = Awaiting(HARMFUL_CHANGE, (test.id,), message, *answers)
    return sorted(found.values(), key=lambda matter: matter.ids)


def lessons_awaiting(tx: Transaction) -> Iterator[Awaiting]:
    lessons = [lesson for lesson in list_lessons(tx) if lesson.live and not lesson.built_in]
    yield from (_proposed(lesson) for lesson in lessons if lesson.status == LessonStatus.PROPOSED)
    for older, newer in combinations(lessons, 2):
        if not _kept_beside(older, newer):
            yield from _pair(tx, older, newer)
    yield from _against_rules(tx, [lesson for lesson in lessons if lesson.condition])
    yield from _stale(tx, [lesson for lesson in lessons if lesson.status == LessonStatus.ACTIVE])


def _alarms(hypotheses: Sequence[Hypothesis]) -> Iterator[Awaiting]:
    for test, alarm in open_alarms(hypotheses):
        message = phrase(
            "Test {id} ({subject}): {alarm} {advice}",
            id=test.id,
            subject=subject(test.pages, test.change),
            alarm=alarm.message,
            advice=ALARM_ADVICE,
        )
        yield Awaiting(ALARM, (test.id,), message, *revert_or_keep(test.id))


def _measurements(hypotheses: Sequence[Hypothesis]) -> Iterator[Awaiting]:
    for test in hypotheses:
        if not (test.holds or any(result.unconfirmed for result in test.results)):
            continue
        named = {"id": test.id, "subject": subject(test.pages, test.change)}
        answers = [Step("resolve", test.id, **{way: True}, why=BLANK) for way in ("accept", "discard")]
        for hold in test.holds:
            message = phrase("Test {id} ({subject}) is held. {why}", why=hold.message, **named)
            yield Awaiting("held", (test.id,), message, *answers)
        for result in test.results:
            if result.unconfirmed and not test.dropped:
                message = phrase(
                    "Test {id} ({subject}) counts money that no second source confirms: {outcome}.",
                    outcome=outcome(result),
                    **named,
                )
                yield Awaiting(UNCONFIRMED_MONEY, (test.id,), message, *answers)


def _widenings(tx: Transaction) -> Iterator[Awaiting]:
    for proposal in pending_proposals(tx):
        answers = [Step(f"rules {answer}", proposal.rule_ids[0]) for answer in ("accept", "reject")]
        yield Awaiting("widening", proposal.rule_ids, proposal.message, *answers)


def _proposed(lesson: Lesson) -> Awaiting:
    parts = {"id": lesson.id, "author": lesson.author, "scope": lesson.scope.description, "rule": lesson.rule}
    if lesson.blocks:
        message = phrase("{author} proposes lesson {id}, which would block ({scope}): {rule}", **parts)
    else:
        message = phrase("{author} proposes lesson {id}, which touches money or access: {rule}", **parts)
    return Awaiting("proposed_lesson", (lesson.id,), message, _keep(lesson), _drop(lesson))


def _pair(tx: Transaction, older: Lesson, newer: Lesson) -> Iterator[Awaiting]:
    ids = older.id, newer.id
    if overlap := lint.duplication(tx, older, newer):
        yield Awaiting("duplicate_lessons", ids, overlap, _fold(tx, older, newer), _keep(newer))
    elif clash := lint.conflict(tx, older, newer):
        yield Awaiting("conflicting_lessons", ids, clash, _drop(newer), _keep(newer))


def _fold(tx: Transaction, older: Lesson, newer: Lesson) -> Step:
    """The lesson that does all that the other does is the one to keep."""
    for lesson, into in ((newer, older), (older, newer)):
        if into.scope.includes(lesson.scope, tx.sections) and can_replace(tx, into, lesson):
            return Step("lessons merge", lesson.id, into=into.id)
    return _drop(newer)


def _against_rules(tx: Transaction, lessons: Sequence[Lesson]) -> Iterator[Awaiting]:
    rules = list_rules(tx) if lessons else []
    for lesson in lessons:
        kept = lesson.last(LessonStep.KEPT)
        settled = kept.details["confirmed_rules"] if kept else []
        unsettled = [rule for rule in rules if rule.id not in settled]
        for message in lint.contradicted_by_rules(tx, lesson, unsettled):
            yield Awaiting("conflicting_lessons", (lesson.id,), message, _drop(lesson), _keep(lesson))


def _stale(tx: Transaction, lessons: Sequence[Lesson]) -> Iterator[Awaiting]:
    version = version_of(tx, list(Ruling))
    decisions = tx.keep("decisions", version, lambda: list_decisions(tx)) if lessons else []
    for lesson in lessons:
        if reason := lint.why_broken(tx, lesson):
            alternative = None
        elif reason := lint.why_unused(tx, lesson, decisions):
            alternative = _keep(lesson)
        else:
            continue
        message = phrase(
            "Lesson {id} looks stale, as {reason}: {rule}", id=lesson.id, reason=reason, rule=lesson.rule
        )
        yield Awaiting("stale_lesson", (lesson.id,), message, _drop(lesson), alternative)


def _kept_beside(older: Lesson, newer: Lesson) -> bool:
    """Whether a person has looked at either one since both were written, and kept it."""
    keeps = (lesson.last(LessonStep.KEPT) for lesson in (older, newer))
    written = newer.last(LessonStep.PROPOSED)
    return any(kept and written and kept.id > written.id for kept in keeps)


def _keep(lesson: Lesson) -> Step:
    return Step("lessons accept", lesson.id)


def _drop(lesson: Lesson) -> Step:
    return Step("lessons reject" if lesson.status == LessonStatus.PROPOSED else "lessons retire", lesson.id)
