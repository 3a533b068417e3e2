"""Fetch the days that each source still owes."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from tracker.app.project import Project
from tracker.app.storing import store_rows
from tracker.days import Span, spans_of
from tracker.errors import QuotaError, SourceError
from tracker.sources.registry import open_source, traits_of
from tracker.store.series import Scope, Series, coverage, ensure_source

OnProgress = Callable[[str, int, int], None]
"""Called with a source's name, the days fetched so far, and the days to fetch."""


@dataclass
class Collected:
    source: str
    days: int = 0
    calls: int = 0
    failure: str | None = None
    paused: str | None = None
    """A spent quota, which is no failure: the next run carries on."""


def collect(project: Project, on_progress: OnProgress | None = None) -> list[Collected]:
    names = [name for name, settings in project.config.sources.items() if settings.kind != "import"]
    return [_collect(project, name, on_progress) for name in names]


def _collect(project: Project, name: str, on_progress: OnProgress | None) -> Collected:
    done, traits = Collected(name), traits_of(project.config.sources[name])
    try:
        with open_source(project.config.sources[name]) as source:
            last = source.last_day(project.today())
            days = _owed(project, name, traits.metrics, traits.history_days, last)
            for span in reversed(spans_of(days, traits.days_per_fetch)):
                rows = source.fetch(span, {})
                with project.writing() as work:
                    store_rows(work, name, rows, fetched=span)
                done.days += len(span)
                if on_progress:
                    on_progress(name, done.days, len(days))
    except QuotaError as error:
        done.paused = str(error)
    except SourceError as error:
        done.failure = str(error)
    with project.writing() as work:
        row = ensure_source(work, name)
        row.failure = done.failure
        row.failing_since = (row.failing_since or work.now) if done.failure else None
        row.collected_at = row.collected_at if done.failure else work.now
    return done


def _owed(
    project: Project, name: str, metrics: tuple[str, ...], history: int, last: date | None
) -> list[date]:
    if last is None:
        return []
    with project.reading() as work:
        held = coverage(work, Series(name, metrics[0])) if metrics else {}
    wanted = Span(project.today() - timedelta(history), last)
    return [day for day in wanted if held.get(day, Scope.EMPTY) == Scope.EMPTY]
