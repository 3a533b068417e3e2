"""The job that fetches new days."""

from jobs.summary import Summary
from tracker.app.collecting import OnProgress, collect
from tracker.app.project import Project


def collect_sources(project: Project, summary: Summary, on_progress: OnProgress | None = None) -> None:
    summary.collected = collect(project, on_progress)
    for each in summary.collected:
        summary.warnings += each.notices
        if each.failure:
            summary.failures.append(f"{each.source}: {each.failure}")
