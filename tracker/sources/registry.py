"""The kinds of source that are fetched. Each is named, not imported, so a project loads only its own."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from tracker.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from tracker.sources.base import FetchedSettings

KINDS = {
    "search-console": "tracker.sources.google.search_console:SearchConsoleSettings",
    "yandex-metrica": "tracker.sources.yandex.metrica:MetricaSettings",
    "yandex-webmaster": "tracker.sources.yandex.webmaster:WebmasterSettings",
    "ga4": "tracker.sources.google.ga4:Ga4Settings",
    "sql": "tracker.sources.sql.source:SqlSettings",
}


def settings_class(kind: str) -> type["FetchedSettings"]:
    found: type[FetchedSettings] = resolve_name(KINDS[kind])
    return found


def kind_named(typed: str) -> str:
    for kind in KINDS:
        if typed.lower() in (kind, settings_class(kind).setup.nickname):
            return kind
    hint = did_you_mean(typed.lower(), KINDS) or f" Use one of {', '.join(KINDS)}."
    raise UsageError(f"{typed!r} is not a kind of source.{hint}", field="source")
