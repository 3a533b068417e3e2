"""The same pass as cron's, for each site at its config's times, until it is stopped."""

import signal
from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event, Lock, Thread

from apscheduler.triggers.cron import CronTrigger

from jobs.runner import run_once
from jobs.sites import RUNS_AT_ONCE, or_failure, run_site, send_shared_heartbeat
from tracker.app.run import Summary
from tracker.app.workspace import Workspace
from tracker.config.load import read_config
from tracker.config.settings import Settings
from tracker.errors import TrackerError

OnPass = Callable[[str, Summary, datetime], None]
"""Called with a site, what its pass did, and when its next one starts. Calls never overlap."""

_LOOK_SECONDS = 2  # The clock is looked at, since a timer would miss a sleep or a change of the clock.
_CLOCK_SET_BACK = timedelta(hours=2)


def trigger_for(config: Settings) -> CronTrigger:
    at, hours = config.schedule.at, ",".join(map(str, config.schedule.hours))
    return CronTrigger(hour=hours, minute=at.minute, second=at.second, timezone=config.zone)


@contextmanager
def in_background(workspace: Workspace, on_pass: OnPass) -> Iterator[Event]:
    """Keep every site's schedule while the block lasts. Its end sets the event, and stops any run at work."""
    stopped = Event()
    thread = Thread(target=copy_context().run, args=(serve, workspace, stopped, on_pass), daemon=True)
    thread.start()
    try:
        yield stopped
    finally:
        stopped.set()
        thread.join()


def serve(workspace: Workspace, stopped: Event, on_pass: OnPass, *, apart: bool = True) -> None:
    """A site's first pass starts at once, to make up for any that were missed.

    Each is made ``apart``, in a process of its own, or else in this thread, where a signal can interrupt it.
    """
    timetable, turn = _Timetable(workspace), Lock()
    latest: dict[str, Summary] = {}
    at_work: dict[str, Future[None]] = {}

    def make_pass(site: str) -> None:
        summary = run_site(workspace, site, stopped) if apart else _run_here(workspace, site)
        with turn:
            latest[site], next_pass = summary, timetable.note_pass(site)
            if not stopped.is_set():
                summary.warnings += send_shared_heartbeat(workspace, latest)
                on_pass(site, summary, next_pass)

    with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
        while not stopped.is_set():
            at_work = {site: run for site, run in at_work.items() if not run.done()}
            for site in timetable.due(but=at_work):
                if not apart:
                    make_pass(site)
                elif _is_started(workspace, site):
                    at_work[site] = pool.submit(copy_context().run, make_pass, site)
                else:
                    latest[site] = Summary()
            stopped.wait(_LOOK_SECONDS)


@dataclass
class _Timetable:
    """Reads the configs whenever it is asked, so an edit needs no restart."""

    workspace: Workspace
    last_pass: dict[str, datetime] = field(default_factory=dict)
    settings: dict[str, Settings] = field(default_factory=dict)
    """The last that could be read."""

    def due(self, but: Container[str]) -> list[str]:
        now = datetime.now(UTC)
        return [
            site
            for site, config in self.workspace.configs().items()
            if site not in but and not self._is_resting(site, config, now)
        ]

    def note_pass(self, site: str) -> datetime:
        """Returns when the next one starts."""
        self.last_pass[site] = datetime.now(UTC)
        return self._next_pass(site, self.workspace.configs().get(site))

    def _is_resting(self, site: str, config: Path, now: datetime) -> bool:
        last = self.last_pass.get(site)
        return last is not None and last - _CLOCK_SET_BACK <= now < self._next_pass(site, config)

    def _next_pass(self, site: str, config: Path | None) -> datetime:
        with suppress(TrackerError):
            self.settings |= {site: read_config(config)} if config else {}
        trigger = trigger_for(self.settings.get(site) or Settings())
        after = self.last_pass[site] + timedelta(seconds=1)
        next_pass: datetime = trigger.get_next_fire_time(None, after.astimezone(trigger.timezone))
        return next_pass


def _is_started(workspace: Workspace, site: str) -> bool:
    """A run would only leave a database in an empty folder. A broken site counts, to be heard of."""
    try:
        project = workspace.project(site)
        return project.database.exists or bool(project.config.sources)
    except (TrackerError, OSError):
        return True


def _run_here(workspace: Workspace, site: str) -> Summary:
    return or_failure(lambda: run_once(workspace.project(site)))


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
