"""One pass of every job. Each asks the database what is due, so a pass is safe to repeat or to miss."""

import os
from functools import partial

from tracker.app.deliver import deliver_due
from tracker.app.ingest.collect import OnProgress, collect
from tracker.app.live_pages import watch_all
from tracker.app.measure import measure
from tracker.app.project import Project
from tracker.app.report import write_due_reports
from tracker.app.run import Job, Summary, run_jobs
from tracker.app.traffic import watch_traffic
from tracker.config.settings import ScheduleSettings
from tracker.phrases import phrase

_HEARTBEAT_SECONDS = 10


def collect_sources(project: Project, summary: Summary, on_progress: OnProgress | None = None) -> None:
    summary.collected = collect(project, on_progress)
    for each in summary.collected:
        summary.warnings += each.notices
        if each.failure:
            summary.failures.append(each.named(each.failure))


def watch_pages(project: Project, summary: Summary) -> None:
    summary.warnings += watch_all(project).warnings


def remeasure(project: Project, summary: Summary) -> None:
    measured = measure(project)
    summary.measured = [each for each in measured.looked_at if each.id in measured.changed]
    summary.failures += measured.failures
    summary.warnings += [
        phrase("#{id} is overdue. {reason}", id=each.id, reason=each.waiting_for)
        for each in measured.looked_at
        if each.overdue
    ]


def watch_for_falls(project: Project, summary: Summary) -> None:
    summary.warnings += [fall.message for fall in watch_traffic(project)]


def write_reports(project: Project, summary: Summary) -> None:
    summary.reports = write_due_reports(project)


def deliver(project: Project, summary: Summary) -> None:
    delivered = deliver_due(project)
    summary.sent = delivered.sent
    summary.warnings += delivered.warnings
    summary.failures += delivered.failures


def run_once(project: Project, on_progress: OnProgress | None = None) -> Summary:
    jobs: dict[str, Job] = {
        phrase("Collecting"): partial(collect_sources, on_progress=on_progress),
        phrase("Watching live pages"): watch_pages,
        phrase("Measuring"): remeasure,
        phrase("Watching the traffic"): watch_for_falls,
        phrase("Reporting"): write_reports,
        phrase("Delivering"): deliver,
    }
    summary = run_jobs(project, jobs)
    if not (summary.failures or summary.skipped):
        summary.warnings += send_heartbeat(project.config.schedule)
    return summary


def send_heartbeat(schedule: ScheduleSettings) -> list[str]:
    """Returns a warning if it failed."""
    problem = _call_monitor(schedule)
    return (
        [phrase("The heartbeat failed: {problem}. Check the monitor's address.", problem=problem)]
        if problem
        else []
    )


def _call_monitor(schedule: ScheduleSettings) -> str | None:
    """Returns what went wrong. That never holds the address: whoever knows it can silence the monitor."""
    variable = schedule.heartbeat_url_env
    if not (address := os.environ.get(variable) or schedule.heartbeat_url):
        return (
            phrase("{variable} is not set", variable=variable)
            if "heartbeat_url_env" in schedule.model_fields_set
            else None
        )
    import requests

    try:
        with requests.get(address, timeout=_HEARTBEAT_SECONDS, stream=True) as answer:
            return (
                None
                if answer.ok
                else phrase("the monitor answered {status_code}", status_code=answer.status_code)
            )
    except (requests.RequestException, ValueError) as error:
        return phrase("the monitor was not reached ({cause})", cause=type(error).__name__)
