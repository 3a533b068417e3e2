"""What each source can count, going by the config and by the data that has arrived."""

import re
from dataclasses import dataclass

from tracker.hypotheses.query_filters import ON_STORED_ROWS
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION, RANK, TRAFFIC
from tracker.store.series import source_rows, sources_with_queries, stored_metrics
from tracker.store.transaction import Transaction

IMPORT = "import"  # The source of files that are given no other.

# For imports whose files do not say: a source named yandex is plain enough.
_ENGINE_BY_NAME = {
    "google": re.compile(r"google(?!.*analytics)|gsc|search.?console", re.IGNORECASE),
    "yandex": re.compile(r"yandex(?!.*metri)|яндекс(?!.*метри)|ywm|webmaster|вебмастер", re.IGNORECASE),
    "bing": re.compile(r"bing", re.IGNORECASE),
}


@dataclass(frozen=True)
class SourceInfo:
    name: str
    engine: str | None
    """The one search engine whose visitors it sees, or None."""
    metrics: tuple[str, ...]
    money: tuple[str, ...]
    filters: frozenset[str]
    fetched: bool
    """False if it is fed by imported files."""
    has_data: bool

    @property
    def traffic_metric(self) -> str | None:
        return next((metric for metric in TRAFFIC if metric in self.metrics), None)

    @property
    def default_metric(self) -> str | None:
        return self.traffic_metric or next(iter(self.metrics), None)

    def sees_the_same_visitors(self, other: "SourceInfo") -> bool:
        engines = {self._likely_engine, other._likely_engine}
        return None in engines or len(engines) == 1

    @property
    def _likely_engine(self) -> str | None:
        """Unnamed clicks come from some search console, which must not vouch for Yandex or Bing."""
        return self.engine or ("google" if self.name == IMPORT and CLICKS in self.metrics else None)


def source_info(tx: Transaction) -> dict[str, SourceInfo]:
    """Sources with data in their order of arrival, then the rest of the config's."""
    stored, rows = stored_metrics(tx), source_rows(tx)
    found, with_queries = {}, sources_with_queries(tx)
    for name in dict.fromkeys((*stored, *tx.config.sources)):
        settings = tx.config.sources.get(name)
        traits = settings.traits() if settings else None
        fetched = name in tx.config.fetched_sources
        engine = (traits and traits.engine) or (rows[name].engine if name in rows else None)
        metrics = dict.fromkeys((*(traits.metrics if traits else ()), *stored.get(name, ())))
        filters = traits.filters if traits else frozenset()
        if CLICKS in metrics and IMPRESSIONS in metrics:
            metrics[CTR] = None
        if name in with_queries or (traits and traits.queries):
            filters |= ON_STORED_ROWS
            metrics |= dict.fromkeys([RANK] if POSITION in metrics else [])
        found[name] = SourceInfo(
            name=name,
            engine=engine or (None if fetched else _engine_named(name)),
            metrics=tuple(metrics),
            money=settings.money if settings else (),
            filters=filters,
            fetched=fetched,
            has_data=name in stored,
        )
    return found


def default_sources(tx: Transaction) -> tuple[str, ...]:
    """The config's choice, else the first source there is. Empty if there is none yet."""
    return tx.config.default_sources or tuple(source_info(tx))[:1]


def _engine_named(source: str) -> str | None:
    return next((engine for engine, names in _ENGINE_BY_NAME.items() if names.match(source)), None)
