"""The same pass as cron's, at the times that APScheduler gives, until a signal stops it."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from threading import Event

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger

from jobs.runner import run_once
from tracker.app.project import Project
from tracker.app.run import Summary
from tracker.config.settings import Config
from tracker.errors import TrackerError

OnPass = Callable[[Summary, datetime], None]
"""Called with what a pass did, and when the next one starts."""


def trigger_for(config: Config) -> CronTrigger:
    at, hours = config.schedule.at, ",".join(map(str, config.schedule.hours))
    return CronTrigger(hour=hours, minute=at.minute, second=at.second, timezone=config.zone)


def serve(config: Config, stopped: Event, on_pass: OnPass) -> None:
    """The first pass starts at once, to make up for any that were missed.

    The scheduler only says when a pass is due. It runs in this thread, where a signal can interrupt it.
    """
    due = Event()
    scheduler = BackgroundScheduler(timezone=config.zone)
    # With no limit on lateness, a pass that a sleeping laptop missed runs when it wakes.
    alarm = scheduler.add_job(due.set, trigger_for(config), misfire_grace_time=None)
    scheduler.start()
    try:
        while not stopped.is_set():
            due.clear()
            try:
                project = Project.open(config.file)  # The config may have been edited since.
                config = project.config
                summary = run_once(project)
            except (TrackerError, OSError) as error:
                summary = Summary(failures=[str(error)])
            on_pass(summary, alarm.reschedule(trigger_for(config)).next_run_time)
            # The limit is for a clock that is set far back.
            for _ in range((config.schedule.every_hours + 2) * 3600):
                if stopped.is_set() or due.wait(1):
                    break
                scheduler.wakeup()  # Its own timer misses a sleep or a change of the clock.
    finally:
        scheduler.shutdown(wait=False)


@contextmanager
def until_stopped() -> Iterator[Event]:
    """The event is for loops to check, because Python drops an interrupt that lands in a finalizer."""
    stopped = Event()

    def stop(*_: object) -> None:
        stopped.set()
        raise KeyboardInterrupt

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    with suppress(KeyboardInterrupt):
        try:
            yield stopped
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
