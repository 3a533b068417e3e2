"""A site at a glance."""

from dataclasses import dataclass

from tracker.app.ingest.health import SourceHealth, source_health
from tracker.app.project import Project
from tracker.app.traffic import explain
from tracker.app.transactions import reading
from tracker.errors import NotFoundError
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, Status, started
from tracker.learning.review import Awaiting, awaiting
from tracker.learning.suggest.explain import Suggestion
from tracker.learning.suggest.next_tests import suggest
from tracker.reports.outcomes import Measured, day_of, results_of
from tracker.reports.traffic.models import Explanation

_LATEST, _SUGGESTED, _TRAFFIC_ROWS = 5, 3, 5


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
    traffic: Explanation | None
    """Of the last four weeks. None if there is no traffic yet."""
    suggestions: list[Suggestion]
    suggestions_pending: bool = False
    """They are being worked out. Those given meanwhile are earlier ones that still stand."""


def home(project: Project) -> Home:
    try:
        traffic = explain(project, limit=_TRAFFIC_ROWS)
    except NotFoundError:
        traffic = None
    with reading(project) as tx:
        tests = list_hypotheses(tx)
        running = [test for test in started(tests) if test.status in (Status.RUNNING, Status.WAITING)]
        newest = sorted(results_of(tests), key=lambda each: (day_of(*each), each[0].changed_on), reverse=True)
        return Home(
            awaiting=awaiting(tx),
            running=sorted(running, key=lambda test: test.remeasure_on),
            planned=[test for test in tests if test.status == Status.PLANNED],
            latest=newest[:_LATEST],
            tests=len(tests),
            health=source_health(tx),
            traffic=traffic,
            suggestions=suggest(tx, _SUGGESTED),
        )


def warm(project: Project) -> None:
    """Work out what the pages need before anyone asks."""
    home(project)
