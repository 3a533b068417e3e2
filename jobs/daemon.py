"""The same pass as cron's, under APScheduler."""

import signal
from collections.abc import Callable
from datetime import UTC, datetime
from threading import Event

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger

from jobs.runner import run_once
from jobs.summary import Summary
from tracker.app.project import Project
from tracker.config.settings import Config
from tracker.errors import TrackerError


def trigger_for(config: Config) -> CronTrigger:
    at, hours = config.schedule.at, ",".join(map(str, config.schedule.hours))
    return CronTrigger(hour=hours, minute=at.minute, second=at.second, timezone=config.zone)


def serve(project: Project, report: Callable[[Summary], None]) -> None:
    """Until SIGTERM or Ctrl-C. The first pass starts at once, to make up for any that were missed."""

    def one_pass() -> None:
        try:
            report(run_once(Project.open(project.config.file)))  # The config may have been edited since.
        except TrackerError as error:
            report(Summary(failures=[str(error)]))

    stopped = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    scheduler = BackgroundScheduler(timezone=project.config.zone)
    # Without a limit on lateness, a pass that a sleeping laptop missed runs when it wakes.
    scheduler.add_job(
        one_pass, trigger_for(project.config), next_run_time=datetime.now(UTC), misfire_grace_time=None
    )
    scheduler.start()
    while not stopped.wait(60):
        scheduler.wakeup()  # Its own timer stands still while the machine sleeps.
    scheduler.shutdown()
