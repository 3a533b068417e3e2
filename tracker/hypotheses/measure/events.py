"""What happened in the world: search updates, breaks in Search Console's data, and public holidays."""

from collections.abc import Iterable
from datetime import date

from tracker.days import Span
from tracker.hypotheses.results import Finding
from tracker.phrases import phrase
from tracker.sources.search_events import SearchEvent, merge_events, shipped_events
from tracker.store.json_columns import decode, encode
from tracker.store.transaction import Transaction

_FROM_FEED = "search_events"


def search_events(tx: Transaction) -> list[SearchEvent]:
    return merge_events(shipped_events(), _from_feed(tx))


def remember_events(tx: Transaction, events: Iterable[SearchEvent]) -> None:
    """The feed holds only the latest few, so they are kept."""
    tx.remember(_FROM_FEED, [encode(event) for event in merge_events(_from_feed(tx), events)])


def unknown_country(country: str | None) -> list[Finding]:
    """Checked here, not with the config, because loading the calendars would slow every command."""
    if country is None:
        return []
    from holidays.registry import COUNTRIES

    if any(country in names for names in COUNTRIES.values()):
        return []
    message = phrase("No holidays are known for {country}. Check `country` in the config.", country=country)
    return [Finding("unknown_country", message)]


def working_days_off(country: str, days: Span) -> list[date]:
    import holidays

    calendar = holidays.country_holidays(country)
    return [day for day in days if day in calendar and day.weekday() not in calendar.weekend]


def _from_feed(tx: Transaction) -> list[SearchEvent]:
    return [decode(SearchEvent, stored) for stored in tx.fact(_FROM_FEED) or ()]
