"""The kinds of source there are: what each offers, and how to open it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from importlib.resources import files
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
from tracker.sources.secrets import read_file

SEARCH_METRICS = (CLICKS, IMPRESSIONS, POSITION)

# By name, so that asking what a source offers does not load its libraries.
_CLASSES = {
    "search-console": "tracker.sources.search_console:SearchConsole",
    "yandex-webmaster": "tracker.sources.yandex_webmaster:YandexWebmaster",
    "yandex-metrica": "tracker.sources.yandex_metrica:YandexMetrica",
    "ga4": "tracker.sources.ga4:Ga4",
    "sql": "tracker.sources.sql:Sql",
}
_WHAT_IS_COUNTED = {
    *("kind", "property", "search_type", "host", "counter", "engine", "goals", "key_events"),
    *("revenue", "with_query_string", "with_host", "empty_days_are_zero"),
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
                metrics=tuple(ga4_metrics(settings)),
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
                days_per_fetch=7 if settings.bulk_export else 31,
                lag_days=max(settings.lag_days, 3) if settings.bulk_export else settings.lag_days,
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


def ga4_metrics(settings: Ga4Settings) -> dict[str, str]:
    """GA4's name for each stored metric."""
    events = {name.lower(): f"keyEvents:{name}" for name in settings.key_events}
    revenue = {"revenue": "totalRevenue"} if settings.revenue else {}
    return {"sessions": "sessions", "key_events": "keyEvents", **revenue, **events}


def definition_of(settings: SourceSettings) -> str:
    """A digest of what the source counts. Days that were fetched under another one do not compare."""
    counted = settings.model_dump_json(include=_WHAT_IS_COUNTED, exclude_defaults=True)
    query = query_of(settings).split() if isinstance(settings, SqlSettings) else []
    return sha256(" ".join([counted, *query]).encode()).hexdigest()


def query_of(settings: SqlSettings) -> str:
    if settings.bulk_export:
        shipped = files("tracker.sources").joinpath("bulk_export.sql").read_text(encoding="utf-8")
        return shipped.format(dataset=settings.bulk_export)
    return (
        read_file(settings.query_file, "Check `query_file`.") if settings.query_file else settings.query or ""
    )


@contextmanager
def open_source(settings: SourceSettings) -> Iterator[Source]:
    """Read the source's credentials and hold its connections. No call is made yet."""
    if settings.kind not in _CLASSES:
        raise UsageError("This source is fed by `tracker import`, so there is nothing to fetch.")
    with closing(resolve_name(_CLASSES[settings.kind])(settings)) as source:
        yield source
