"""What a report says, and in which order. Every format follows it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracker.days import Span
from tracker.hypotheses.models import Status
from tracker.hypotheses.wording import percent, verdict_name
from tracker.phrases import Phrase, counted, phrase
from tracker.reports.build import TRAFFIC_ROWS, week_of
from tracker.reports.cards import (
    alarm_card,
    decision_card,
    gain,
    interval,
    local,
    outcome_card,
    rule_card,
    stalled_card,
    suggestion_card,
)
from tracker.reports.document import Card, Document, Section, TableRow
from tracker.reports.models import DataHealth, OpenTest, Outcome, Report
from tracker.reports.summary import counted_in, name
from tracker.reports.traffic.cards import traffic_card
from tracker.reports.traffic.models import Explanation

CAVEATS = phrase("Caveats")
RECOMMENDATION = phrase("Recommendation")
SIMULATED = phrase("Simulated data, not a real site")

_CLOSING_SHOWN, _FALLS_SHOWN = 10, 3
_UNKNOWN = "–"
_NO_CAUSES = phrase("The causes are unknown, since no queries are stored for both periods.")
HOW_TO_READ = phrase(
    "A lift compares a typical day of the window with what was expected had nothing been changed. The gain "
    "is the window's total minus the expected total, so one unusual day can sway it. About one untouched "
    "page in twenty looks like a winner or a loser by chance: trust a rule more than a single test."
)


def outline(report: Report) -> Document:
    sections = [section for section in _sections(report) if section.rows or section.cards]
    headline = report.traffic.summary[:1] if report.traffic else ()
    return Document(
        title=phrase("SEO tests: the whole history") if report.whole_history else phrase("Weekly SEO report"),
        subtitle=with_site(local(report.days), report.site),
        notice=SIMULATED if report.simulated else None,
        opening=[*report.summary, *headline, *(fall.message for fall in report.falls[:_FALLS_SHOWN])],
        sections=sections,
        footnote=HOW_TO_READ if report.outcomes else None,
    )


def explanation_outline(told: Explanation, most: int) -> Document:
    return Document(
        title=phrase("Where the traffic went"),
        subtitle=with_site(local(told.days), told.site),
        notice=SIMULATED if told.simulated else None,
        opening=[*told.summary, _NO_CAUSES] if told.before and not told.causes else told.summary,
        sections=[_traffic(told, most, in_full=True)],
    )


def _traffic(told: Explanation, most: int, *, in_full: bool) -> Section:
    return Section(phrase("Traffic"), "traffic", cards=[traffic_card(told, most, in_full=in_full)])


def with_site(text: Phrase, site: str | None) -> Phrase:
    return phrase("{site} · {text}", site=site, text=text) if site else text


def _sections(report: Report) -> Iterator[Section]:
    rules = [rule_card(change, as_news=not report.whole_history) for change in report.rules]
    decisions = [decision_card(each, number) for number, each in enumerate(report.decisions, 1)]
    stalled = [stalled_card(test, held=test in report.held) for test in (*report.held, *report.overdue)]
    alarms = [alarm_card(test, test.alarm, test.timeline) for test in report.alarms]
    yield Section(phrase("Alarms"), "alarms", cards=alarms)
    if report.traffic:
        yield _traffic(report.traffic, TRAFFIC_ROWS, in_full=False)
    if report.empty:
        return
    yield from _outcomes(report)
    yield Section(phrase("What the rules learned"), "rules", cards=rules)
    yield Section(phrase("Waiting for a decision"), "decisions", cards=decisions)
    yield Section(phrase("Held or overdue"), "stalled", cards=stalled)
    yield _closing(report.running, len(report.running) if report.whole_history else _CLOSING_SHOWN)
    yield Section(phrase("Suggested next tests"), "next", cards=[*map(suggestion_card, report.suggestions)])
    yield _health(report.health)


def _outcomes(report: Report) -> Iterator[Section]:
    """A week's outcomes under one overview. The whole history has a section for each week, newest first."""
    pairs = [(each, outcome_card(each, f"outcome-{place}")) for place, each in enumerate(report.outcomes, 1)]
    several_sources = len({outcome.result.frame.source for outcome in report.outcomes}) > 1
    overview = Section(
        phrase("Outcomes"),
        "outcomes",
        header=(
            phrase("Test"),
            phrase("Verdict"),
            phrase("Lift"),
            phrase("95% interval"),
            phrase("Gained or lost"),
        ),
        rows=[_overview_row(*pair, several_sources) for pair in pairs] if len(pairs) > 1 else (),
    )
    if not report.whole_history:
        yield replace(overview, cards=[card for _, card in pairs])
        return
    yield overview
    weeks: dict[Span, list[Card]] = defaultdict(list)
    for outcome, card in pairs:
        weeks[week_of(outcome.result.measured_on)].append(card)
    for week in sorted(weeks, reverse=True):
        yield Section(phrase("Measured {week}", week=week), f"week-{week.first}", cards=weeks[week])


def _overview_row(outcome: Outcome, card: Card, name_source: bool) -> TableRow:
    result = outcome.result
    figures: list[str] = [_UNKNOWN] * 3
    if result.lift is not None and result.low is not None and result.high is not None:
        metric = counted_in(result.frame.metric, result.frame.source if name_source else None)
        figures = [
            phrase("{metric} {lift}", metric=metric, lift=percent(result.lift)),
            interval(result.low, result.high),
            _UNKNOWN if result.gained is None else gain(result.gained),
        ]
    return TableRow([card.title, verdict_name(result.verdict), *figures], card.anchor, card.tone)


def _closing(running: Sequence[OpenTest], most: int) -> Section:
    more = len(running) - most
    later = counted("{n} more test closes later.", "{n} more tests close later.", more) if more > 0 else None
    header = phrase("Test"), phrase("Window closes"), phrase("Can show a lift of")
    rows = list(map(_closing_row, running[:most]))
    return Section(phrase("Running: what closes next"), "running", header=header, rows=rows, note=later)


def _closing_row(test: OpenTest) -> TableRow:
    day, lift = test.remeasure_on, test.detectable_lift
    closes = phrase("{day}, awaiting data", day=day) if test.status == Status.WAITING else local(day)
    return TableRow([name(test), closes, _UNKNOWN if lift is None else phrase("{lift:.0%}", lift=lift)])


def _health(sources: Sequence[DataHealth]) -> Section:
    header = phrase("Source"), phrase("Data through"), phrase("Days missing in its last 8 weeks")
    cards = [
        Card(title=each.source, badge=phrase("needs attention"), tone="warning", paragraphs=[each.problem])
        for each in sources
        if each.problem
    ]
    rows = list(map(_health_row, sources))
    return Section(phrase("Data health"), "health", header=header, rows=rows, cards=cards)


def _health_row(health: DataHealth) -> TableRow:
    figures = (health.last_day, health.missing_days) if health.last_day else (_UNKNOWN, _UNKNOWN)
    return TableRow([health.source, *map(local, figures)])
