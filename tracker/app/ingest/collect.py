"""Collect from every source, and keep the record of which ones work."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date, timedelta

from tracker.app.ingest.fetch import Collected, Fetcher, OnProgress
from tracker.app.ingest.health import source_health
from tracker.app.ingest.search_updates import refresh_updates
from tracker.app.project import Project
from tracker.app.transactions import Writing, in_parts, reading, writing
from tracker.config.settings import Config
from tracker.errors import QuotaError, SourceError, TrackerError, UsageError, did_you_mean
from tracker.store.series import ensure_source
from tracker.store.transaction import Transaction

__all__ = ["Collected", "OnProgress", "collect", "fetched_sources"]


def collect(
    project: Project,
    on_progress: OnProgress | None = None,
    *,
    sources: Sequence[str] = (),
    since: date | None = None,
) -> list[Collected]:
    """Fetch what is owed, and with ``since`` every day from then on. One failure never stops the rest."""
    if since and since > project.today():
        raise UsageError(f"--since {since} is in the future. Give a day that has passed.")
    names = fetched_sources(project.config, sources)
    with in_parts(project) as writing_part:
        collected = [_collect(project, writing_part, name, since, on_progress) for name in names]
    refresh_updates(project)
    return collected


def fetched_sources(config: Config, chosen: Sequence[str] = ()) -> list[str]:
    """The sources that are fetched rather than imported: all of them, or the chosen ones."""
    names = list(config.fetched_sources)
    for name in chosen:
        if name not in names:
            hint = did_you_mean(name, names) or " `tracker sources` lists them, and `tracker init` adds one."
            raise UsageError(f"The config has no source {name!r} to fetch from.{hint}")
    return list(dict.fromkeys(chosen)) or names


def _collect(
    project: Project, writing_part: Writing, name: str, since: date | None, on_progress: OnProgress | None
) -> Collected:
    done = Collected(name)
    with reading(project) as tx:
        [before] = source_health(tx, name)
    try:
        with closing(project.config.fetched_sources[name].open()) as source:
            try:
                Fetcher(project, writing_part, source, done).fetch(since, on_progress)
            finally:
                done.calls = source.calls
    except QuotaError as error:
        done.paused = str(error)
    except SourceError as error:
        done.failure = str(error)
    except TrackerError:
        raise  # The project's own database failed, which is no fault of the source.
    except Exception as error:  # Its text is left out, because nothing vouches that it holds no secret.
        done.failure = (
            f"It sent something that the tracker cannot handle ({type(error).__name__}). Report this."
        )
    with writing(project) as tx:
        _record_state(tx, done)
        _warn(tx, done, before.last_day)
    return done


def _record_state(tx: Transaction, done: Collected) -> None:
    row = ensure_source(tx, done.source)
    if done.failure:
        if row.failing_since is None:
            tx.log("source_failing", f"{done.source}: {done.failure}", source=done.source)
        row.failure, row.failing_since = done.failure, row.failing_since or tx.now
    elif done.days or not done.paused:
        if row.failing_since:
            tx.log("source_recovered", f"{done.source} works again.", source=done.source)
        row.failure, row.failing_since, row.collected_at = None, None, tx.now


def _warn(tx: Transaction, done: Collected, last_held: date | None) -> None:
    [health] = source_health(tx, done.source)
    if not (done.failure or done.paused):
        done.warnings += filter(None, [health.problem])
    elif health.days_at_risk:
        done.warnings.append(f"{done.source}: {health.days_at_risk}")
    kept = tx.config.sources[done.source].traits().kept_days
    for gap in health.gaps:
        if kept and last_held and gap.first > last_held and gap.last < tx.today - timedelta(kept):
            done.tell(tx, "days_lost", f"It keeps only {kept} days, and {gap} had gone before this run.")
