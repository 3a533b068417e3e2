"""The job that measures closed windows."""

from jobs.summary import Summary
from tracker.app.measuring import measure_due
from tracker.app.project import Project


def remeasure(project: Project, summary: Summary) -> None:
    done = measure_due(project)
    summary.measured = [each for each in done.looked_at if each.id in done.changed]
    summary.failures += done.failures
    summary.warnings += [
        f"#{each.id} is overdue. {each.waiting_for}" for each in done.looked_at if each.overdue
    ]
