"""The next work, each piece with its reasons and the step that records it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import expm1, sqrt

from tracker.hypotheses.wording import amount, metric_name, percent, subject
from tracker.learning.rules.models import Rule, RuleStatus, name_section
from tracker.learning.suggest.candidates import Candidate
from tracker.learning.suggest.constraints import Situation
from tracker.learning.suggest.opportunities import RECENT_DAYS
from tracker.learning.suggest.options import Action, Option
from tracker.learning.suggest.ranking import rank
from tracker.learning.suggest.sizing import LARGE_LIFT
from tracker.metrics import LOWER_IS_BETTER, RANK
from tracker.next_steps import Step
from tracker.pages import SITE
from tracker.phrases import Phrase, counted, phrase

SWING = 1.3
DAYS_A_MONTH = 30
NAMED_REASONS = 3


@dataclass(frozen=True)
class MainQuery:
    page: str
    query: str
    clicks: float | None
    impressions: float | None
    position: float | None


@dataclass(frozen=True)
class Suggestion:
    """Unless a confirmed rule applies in this section and season, ``expected_lift`` is only ``guessed``.

    ``expected_gain`` is in the source's traffic over 30 days, so it is 0 for a test of rank or CTR.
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
    # The agendas that earlier weekly reports stored have none of the rest.
    action: Action = Action.TEST
    held_back: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    """The pages that a roll-out holds back, and if those are few, others of their section."""
    queries: tuple[MainQuery, ...] = ()
    titles: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    """Each page's description or H1, where that is what is to change."""
    wording: tuple[Phrase, ...] = ()

    @property
    def headline(self) -> Phrase:
        what = subject(self.pages, self.change)
        return {
            Action.TEST: phrase("Test: {subject}", subject=what),
            Action.ROLL_OUT: phrase("Roll out: {subject}", subject=what),
            Action.RETEST: phrase("Retest: {subject}", subject=what),
        }[self.action]

    def about(self, page: str) -> Phrase | None:
        """Its title and main queries, as far as they are known."""
        title, searches = self.titles.get(page), self.searches(page)
        if title and searches:
            return phrase("titled “{title}”, found by {queries}", title=title, queries=searches)
        if searches:
            return phrase("found by {queries}", queries=searches)
        return phrase("titled “{title}”", title=title) if title else None

    def searches(self, page: str) -> list[Phrase]:
        """Its main queries, with their ranks."""
        return [
            phrase("“{query}”", query=each.query)
            if each.position is None
            else phrase("“{query}” (position {position:.1f})", query=each.query, position=each.position)
            for each in self.queries
            if each.page == page
        ]


def best_tests(
    candidates: Sequence[Candidate],
    rules: Sequence[Rule],
    situation: Situation,
    limit: int,
    source: str | None = None,
) -> list[Suggestion]:
    """The best first. Their steps name a ``source`` only if one is given."""
    best = islice(rank(candidates, rules, situation), limit)
    return [_suggestion(option, situation, source) for option in best]


def _suggestion(option: Option, situation: Situation, source: str | None) -> Suggestion:
    target, design, tag = option.target, option.design, option.posterior.tag
    rules = list({rule.id: rule for rule in (option.rule, *option.posterior.rules) if rule}.values())
    detectable = situation.detectable_lift(design)
    is_traffic = design.metric == situation.traffic_metric
    # It is below a rule's own lift: a rule that was chosen for looking good has had some luck.
    mean = option.posterior.mean
    expected = expm1(-mean if design.metric in LOWER_IS_BETTER else mean)
    lift = expected if _is_confirmed(option, situation) else None
    gain = expected * target.daily * DAYS_A_MONTH if is_traffic else 0.0
    step = Step(
        "add",
        change=option.change,
        tag=tag,
        window=f"{design.window_days}d",
        source=source,
        metric=not is_traffic and design.metric,
        expect=lift and f"{lift:.0%}",  # Once recorded, a forecast is scored against the result.
        page=design.pages,
        control=design.controls,
    )
    return Suggestion(
        action=option.action,
        pages=design.pages,
        held_back=option.held_back,
        controls=design.controls,
        change=option.change,
        tag=tag,
        section=target.section,
        metric=design.metric,
        window_days=design.window_days,
        expected_lift=expected,
        expected_gain=gain,
        guessed=lift is None,
        detectable_lift=detectable,
        reasons=(
            *_reasons(option, rules, situation),
            *_worded_forecast(lift, gain, design.metric),
            *_size(option, situation, detectable),
        ),
        warnings=tuple(_warnings(option, situation, detectable)),
        rule_ids=tuple(rule.id for rule in rules),
        command=step,
    )


