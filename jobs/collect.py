"""The job that fetches new days."""

from jobs.summary import Summary
from tracker.app.collecting import OnProgress, collect
from tracker.app.project import Project


def collect_sources(project: Project, summary: Summary, on_progress: OnProgress | None = None) -> None:
    summary.collected = collect(project, on_progress)
    summary.failures += [f"{each.source}: {each.failure}" for each in summary.collected if each.failure]
    summary.warnings += [f"{each.source}: {each.paused}" for each in summary.collected if each.paused]
