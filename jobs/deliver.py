"""The job that sends alerts and weekly reports."""

from jobs.summary import Summary
from tracker.app.delivering import deliver_due
from tracker.app.project import Project


def deliver(project: Project, summary: Summary) -> None:
    delivered = deliver_due(project)
    summary.sent = delivered.sent
    summary.failures += delivered.failures
