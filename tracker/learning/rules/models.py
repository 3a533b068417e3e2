"""A rule: what the tests of one kind of change say together, and where and when that holds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from operator import attrgetter
from typing import Literal

from tracker.days import Span
from tracker.hypotheses.models import Trait, kinds_of
from tracker.hypotheses.results import Finding
from tracker.hypotheses.wording import percent
from tracker.learning.months import in_season, name_months
from tracker.learning.rules.evidence import EVERYWHERE, MIXED, Correction, RuleScope
from tracker.metrics import LOWER_IS_BETTER, RANK
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase

ConditionKind = Literal["section", "season", "tag", "trait"]


_said = attrgetter("change", "section", "source", "metric", "evidence", "status")


class RuleStatus(StrEnum):
    OBSERVATION = "observation"  # Too little to act on.
    TENTATIVE = "tentative"  # Strong, not yet replicated.
    CONFIRMED = "confirmed"
    CONTESTED = "contested"
    RETIRED = "retired"

    @property
    def strong(self) -> bool:
        return self in (RuleStatus.TENTATIVE, RuleStatus.CONFIRMED)


@dataclass(frozen=True)
class PooledTest:
    """One row of a rule's forest plot. ``weight`` is its share of the pooled lift."""

    hypothesis_id: int
    label: Phrase
    section: str
    tag: str | None
    window: Span
    lift: float
    low: float
    high: float
    weight: float


@dataclass(frozen=True)
class LeftOut:
    hypothesis_id: int
    reason: Phrase


@dataclass(frozen=True)
class CorrectedTest:
    """A test whose record changed after its result was known, with the lift that it then showed."""

    hypothesis_id: int
    correction: Correction
    lift: float


@dataclass(frozen=True)
class Side:
    """The tests on one side of a condition. ``values`` are their sections, months or tags."""

    label: Phrase
    values: tuple[str | int | None, ...]
    evidence: tuple[int, ...]
    lift: float
    low: float
    high: float
    log_lift: float
    log_se: float


@dataclass(frozen=True)
class Condition:
    """What separates tests that disagree. The side with the clearer effect comes first."""

    by: ConditionKind
    sides: tuple[Side, Side]
    message: Phrase


@dataclass(frozen=True)
class Difference:
    """A trait's tests against the ``rest`` of their kind, as a lift with its 95% interval."""

    lift: float
    low: float
    high: float
    rest: tuple[int, ...]
    comes_with: tuple[Trait, ...]
    """Traits that came with it too often to tell which is the cause."""


@dataclass(frozen=True)
class Companion:
    """The rule that the same kind of change has by rank, or for a rule of rank, by another metric."""

    id: int
    metric: str
    status: RuleStatus
    statement: Phrase


