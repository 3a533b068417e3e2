"""A site's run in a process of its own, where a crash or a hang harms no other site and no web page."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from threading import Event
from time import monotonic
from typing import Any

from pydantic import TypeAdapter

from jobs.runner import send_heartbeat
from tracker.app.project import Project
from tracker.app.run import Summary
from tracker.app.workspace import Workspace
from tracker.config.settings import DATABASE_VARIABLE, HEARTBEAT_VARIABLE, ScheduleSettings
from tracker.errors import TrackerError
from tracker.next_steps import Step
from tracker.phrases import Phrase, Private, phrase

RUNS_AT_ONCE = 3  # So that a site that hangs holds up no other. More would compete for memory.
TRACKER = (sys.executable, "-P", "-m", "tracker")
_LOOK_SECONDS = 0.2
_Packed = tuple[Summary, list[Phrase], list[Phrase]]


def run_site(workspace: Workspace, site: str, stopped: Event | None = None) -> Summary:
    """Run it now, and wait. Whatever goes wrong is among the summary's failures.

    It is ``skipped`` if another run is at work, or if ``stopped`` is set before it ends.
    """
    alone = len(workspace.sites()) == 1
    return or_failure(lambda: _run_apart(workspace.project(site), alone, stopped or Event()))


def or_failure(run: Callable[[], Summary]) -> Summary:
    try:
        return run()
    except TrackerError as error:
        return Summary(failures=[error.message])
    except OSError as error:
        cause = Private(str(error), error.strerror or "")
        return Summary(failures=[phrase("The run could not start: {cause}.", cause=cause)])
    except Exception as error:
        # A bug. Its text is left out, because nothing vouches that it holds no secret.
        kind = type(error).__name__
        return Summary(failures=[phrase("The run failed: an unexpected {kind}. Report this.", kind=kind)])


def packed(summary: Summary) -> str:
    """For the process that started this one. Unlike in a command's JSON, sentences stay translatable."""
    parts = summary, summary.warnings, summary.failures
    return json.dumps(TypeAdapter[Any](_Packed).dump_python(parts, mode="json"))


def run_sites(workspace: Workspace, stopped: Event) -> Iterator[tuple[str, Summary]]:
    """Each as it ends."""
    with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
        runs = {
            pool.submit(copy_context().run, run_site, workspace, site, stopped): site
            for site in workspace.sites()
        }
        for run in as_completed(runs):
            yield runs[run], run.result()


def send_shared_heartbeat(workspace: Workspace, latest: dict[str, Summary]) -> list[str]:
    """One monitor hears of all the sites, so it is called only when every one has run well."""
    sites = workspace.sites()
    is_well = all(site in latest and not (latest[site].failures or latest[site].skipped) for site in sites)
    return send_heartbeat(ScheduleSettings()) if is_well and len(sites) > 1 else []


def _run_apart(project: Project, alone: bool, stopped: Event) -> Summary:
    config, environment, pipe = project.config, _environment(project, alone=alone), subprocess.PIPE
    words = [*TRACKER, "run", "--json", "--packed", *(["--config", str(config.file)] if config.file else [])]
    deadline = monotonic() + 60 * config.schedule.timeout_minutes
    if stopped.is_set():
        return Summary(skipped=True)
    with subprocess.Popen(
        words, cwd=config.folder, env=environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
    ) as child:
        try:
            while not stopped.is_set() and monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    return _summary(child.communicate(timeout=_LOOK_SECONDS)[0], child.returncode)
        finally:
            child.kill()  # A run loses nothing by it.
    if stopped.is_set():
        return Summary(skipped=True)
    too_long = phrase(
        "The run was stopped after {minutes} min. The next one carries on. If it needs longer, raise "
        "`schedule.timeout_minutes` in the config.",
        minutes=f"{config.schedule.timeout_minutes:g}",
    )
    return Summary(failures=[too_long])


def _environment(project: Project, *, alone: bool) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "TRACKER_CONFIG"}
    if DATABASE_VARIABLE in environment and not project.config.database and project.database.file:
        environment[DATABASE_VARIABLE] = f"sqlite:///{project.database.file}"  # It may have been relative.
    if not alone and "heartbeat_url_env" not in project.config.schedule.model_fields_set:
        environment.pop(HEARTBEAT_VARIABLE, None)
    return environment


def _summary(said: bytes, status: int) -> Summary:
    with suppress(ValueError):
        summary, warnings, failures = TypeAdapter(_Packed).validate_json(said)
        return replace(summary, warnings=list(warnings), failures=list(failures))
    # What it printed is left out, because nothing vouches that a traceback holds no secret.
    if status < 0:
        failure = phrase(
            "The run was killed by signal {number}, perhaps for lack of memory. The next one carries on.",
            number=-status,
        )
    else:
        failure = phrase(
            "The run crashed with status {status}. To see why, use `{run}` in the site's folder.",
            status=status,
            run=Step("run"),
        )
    return Summary(failures=[failure])
