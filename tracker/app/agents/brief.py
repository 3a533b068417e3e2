"""What to read before acting, an item to a line, cut to a size budget. Newer items come first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date
from enum import IntEnum

from tracker.app.agents import notes
from tracker.app.agents.repository import repository_of
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.config.settings import LEAST_BRIEF_CHARS
from tracker.days import Span
from tracker.errors import UsageError
from tracker.hypotheses.live.snapshots import latest_snapshots
from tracker.hypotheses.live.trouble import told_trouble, trouble_of
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, Status, open_alarms, started
from tracker.hypotheses.results import Verdict
from tracker.hypotheses.wording import outcome, some, subject
from tracker.learning.attempts.journal import Attempt, AttemptOutcome, attempts_used, list_attempts
from tracker.learning.attempts.similarity import key_terms, task_key
from tracker.learning.checks.findings import failed_before
from tracker.learning.checks.off_limits import OffLimits
from tracker.learning.lessons.lifecycle import active_lessons
from tracker.learning.lessons.models import ProposedChange
from tracker.learning.months import in_season, name_months
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import RuleStatus, without_twins
from tracker.next_steps import Field, Step
from tracker.pages import SITE, matches, section_of
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

_NAMED_PAGES = 8
_HEADINGS = {
    "failures": "What failed on this page (do not repeat it):",
    "alarms": "Alarms (tell a person, and do not repeat these changes):",
    "off_limits": "Off limits:",
    "rules": "Rules:",
    "lessons": "Active lessons:",
    "open_windows": "Open windows (changing these pages now spoils the test):",
    "failed_attempts": "Failed attempts (do not repeat them):",
    "solutions": "What worked:",
    "notes": "Typed into loop-journal.md:",
}


class Weight(IntEnum):
    BACKGROUND = 1
    USEFUL = 10
    BINDING = 100  # Acting without it would be stopped, or do harm.
    OWN = 1000  # A failure or an alarm of the page that was asked about.


@dataclass
class Item:
    id: int | None
    text: str
    weight: Weight

    def __post_init__(self) -> None:
        self.text = " ".join(self.text.split())


def failure_items(tx: Transaction, tests: Sequence[Hypothesis], page: str) -> Iterator[Item]:
    """One test is too little for a rule, but on its own page it is enough."""
    own = [test for test in started(tests) if _touches(test, page) and not test.dropped]
    for test in sorted(own, key=lambda test: (test.changed_on, test.id), reverse=True):
        results = test.result.teaching if test.result else ()
        failed = [each for each in results if each.verdict == Verdict.WORSENED]
        failed += [each for each in results[:1] if each.verdict == Verdict.NO_EFFECT]
        if not failed:
            continue
        text = f"#{test.id} {subject(test.pages, test.change)}, {test.changed_on}, {outcome(failed[0])}."
        if test.after:
            text += f" The new text was “{test.after}”."
        if test.reverted_on:
            text += f" Reverted on {test.reverted_on}."
        elif failed[0].verdict == Verdict.WORSENED and not test.kept_on:
            text += " No revert is on record: tell a person."
        again = ProposedChange((page,), test.change, tx.today, test.tag, test.frame.metric, test.window_days)
        if failed_before(again, (each for each in own if page in each.touched_pages), list(tests)):
            text += f" `{Step('check')}` blocks the same change here."
        yield Item(test.id, text, Weight.OWN)


def alarm_items(tx: Transaction, tests: Sequence[Hypothesis], page: str | None) -> Iterator[Item]:
    """Those of other pages too: the same change may be about to be made on this one."""
    if page and (snapshot := latest_snapshots(tx, [page]).get(page)) and trouble_of(snapshot.state):
        yield from (Item(None, text, Weight.OWN) for text in told_trouble([snapshot]))
    for test in reversed(tests):
        if page and test.status == Status.HELD and _touches(test, page):
            yield Item(
                test.id, f"#{test.id} {subject(test.pages, test.change)}. {test.holds[0].message}", Weight.OWN
            )
    for test, alarm in reversed(open_alarms(tests)):
        weight = Weight.BINDING if page is None else Weight.OWN if _touches(test, page) else Weight.USEFUL
        yield Item(test.id, f"#{test.id} {subject(test.pages, test.change)}. {alarm.message}", weight)


def off_limit_items(tx: Transaction, page: str | None) -> Iterator[Item]:
    off_limits = OffLimits.of(tx)
    for freeze in off_limits.frozen(Span.starting(tx.today, tx.config.default_window + 1), [page or SITE]):
        yield Item(None, freeze.message, Weight.BINDING)
    if page and off_limits.excludes(page):
        yield Item(None, f"The config keeps {page} out of tests.", Weight.BINDING)
    elif not page and off_limits.excluded:
        yield Item(
            None,
            f"The config keeps these out of tests: {some(off_limits.excluded, _NAMED_PAGES)}.",
            Weight.USEFUL,
        )


def rule_items(tx: Transaction, page: str | None, failures: Set[int | None]) -> Iterator[Item]:
    section = page and section_of(page, tx.sections)
    for rule in reversed(without_twins(list_rules(tx))):
        if rule.lift is None or rule.status == RuleStatus.RETIRED or (section and not rule.covers(section)):
            continue
        # "Too little to act on" is true of the section, but would belittle the page's own failure.
        if rule.status == RuleStatus.OBSERVATION and not failures.isdisjoint(rule.evidence):
            continue
        current = in_season(tx.today.month, rule.months)
        season = name_months(rule.months) + ("" if current else ", so now it is only a reason to retest")
        weight = Weight.BACKGROUND if rule.status == RuleStatus.OBSERVATION else Weight.USEFUL
        limits = [caveat.message for caveat in rule.caveats if caveat.code == "one_variant"]
        said = " ".join([rule.statement, *([rule.condition.message] if rule.condition else ()), *limits])
        weight = Weight.BINDING if rule.forbids(rule.section, tx.today.month) else weight
        yield Item(rule.id, f"Rule {rule.id}. {said} Source: {rule.source}. Seen in {season}.", weight)


def lesson_items(tx: Transaction, page: str | None, task: str | None) -> Iterator[Item]:
    for lesson in reversed(active_lessons(tx)):
        scope = lesson.scope
        if (scope.until or date.max) < tx.today or (page and not scope.covers(page, tx.sections)):
            continue
        is_aside = task and scope.task and not _is_about(scope.task, task)
        weight = Weight.BACKGROUND if is_aside else Weight.USEFUL
        boundary = f" Boundary: {lesson.boundary}" if lesson.boundary else ""
        text = f"Lesson {lesson.id} ({lesson.effect}; {scope.description}): {lesson.rule}{boundary}"
        yield Item(lesson.id, text, Weight.BINDING if lesson.blocks else weight)


def window_items(tests: Sequence[Hypothesis], page: str | None) -> Iterator[Item]:
    for test in reversed(tests):
        if test.status != Status.RUNNING:
            continue
        line = f"#{test.id} {subject(test.pages, test.change)}, until {test.remeasure_on}"
        if page is None:
            listed = f": {', '.join(test.pages)}" if 1 < len(test.pages) <= _NAMED_PAGES else "."
            yield Item(test.id, line + listed, Weight.USEFUL)
        elif _touches(test, page):
            yield Item(test.id, f"{line}, covers {page}.", Weight.BINDING)
        elif any(matches(each, page) for each in test.controls):
            yield Item(test.id, f"{line}, has {page} as a control.", Weight.BINDING)


def attempt_items(
    tx: Transaction, attempts: Sequence[Attempt], task: str | None
) -> tuple[list[Item], list[Item]]:
    """What failed, and what worked. A task at its cap says so ahead of its failures."""
    relevant = [each for each in reversed(attempts) if not task or _is_about(each.task, task)]
    used, cap = attempts_used(tx, attempts), tx.config.agents.max_attempts
    failures = [
        Item(None, f"“{name}” is unsolved and at its cap of {cap} attempts: ask a person.", Weight.BINDING)
        for key, name in {task_key(each.task): each.task for each in relevant}.items()
        if used[key] >= cap
    ]
    solutions: list[Item] = []
    for attempt in relevant:
        key = task_key(attempt.task)
        weight = Weight.USEFUL if used[key] or task else Weight.BACKGROUND
        failed = attempt.outcome == AttemptOutcome.FAILED
        weight = Weight.BINDING if failed and task and key == task_key(task) else weight
        (failures if failed else solutions).append(Item(attempt.id, str(attempt), weight))
    return failures, solutions


def typed_items(passages: Sequence[str], task: str | None) -> Iterator[Item]:
    for passage in reversed(passages):
        yield Item(None, passage, Weight.BINDING if task and _is_about(passage, task) else Weight.USEFUL)


def _touches(test: Hypothesis, page: str) -> bool:
    return any(each == SITE or matches(each, page) for each in test.touched_pages)


def _is_about(text: str, task: str) -> bool:
    """Generous, since a new session seldom names a task exactly as the last one did."""
    said, asked = key_terms(text).topics, key_terms(task).topics
    return task_key(text) == task_key(task) or 2 * len(said & asked) > min(len(said), len(asked))


@dataclass(frozen=True)
class Brief:
    sections: Mapping[str, Sequence[Item]]
    left_out: Mapping[str, int]

    @property
    def lines(self) -> list[str]:
        return list(self._lines()) or ["No rules, lessons, open windows or failed attempts to read."]

    @property
    def record(self) -> dict[str, object]:
        shown = {
            name: [{"id": each.id, "text": each.text} for each in items]
            for name, items in self.sections.items()
        }
        return {**shown, "left_out": self.left_out}

    def _lines(self) -> Iterator[str]:
        for name, items in self.sections.items():
            if items:
                yield from (_HEADINGS[name], *(f"- {item.text}" for item in items), "")
        if self.left_out:
            counts = ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in self.left_out.items())
            options = f"{Field('page')}, {Field('task')} or a larger {Field('budget')}"
            yield f"Left out to fit: {counts}. See `{Step('brief')}` with {options}."


def brief(
    project: Project, page: str | None = None, task: str | None = None, budget: int | None = None
) -> Brief:
    """``budget`` is in characters of the text, line ends included."""
    budget = project.config.agents.brief_chars if budget is None else budget
    if budget < LEAST_BRIEF_CHARS:
        raise UsageError(
            f"The budget counts characters, and must be at least {LEAST_BRIEF_CHARS}.", field="budget"
        )
    repository = repository_of(project.config.folder)
    with reading(project) as tx:
        key = None if page is None else site_for(tx, [page]).key(page)
        attempts = list_attempts(tx)
        failures, solutions = attempt_items(tx, attempts, task)
        own_lessons = notes.typed_lessons(repository) if repository else []
        tests = list_hypotheses(tx)
        lost = list(failure_items(tx, tests, key)) if key else []
        sections: dict[str, Iterable[Item]] = {
            "failures": lost,
            "alarms": alarm_items(tx, tests, key),
            "off_limits": off_limit_items(tx, key),
            "rules": rule_items(tx, key, {item.id for item in lost}),
            "lessons": [*lesson_items(tx, key, task), *typed_items(own_lessons, task)],
            "open_windows": window_items(tests, key),
            "failed_attempts": failures,
            "solutions": solutions,
            "notes": typed_items(notes.typed_entries(repository, attempts) if repository else [], task),
        }
        ranked = {name: sorted(items, key=lambda item: -item.weight) for name, items in sections.items()}
    return _fitted(ranked, budget)


def _fitted(sections: Mapping[str, Sequence[Item]], budget: int) -> Brief:
    """Each further item of a section is worth less, so that a long section never crowds out the others."""
    if _size(whole := Brief(sections, {})) <= budget:
        return whole
    counts = Counter({name: len(items) for name, items in sections.items() if items})
    room = budget - _size(Brief({}, counts))
    queue = [
        (item.weight / place, name, item)
        for name, items in sections.items()
        for place, item in enumerate(items, 1)
    ]
    kept: dict[str, list[Item]] = {name: [] for name in sections}
    for _, name, item in sorted(queue, key=lambda entry: -entry[0]):
        needed = len(f"- {item.text}\n") + (0 if kept[name] else len(f"{_HEADINGS[name]}\n\n"))
        if needed <= room:
            kept[name].append(item)
            counts[name] -= 1
            room -= needed
    return Brief(kept, +counts)


def _size(brief: Brief) -> int:
    return sum(len(line) + 1 for line in brief.lines)
