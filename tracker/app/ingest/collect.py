"""Collect from every source, and keep the record of which ones work."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date, timedelta

from tracker.app.ingest.fetch import Collected as Collected, Fetcher, OnProgress as OnProgress
from tracker.app.ingest.health import source_health
from tracker.app.ingest.search_updates import refresh_updates
from tracker.app.measure import revised_tests
from tracker.app.project import Project
from tracker.app.transactions import Writing, in_parts, reading, writing
from tracker.config.settings import Config
from tracker.errors import QuotaError, SourceError, TrackerError, UsageError, did_you_mean
from tracker.next_steps import Field, Step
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
            f"{Field('since', since)} is in the future. Give a day that has passed.", field="since"
        )
    names = fetched_sources(project.config, sources)
    with in_parts(project) as writing_part:
        collected = [_collect(project, writing_part, name, since, on_progress) for name in names]
    for source in collected:
        source.warnings += revised_tests(project, source.source)[1]
    refresh_updates(project)
    return collected


def fetched_sources(config: Config, chosen: Sequence[str] = ()) -> list[str]:
    """The sources that are fetched rather than imported: all of them, or the chosen ones."""
    names = list(config.fetched_sources)
    for name in chosen:
        if name not in names:
            hint = (
                did_you_mean(name, names)
                or f" `{Step('sources')}` lists them, and `{Step('init')}` adds one."
            )
            raise UsageError(f"The config has no source {name!r} to fetch from.{hint}", field="source")
    return list(dict.fromkeys(chosen)) or names


def _collect(
    project: Project, writing_part: Writing, name: str, since: date | None, on_progress: OnProgress | None
) -> Collected:
    collected = Collected(name)
    with reading(project) as tx:
        [before] = source_health(tx, name)
    try:
        with closing(project.config.fetched_sources[name].open()) as source:
            try:
                Fetcher(project, writing_part, source, collected).fetch(since, on_progress)
            finally:
                collected.calls = source.calls
    except QuotaError as error:
        collected.paused = str(error)
    except SourceError as error:
        collected.failure = str(error)
    except TrackerError:
        raise  # The project's own database failed, which is no fault of the source.
    except Exception as error:  # Its text is left out, because nothing vouches that it holds no secret.
        collected.failure = (
            f"It sent something that the tracker cannot handle ({type(error).__name__}). Report this."
        )
    with writing(project) as tx:
        _record_state(tx, collected)
        _warn(tx, collected, before.last_day)
    return collected


def _record_state(tx: Transaction, collected: Collected) -> None:
    row = ensure_source(tx, collected.source)
    if collected.failure:
        if row.failing_since is None:
            tx.log("source_failing", f"{collected.source}: {collected.failure}", source=collected.source)
        row.failure, row.failing_since = collected.failure, row.failing_since or tx.now
    elif collected.days or not collected.paused:
        if row.failing_since:
            tx.log("source_recovered", f"{collected.source} works again.", source=collected.source)
        row.failure, row.failing_since, row.collected_at = None, None, tx.now


def _warn(tx: Transaction, collected: Collected, last_held: date | None) -> None:
    [health] = source_health(tx, collected.source)
    if not (collected.failure or collected.paused):
        collected.warnings += filter(None, [health.problem])
    elif health.days_at_risk:
        collected.warnings.append(f"{collected.source}: {health.days_at_risk}")
    kept = tx.config.sources[collected.source].traits().kept_days
    for gap in health.gaps:
        if kept and last_held and gap.first > last_held and gap.last < tx.today - timedelta(kept):
            collected.tell(tx, "days_lost", f"It keeps only {kept} days, and {gap} had gone before this run.")
