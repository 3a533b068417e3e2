"""``tracker learning`` as lines of text."""

from collections.abc import Iterator

from tracker.cli.output import fields, table
from tracker.hypotheses.results import Verdict
from tracker.hypotheses.wording import percent
from tracker.learning.progress.summary import Cost, LearningSummary, Stops
from tracker.learning.progress.trend import LEAST_MONTHS, MonthlyOutcomes, Tally, Trend

_MOST_USED = 5
_VERDICTS = (Verdict.IMPROVED, Verdict.WORSENED, Verdict.NO_EFFECT, Verdict.INCONCLUSIVE)
_TRENDS = {
    Trend.TOO_EARLY: f"Too early to see a trend: that takes {LEAST_MONTHS} months with results.",
    Trend.UNCLEAR: "The months differ by no more than chance, so they show no improvement or decline.",
    Trend.IMPROVING: "Later months did better, by more than chance. That does not show what caused it.",
    Trend.WORSENING: "Later months did worse, by more than chance. That does not show what caused it.",
}


def summary_lines(summary: LearningSummary) -> Iterator[str]:
    errors, applied, stops = summary.repeated_errors, summary.applied, summary.false_stops
    yield "1. Repeated errors"
    yield from fields(
        ("Changes", f"{errors.changes_made} made against what was known, {errors.changes_stopped} stopped"),
        ("Not examined", f"{unknown} from change logs" if (unknown := errors.changes_not_examined) else None),
        ("Attempts", f"{errors.attempts_made} repeated a failed one, {errors.attempts_stopped} stopped"),
    )
    yield from ("", "2. Rules and lessons applied")
    yield from fields(
        ("Decisions", f"{applied.with_rule_or_lesson} of {applied.decisions} used a rule or a lesson"),
        ("Rules", _uses("rule", applied.rules)),
        ("Lessons", _uses("lesson", applied.lessons)),
    )
    yield from ("", "3. False stops")
    yield from fields(
        ("Holds", _stops(stops.holds, "needless", "caught bad data", "still open")),
        ("Overrides", _stops(stops.overrides, "turned out well", "failed", "with no clear result")),
    )
    yield from ("", "4. Cost of a pass", *_cost(summary.cost))
    yield from ("", "5. Outcomes over time", *(f"  {line}" for line in _outcomes(summary.outcomes)))


def _uses(what: str, uses: dict[int, int]) -> str:
    return ", ".join(f"{what} {number} in {times}" for number, times in list(uses.items())[:_MOST_USED])


def _stops(stops: Stops, needless: str, justified: str, rest: str) -> str:
    unknown = stops.total - stops.needless - stops.justified
    parts = f"{stops.needless} {needless}, {stops.justified} {justified}, {unknown} {rest}"
    return f"{stops.total} in all: {parts}" if stops.total else "none"


def _cost(cost: Cost) -> Iterator[str]:
    asked, model = f"{cost.decisions_asked} in all", "unknown: no agent has reported one"
    if cost.passes:
        asked += f", {cost.decisions_asked_per_pass:.2f} a pass"
    if cost.model_cost_usd is not None:
        model = (
            f"${cost.model_cost_usd:,.2f}, reported for {cost.attempts_with_cost} of {cost.attempts} attempts"
        )
    return fields(
        ("Passes", cost.passes or "none yet: `tracker run` makes one"),
        ("Time", f"{cost.median_seconds:,.1f} s a pass (median)" if cost.passes else None),
        ("API calls", f"{cost.api_calls_per_pass:,.1f} a pass" if cost.passes else None),
        ("Decisions", f"asked of people: {asked}"),
        ("Model cost", model),
    )


def _outcomes(outcomes: MonthlyOutcomes) -> Iterator[str]:
    if outcomes.months:
        header = ("MONTH", "TESTS", *(verdict.upper().replace("_", " ") for verdict in _VERDICTS))
        rows = map(_row, (*outcomes.months, outcomes.overall))
        yield from table((*header, "LIFT", "EXPECTED / MEASURED"), rows)
        if not outcomes.overall.with_expectation:
            yield "Give `tracker add --expected 10%` to compare what you expect with what is measured."
    if outcomes.left_out:
        yield f"Results left out because they are no evidence: {outcomes.left_out}."
    yield _TRENDS[outcomes.trend]


def _row(tally: Tally) -> tuple[object, ...]:
    compared = None
    if tally.expected_lift is not None and tally.measured_lift is not None:
        compared = (
            f"{percent(tally.expected_lift)} / {percent(tally.measured_lift)} in {tally.with_expectation}"
        )
    counts = (tally.verdicts.get(verdict, 0) for verdict in _VERDICTS)
    lift = None if tally.lift is None else percent(tally.lift)
    return tally.month or "all", tally.tests, *counts, lift, compared
