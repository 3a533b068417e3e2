"""The job that looks at the live pages."""

from jobs.summary import Summary
from tracker.app.project import Project
from tracker.app.watching import watch_all


def watch_pages(project: Project, summary: Summary) -> None:
    summary.warnings += watch_all(project).warnings
