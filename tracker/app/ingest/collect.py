"""Collect from every source, and keep the record of which ones work."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Self

from tracker.app.ingest.fetch import Collected as Collected, Fetcher, OnProgress as OnProgress
from tracker.app.ingest.fetch_queries import fetch_queries
from tracker.app.ingest.health import source_health
from tracker.app.ingest.search_updates import refresh_updates
from tracker.app.ingest.sync_state import read_query_state, write_failure, write_query_state
from tracker.app.measure import revised_tests
from tracker.app.project import Project
from tracker.app.transactions import Writing, in_parts, reading, writing
from tracker.config.settings import Config
from tracker.errors import QuotaError, SourceError, TrackerError, UsageError, did_you_mean
from tracker.next_steps import Field, Step
from tracker.phrases import phrase
from tracker.sources.base import QuerySource, Source
from tracker.store.series import ensure_source
from tracker.store.transaction import Transaction


def collect(
    project: Project,
    on_progress: OnProgress | None = None,
    *,
    sources: Sequence[str] = (),
    since: date | None = None,
) -> list[Collected]:
    """Fetch what is owed, and with ``since`` every day from then on. One failure never stops the rest."""
    if since and since > project.today():
        raise UsageError(
            phrase("{field} is in the future. Give a day that has passed.", field=Field("since", since)),
            field="since",
        )
    collected = list(map(Collected, fetched_sources(project.config, sources)))
    with in_parts(project) as writing_part, ExitStack() as connections:
        working = [
            _collect_totals(project, writing_part, connections, each, since, on_progress)
            for each in collected
        ]
        for each, source in zip(collected, working, strict=True):  # Queries are slow, so they come last.
            if isinstance(source, QuerySource):
                _collect_queries(project, writing_part, source, each, on_progress)
    for each in collected:
        each.warnings += revised_tests(project, each.source)[1]
    refresh_updates(project)
    return collected


def fetched_sources(config: Config, chosen: Sequence[str] = ()) -> list[str]:
    """The sources that are fetched rather than imported: all of them, or the chosen ones."""
    names = list(config.fetched_sources)
    for name in chosen:
        if name not in names:
            hint = did_you_mean(
                name,
                names,
                phrase(
                    "`{sources}` lists them, and `{init}` adds one.",
                    sources=Step("sources"),
                    init=Step("init"),
                ),
            )
            raise UsageError(
                phrase("The config has no source {source!r} to fetch from.{hint}", source=name, hint=hint),
                field="source",
            )
    return list(dict.fromkeys(chosen)) or names


def _collect_totals(
    project: Project,
    writing_part: Writing,
    connections: ExitStack,
    collected: Collected,
    since: date | None,
    on_progress: OnProgress | None,
) -> Source | None:
    """Returns the source, still open, if all went well."""
    with reading(project) as tx:
        [before] = source_health(tx, collected.source)
    source = None
    with _Stop() as stop:
        source = connections.enter_context(closing(project.config.fetched_sources[collected.source].open()))
        Fetcher(project, writing_part, source, collected).fetch(since, on_progress)
    collected.failure, collected.paused = stop.failure, stop.paused
    collected.calls = source.calls if source else 0
    with writing(project) as tx:
        _record_state(tx, collected)
        _warn(tx, collected, before.last_day)
    return None if stop.failure or stop.paused else source


def _collect_queries(
    project: Project,
    writing_part: Writing,
    source: QuerySource,
    collected: Collected,
    on_progress: OnProgress | None,
) -> None:
    """The totals are in, so whatever goes wrong here is only a warning."""
    with _Stop() as stop:
        fetch_queries(project, writing_part, source, collected, on_progress)
    collected.calls = source.calls
    with writing_part() as tx:
        state, name = read_query_state(tx, collected.source), collected.source
        if trouble := stop.failure or stop.paused:
            collected.warnings.append(
                phrase(
                    "{source}: Its totals are stored, but not all its queries. {trouble}",
                    source=name,
                    trouble=trouble,
                )
            )
        if stop.failure and not state.failure:
            tx.log("queries_failing", collected.warnings[-1], source=name)
        write_query_state(tx, name, replace(state, failure=stop.failure, owed_days=collected.query_days_left))


@dataclass
class _Stop:
    """Catches what stops a source, and keeps its message."""

    failure: str | None = None
    paused: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, QuotaError):
            self.paused = error.message
        elif isinstance(error, SourceError):
            self.failure = error.message
        elif isinstance(error, TrackerError):
            return False  # The project's own database failed, which is no fault of the source.
        elif isinstance(error, Exception):  # Its text is left out: nothing vouches that it holds no secret.
            self.failure = phrase(
                "It sent something that the tracker cannot handle ({cause}). Report this.",
                cause=type(error).__name__,
            )
        return isinstance(error, Exception)


def _record_state(tx: Transaction, collected: Collected) -> None:
    row = ensure_source(tx, collected.source)
    if collected.failure:
        if row.failing_since is None:
            tx.log("source_failing", collected.named(collected.failure), source=collected.source)
        write_failure(tx, row, collected.failure)
        row.failing_since = row.failing_since or tx.now
    elif collected.days or not collected.paused:
        if row.failing_since:
            tx.log(
                "source_recovered",
                phrase("{source} works again.", source=collected.source),
                source=collected.source,
            )
        write_failure(tx, row, None)
        row.failing_since, row.collected_at = None, tx.now


def _warn(tx: Transaction, collected: Collected, last_held: date | None) -> None:
    [health] = source_health(tx, collected.source)
    if not (collected.failure or collected.paused):
        collected.warnings += filter(None, [health.problem])
    elif health.days_at_risk:
        collected.warnings.append(collected.named(health.days_at_risk))
    kept = tx.config.sources[collected.source].traits().kept_days
    for gap in health.gaps:
        if kept and last_held and gap.first > last_held and gap.last < tx.today - timedelta(kept):
            collected.tell(
                tx,
                "days_lost",
                phrase("It keeps only {kept} days, and {gap} had gone before this run.", kept=kept, gap=gap),
            )
