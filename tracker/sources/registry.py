"""The kinds of source there are: what each offers, and how to open it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pkgutil import resolve_name

from tracker.config.sources import (
    Ga4Settings,
    ImportSettings,
    SearchConsoleSettings,
    SourceSettings,
    SqlSettings,
    YandexMetricaSettings,
    YandexWebmasterSettings,
)
from tracker.errors import UsageError
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.sources.base import Source, Traits

SEARCH_METRICS = (CLICKS, IMPRESSIONS, POSITION)

# By name, so that asking what a source offers does not load its libraries.
_CLASSES = {
    "search-console": "tracker.sources.search_console:SearchConsole",
    "yandex-webmaster": "tracker.sources.yandex_webmaster:YandexWebmaster",
    "yandex-metrica": "tracker.sources.yandex_metrica:YandexMetrica",
    "ga4": "tracker.sources.ga4:Ga4",
    "sql": "tracker.sources.sql:Sql",
}


def traits_of(settings: SourceSettings) -> Traits:
    match settings:
        case SearchConsoleSettings():
            return Traits(
                engine="google",
                metrics=SEARCH_METRICS,
                history_days=settings.history_days,
                days_per_fetch=14,
                lag_days=3,
                filters=frozenset({"query", "device", "country"}),
            )
        case YandexWebmasterSettings():
            return Traits(
                engine="yandex",
                metrics=SEARCH_METRICS,
                history_days=21,  # Its 14 days, and room for the lag with which they appear.
                days_per_fetch=21,
                lag_days=2,
                revised_days=3,
                kept_days=14,
                filters=frozenset({"query", "device"}),
            )
        case YandexMetricaSettings():
            return Traits(
                engine=settings.engine,
                metrics=("visits", *settings.goals),
                history_days=settings.history_days,
                days_per_fetch=31,
                lag_days=2,  # By then a day is over in every time zone.
                revised_days=3,
                filters=frozenset({"device"}),
            )
        case Ga4Settings():
            return Traits(
                engine=settings.engine,
                metrics=("sessions", "key_events", "revenue", *map(str.lower, settings.key_events)),
                history_days=settings.history_days,
                days_per_fetch=31,
                lag_days=3,  # Its figures move for 48 hours, and nothing marks a day as final.
                revised_days=3,
                filters=frozenset({"device"}),
            )
        case SqlSettings():
            return Traits(
                engine="google" if settings.bulk_export else settings.engine,
                metrics=SEARCH_METRICS if settings.bulk_export else (),
                history_days=settings.history_days,
                days_per_fetch=31,
                lag_days=settings.lag_days,
                revised_days=settings.revised_days,
                empty_days_are_zero=settings.empty_days_are_zero,
            )
        case ImportSettings():
            return Traits(
                engine=settings.engine,
                metrics=(),
                history_days=0,
                days_per_fetch=0,
                lag_days=0,
                empty_days_are_zero=settings.empty_days_are_zero,
            )


@contextmanager
def open_source(settings: SourceSettings) -> Iterator[Source]:
    """Read the source's credentials and hold its connections. No call is made yet."""
    if settings.kind not in _CLASSES:
        raise UsageError("This source is fed by `tracker import`, so there is nothing to fetch.")
    with closing(resolve_name(_CLASSES[settings.kind])(settings)) as source:
        yield source
