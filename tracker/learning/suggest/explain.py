"""The next tests to run, each with its reasons and the step that records it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import expm1, sqrt

from tracker.learning.rules.models import Rule, name_section
from tracker.learning.suggest.candidates import Candidate
from tracker.learning.suggest.constraints import Situation
from tracker.learning.suggest.opportunities import RECENT_DAYS
from tracker.learning.suggest.ranking import Option, rank
from tracker.next_steps import Step
from tracker.phrases import Phrase, phrase

SWING = 1.3
DAYS_A_MONTH = 30
NAMED_REASONS = 3
LEAST_EXPECTED = 0.01


@dataclass(frozen=True)
class Suggestion:
    """``expected_gain`` is in the metric's units over 30 days.

    The forecast is ``guessed`` unless a rule applies in this section and season.
    """

    pages: tuple[str, ...]
    change: str
    tag: str | None
    section: str
    metric: str
    window_days: int
    expected_lift: float
    expected_gain: float
    guessed: bool
    detectable_lift: float | None
    reasons: tuple[Phrase, ...]
    warnings: tuple[Phrase, ...]
    rule_ids: tuple[int, ...]
    command: Step


def best_tests(
    candidates: Sequence[Candidate],
    rules: Sequence[Rule],
    situation: Situation,
    limit: int,
    source: str | None = None,
) -> list[Suggestion]:
    """The best tests first. Their steps name a ``source`` only if one is given."""
    best = islice(rank(candidates, rules, situation), limit)
    return [_suggestion(option, situation, source) for option in best]


def _suggestion(option: Option, situation: Situation, source: str | None) -> Suggestion:
    target, tag = option.target, option.posterior.tag
    lift, detectable = expm1(option.expected), situation.detectable_lift(target.pages)
    # Once recorded, a forecast is scored against the result.
    forecast = option.posterior.rules and lift >= LEAST_EXPECTED
    step = Step(
        "add",
        page=target.pages,
        change=option.change,
        tag=tag,
        window=f"{situation.window_days}d",
        source=source,
        expect=forecast and f"{lift:.0%}",
    )
    return Suggestion(
        pages=target.pages,
        change=option.change,
        tag=tag,
        section=target.section,
        metric=situation.metric,
        window_days=situation.window_days,
        expected_lift=lift,
        expected_gain=lift * target.daily * DAYS_A_MONTH,
        guessed=not any(
            rule.applies(target.section, situation.today.month) for rule in option.posterior.rules
        ),
        detectable_lift=detectable,
        reasons=(*_reasons(option, situation), _size(option, situation, detectable)),
        warnings=tuple(_warnings(option, situation)),
        rule_ids=tuple(rule.id for rule in option.posterior.rules),
        command=step,
    )


def _reasons(option: Option, situation: Situation) -> Iterator[Phrase]:
    target, rules = option.target, option.posterior.rules
    if target.prior_lift(option.change):
        yield from (
            member.opportunity.reason for member in target.members[:NAMED_REASONS] if member.opportunity
        )
    yield from (rule.advice(target.section, situation.today.month) for rule in rules[:NAMED_REASONS])
    if not any(rule.covers(target.section) for rule in rules):
        yield phrase(
            "Nothing is known yet about {change} changes {where}, so this test explores.",
            change=option.change,
            where=name_section(target.section),
        )


def _size(option: Option, situation: Situation, detectable: float | None) -> Phrase:
    if detectable is None:
        return phrase("There is too little recent data to say what this test can detect.")
    figures = {"daily": option.target.daily, "metric": situation.metric, "lift": detectable}
    if len(option.target.pages) > 1:
        return phrase(
            "The pages are too small or noisy alone. Together, with {daily:,.0f} {metric} a day, they can"
            " show a lift of about {lift:.0%}.",
            **figures,
        )
    return phrase(
        "With {daily:,.0f} {metric} a day, this test alone can show a lift of about {lift:.0%}; a smaller"
        " one still counts toward the rule.",
        **figures,
    )


def _warnings(option: Option, situation: Situation) -> Iterator[Phrase]:
    levels = [member.year_ago for member in option.target.members if member.year_ago]
    before, during = (sum(level[side] for level in levels) for side in (0, 1))
    smaller, larger = sorted((before, during))
    beyond_chance = (larger - smaller) * situation.window_days > 4 * sqrt(larger * situation.window_days)
    if before and larger > SWING * smaller and beyond_chance:
        yield phrase(
            "A seasonal swing may lie ahead: the last time these weeks came round, {metric} here moved by"
            " {move:+.0%}. Expect a wider interval, or wait until it has passed.",
            metric=situation.metric,
            move=during / before - 1,
        )
    if (situation.today - situation.data_ends).days > RECENT_DAYS:
        yield phrase("These figures come from data that ends on {day}.", day=situation.data_ends)
    if option.repeat:
        yield phrase("The same kind of change was made here lately: try a different variant.")
