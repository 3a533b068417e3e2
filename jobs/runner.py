"""One pass of every job. Each asks the database what is due, so a pass is safe to repeat or to miss."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from time import monotonic

from jobs.heartbeat import send_heartbeat
from tracker.app.deliver import deliver_due
from tracker.app.ingest.collect import Collected, OnProgress, collect
from tracker.app.live_pages import watch_all
from tracker.app.measure import measure_due
from tracker.app.project import SCHEDULER, Project
from tracker.app.report import write_due_reports
from tracker.app.transactions import reading, writing
from tracker.errors import TrackerError
from tracker.hypotheses.models import Hypothesis
from tracker.store.locks import run_lock

_STUCK_AFTER = timedelta(days=2)


@dataclass
class Summary:
    collected: list[Collected] = field(default_factory=list)
    measured: list[Hypothesis] = field(default_factory=list)
    """Those that got a result or a hold in this pass."""
    reports: list[Path] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    skipped: bool = False
    """Another run was already at work."""


Job = Callable[[Project, Summary], None]


def collect_sources(project: Project, summary: Summary, on_progress: OnProgress | None = None) -> None:
    summary.collected = collect(project, on_progress)
    for each in summary.collected:
        summary.warnings += each.notices
        if each.failure:
            summary.failures.append(f"{each.source}: {each.failure}")


def watch_pages(project: Project, summary: Summary) -> None:
    summary.warnings += watch_all(project).warnings


def remeasure(project: Project, summary: Summary) -> None:
    done = measure_due(project)
    summary.measured = [each for each in done.looked_at if each.id in done.changed]
    summary.failures += done.failures
    summary.warnings += [
        f"#{each.id} is overdue. {each.waiting_for}" for each in done.looked_at if each.overdue
    ]


def write_reports(project: Project, summary: Summary) -> None:
    summary.reports = write_due_reports(project)


def deliver(project: Project, summary: Summary) -> None:
    delivered = deliver_due(project)
    summary.sent = delivered.sent
    summary.failures += delivered.failures


def run_once(project: Project, on_progress: OnProgress | None = None) -> Summary:
    jobs: dict[str, Job] = {
        "Collecting": partial(collect_sources, on_progress=on_progress),
        "Watching live pages": watch_pages,
        "Measuring": remeasure,
        "Reporting": write_reports,
        "Delivering": deliver,
    }
    jobs["Recording the run"] = partial(_record, started=monotonic())  # Last, to see what the others did.
    project, summary = project.acting_as(SCHEDULER), Summary()
    project.database.bring_up_to_date()  # One that cannot be opened is one failure, not one for each job.
    with run_lock(project.database) as alone:
        if not alone:
            return _skipped(project)
        for name, job in jobs.items():
            if failure := _attempt(job, project, summary):
                summary.failures.append(f"{name} failed: {failure}")
    if not summary.failures:
        summary.warnings += send_heartbeat(project.config.schedule)
    return summary


def _attempt(job: Job, project: Project, summary: Summary) -> str | None:
    try:
        job(project, summary)
    except (TrackerError, OSError) as error:
        return str(error)
    except Exception as error:
        # A bug. Its text is left out, because nothing vouches that it holds no secret.
        return f"an unexpected {type(error).__name__}. Report this."
    return None


def _record(project: Project, summary: Summary, started: float) -> None:
    with writing(project) as tx:
        tx.remember("last_run", tx.now.isoformat())
        tx.log(
            "run",
            f"Measured: {len(summary.measured)}. Failures: {len(summary.failures)}.",
            seconds=round(monotonic() - started, 3),
            api_calls=sum(each.calls for each in summary.collected),
            failures=summary.failures,
        )


def _skipped(project: Project) -> Summary:
    summary = Summary(skipped=True)
    with reading(project) as tx:
        last = tx.fact("last_run")
    if last and project.now() - datetime.fromisoformat(last) > _STUCK_AFTER:
        summary.warnings.append(
            f"Another run is at work, and none has finished since {last[:10]}. If it is stuck, stop it."
        )
    return summary
