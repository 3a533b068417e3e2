"""The tables that several pages have, and the badges and links in them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar
from urllib.parse import urlencode

from tracker.hypotheses.frames import Frame
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.results import Reading, Result
from tracker.hypotheses.wording import amount, metric_name, pages_named, verdict_name
from tracker.metrics import CLICKS, POSITION
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.reports.cards import gain, local, tone_of
from tracker.reports.traffic.cards import CAUSES
from tracker.reports.traffic.models import Causes
from tracker.reports.wording import interval, name, told_lift
from tracker.text import shortened
from tracker.web.tables import Badge, Column, Interval, Row, Table
from tracker.web.wording import linked

STATUSES = {
    Status.PLANNED: Badge(phrase("planned")),
    Status.RUNNING: Badge(phrase("running"), "busy"),
    Status.WAITING: Badge(phrase("waiting for data"), "busy"),
    Status.HELD: Badge(phrase("held"), "warning"),
    Status.MEASURED: Badge(phrase("measured")),
    Status.CANCELLED: Badge(phrase("cancelled")),
    Status.VOID: Badge(phrase("void")),
}


class _Moved(Protocol):
    @property
    def query(self) -> str: ...
    @property
    def before(self) -> float: ...
    @property
    def after(self) -> float: ...
    @property
    def position_before(self) -> float | None: ...
    @property
    def position_after(self) -> float | None: ...


_Query = TypeVar("_Query", bound=_Moved)


def page_link(page: str, text: str | None = None) -> Phrase:
    if page == SITE:
        return linked(pages_named([page]), "traffic")
    return linked(text or page, f"traffic?{urlencode({'page': page})}")


def kind_name(change: str) -> Phrase:
    return phrase("{change}", change=change)


def state_of(test: Hypothesis) -> Badge:
    """Its verdict, or why it has none."""
    if test.status == Status.MEASURED and test.result:
        return verdict_badge(test.result)
    if test.alarm and test.status in (Status.RUNNING, Status.WAITING):
        return Badge(phrase("alarm"), "bad")
    return Badge(phrase("overdue"), "warning") if test.overdue else STATUSES[test.status]


def verdict_badge(result: Result | Reading) -> Badge:
    return Badge(verdict_name(result.verdict), tone_of(result.verdict))


def drawn_lift(result: Result | Reading, metric: str) -> Interval | None:
    if result.lift is None or result.low is None or result.high is None:
        return None
    lifts = result.low, result.lift, result.high
    return Interval.of(told_lift(result.lift, metric), tone_of(result.verdict), lifts, metric)


def likely_range(low: float | None, high: float | None, metric: str) -> Phrase | None:
    return None if low is None or high is None else interval(low, high, metric)


def number(label: str, value: Callable[[Row], float | None], metric: str = CLICKS) -> Column[Row]:
    def shown(row: Row) -> Phrase | None:
        known = value(row)
        return None if known is None else local(amount(known, metric))

    return Column(label, value, shown, "number")


def in_file(label: str, value: Callable[[Row], object]) -> Column[Row]:
    return Column(label, value, kind="file only")


def tests_table(tests: Sequence[Hypothesis], limit: int) -> Table[Hypothesis]:
    def title(test: Hypothesis) -> Phrase:
        named = phrase("#{id} {subject}", id=test.id, subject=pages_named(test.pages))
        return linked(named, f"tests/{test.id}")

    def standing(test: Hypothesis) -> Result | None:
        return None if test.dropped else test.result

    def figure(field: str) -> Callable[[Hypothesis], object]:
        return lambda test: getattr(standing(test), field, None)

    def lift(test: Hypothesis) -> Interval | None:
        if not ((result := standing(test)) and (drawn := drawn_lift(result, metric := result.frame.metric))):
            return None
        return replace(drawn, text=phrase("{metric} {lift}", metric=metric_name(metric), lift=drawn.text))

    columns: list[Column[Hypothesis]] = [
        Column(phrase("Test"), lambda test: test.id, title),
        in_file(phrase("Pages"), lambda test: test.pages),
        Column(phrase("Kind"), lambda test: kind_name(test.change), kind="words"),
        Column(phrase("Changed"), lambda test: test.changed_on, kind="short"),
        Column(phrase("Outcome"), lambda test: state_of(test).text, state_of, "short"),
        in_file(phrase("Metric"), lambda test: metric_name(test.frame.metric)),
        Column(phrase("Lift"), figure("lift"), lift, "number"),
        in_file(phrase("Lower bound"), figure("low")),
        in_file(phrase("Upper bound"), figure("high")),
        in_file(phrase("Window closes"), lambda test: test.remeasure_on),
        in_file(phrase("Variant"), lambda test: test.tag),
        in_file(phrase("Before"), lambda test: test.before),
        in_file(phrase("After"), lambda test: test.after),
        in_file(phrase("Why"), lambda test: test.why),
        in_file(phrase("Who"), lambda test: test.author),
    ]
    return Table("tests", tests, columns, limit)


def in_brief(table: Table[Hypothesis]) -> Table[Hypothesis]:
    """For half a page's width. The file stays whole."""
    title, *rest = table.columns
    kept = (each if each.shown else replace(each, kind="file only") for each in rest)
    return replace(table, name="latest", columns=[replace(title, shown=name), *kept])


def causes_table(causes: Causes | None) -> Table[tuple[str, float]]:
    parts = sorted(vars(causes).items() if causes else (), key=lambda part: -abs(part[1]))
    rows = [(cause, clicks) for cause, clicks in parts if round(clicks)]

    def bar(row: tuple[str, float]) -> Interval:
        return Interval.bar(gain(row[1]), row[1] / abs(rows[0][1]))

    columns: list[Column[tuple[str, float]]] = [
        Column(phrase("Cause"), lambda row: CAUSES[row[0]]),
        Column(phrase("Gained or lost"), lambda row: round(row[1]), bar, "number"),
    ]
    return Table("causes", rows, columns)


def query_columns(*beside: Column[_Query]) -> list[Column[_Query]]:
    return [
        Column(phrase("Query"), lambda row: row.query, lambda row: shortened(row.query)),
        *beside,
        number(phrase("Clicks before"), lambda row: row.before),
        number(phrase("Clicks after"), lambda row: row.after),
        number(phrase("Position before"), lambda row: row.position_before, POSITION),
        number(phrase("Position after"), lambda row: row.position_after, POSITION),
    ]


def per_day(frame: Frame) -> Phrase:
    metric = metric_name(frame.metric)
    return phrase("{change} a day", change=metric) if frame.adds_up else local(metric)
