"""What a report says, and in which order. Every format follows it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby

from tracker.hypotheses.models import Status
from tracker.hypotheses.wording import metric_name, verdict_name
from tracker.learning.months import name_months
from tracker.phrases import Phrase, counted, headed, phrase
from tracker.reports.build import TRAFFIC_ROWS
from tracker.reports.cards import (
    alarm_card,
    decision_card,
    gain,
    local,
    outcome_card,
    rule_card,
    stalled_card,
    suggestion_card,
)
from tracker.reports.client import document_for_client
from tracker.reports.document import Card, Document, Section, TableRow
from tracker.reports.letterhead import Letterhead
from tracker.reports.models import DataHealth, OpenTest, Outcome, Period, PlannedTest, Report
from tracker.reports.traffic.cards import traffic_card
from tracker.reports.traffic.models import Explanation
from tracker.reports.wording import anchor_of, interval, moved_by, name

CAVEATS = phrase("Caveats")
RECOMMENDATION = phrase("Recommendation")
SIMULATED = phrase("Simulated data, not a real site")
HOW_TO_READ = phrase("How to read this")
GLOSSARY = (
    headed(
        phrase("Lift"),
        phrase(
            "how far a typical day after the change was from what was expected without it. The expectation "
            "follows similar pages that were left alone, called controls, so a move of the whole site is "
            "not put down to the change."
        ),
    ),
    headed(
        phrase("95% interval"),
        phrase(
            "where the true effect probably lies. If it takes in both a gain and a loss, the test cannot "
            "tell. About one untouched page in twenty looks like a winner or a loser by chance, so several "
            "tests that agree count for more than one."
        ),
    ),
    headed(
        phrase("Gained or lost"),
        phrase(
            "the total over the window, which is the days measured after the change, minus the expected "
            "total. One unusual day can sway it."
        ),
    ),
    headed(
        phrase("Position, rank and CTR"),
        phrase(
            "position is the average place in the search results, where 1 is the top. Rank is that place on "
            "the same searches before and after. CTR is the share of people who saw a result and clicked it."
        ),
    ),
)
OUTCOME_COLUMNS = (
    phrase("Test"),
    phrase("Verdict"),
    phrase("Changed"),
    phrase("Lift"),
    phrase("95% interval"),
    phrase("Gained or lost"),
)

_CLOSING_SHOWN, _FALLS_SHOWN = 10, 3
_UNKNOWN = "–"
_NO_CAUSES = phrase("The causes are unknown, since no queries are stored for both periods.")


class Anchors:
    """Links to a test lead to the first card that asks for its anchor."""

    def __init__(self) -> None:
        self._cards: Counter[int] = Counter()

    def __call__(self, test_id: int) -> str:
        self._cards[test_id] += 1
        return anchor_of(test_id) + (f"-{count}" if (count := self._cards[test_id]) > 1 else "")


def outline(report: Report, letterhead: Letterhead | None = None) -> Document:
    sections = [section for section in _sections(report) if section.rows or section.cards]
    headline = report.traffic.summary[:1] if report.traffic else ()
    document = Document(
        letterhead=letterhead,
        title=_title(report),
        subtitle=with_site(local(report.days), report.site),
        notice=SIMULATED if report.simulated else None,
        opening=[*report.summary, *headline, *(fall.message for fall in report.falls[:_FALLS_SHOWN])],
        sections=sections,
        glossary=GLOSSARY if report.outcomes or report.older_outcomes or report.decisions else (),
    )
    return document_for_client(document) if report.client else document


def _title(report: Report) -> Phrase:
    return {
        Period.WEEK: phrase("Weekly SEO report"),
        Period.MONTH: phrase("SEO report for {month}", month=_month(report.first_day)),
        Period.DAYS: phrase("SEO report"),
        Period.HISTORY: phrase("SEO tests: the whole history"),
    }[report.period]


def _month(day: date) -> Phrase:
    return phrase("{month} {year}", month=name_months([day.month]), year=str(day.year))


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
    is_week, address, anchor = report.period == Period.WEEK, report.address, Anchors()
    rules = {change.rule.id: change.rule for change in report.rules}
    own, older, undecided = (
        [(each, outcome_card(each, anchor(each.id), address, rules)) for each in outcomes]
        for outcomes in (report.outcomes, report.older_outcomes, _undecided(report))
    )
    alarms = [alarm_card(test, test.alarm, test.timeline, anchor(test.id), address) for test in report.alarms]
    yield Section(phrase("Alarms"), "alarms", cards=alarms)
    decisions = [decision_card(each, number, address) for number, each in enumerate(report.decisions, 1)]
    if report.traffic:
        yield _traffic(report.traffic, TRAFFIC_ROWS, in_full=False)
    if report.empty:
        return
    if report.whole_history:
        yield from _history(own)
    else:
        yield _indexed(phrase("Outcomes"), "outcomes", own)
    learned = [rule_card(change, as_news=is_week) for change in report.rules]
    yield Section(phrase("What the rules learned"), "rules", cards=learned)
    yield Section(phrase("Waiting for a decision"), "decisions", cards=decisions)
    yield Section(
        phrase("The results behind those decisions"), "undecided", cards=[card for _, card in undecided]
    )
    stalled = [
        stalled_card(test, anchor(test.id), address, held=test in report.held)
        for test in (*report.held, *report.overdue)
    ]
    yield Section(phrase("Held or overdue"), "stalled", cards=stalled)
    yield _closing(report.running, _CLOSING_SHOWN if is_week else len(report.running))
    yield _planned(report.planned)
    suggested = [suggestion_card(each, address) for each in report.suggestions]
    yield Section(phrase("Suggested next tests"), "next", cards=suggested)
    yield _indexed(phrase("Older changes, measured only now"), "older", older)
    yield _health(report.health)


def _undecided(report: Report) -> list[Outcome]:
    """Those that a decision is about, and that belong to another report."""
    told = {(each.id, each.result.frame.source) for each in (*report.outcomes, *report.older_outcomes)}
    outcomes = filter(None, (matter.outcome for matter in report.decisions))
    return [each for each in outcomes if (each.id, each.result.frame.source) not in told]


def _history(told: Sequence[tuple[Outcome, Card]]) -> Iterator[Section]:
    """One index, and then a section for each month in which changes were made."""
    yield replace(_indexed(phrase("Outcomes"), "outcomes", told), cards=())
    for month, pairs in groupby(told, key=lambda pair: pair[0].changed_on.replace(day=1)):
        title = phrase("Changed in {month}", month=_month(month))
        yield Section(title, f"month-{month:%Y-%m}", cards=[card for _, card in pairs])


def _indexed(title: Phrase, anchor: str, told: Sequence[tuple[Outcome, Card]]) -> Section:
    several_sources = len({outcome.result.frame.source for outcome, _ in told}) > 1
    return Section(
        title,
        anchor,
        header=OUTCOME_COLUMNS,
        rows=[outcome_row(*pair, several_sources) for pair in told] if len(told) > 1 else (),
        cards=[card for _, card in told],
    )


def outcome_row(outcome: Outcome, card: Card, name_source: bool) -> TableRow:
    result = outcome.result
    figures: list[str] = [_UNKNOWN] * 3
    if result.lift is not None and result.low is not None and result.high is not None:
        figures = [
            moved_by(result.lift, result.frame, name_source),
            interval(result.low, result.high, result.frame.metric),
            _UNKNOWN if result.gained is None else gain(result.gained),
        ]
    cells = [card.title, verdict_name(result.verdict), local(outcome.changed_on), *figures]
    values: dict[str, object] = {
        phrase("Verdict"): cells[1],
        phrase("Changed"): outcome.changed_on,
        phrase("Source"): result.frame.source,
        phrase("Metric"): metric_name(result.frame.metric),
        phrase("Lift"): result.lift,
        phrase("Lower bound"): result.low,
        phrase("Upper bound"): result.high,
        phrase("Gained or lost"): result.gained,
    }
    return TableRow(cells, card.anchor, card.tone, values)


def _planned(tests: Sequence[PlannedTest]) -> Section:
    rows = [TableRow([name(test), local(test.added_on)]) for test in tests]
    header = phrase("Test"), phrase("Planned on")
    return Section(phrase("Planned, and not started"), "planned", header=header, rows=rows)


def _closing(running: Sequence[OpenTest], most: int) -> Section:
    more = len(running) - most
    later = counted("{n} more test closes later.", "{n} more tests close later.", more) if more > 0 else None
    header = phrase("Test"), phrase("Window closes"), phrase("Can show a lift of")
    rows = list(map(_closing_row, running[:most]))
    return Section(phrase("Running: what closes next"), "running", header=header, rows=rows, note=later)


def _closing_row(test: OpenTest) -> TableRow:
    day, lift = test.remeasure_on, test.detectable_lift
    closes = phrase("{day}, awaiting data", day=day) if test.status == Status.WAITING else local(day)
    if test.measured_on:
        closes = phrase("{day}, result on {measured}", day=day, measured=test.measured_on)
    return TableRow([name(test), closes, _UNKNOWN if lift is None else phrase("{lift:.0%}", lift=lift)])


def _health(sources: Sequence[DataHealth]) -> Section:
    header = phrase("Source"), phrase("Data through"), phrase("Days missing in its last 8 weeks")
    cards = [
        Card(title=_source(each), badge=phrase("needs attention"), tone="warning", paragraphs=[each.problem])
        for each in sources
        if each.problem
    ]
    rows = list(map(_health_row, sources))
    return Section(phrase("Data health"), "health", header=header, rows=rows, cards=cards)


def _source(health: DataHealth) -> Phrase:
    return phrase("{source}", source=health.source)


def _health_row(health: DataHealth) -> TableRow:
    figures = (health.last_day, health.missing_days) if health.last_day else (_UNKNOWN, _UNKNOWN)
    return TableRow([_source(health), *map(local, figures)])