def _is_confirmed(option: Option, situation: Situation) -> bool:
    return option.posterior.mean > 0 and any(
        rule.status == RuleStatus.CONFIRMED
        and rule.tag == option.posterior.tag
        and rule.applies(option.target.section, situation.today.month)
        for rule in option.posterior.rules
    )


def _worded_forecast(lift: float | None, gain: float, metric: str) -> Iterator[Phrase]:
    if lift and round(gain):
        yield phrase(
            "If the rule holds, expect about {lift}, or {gain} more {metric} a month.",
            lift=percent(lift),
            gain=amount(float(f"{round(gain):.2g}"), metric),
            metric=metric_name(metric),
        )
    elif lift:
        yield phrase(
            "If the rule holds, expect {metric} to improve by about {lift:.0%}.",
            lift=abs(lift),
            metric=metric_name(metric),
        )


def _reasons(option: Option, rules: Sequence[Rule], situation: Situation) -> Iterator[Phrase]:
    target = option.target
    if option.action != Action.ROLL_OUT:
        found = (each.opportunity for each in target.members if each.prior_lift(option.change))
        yield from islice((each.reason for each in found if each), NAMED_REASONS)
    # An observation from another section would be a figure with nothing behind it.
    told = [rule for rule in rules if rule.strong or rule.covers(target.section)]
    yield from (rule.advice(target.section, situation.today.month) for rule in told[:NAMED_REASONS])
    if not told:
        yield phrase(
            "Nothing is known yet about {change} changes {where}, so this test explores.",
            change=option.change,
            where=name_section(target.section),
        )


def _size(option: Option, situation: Situation, detectable: float | None) -> Iterator[Phrase]:
    design = option.design
    if option.held_back:
        yield phrase(
            "Of {pages} pages that lack the change, {held} are held back at random to measure it. Leave "
            "those as they are until the window closes.",
            pages=len(design.pages) + len(option.held_back),
            held=len(option.held_back),
        )
    elif design.metric == situation.metric == RANK:
        yield phrase(
            "This site's clicks are too few to judge by, so the test counts rank on the same queries."
        )
    if detectable is None:
        yield phrase("There is too little recent data to say what this test can detect.")
    else:
        yield counted(
            "Over {n} day, this test can detect a lift in {metric} of about {lift:.0%} or more.",
            "Over {n} days, this test can detect a lift in {metric} of about {lift:.0%} or more.",
            design.window_days,
            metric=metric_name(design.metric),
            lift=detectable,
        )


def _warnings(option: Option, situation: Situation, detectable: float | None) -> Iterator[Phrase]:
    levels = [member.year_ago for member in option.target.members if member.year_ago]
    before, during = (sum(level[side] for level in levels) for side in (0, 1))
    smaller, larger = sorted((before, during))
    beyond_chance = (larger - smaller) * situation.window_days > 4 * sqrt(larger * situation.window_days)
    if detectable and detectable > LARGE_LIFT:
        yield phrase(
            "Few changes do that much, so this test will probably be inconclusive by itself. Its estimate "
            "still counts toward the rule."
        )
    if before and larger > SWING * smaller and beyond_chance:
        yield phrase(
            "A seasonal swing may lie ahead: the last time these weeks came round, {metric} here moved by"
            " {move:+.0%}. Expect a wider interval, or wait until it has passed.",
            metric=metric_name(situation.traffic_metric),
            move=during / before - 1,
        )
    if any(test.open and test.last_touched and SITE in test.pages for test in situation.tests):
        yield phrase("A change to the whole site is still being measured, and this one would overlap it.")
    if (situation.today - situation.data_ends).days > RECENT_DAYS:
        yield phrase("These figures come from data that ends on {day}.", day=situation.data_ends)
