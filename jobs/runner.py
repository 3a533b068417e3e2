"""One pass of every job. Each asks the database what is due, so a pass is safe to repeat or to miss."""

from collections.abc import Callable
from functools import partial

from jobs.collect import collect_sources
from jobs.remeasure import remeasure
from jobs.summary import Summary
from tracker.app.collecting import OnProgress
from tracker.app.project import SCHEDULER, Project
from tracker.errors import TrackerError

Job = Callable[[Project, Summary], None]


def run_once(project: Project, on_progress: OnProgress | None = None) -> Summary:
    jobs: dict[str, Job] = {
        "Collecting": partial(collect_sources, on_progress=on_progress),
        "Measuring": remeasure,
    }
    summary = Summary()
    for name, job in jobs.items():
        try:
            job(project.acting_as(SCHEDULER), summary)
        except (TrackerError, OSError) as error:
            summary.failures.append(f"{name} failed: {error}")
        except (
            Exception
        ) as error:  # A bug. Its text is left out, because nothing vouches that it holds no secret.
            summary.failures.append(f"{name} failed with an unexpected {type(error).__name__}. Report this.")
    return summary
