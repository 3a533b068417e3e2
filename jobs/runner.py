"""One pass of every job. Each asks the database what is due, so a pass is safe to repeat or to miss."""

from functools import partial

from jobs.heartbeat import send_heartbeat
from tracker.app.deliver import deliver_due
from tracker.app.ingest.collect import OnProgress, collect
from tracker.app.live_pages import watch_all
from tracker.app.measure import measure
from tracker.app.project import Project
from tracker.app.report import write_due_reports
from tracker.app.run import Job, Summary, run_jobs


def collect_sources(project: Project, summary: Summary, on_progress: OnProgress | None = None) -> None:
    summary.collected = collect(project, on_progress)
    for each in summary.collected:
        summary.warnings += each.notices
        if each.failure:
            summary.failures.append(f"{each.source}: {each.failure}")


def watch_pages(project: Project, summary: Summary) -> None:
    summary.warnings += watch_all(project).warnings


def remeasure(project: Project, summary: Summary) -> None:
    measured = measure(project)
    summary.measured = [each for each in measured.looked_at if each.id in measured.changed]
    summary.failures += measured.failures
    summary.warnings += [
        f"#{each.id} is overdue. {each.waiting_for}" for each in measured.looked_at if each.overdue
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
    summary = run_jobs(project, jobs)
    if not (summary.failures or summary.skipped):
        summary.warnings += send_heartbeat(project.config.schedule)
    return summary
