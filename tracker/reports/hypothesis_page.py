"""One hypothesis on a page of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from tracker.hypotheses.load import hypothesis_row
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, Status, open_alarms
from tracker.learning.rules.history import RuleChange, list_rules
from tracker.learning.rules.models import Rule
from tracker.phrases import Phrase, phrase
from tracker.reports.cards import alarm_card, outcome_card, rule_card, what_changed
from tracker.reports.document import Card, Document, Section
from tracker.reports.models import Outcome, Timeline
from tracker.reports.outcomes import outcomes_of, results_of, timeline_so_far
from tracker.reports.outline import GLOSSARY, SIMULATED, Anchors, with_site
from tracker.reports.wording import name
from tracker.store.journal import Entry, entries
from tracker.store.site import address_of, site_for
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class HypothesisPage:
    hypothesis: Hypothesis
    outcomes: list[Outcome]
    rules: list[Rule]
    """Those that it teaches."""
    so_far: list[Timeline]
    """For each source that has data, and no result yet."""
    notes: list[Entry]
    site: str | None
    address: str | None
    simulated: bool


def build_page(tx: Transaction, hypothesis_id: int) -> HypothesisPage:
    hypothesis_row(tx, hypothesis_id)
    context = MeasureContext(tx)
    hypothesis = next(test for test in context.hypotheses if test.id == hypothesis_id)
    rules = list_rules(tx)
    outcomes = outcomes_of(context, results_of([hypothesis]), context.hypotheses, rules, date.max)
    return HypothesisPage(
        hypothesis,
        outcomes,
        [rule for rule in rules if any(rule.id in outcome.rule_ids for outcome in outcomes)],
        list(_so_far(context, hypothesis)),
        entries(
            tx,
            hypothesis=hypothesis_id,
            actions=["note", "live", "overridden", "amended", "voided", "kept", "superseded"],
        ),
        site_for(tx).host,
        address_of(tx),
        tx.config.simulated_today is not None,
    )


def _so_far(context: MeasureContext, hypothesis: Hypothesis) -> Iterator[Timeline]:
    if isinstance(hypothesis, StartedHypothesis) and not hypothesis.dropped:
        measured = {result.frame.source for result in hypothesis.results}
        frames = (frame for frame in hypothesis.frames if frame.source not in measured)
        yield from filter(None, (timeline_so_far(context, hypothesis, frame) for frame in frames))


def outcome_cards(page: HypothesisPage) -> list[Card]:
    """Each source's result, alarm, hold or days so far. There is at least one."""
    test, anchor, rules = page.hypothesis, Anchors(), {rule.id: rule for rule in page.rules}
    changed = what_changed(test, page.address)
    cards = [outcome_card(each, anchor(test.id), page.address, rules) for each in page.outcomes]
    charts = {timeline.frame.source: timeline for timeline in page.so_far}
    for _, alarm in open_alarms([test]):
        card = alarm_card(test, alarm, charts.pop(alarm.frame.source, None), anchor(test.id), None)
        cards.append(replace(card, details=changed))
    pending = Card(title=name(test), paragraphs=[_state(test)], details=changed)
    held = replace(pending, badge=phrase("held"), tone="warning")
    others = [
        replace(held, paragraphs=[hold.message], plot=charts.pop(hold.frame.source, None))
        for hold in test.holds
    ]
    others += [replace(pending, plot=timeline) for timeline in charts.values()]
    cards += [replace(card, anchor=anchor(test.id)) for card in others]
    return cards or [pending]


def page_outline(page: HypothesisPage) -> Document:
    test = page.hypothesis
    sections = [Section(phrase("Outcome"), "outcomes", cards=outcome_cards(page))]
    if page.rules:
        taught = [rule_card(RuleChange(rule, None), as_news=False) for rule in page.rules]
        sections.append(Section(phrase("Rules"), "rules", cards=taught))
    if page.notes:
        notes = [
            Card(title=phrase("{who}, {day}", who=note.who, day=note.day), paragraphs=[note.message])
            for note in page.notes
        ]
        sections.append(Section(phrase("Notes"), "notes", cards=notes))
    return Document(
        title=phrase("SEO test {id}", id=test.id),
        subtitle=with_site(
            phrase("Recorded by {who} on {day}", who=test.author, day=test.added_on), page.site
        ),
        notice=SIMULATED if page.simulated else None,
        opening=(),
        sections=sections,
        glossary=GLOSSARY if page.outcomes else (),
    )


def _state(test: Hypothesis) -> Phrase:
    if test.status == Status.VOID:
        return phrase("It was voided on {day}: the record was never true.", day=test.voided_on)
    if test.status == Status.CANCELLED:
        return phrase("It was cancelled on {day}.", day=test.cancelled_on)
    if test.status == Status.PLANNED:
        return phrase("It is planned, and its window has not begun.")
    if test.status == Status.WAITING and not test.waiting_for:
        return phrase("Its window closed on {day}, and it has not been measured yet.", day=test.remeasure_on)
    return test.waiting_for or phrase(
        "There is no verdict until the data reaches {day}, the last day of its window.", day=test.remeasure_on
    )
