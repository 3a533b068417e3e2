"""A scheduled run: one at a time, every job in spite of any failure, and a record of how it went."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from time import monotonic

from tracker.app.ingest.fetch import Collected
from tracker.app.project import SCHEDULER, Project
from tracker.app.transactions import reading, reads, writing
from tracker.errors import TrackerError
from tracker.hypotheses.models import Hypothesis
from tracker.phrases import Private, phrase
from tracker.store.locks import run_lock
from tracker.store.memory import forget_all
from tracker.store.transaction import Transaction

_LAST_RUN = "last_run"
_STUCK_AFTER = timedelta(days=2)


@dataclass
class Summary:
    collected: list[Collected] = field(default_factory=list)
    measured: list[Hypothesis] = field(default_factory=list)
    """Those that got a result, a hold or an alarm in this pass."""
    reports: list[Path] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    skipped: bool = False
    """Another run was already at work."""


Job = Callable[[Project, Summary], None]


def run_jobs(project: Project, jobs: Mapping[str, Job]) -> Summary:
    jobs = {**jobs, phrase("Recording the run"): partial(_record, started=monotonic())}
    project, summary = project.acting_as(SCHEDULER), Summary()
    project.database.bring_up_to_date()  # One that cannot be opened is one failure, not one for each job.
    with run_lock(project.database) as alone:
        if not alone:
            return _skipped(project)
        for name, job in jobs.items():
            try:
                job(project, summary)
            except (TrackerError, OSError) as error:
                cause = Private(str(error), error.strerror or "") if isinstance(error, OSError) else error
                summary.failures.append(phrase("{job} failed: {cause}", job=name, cause=cause))
            except Exception as error:
                # A bug. Its text is left out, because nothing vouches that it holds no secret.
                summary.failures.append(
                    phrase(
                        "{job} failed: an unexpected {cause}. Report this.",
                        job=name,
                        cause=type(error).__name__,
                    )
                )
    forget_all()  # A daemon would hold it idle until tomorrow, when it is outdated.
    return summary


def last_run(tx: Transaction) -> datetime | None:
    at = tx.fact(_LAST_RUN)
    return datetime.fromisoformat(at) if at else None


@reads
def time_of_last_run(tx: Transaction) -> datetime | None:
    return (last := last_run(tx)) and last.astimezone(tx.config.zone)


def _record(project: Project, summary: Summary, started: float) -> None:
    with writing(project) as tx:
        tx.remember(_LAST_RUN, tx.now.isoformat())
        tx.log(
            "run",
            phrase(
                "Measured: {measured}. Failures: {failures}.",
                measured=len(summary.measured),
                failures=len(summary.failures),
            ),
            seconds=round(monotonic() - started, 3),
            api_calls=sum(source.calls for source in summary.collected),
            failures=summary.failures,
        )


def _skipped(project: Project) -> Summary:
    summary = Summary(skipped=True)
    with reading(project) as tx:
        last = last_run(tx)
    if last and project.now() - last > _STUCK_AFTER:
        summary.warnings.append(
            phrase(
                "Another run is at work, and none has finished since {day}. If it is stuck, stop it.",
                day=last.date(),
            )
        )
    return summary
