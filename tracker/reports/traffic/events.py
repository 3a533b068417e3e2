"""What is on record for some days: search updates, the user's events and changes, and public holidays."""

from collections.abc import Collection, Iterator
from functools import lru_cache

from tracker.days import Span
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.events import search_events, unknown_country, working_days_off
from tracker.hypotheses.models import Status, started
from tracker.hypotheses.wording import subject
from tracker.pages import SITE, matches
from tracker.phrases import Phrase, phrase
from tracker.reports.traffic.models import Event
from tracker.sources.search_events import BREAKS
from tracker.store.transaction import Transaction


def search_updates(tx: Transaction, engine: str | None, days: Span) -> Iterator[Event]:
    for event in search_events(tx):
        if engine in (None, event.engine) and event.touches(days):
            name, span = phrase("{value}", value=event.name), event.days
            yield Event(
                "data_break" if event.kind in BREAKS else "search_update", name, span.first, span.last
            )


def site_events(tx: Transaction, days: Span, pages: Collection[str] | None) -> Iterator[Event]:
    """Those that touch any of the pages, or all of them."""
    for event in tx.config.events:
        if event.days.overlaps(days) and (pages is None or any(matches(page, event.pages) for page in pages)):
            yield Event("event", phrase("{value}", value=event.name), event.first, event.days.last)
    for test in started(list_hypotheses(tx)):
        if test.changed_on not in days and not (test.reverted_on and test.reverted_on in days):
            continue
        touches = pages is None or SITE in test.pages or not test.touched_pages.isdisjoint(pages)
        if not touches or test.status == Status.VOID or test.follows:
            continue
        name = _name(test.id, test.pages, test.change)
        if test.changed_on in days:
            yield Event("change", name, test.changed_on, test.changed_on, test.id)
        if (day := test.reverted_on) and day in days:
            yield Event("revert", phrase("{test}, reverted", test=name), day, day, test.id)
    if (country := tx.config.country) and not unknown_country(country):
        yield from (
            Event("holiday", phrase("a public holiday"), day, day) for day in working_days_off(country, days)
        )


@lru_cache(maxsize=2048)  # A busy site's home names hundreds.
def _name(number: int, pages: tuple[str, ...], change: str) -> Phrase:
    return phrase("#{id} {subject}", id=number, subject=subject(pages, change))
