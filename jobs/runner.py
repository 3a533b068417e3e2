"""One pass of every job. Each asks the database what is due, so a pass is safe to repeat or to miss."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from time import monotonic

from jobs.collect import collect_sources
from jobs.deliver import deliver
from jobs.heartbeat import send_heartbeat
from jobs.remeasure import remeasure
from jobs.summary import Summary
from jobs.watch import watch_pages
from jobs.weekly_report import write_reports
from tracker.app.collecting import OnProgress
from tracker.app.project import SCHEDULER, Project
from tracker.errors import TrackerError
from tracker.store.locks import run_lock

Job = Callable[[Project, Summary], None]

_STUCK_AFTER = timedelta(days=2)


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
    with project.writing() as work:
        work.remember("last_run", work.now.isoformat())
        work.log(
            "run",
            f"Measured: {len(summary.measured)}. Failures: {len(summary.failures)}.",
            seconds=round(monotonic() - started, 3),
            api_calls=sum(each.calls for each in summary.collected),
            failures=summary.failures,
        )


def _skipped(project: Project) -> Summary:
    summary = Summary(skipped=True)
    with project.reading() as work:
        last = work.fact("last_run")
    if last and project.now() - datetime.fromisoformat(last) > _STUCK_AFTER:
        summary.warnings.append(
            f"Another run is at work, and none has finished since {last[:10]}. If it is stuck, stop it."
        )
    return summary
