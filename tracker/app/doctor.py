"""Look at everything that unattended runs depend on, and name the fix for what is wrong."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Literal

from tracker.app.ingest.audit import audit
from tracker.app.ingest.collect import fetched_sources
from tracker.app.ingest.health import SourceHealth, source_health
from tracker.app.ingest.search_updates import feed_failure
from tracker.app.project import Project
from tracker.app.report import reports_dated_ahead
from tracker.app.run import last_run
from tracker.app.transactions import reading
from tracker.app.workspace import Workspace
from tracker.config.load import DATABASE_NAME, FILE_NAME, project_above
from tracker.errors import QuotaError, SourceError, TrackerError
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Status
from tracker.next_steps import BLANK, Step
from tracker.store.journal import entries
from tracker.store.transaction import Transaction

_LEEWAY = timedelta(days=1)  # One missed run, or a laptop that slept, is no fault.
_MOST_FOLDERS = 20_000


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "problem"]
    message: str
    """What was found and, unless that is fine, the fix."""
    source: str | None = None
    site: str | None = None
    """In a workspace."""


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    checks: list[Check]


def diagnose(config: Path | None) -> Diagnosis:
    checks = list(_checks(config))
    return Diagnosis(all(check.status != "problem" for check in checks), checks)


def check_credentials(project: Project, source: str) -> Check:
    try:
        with closing(project.config.fetched_sources[source].open()) as opened:
            return Check("credentials", "ok", opened.check(), source)
    except SourceError as error:
        is_passing = isinstance(error, QuotaError)
        return Check("credentials", "warning" if is_passing else "problem", str(error), source)


def _checks(config: Path | None) -> Iterator[Check]:
    try:
        workspace = Workspace.open(config).as_scheduled()
    except TrackerError as error:
        yield Check("config", "problem", str(error))
        return
    for site in workspace.sites():
        yield from (replace(each, site=None if workspace.own else site) for each in _of_site(workspace, site))


def _of_site(workspace: Workspace, site: str) -> Iterator[Check]:
    try:
        project = workspace.project(site)
    except TrackerError as error:
        yield Check("config", "problem", str(error))
        return
    file = project.config.file
    yield Check("config", "ok", f"{file} is valid." if file else "There is none, so the defaults apply.")
    for source in fetched_sources(project.config):
        yield check_credentials(project, source)
    yield from _second_databases(project)
    try:
        with reading(project) as tx:
            yield from _stored(tx)
    except TrackerError as error:
        yield Check("database", "problem", str(error))


def _stored(tx: Transaction) -> Iterator[Check]:
    healths, hypotheses = source_health(tx), list_hypotheses(tx)
    if not healths:
        advice = (
            f"There is no source. Connect one with `{Step('init')}`, or load a file with `{Step('import')}`."
        )
        yield Check("data", "problem", advice)
    for name in sorted(set(tx.config.default_sources) - {health.name for health in healths}):
        yield Check("config", "problem", f"`default_sources` names {name!r}, which is no source. Correct it.")
    for health in healths:
        yield from _freshness(health)
    for fault in audit(tx):
        yield Check("stored", "problem" if fault.certain else "warning", fault.message, fault.source)
    yield from _clock(tx)
    for test in hypotheses:
        if test.changed_on and test.changed_on > tx.today + _LEEWAY and not test.dropped:
            amend = Step("amend", test.id, on="DATE", reason=BLANK)
            said = f"#{test.id} is dated {test.changed_on}, but today is {tx.today}."
            yield Check(
                "tests", "problem", f"{said} If the clock was ahead when it was added, use `{amend}`."
            )
        if test.overdue:
            remedy = test.waiting_for or f"Run `{Step('run')}`."
            yield Check("tests", "problem", f"#{test.id} is overdue. {remedy}")
    if failure := feed_failure(tx):
        yield Check("updates", "warning", f"Google's latest updates may be missing from caveats: {failure}")
    is_waiting = any(each.status in (Status.RUNNING, Status.WAITING) for each in hypotheses)
    yield _schedule(tx, is_needed=is_waiting or bool(fetched_sources(tx.config)))


def _second_databases(project: Project) -> Iterator[Check]:
    """One without a config, inside another project, was started by a command in the wrong folder."""
    here = project.config.folder
    above = project_above(here) if project.database.exists and not project.config.file else None
    strays = [(here, above)] if above else []
    if project.database.exists or project.config.file:
        strays += [(folder, here) for folder in islice(_subfolders(here), _MOST_FOLDERS)]
    for folder, home in strays:
        if os.path.isfile(folder / DATABASE_NAME) and not (folder / FILE_NAME).exists():  # noqa: PTH113
            tests = folder / "tests.csv"
            save, load = Step("export", "hypotheses", out=tests), Step("add", **{"from": tests})
            yield Check(
                "folder",
                "problem",
                f"{folder / DATABASE_NAME} is a second database, which the runs in {home} never measure. "
                f"Run `{save}` in its folder and `{load}` in the project's, then delete it. "
                f"If it is a project of its own, run `{Step('init')}` there.",
            )


def _subfolders(folder: Path) -> Iterator[Path]:
    """The shallowest first, without hidden ones and links."""
    queue = deque([folder])
    while queue:
        with suppress(OSError), os.scandir(queue.popleft()) as children:
            found = [Path(each) for each in children if each.is_dir(follow_symlinks=False)]
            found = sorted(each for each in found if not each.name.startswith((".", "node_modules")))
            yield from found
            queue += found


def _clock(tx: Transaction) -> Iterator[Check]:
    if (last := last_run(tx)) and last > tx.now + _LEEWAY:
        yield Check(
            "clock",
            "problem",
            f"The last run is dated {last.date()}, but today is {tx.today}. Set the clock right if it is "
            f"not, then run `{Step('run')}`, which repairs what that run stored.",
        )
    for file in reports_dated_ahead(tx):
        yield Check(
            "clock",
            "problem",
            f"{file} is the report of a week that is not over, from a run whose clock was ahead. Delete that "
            f"week's files. `{Step('run')}` writes each week's report when it is due, this one too.",
        )


def _freshness(health: SourceHealth) -> Iterator[Check]:
    if health.problem:
        after = f" Once that is mended, run `{Step('collect')}`." if health.failure else ""
        yield Check("data", "problem", health.problem + after, health.name)
    elif health.last_day is None:
        load = Step("import", "FILE", source=health.name)
        yield Check("data", "warning", f"None yet. Run `{load}`.", health.name)
    else:
        held = f"{health.days:,} days and {health.pages:,} pages, through {health.last_day}."
        yield Check("data", "ok", held, health.name)
    if health.flags:
        doubt = f"On {health.partial_days} days a page without a row is unknown. {' '.join(health.flags)}"
        yield Check("data", "warning", doubt, health.name)
    if reach := health.query_reach:
        yield Check("queries", "warning" if health.queries_failure else "ok", reach, health.name)


def _schedule(tx: Transaction, is_needed: bool) -> Check:
    fix = f"Add the line that `{Step('cron')}` prints to your crontab, or keep `{Step('daemon')}` running."
    status: Literal["problem", "warning"] = "problem" if is_needed else "warning"
    if (last := last_run(tx)) is None:
        return Check("schedule", status, f"No scheduled run has happened yet. {fix}")
    said = f"The last run was at {last.astimezone(tx.config.zone):%Y-%m-%d %H:%M %Z}"
    if (age := tx.now - last) > timedelta(hours=tx.config.schedule.every_hours) + _LEEWAY:
        return Check("schedule", status, f"{said}, {age / timedelta(hours=1):,.0f} hours ago. {fix}")
    for run in entries(tx, actions=["run"], latest=1):
        if failures := run.details.get("failures"):
            again = f"Once that is mended, run `{Step('run')}`."
            return Check("schedule", "problem", f"{said}, and failed. {' '.join(failures)} {again}")
    return Check("schedule", "ok", f"{said}.")
