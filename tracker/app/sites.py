"""All the sites of a workspace at a glance. One that is broken is shown as that, and stops no other."""

from collections import Counter
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from datetime import date
from typing import TypeVar

from tracker.app.ingest.health import source_health
from tracker.app.project import Project
from tracker.app.run import last_run
from tracker.app.transactions import reading, reads
from tracker.app.workspace import Workspace, readable
from tracker.errors import TrackerError, UsageError
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Status
from tracker.learning.review import awaiting
from tracker.phrases import Phrase, phrase
from tracker.reports.models import SiteReport, SitesReport, SiteStatus as SiteStatus
from tracker.store.journal import entries
from tracker.store.peek import require_answer
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

T = TypeVar("T")

_PATIENCE_SECONDS = 3
_ASKED_AT_ONCE = 16


def list_sites(workspace: Workspace, only: Collection[str] | None = None) -> list[SiteStatus]:
    """``only`` has the names of those that the reader may see."""
    return [_status(name, opened) for name, opened in _open(workspace, only).items()]


def report_sites(
    workspace: Workspace,
    only: Collection[str] | None = None,
    *,
    week_of: date | None = None,
    month: date | None = None,
    since: date | None = None,
    until: date | None = None,
    everything: bool = False,
) -> SitesReport:
    """The period is chosen as for one site's report, and by each site's own calendar."""
    from tracker.app.report import make_report

    refusals: list[UsageError] = []

    def with_report(site: SiteReport, project: Project) -> SiteReport:
        try:
            report = make_report(
                project, week_of, month=month, since=since, until=until, everything=everything, suggested=0
            )
        except UsageError as error:
            refusals.append(error)
            raise
        with reading(project) as tx:
            return replace(site, report=report, matters=tuple(awaiting(tx)))

    sites = []
    for name, opened in _open(workspace, only).items():
        site = SiteReport(**vars(_status(name, opened)))
        if isinstance(opened, Project) and not site.problem:
            told = _or_problem(with_report, site, opened)
            site = replace(site, problem=told) if isinstance(told, Phrase) else told
        sites.append(site)
    reports = [site.report for site in sites if site.report]
    if refusals and not reports:
        raise refusals[0]
    first = min((report.first_day for report in reports), default=None)
    return SitesReport(first, max((report.last_day for report in reports), default=None), tuple(sites))


def usual_language(workspace: Workspace) -> str:
    languages = Counter(config.language for config, _ in readable(workspace.configs().values()))
    return max(languages, key=languages.__getitem__, default="en")


def _open(workspace: Workspace, only: Collection[str] | None) -> dict[str, Project | Phrase]:
    """Side by side, so that the waits for databases that do not answer do not add up."""

    def answering(name: str) -> Project:
        project = workspace.project(name)
        if project.database.exists:
            require_answer(project.database.url, _PATIENCE_SECONDS)
        return project

    names = [name for name in workspace.sites() if only is None or name in only]
    with ThreadPoolExecutor(_ASKED_AT_ONCE) as pool:
        # Each thread is given the context, which says how this front end words a next step.
        asked = {name: pool.submit(copy_context().run, answering, name) for name in names}
    return {name: _or_problem(answer.result) for name, answer in asked.items()}


def _status(name: str, opened: Project | Phrase) -> SiteStatus:
    found = opened if isinstance(opened, Phrase) else _or_problem(reads(status_of), opened, name)
    return SiteStatus(name=name, problem=found) if isinstance(found, Phrase) else found


def status_of(tx: Transaction, name: str) -> SiteStatus:
    tests, sources = Counter(test.status for test in list_hypotheses(tx)), tx.once(source_health)
    runs = entries(tx, actions=["run"], latest=1)
    return SiteStatus(
        name=name,
        running=tests[Status.RUNNING],
        awaiting=len(tx.once(awaiting)),
        last_day=max(filter(None, (source.last_day for source in sources)), default=None),
        waiting=tests[Status.WAITING],
        planned=tests[Status.PLANNED],
        host=site_for(tx).host,
        today=tx.today,
        simulated=tx.config.simulated_today is not None,
        last_run=(at := last_run(tx)) and at.astimezone(tx.config.zone),
        last_run_failed=any(run.details.get("failures") for run in runs),
        data_problems=tuple(source.problem for source in sources if source.problem),
    )


def _or_problem(work: Callable[..., T], *arguments: object) -> T | Phrase:
    try:
        return work(*arguments)
    except TrackerError as error:
        return error.message
    except OSError as error:
        return phrase("Its files cannot be read: {cause}.", cause=error.strerror)
    except Exception as error:
        # A bug. Its text is left out, because nothing vouches that it holds no secret.
        return phrase("Reading it failed: an unexpected {kind}. Report this.", kind=type(error).__name__)