@dataclass(frozen=True)
class Rule:
    """The lift and its 95% interval come from the tests alone, and are None while none of them teaches.

    ``evidence`` lists the hypotheses that teach. Those whose estimate has the pooled lift's sign are
    ``supporting``, and the rest ``contradicting``. Only a tentative or confirmed rule can be ``harmful``.
    """

    id: int
    change: str
    tag: str | None
    section: str
    source: str
    metric: str
    status: RuleStatus
    statement: Phrase
    lift: float | None = None
    low: float | None = None
    high: float | None = None
    log_lift: float | None = None
    log_se: float | None = None
    season: float | None = None
    """The part of the tests' results, as a lift, that was their pages' own season and has been taken off."""
    harmful: bool = False
    months: tuple[int, ...] = ()
    evidence: tuple[int, ...] = ()
    supporting: tuple[int, ...] = ()
    contradicting: tuple[int, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    corrected: tuple[CorrectedTest, ...] = ()
    tests: tuple[PooledTest, ...] = ()
    condition: Condition | None = None
    caveats: tuple[Finding, ...] = ()
    beside: tuple[Companion, ...] = ()
    trait: bool = False
    """Its tag was read from the tests' text."""
    difference: Difference | None = None

    @property
    def lapsed(self) -> bool:
        """A trait's rule that no longer differs from its kind's. It keeps its id, but is not told."""
        return self.trait and self.difference is None and self.section != EVERYWHERE

    @property
    def subject(self) -> RuleScope:
        """What it shares with the rules beside it."""
        return replace(self.scope, metric=RANK)

    @property
    def scope(self) -> RuleScope:
        return RuleScope(self.change, self.tag, self.section, self.source, self.metric)

    @property
    def strong(self) -> bool:
        return self.status.strong

    def covers(self, section: str) -> bool:
        return self.section == EVERYWHERE or self.section == section != MIXED

    def applies(self, section: str, month: int) -> bool:
        """Whether it speaks for this section and month. Anywhere else it is only a reason to retest."""
        return self.status != RuleStatus.RETIRED and self.covers(section) and in_season(month, self.months)

    def forbids(self, section: str, month: int) -> bool:
        return self.status == RuleStatus.CONFIRMED and self.harmful and self.applies(section, month)

    def advice(self, section: str, month: int) -> Phrase:
        """The rule, worded for someone about to make its change in this section and month."""
        stated = phrase("Rule {id}: {statement}", id=self.id, statement=self.statement)
        if self.lift is None or self.status == RuleStatus.RETIRED or self.applies(section, month):
            return stated
        if not self.covers(section):
            return phrase(
                "{rule} It was not learned {where}, so it is only a reason to retest there.",
                rule=stated,
                where=name_section(section),
            )
        return phrase(
            "{rule} It was seen only in {months}, so in this season it is only a reason to retest.",
            rule=stated,
            months=name_months(self.months),
        )


@dataclass(frozen=True)
class Decisions:
    """What people have decided. ``rejected`` holds the rules that a refused widening rested on."""

    retired: frozenset[RuleScope] = frozenset()
    widened: frozenset[RuleScope] = frozenset()
    rejected: frozenset[RuleScope] = frozenset()


def rules_about(
    rules: Iterable[Rule], change: str, tag: str | None = None, traits: Collection[str] = ()
) -> list[Rule]:
    """The live rules, of any section, on a change: those of its tag and traits first, then its kind's."""
    about = [
        rule
        for rule in rules
        if rule.change == change
        and rule.tag in (None, tag, *traits)
        and not rule.lapsed
        and rule.lift is not None
        and rule.status != RuleStatus.RETIRED
    ]
    return sorted(about, key=lambda rule: rule.tag is None)


@dataclass(frozen=True)
class RuleAdvice:
    """A rule that does not apply is out of its section or season, and so only a reason to retest.

    One that ``blocks`` applies, is confirmed and calls the change harmful. ``message`` is worded to match.
    """

    rule: Rule
    applies: bool
    blocks: bool
    message: Phrase


def advise(
    rules: Sequence[Rule],
    sections: Collection[str],
    change: str,
    tag: str | None,
    day: date,
    traits: Collection[str] = (),
) -> list[RuleAdvice]:
    """Those that block come first, then those that apply. A bundle meets the rules of each of its parts."""
    kinds = dict.fromkeys((change, *kinds_of(change)))
    about = without_twins([rule for kind in kinds for rule in rules_about(rules, kind, tag, traits)])
    found = [_advice(rule, sections, day.month) for rule in about]
    return sorted(found, key=lambda advice: (not advice.blocks, not advice.applies))


def _advice(rule: Rule, sections: Collection[str], month: int) -> RuleAdvice:
    if SITE in sections:  # Such a change reaches the rule's own section too, if it has one.
        section = EVERYWHERE if rule.section == MIXED else rule.section
    else:
        section = max(sorted(sections), key=rule.covers)
    return RuleAdvice(
        rule, rule.applies(section, month), rule.forbids(section, month), rule.advice(section, month)
    )


def without_twins(rules: Sequence[Rule]) -> list[Rule]:
    """Leave out a tag's or trait's rule that says just what its kind's does."""
    kinds = {_said(rule) for rule in rules if not rule.tag}
    return [rule for rule in rules if not (rule.lapsed or (rule.tag and _said(rule) in kinds))]


def with_its_twins(rule: Rule, rules: Iterable[Rule]) -> list[Rule]:
    """A kind's rule stands for those that it keeps from being listed."""
    return [rule, *(other for other in rules if other.tag and not rule.tag and _said(other) == _said(rule))]


def together(rules: Sequence[Rule]) -> list[Rule]:
    """In the same order, except that the rules beside each one follow it."""
    first = {rule.subject: place for place, rule in reversed(list(enumerate(rules)))}
    places = {rule.id: first[rule.subject] if rule.beside else place for place, rule in enumerate(rules)}
    return sorted(rules, key=lambda rule: places[rule.id])


def weightiest_first(rules: Sequence[Rule]) -> list[Rule]:
    order = ("confirmed", "contested", "tentative", "observation", "retired")
    return together(sorted(rules, key=lambda rule: order.index(rule.status)))


def by_family(rules: Iterable[Rule]) -> dict[RuleScope, list[Rule]]:
    """The sections' own rules, gathered under the scope that would widen them."""
    families = defaultdict(list)
    for rule in rules:
        if rule.section not in (EVERYWHERE, SITE):
            families[rule.scope.widened].append(rule)
    return families


def name_trait(trait: str) -> Phrase:
    """To follow "changes that"."""
    return {
        Trait.QUERY_FIRST: phrase("put the main query first"),
        Trait.QUERY_ADDED: phrase("add the main query"),
        Trait.QUERY_DROPPED: phrase("drop the main query"),
        Trait.YEAR_ADDED: phrase("add a year"),
        Trait.YEAR_UPDATED: phrase("update the year"),
        Trait.YEAR_DROPPED: phrase("drop the year"),
        Trait.NUMBER_ADDED: phrase("add a number"),
        Trait.NUMBER_DROPPED: phrase("drop a number"),
        Trait.QUESTION_ADDED: phrase("ask a question"),
        Trait.QUESTION_DROPPED: phrase("drop the question"),
        Trait.BRAND_ADDED: phrase("add the brand"),
        Trait.BRAND_DROPPED: phrase("drop the brand"),
        Trait.BRACKETS_ADDED: phrase("add brackets"),
        Trait.BRACKETS_DROPPED: phrase("drop brackets"),
        Trait.SHORTER: phrase("shorten the text"),
        Trait.LONGER: phrase("lengthen the text"),
    }[Trait(trait)]


def name_lift(lift: float, low: float, high: float) -> Phrase:
    return phrase("{lift} ({low} to {high})", lift=percent(lift), low=percent(low), high=percent(high))


def is_harm(log_lift: float, metric: str) -> bool:
    return log_lift > 0 if metric in LOWER_IS_BETTER else log_lift < 0


def name_section(section: str) -> Phrase:
    """Where a rule holds, to follow a verb or a noun."""
    special = {
        EVERYWHERE: phrase("in every section"),
        MIXED: phrase("on pages from several sections"),
        SITE: phrase("made to the whole site at once"),
        "/": phrase("on top-level pages"),
    }
    return special.get(section) or phrase("in {section}", section=section)
