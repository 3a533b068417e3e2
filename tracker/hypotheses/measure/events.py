"""What happened in the world on a test's days: search updates, data breaks, holidays, the user's events."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from tracker.days import Span
from tracker.hypotheses.models import Finding, Frame, Hypothesis
from tracker.hypotheses.wording import metric_name
from tracker.metrics import CTR, IMPRESSIONS, POSITION
from tracker.pages import SITE, matches
from tracker.phrases import counted, phrase
from tracker.sources.events import BREAKS, SearchEvent, merge_events, shipped_events
from tracker.store.json_columns import decode, encode
from tracker.store.transaction import Transaction

_FROM_FEED = "search_events"
_HOLIDAY_IMBALANCE = 0.045  # One day in three weeks.


def search_events(tx: Transaction) -> list[SearchEvent]:
    return merge_events(shipped_events(), _from_feed(tx))


def remember_events(tx: Transaction, events: Iterable[SearchEvent]) -> None:
    """The feed holds only the latest few, so they are kept."""
    tx.remember(_FROM_FEED, [encode(event) for event in merge_events(_from_feed(tx), events)])


def search_caveats(events: Sequence[SearchEvent], frame: Frame, engine: str | None) -> Iterator[Finding]:
    assert frame.baseline
    assert frame.window
    if engine not in (None, "google"):
        message = phrase(
            "Updates of {engine} are not tracked, so one may have fallen in this window.",
            engine=engine.title(),
        )
        yield Finding("updates_not_tracked", message)
        return
    breaks = [event for event in events if event.kind in BREAKS and event.touches(frame.compared)]
    if breaks and frame.metric in (IMPRESSIONS, CTR, POSITION):
        message = phrase(
            "Search Console changed how it counts {metric} between the baseline and the window: {events}.",
            metric=metric_name(frame.metric),
            events=[phrase("{name} ({days})", name=event.name, days=event.days) for event in breaks],
        )
        yield Finding("data_break", message)
    since_change = Span(frame.baseline.last, frame.window.last)
    if updates := [event for event in events if event.kind not in BREAKS and event.touches(since_change)]:
        message = phrase(
            "Google was changing its results during the test: {events}; controls absorb only what that did "
            "to the whole site.",
            events=[phrase("{name} ({days})", name=event.name, days=event.days) for event in updates],
        )
        yield Finding("search_update", message)


def site_events(tx: Transaction, hypothesis: Hypothesis, frame: Frame) -> Iterator[Finding]:
    events = [
        phrase("{name} ({days})", name=event.name, days=event.days)
        for event in tx.config.events
        if event.days.overlaps(frame.compared)
        and any(page == SITE or matches(page, event.pages) for page in hypothesis.touched_pages)
    ]
    if events:
        yield Finding(
            "site_event", phrase("Events of yours fell on the days compared: {events}.", events=events)
        )


def holidays_in(country: str | None, frame: Frame) -> Iterator[Finding]:
    """Only when the window and the baseline have unlike shares of them."""
    assert frame.baseline
    assert frame.window
    if country is None or unknown_country(country):
        return
    inside, before = (_working_days_off(country, days) for days in (frame.window, frame.baseline))
    if abs(len(inside) / len(frame.window) - len(before) / len(frame.baseline)) >= _HOLIDAY_IMBALANCE:
        message = counted(
            "The window had {n} public holiday of {country} and the baseline had {before} ({days}).",
            "The window had {n} public holidays of {country} and the baseline had {before} ({days}).",
            len(inside),
            country=country,
            before=len(before),
            days=[*before, *inside],
        )
        yield Finding("holiday", message)


def unknown_country(country: str | None) -> list[Finding]:
    """Checked here, not with the config, because loading the calendars would slow every command."""
    if country is None:
        return []
    from holidays.registry import COUNTRIES

    if any(country in names for names in COUNTRIES.values()):
        return []
    message = phrase("No holidays are known for {country}. Check `country` in the config.", country=country)
    return [Finding("unknown_country", message)]


def _working_days_off(country: str, days: Span) -> list[date]:
    import holidays

    calendar = holidays.country_holidays(country)
    return [day for day in days if day in calendar and day.weekday() not in calendar.weekend]


def _from_feed(tx: Transaction) -> list[SearchEvent]:
    return [decode(SearchEvent, stored) for stored in tx.fact(_FROM_FEED) or ()]
