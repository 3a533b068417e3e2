"""The job that writes last week's report."""

from jobs.summary import Summary
from tracker.app.project import Project
from tracker.app.reporting import write_due_reports


def write_reports(project: Project, summary: Summary) -> None:
    summary.reports = write_due_reports(project)
