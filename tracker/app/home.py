"""A site at a glance."""

from collections.abc import Collection
from dataclasses import dataclass

from tracker.app.ingest.health import SourceHealth, source_health
from tracker.app.project import Project
from tracker.app.sites import SiteStatus, status_of
from tracker.app.suggestions import renew_suggestions, suggestions_at_hand
from tracker.app.traffic import explanation
from tracker.app.transactions import reading
from tracker.errors import NotFoundError
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, Status, started
from tracker.hypotheses.traffic import Traffic
from tracker.learning.review import Awaiting, awaiting
from tracker.learning.suggest.explain import Suggestion
from tracker.reports.outcomes import Measured, day_of, results_of
from tracker.reports.traffic.models import Explanation
from tracker.store.database import shared_by_many as shared_by_many
from tracker.store.transaction import Transaction

_LATEST, _TRAFFIC_ROWS = 5, 5
_OPEN = (Status.RUNNING, Status.WAITING)


@dataclass(frozen=True, kw_only=True)
class Home:
    awaiting: list[Awaiting]
    running: list[StartedHypothesis]
    """With those that wait for their data. The first to close comes first."""
    planned: list[Hypothesis]
    latest: list[Measured]
    """The newest results, each with its test."""
    tests: int
    """How many there are, of any status."""
    health: list[SourceHealth]
    status: SiteStatus
    traffic: Explanation | None
    """Of the last four weeks. None if there is no traffic yet."""
    suggestions: list[Suggestion]
    suggestions_pending: bool = False
    """They are being worked out. Those given meanwhile are earlier ones that still stand."""


def home(project: Project, visible: Collection[str] | None = None) -> Home:
    """``visible`` names the sites that the reader may see."""
    with reading(project) as tx:
        suggestions, pending = suggestions_at_hand(project, tx, visible)
        tests = list_hypotheses(tx)
        running = [test for test in started(tests) if test.status in _OPEN]
        newest = sorted(results_of(tests), key=lambda each: (day_of(*each), each[0].changed_on), reverse=True)
        return Home(
            awaiting=tx.once(awaiting),
            running=sorted(running, key=lambda test: test.remeasure_on),
            planned=[test for test in tests if test.status == Status.PLANNED],
            latest=newest[:_LATEST],
            tests=len(tests),
            health=tx.once(source_health),
            status=status_of(tx, project.config.folder.name),
            traffic=_traffic(tx),
            suggestions=suggestions,
            suggestions_pending=pending,
        )


def warm(project: Project) -> None:
    """Work out what the pages need before anyone asks, in the wording that they will ask in."""
    with reading(project) as tx:
        awaiting(tx)
        _traffic(tx)
        source_health(tx)
        Traffic(tx).load_pages(test.frame for test in list_hypotheses(tx) if test.status in _OPEN)
    renew_suggestions(project)


def _traffic(tx: Transaction) -> Explanation | None:
    try:
        return explanation(tx, limit=_TRAFFIC_ROWS)
    except NotFoundError:
        return None
