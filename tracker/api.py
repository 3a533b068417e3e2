"""The tracker, for programs."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from tracker.app import add as adding
from tracker.app import measure as measuring
from tracker.app import rules as suggesting
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.errors import TrackerError
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.request import HypothesisInput
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import Rule
from tracker.learning.suggest.explain import Suggestion
from tracker.learning.suggest.next_tests import DEFAULT_LIMIT


class Tracker:
    """A project, found as the command finds it. Records have the fields that ``--json`` shows.

    Every expected failure is a ``TrackerError``.
    """

    def __init__(self, config: str | Path | None = None, *, author: str | None = None) -> None:
        self._project = Project.open(config, author)

    def add(
        self,
        pages: str | Sequence[str],
        change: str,
        *,
        window: str | int | None = None,
        on: date | None = None,
        tag: str | None = None,
        why: str | None = None,
        source: str | None = None,
        metric: str | None = None,
    ) -> Hypothesis:
        """Record a change that has been made. The same call again returns the same hypothesis."""
        request = HypothesisInput(
            pages=[pages] if isinstance(pages, str) else pages,
            changes=[change],
            window=window,
            on=on,
            tag=tag,
            why=why,
            sources=[source] if source else [],
            metric=metric,
        )
        return adding.add(self._project, request).hypothesis

    def measure(self, id: int | None = None) -> list[Hypothesis]:
        """Measure all that is due, or one hypothesis, from the stored data."""
        done = (
            measuring.measure_due(self._project) if id is None else measuring.measure_one(self._project, id)
        )
        if done.failures:
            raise TrackerError(" ".join(done.failures))
        return done.looked_at

    def rules(self) -> list[Rule]:
        """What the outcomes have taught, as it stands today."""
        with reading(self._project) as tx:
            return list_rules(tx)

    def suggest(self, limit: int = DEFAULT_LIMIT) -> list[Suggestion]:
        """The tests to run next, best first."""
        return suggesting.next_tests(self._project, limit)
