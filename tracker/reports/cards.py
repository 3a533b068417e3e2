"""An outcome, a rule, a suggestion and a stalled test, each as a card."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tracker.hypotheses.frames import BeforeAfter, Frame
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.results import Alarm, Result, Verdict
from tracker.hypotheses.what_moved import CLEAR, in_a_sentence, outcome_with_rank, what_moved
from tracker.hypotheses.wording import (
    ALARM_ADVICE,
    figure,
    metric_name,
    pages_named,
    revert_or_keep,
    verdict_name,
)
from tracker.learning.months import name_months
from tracker.learning.rules.history import RuleChange
from tracker.learning.rules.models import PooledTest, Rule, RuleStatus, name_section
from tracker.learning.suggest.explain import Suggestion
from tracker.metrics import LOWER_IS_BETTER, POSITION, RANK
from tracker.next_steps import Step
from tracker.phrases import Phrase, phrase
from tracker.reports.document import Card, ForestPlot, KeyFigure
from tracker.reports.models import Decision, OpenTest, Outcome, Timeline
from tracker.reports.wording import anchor_of, interval, name, name_rule, page_links, told_lift

_MOVERS = 3
_LONGEST_COMMAND = 500  # A roll-out's names every page, and would fill the screen.
_TONES = {Verdict.IMPROVED: "good", Verdict.WORSENED: "bad", Verdict.UNMEASURABLE: "warning"}
_SWAYED = phrase("The gain and the lift point different ways, because unusual days sway a total.")
_MINUS_IS_UP = phrase("A smaller position is a higher place in the results, so a minus is a gain.")
_RULE_STATUSES = {
    RuleStatus.OBSERVATION: phrase("observation"),
    RuleStatus.TENTATIVE: phrase("tentative"),
    RuleStatus.CONFIRMED: phrase("confirmed"),
    RuleStatus.CONTESTED: phrase("contested"),
    RuleStatus.RETIRED: phrase("retired"),
}


def local(value: object) -> Phrase:
    """A date, a figure or a list on its own, to be written as the reader's language writes it."""
    return phrase("{value}", value=value)


def gain(gained: float) -> Phrase:
    return phrase("{gained:+,}", gained=round(gained))


def tone_of(verdict: Verdict) -> str:
    return _TONES.get(verdict, "plain")


def outcome_card(outcome: Outcome, anchor: str, address: str | None, rules: Mapping[int, Rule]) -> Card:
    """``rules`` are those that the document has."""
    result, advice = outcome.result, outcome.recommendation.message
    is_swayed = round(result.gained or 0) * (result.lift or 0) < 0
    details = what_changed(outcome, address)
    if taught := [name_rule(rules[each]) for each in outcome.rule_ids if each in rules]:
        details.append((phrase("Evidence for"), local(taught)))
    is_position = result.frame.metric in LOWER_IS_BETTER and result.lift is not None
    said, rank = in_a_sentence(result), result.rank_beside
    in_short = [phrase("In short: {said}.", said=said)] if said else []
    if outcome.left_out and result.lift is not None:
        details.append((phrase("Not counted"), outcome.left_out))
    return Card(
        title=name(outcome),
        anchor=anchor,
        badge=verdict_name(result.verdict),
        tone=tone_of(result.verdict),
        subtitle=phrase(
            "Changed {changed} · window {window} · measured {measured} · source: {source}",
            changed=outcome.changed_on,
            window=result.frame.window,
            measured=result.measured_on,
            source=result.frame.source,
        ),
        figures=list(_figures(result)),
        plot=outcome.timeline,
        paragraphs=[*in_short, outcome.explanation, *[_MINUS_IS_UP] * is_position, *[_SWAYED] * is_swayed],
        details=details,
        lists=list(what_moved(result, _MOVERS)),
        caveats=[caveat.message for caveat in (*result.caveats, *(rank.caveats if rank else ()))],
        recommendation=advice,
        summary=result.reason
        if result.reason and not said
        else phrase("{outcome}. {advice}", outcome=outcome_with_rank(result), advice=advice),
    )


def what_changed(test: Outcome | Hypothesis, address: str | None) -> list[tuple[str, str]]:
    lines = (
        (phrase("Variant"), test.tag),
        (phrase("Before"), test.before),
        (phrase("After"), test.after),
        (phrase("Why"), test.why),
    )
    return [*pages_line(test.pages, address), *((label, text) for label, text in lines if text)]


def pages_line(pages: Sequence[str], address: str | None) -> list[tuple[str, str]]:
    """All of a group. A single page is in the card's title, and is repeated only as a link."""
    links = page_links(pages, address)
    if len(links) > 1:
        return [(phrase("Pages"), local(links))]
    return [(phrase("Page"), links[0])] if links and address else []


def _figures(result: Result) -> Iterator[KeyFigure]:
    metric = metric_name(result.frame.metric)
    if result.lift is not None and result.low is not None and result.high is not None:
        label = phrase("Lift in {metric}", metric=metric)
        yield _lift(label, result.lift, result.low, result.high, result.frame.metric)
    if result.gained is not None and result.expected is not None:
        note = phrase(
            "{metric}, against an expected {expected:,.0f}", metric=metric, expected=result.expected
        )
        yield KeyFigure(phrase("Gained or lost"), gain(result.gained), note)
    if rank := result.rank_beside:
        shown = _lift(phrase("Rank on the same queries"), rank.lift, rank.low, rank.high, RANK)
        yield shown if rank.verdict in CLEAR else replace(shown, value=verdict_name(rank.verdict))
    yield _plain(phrase("Plain before and after"), result.raw, result.frame)
    if result.raw_position:
        yield _plain(phrase("Position before and after"), result.raw_position, Frame(None, POSITION))


