"""One hypothesis on a page of its own."""

from dataclasses import dataclass
from datetime import date

from tracker.days import Span
from tracker.hypotheses.catalog import hypothesis_row, list_hypotheses
from tracker.hypotheses.records import Hypothesis, Status
from tracker.learning.ledger import list_rules
from tracker.phrases import Phrase, phrase
from tracker.reports.cards import outcome_card, what_changed
from tracker.reports.document import Card, Document, Section
from tracker.reports.opening import name
from tracker.reports.outcomes import outcomes_of
from tracker.reports.outline import HOW_TO_READ, SIMULATED, with_site
from tracker.reports.record import Outcome
from tracker.store.journal import Entry, entries
from tracker.store.site import site_for
from tracker.store.work import Work


@dataclass(frozen=True)
class Case:
    hypothesis: Hypothesis
    outcomes: list[Outcome]
    notes: list[Entry]
    site: str | None
    simulated: bool


def build_case(work: Work, hypothesis_id: int) -> Case:
    hypothesis_row(work, hypothesis_id)
    everything = list_hypotheses(work)
    hypothesis = next(each for each in everything if each.id == hypothesis_id)
    return Case(
        hypothesis,
        outcomes_of(work, [hypothesis], everything, list_rules(work), Span(date.min, date.max)),
        entries(work, hypothesis=hypothesis_id, actions=["note", "live", "overridden"]),
        site_for(work).host,
        work.config.simulated_today is not None,
    )


def case_outline(case: Case) -> Document:
    test = case.hypothesis
    cards = [outcome_card(each, f"outcome-{place}") for place, each in enumerate(case.outcomes, 1)]
    cards += [
        Card(
            title=name(test),
            badge=phrase("held"),
            tone="warning",
            paragraphs=[hold.message],
            details=what_changed(test),
        )
        for hold in test.holds
    ]
    pending = Card(title=name(test), paragraphs=[_state(test)], details=what_changed(test))
    sections = [Section(title=phrase("Outcome"), anchor="outcomes", cards=cards or [pending])]
    if case.notes:
        notes = [
            Card(title=phrase("{who}, {day}", who=note.who, day=note.day), paragraphs=[note.message])
            for note in case.notes
        ]
        sections.append(Section(title=phrase("Notes"), anchor="notes", cards=notes))
    return Document(
        title=phrase("SEO test {id}", id=test.id),
        subtitle=with_site(
            phrase("Recorded by {who} on {day}", who=test.author, day=test.added_on), case.site
        ),
        notice=SIMULATED if case.simulated else None,
        opening=(),
        sections=sections,
        footnote=HOW_TO_READ if case.outcomes else None,
    )


def _state(test: Hypothesis) -> Phrase:
    if test.status == Status.CANCELLED:
        return phrase("It was cancelled on {day}.", day=test.cancelled_on)
    if test.status == Status.PLANNED:
        return phrase("It is planned, and its window has not begun.")
    return test.waiting_for or phrase(
        "There is no verdict until the data reaches {day}, the last day of its window.", day=test.remeasure_on
    )
