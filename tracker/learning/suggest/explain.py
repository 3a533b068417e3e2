"""The next tests to run, each with its reasons and the line that records it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import expm1, sqrt

from tracker.learning.rules.evidence import DETECTABLE
from tracker.learning.rules.models import Rule, name_section
from tracker.learning.suggest.candidates import Candidate
from tracker.learning.suggest.constraints import Situation
from tracker.learning.suggest.opportunities import RECENT_DAYS
from tracker.learning.suggest.ranking import Option, rank
from tracker.phrases import Phrase, phrase

SWING = 1.3
DAYS_A_MONTH = 30
NAMED_REASONS = 3
LEAST_EXPECTED = 0.01


@dataclass(frozen=True)
class Suggestion:
    """``expected_gain`` is in the metric's units over 30 days. ``command`` is quoted for a POSIX shell.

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
    detectable_lift: float
    reasons: tuple[Phrase, ...]
    warnings: tuple[Phrase, ...]
    rule_ids: tuple[int, ...]
    command: str


def best_tests(
    candidates: Sequence[Candidate],
    rules: Sequence[Rule],
    situation: Situation,
    limit: int,
    more_words: Sequence[str] = (),
) -> list[Suggestion]:
    """The best tests first. ``more_words`` end each command, such as a source that is not the default."""
    best = islice(rank(candidates, rules, situation), limit)
    return [_suggestion(option, situation, more_words) for option in best]


def _suggestion(option: Option, situation: Situation, more_words: Sequence[str]) -> Suggestion:
    target, tag = option.target, option.belief.tag
    lift, detectable = expm1(option.expected), expm1(DETECTABLE * target.log_se)
    words = ["tracker", "add", *(word for page in target.pages for word in ("--page", page))]
    words += ["--change", option.change, *(("--tag", tag) if tag else ())]
    words += ["--window", f"{situation.window_days}d", *more_words]
    if option.belief.rules and lift >= LEAST_EXPECTED:  # Lets `tracker learning` score the rules' forecasts.
        words += ["--expect", f"{lift:.0%}"]
    return Suggestion(
        pages=target.pages,
        change=option.change,
        tag=tag,
        section=target.section,
        metric=situation.metric,
        window_days=situation.window_days,
        expected_lift=lift,
        expected_gain=lift * target.daily * DAYS_A_MONTH,
        guessed=not any(rule.applies(target.section, situation.today.month) for rule in option.belief.rules),
        detectable_lift=detectable,
        reasons=(*_reasons(option, situation), _size(option, situation, detectable)),
        warnings=tuple(_warnings(option, situation)),
        rule_ids=tuple(rule.id for rule in option.belief.rules),
        command=shlex.join(words),
    )


def _reasons(option: Option, situation: Situation) -> Iterator[Phrase]:
    target, rules = option.target, option.belief.rules
    if target.hope(option.change):
        yield from (each.opportunity.reason for each in target.members[:NAMED_REASONS] if each.opportunity)
    yield from (rule.advice(target.section, situation.today.month) for rule in rules[:NAMED_REASONS])
    if not any(rule.covers(target.section) for rule in rules):
        yield phrase(
            "Nothing is known yet about {change} changes {where}, so this test explores.",
            change=option.change,
            where=name_section(target.section),
        )


def _size(option: Option, situation: Situation, detectable: float) -> Phrase:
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
    levels = [each.year_ago for each in option.target.members if each.year_ago]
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