def _lift(label: Phrase, lift: float, low: float, high: float, metric: str) -> KeyFigure:
    note = phrase("95% interval {interval}", interval=interval(low, high, metric))
    return KeyFigure(label, told_lift(lift, metric), note)


def _plain(label: Phrase, raw: BeforeAfter, frame: Frame) -> KeyFigure:
    value = phrase("{before} → {after}", before=figure(raw.before, frame), after=figure(raw.after, frame))
    notes = [phrase("not adjusted")]
    days = raw.before.known_days, raw.after.known_days
    if days[0] != days[1]:
        notes.append(phrase("days with data: {before} and {after}", before=days[0], after=days[1]))
    if raw.change is not None:
        per_day, change = days[0] != days[1] and frame.adds_up, told_lift(raw.change, frame.metric)
        notes.insert(0, phrase("{change} a day", change=change) if per_day else local(change))
    return KeyFigure(label, value, local(notes))


def rule_badge(rule: Rule) -> tuple[Phrase, str]:
    """Its status, and the tone of that."""
    status = _RULE_STATUSES[rule.status]
    if rule.harmful:
        return phrase("{status}, harmful", status=status), "bad"
    return status, "good" if rule.strong else "plain"


def rule_card(learned: RuleChange, *, as_news: bool) -> Card:
    rule = learned.rule
    if learned.was is None:
        news = phrase("A new rule")
    elif learned.was == rule.status:
        news = phrase("New evidence, the same status")
    else:
        news = phrase("Its status was: {status}", status=_RULE_STATUSES[learned.was])
    status, tone = rule_badge(rule)
    scope = phrase(
        "{where}; {metric}; source: {source}",
        where=name_section(rule.section),
        metric=metric_name(rule.metric),
        source=rule.source,
    )
    details = [
        (phrase("Scope"), scope),
        (phrase("Season"), name_months(rule.months)),
        (phrase("Tests"), local(list(map(_pooled, rule.tests)))),
        *(
            (phrase("Beside it"), phrase("Rule {id}: {statement}", id=other.id, statement=other.statement))
            for other in rule.beside
        ),
    ]
    return Card(
        title=name_rule(rule),
        anchor=f"rule-{rule.id}",
        badge=status,
        tone=tone,
        subtitle=news if as_news else None,
        plot=_forest_plot(rule),
        paragraphs=[rule.statement],
        details=[(label, text) for label, text in details if text],
        caveats=[caveat.message for caveat in rule.caveats],
        summary=status,
    )


def _pooled(test: PooledTest) -> Phrase:
    return phrase("{label}", label=test.label, link=f"#{anchor_of(test.hypothesis_id)}")


def _forest_plot(rule: Rule) -> ForestPlot | None:
    if rule.lift is None or rule.low is None or rule.high is None:
        return None
    return ForestPlot(rule.tests, rule.lift, rule.low, rule.high, rule.metric)


def alarm_card(
    test: OpenTest | Hypothesis, alarm: Alarm, timeline: Timeline | None, anchor: str, address: str | None
) -> Card:
    return Card(
        title=name(test),
        anchor=anchor,
        details=pages_line(test.pages, address),
        badge=phrase("alarm"),
        tone="bad",
        subtitle=phrase(
            "Raised {day} · window closes {last} · source: {source}",
            day=alarm.day,
            last=test.remeasure_on,
            source=alarm.frame.source,
        ),
        plot=timeline,
        paragraphs=[alarm.message],
        recommendation=ALARM_ADVICE,
        commands=revert_or_keep(test.id),
        summary=alarm.message,
    )


def stalled_card(test: OpenTest, anchor: str, address: str | None, *, held: bool) -> Card:
    unexplained = phrase(
        "It has not been measured. Check that `{step}` is running and data is arriving.", step=Step("run")
    )
    return Card(
        title=name(test),
        anchor=anchor,
        plot=test.timeline,
        details=pages_line(test.pages, address),
        badge=phrase("held") if held else phrase("overdue"),
        tone="warning",
        subtitle=phrase("Its window ends on {day}", day=test.remeasure_on)
        if test.status == Status.RUNNING
        else phrase("Its window closed on {day}", day=test.remeasure_on),
        paragraphs=[test.reason or unexplained],
        summary=test.reason or unexplained,
    )


def decision_card(matter: Decision, number: int, address: str | None) -> Card:
    return Card(
        title=name(matter.outcome) if matter.outcome else _about(matter),
        anchor=f"decision-{number}",
        paragraphs=[matter.message],
        details=pages_line(matter.pages, address),
        commands=list(filter(None, (matter.command, matter.alternative))),
        summary=matter.message,
    )


def _about(matter: Decision) -> Phrase:
    if matter.pages:
        return phrase("A change on {pages}", pages=pages_named(matter.pages))
    if matter.kind.endswith(("lesson", "lessons")):
        return phrase("Lessons")
    return phrase("Rules") if matter.kind == "widening" else phrase("Tests")


def suggestion_card(suggestion: Suggestion, address: str | None) -> Card:
    held_back = page_links(suggestion.controls, address)
    facts = [(page, text) for page in suggestion.pages if (text := suggestion.about(page))]
    return Card(
        title=suggestion.headline,
        paragraphs=(*suggestion.reasons, *suggestion.wording),
        details=[
            *pages_line(suggestion.pages, address),
            *([(phrase("Held back"), local(held_back))] if held_back else ()),
        ],
        lists=[
            (
                phrase("Now"),
                [phrase("{label}: {text}", label=page, text=text) for page, text in facts[:_MOVERS]],
            )
        ]
        if facts
        else (),
        caveats=suggestion.warnings,
        commands=[suggestion.command if len(suggestion.command) <= _LONGEST_COMMAND else Step("suggest")],
    )
