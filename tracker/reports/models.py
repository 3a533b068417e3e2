"""The report as data. The terminal, Markdown, HTML, JSON and chat messages all render this one record."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from tracker.days import Span
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.models import Status
from tracker.hypotheses.results import Alarm, Finding, Result
from tracker.learning.review import Awaiting
from tracker.learning.rules.history import RuleChange
from tracker.learning.suggest.explain import Suggestion
from tracker.phrases import Phrase
from tracker.reports.traffic.models import Explanation, Fall
from tracker.sources.search_events import SearchEvent
from tracker.stats.curve import Curve

HEALTH_DAYS = 56


class Period(StrEnum):
    WEEK = "week"
    MONTH = "month"
    DAYS = "days"
    HISTORY = "history"


@dataclass(frozen=True)
class Timeline:
    """A test day by day, as its chart shows it."""

    id: int
    changed_on: date
    frame: DatedFrame
    curve: Curve
    search_updates: tuple[SearchEvent, ...]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One result of a hypothesis. A hypothesis that is counted in two sources has two."""

    id: int
    pages: tuple[str, ...]
    change: str
    tag: str | None
    changed_on: date
    before: str | None
    after: str | None
    why: str | None
    result: Result
    explanation: Phrase
    recommendation: Finding
    left_out: Phrase | None
    """Why it counts toward neither the rules nor the totals."""
    rule_ids: tuple[int, ...]
    """The rules that it teaches."""
    curve: Curve | None
    search_updates: tuple[SearchEvent, ...]

    @property
    def timeline(self) -> Timeline | None:
        if self.curve is None:
            return None
        return Timeline(self.id, self.changed_on, self.result.frame, self.curve, self.search_updates)


@dataclass(frozen=True)
class Total:
    """What tests gained together, whatever their verdicts. ``margin`` is a rough 95% half-width."""

    source: str | None
    metric: str
    tests: int
    gained: float
    margin: float
    left_out: tuple[int, ...]
    """Site-wide tests, whose gain holds that of the pages which are counted already."""


@dataclass(frozen=True, kw_only=True)
class OpenTest:
    id: int
    pages: tuple[str, ...]
    change: str
    status: Status
    added_on: date
    remeasure_on: date
    detectable_lift: float | None
    reason: Phrase | None
    """Why it is held, or what it waits for."""
    measured_on: date | None = None
    """The day of its result, if that came after the report's days."""
    timeline: Timeline | None = None


@dataclass(frozen=True, kw_only=True)
class AlarmedTest(OpenTest):
    alarm: Alarm


@dataclass(frozen=True)
class PlannedTest:
    id: int
    pages: tuple[str, ...]
    change: str
    added_on: date


@dataclass(frozen=True, kw_only=True)
class Decision(Awaiting):
    """One about a lesson or a rule has no ``pages``."""

    pages: tuple[str, ...] = ()
    outcome: Outcome | None = None


@dataclass(frozen=True)
class DataHealth:
    source: str
    last_day: date | None
    missing_days: int
    """Unknown days in the ``HEALTH_DAYS`` up to ``last_day``."""
    problem: Phrase | None


@dataclass(frozen=True, kw_only=True)
class Agenda:
    """What can be known only on the day. A scheduled weekly report keeps it."""

    decisions: tuple[Decision, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    health: tuple[DataHealth, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Standing(Agenda):
    """Where things stood on the report's last day."""

    alarms: tuple[AlarmedTest, ...] = ()
    held: tuple[OpenTest, ...] = ()
    overdue: tuple[OpenTest, ...] = ()
    running: tuple[OpenTest, ...] = ()
    """Soonest first, with those whose closed window waits out the source's usual lag."""
    planned: tuple[PlannedTest, ...] = ()
    traffic: Explanation | None = None
    """For a week, the last seven days that had data."""
    falls: tuple[Fall, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Report(Standing):
    site: str | None
    address: str | None
    """Where the site's pages are, for links to them."""
    first_day: date
    last_day: date
    period: Period
    whole_history: bool
    client: bool = False
    simulated: bool
    summary: tuple[Phrase, ...] = ()
    outcomes: tuple[Outcome, ...]
    older_outcomes: tuple[Outcome, ...]
    """Measured in these days, but recorded long after their windows had closed."""
    totals: tuple[Total, ...]
    rules: tuple[RuleChange, ...]

    @property
    def days(self) -> Span:
        return Span(self.first_day, self.last_day)

    @property
    def ailing(self) -> list[DataHealth]:
        return [source for source in self.health if source.problem]

    @property
    def empty(self) -> bool:
        """No test began or ended, no rule changed, and nothing needs a person."""
        begun = any(test.added_on in self.days or self.period != Period.WEEK for test in self.running)
        trouble = self.alarms or self.held or self.overdue or self.decisions or self.ailing
        return not (self.outcomes or self.older_outcomes or self.rules or begun or self.planned or trouble)


@dataclass(frozen=True, kw_only=True)
class SiteStatus:
    """One site of a workspace, today. With a ``problem`` it could not be read, and its counts are None."""

    name: str
    running: int | None = None
    awaiting: int | None = None
    """Matters that need a person."""
    last_day: date | None = None
    """Of the source that reaches furthest."""
    problem: Phrase | None = None
    waiting: int | None = None
    """Tests whose window has closed, and whose data or run is still to come."""
    planned: int | None = None
    host: str | None = None
    today: date | None = None
    simulated: bool = False
    last_run: datetime | None = None
    last_run_failed: bool = False
    data_problems: tuple[Phrase, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SiteReport(SiteStatus):
    matters: tuple[Awaiting, ...] = ()
    """What awaits a person today, whatever the report's days."""
    report: Report | None = None


@dataclass(frozen=True)
class SitesReport:
    first_day: date | None
    last_day: date | None
    sites: tuple[SiteReport, ...]
