"""What a result says beside its verdict, in words: one sentence, and labelled lists."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from tracker.hypotheses.breakdown import OtherPage, PageFigure, QueryFigure
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.results import Reading, Result, Verdict
from tracker.hypotheses.wording import amount, metric_name, outcome, percent, verdict_name
from tracker.metrics import CTR, POSITION, RANK
from tracker.phrases import Phrase, phrase
from tracker.stats.click_causes import Causes
from tracker.text import shortened

_CAUSES = {
    "demand": phrase("demand"),
    "rank": phrase("rank"),
    "ctr": phrase("CTR"),
    "new_queries": phrase("queries won"),
    "lost_queries": phrase("queries lost"),
    "hidden": phrase("hidden queries"),
}
CLEAR = (Verdict.IMPROVED, Verdict.WORSENED)
_Row = TypeVar("_Row")


def in_a_sentence(result: Result) -> Phrase | None:
    """The test's own metric, its rank, and CTR if that clearly moved. None without a rank beside it."""
    if (rank := result.rank_beside) is None:
        return None
    metric, ctr = result.frame.metric, result.metrics.ctr
    said = joined(_verdict(metric_name(metric), result.verdict, result.lift or 0), rank_verdict(rank))
    if metric != CTR and ctr and ctr.same_queries and ctr.verdict in CLEAR:
        return joined(said, _verdict(reading_name(CTR, ctr), ctr.verdict, ctr.lift))
    return said


def outcome_with_rank(result: Result) -> Phrase:
    """For a line of an alert or a digest."""
    if (rank := result.rank_beside) is None:
        return outcome(result)
    own = (
        _verdict(metric_name(result.frame.metric), result.verdict, 0)
        if result.lift is None
        else outcome(result)
    )
    return joined(own, rank_verdict(rank))


def what_moved(result: Result, most: int) -> Iterator[tuple[Phrase, list[Phrase]]]:
    """Each list that has anything, with at most so many rises and as many falls."""
    readings = [
        (metric, each) for metric, each in vars(result.metrics).items() if metric != result.frame.metric
    ]
    lists = {
        phrase("Other metrics"): [_reading(metric, each) for metric, each in readings if each],
        phrase("Why clicks moved"): _causes(result.causes) if result.causes else [],
        phrase("By page (a description, not verdicts)"): [
            _page(page, result.frame.metric) for page in _ends(result.by_page, most)
        ],
        phrase("By query (a description, not verdicts)"): list(map(_query, _ends(result.by_query, most))),
        phrase("Other pages on the same queries"): list(map(_other_page, result.other_pages[:most])),
    }
    return ((label, items) for label, items in lists.items() if items)


def joined(first: Phrase, rest: Phrase) -> Phrase:
    return phrase("{first}; {rest}", first=first, rest=rest)


def _verdict(name: str, verdict: Verdict, lift: float) -> Phrase:
    match verdict:
        case Verdict.IMPROVED:
            return phrase("{metric} improved ({lift})", metric=name, lift=percent(lift))
        case Verdict.WORSENED:
            return phrase("{metric} worsened ({lift})", metric=name, lift=percent(lift))
        case Verdict.NO_EFFECT:
            return phrase("{metric} did not move", metric=name)
        case _:
            return phrase("{metric} cannot tell yet", metric=name)


def rank_verdict(rank: Reading) -> Phrase:
    before, after = rank.before, rank.after
    # Where the controls account for the verdict, the plain positions would seem to deny it.
    if rank.verdict not in CLEAR or not (before and after and (after / before - 1) / rank.lift > 0.5):
        return _verdict(reading_name(RANK, rank), rank.verdict, rank.lift)
    places = {"before": amount(before, RANK), "after": amount(after, RANK)}
    if rank.verdict == Verdict.IMPROVED:
        return phrase("rank on the same queries improved from {before} to {after}", **places)
    return phrase("rank on the same queries worsened from {before} to {after}", **places)


def reading_name(metric: str, reading: Reading) -> str:
    if reading.same_queries:
        return phrase("CTR at the same query and rank")
    return phrase("rank on the same queries") if metric == RANK else metric_name(metric)


def _reading(metric: str, reading: Reading) -> Phrase:
    return phrase(
        "{metric}: {verdict}, {lift} (95% interval {low} to {high}), {plain} unadjusted",
        metric=reading_name(metric, reading),
        verdict=verdict_name(reading.verdict),
        lift=percent(reading.lift),
        low=percent(reading.low),
        high=percent(reading.high),
        plain=_average(reading.before, reading.after, metric),
    )


def _causes(causes: Causes) -> list[Phrase]:
    parts = [
        phrase("{cause} {clicks:+,}", cause=_CAUSES[name], clicks=round(clicks))
        for name, clicks in sorted(vars(causes).items(), key=lambda part: -abs(part[1]))
        if round(clicks)
    ]
    total = round(sum(vars(causes).values()))
    return (
        [phrase("{total:+,} against the days before: {causes}", total=total, causes=parts)] if parts else []
    )


def _page(page: PageFigure, metric: str) -> Phrase:
    line = phrase("{label}: {text}", label=page.page, text=_average(page.before, page.after, metric))
    return (
        line if page.change is None else phrase("{name} ({detail})", name=line, detail=percent(page.change))
    )


def _query(query: QueryFigure) -> Phrase:
    return phrase(
        "“{query}”: {counts}, position {position}",
        query=shortened(query.query),
        counts=_counts(query),
        position=_from_to(query.position_before, query.position_after, POSITION),
    )


def _other_page(other: OtherPage) -> Phrase:
    queries = [phrase("“{query}”", query=shortened(query)) for query in other.queries]
    return phrase("{page}: {counts}, on {queries}", page=other.page, counts=_counts(other), queries=queries)


def _counts(row: QueryFigure | OtherPage) -> Phrase:
    return phrase(
        "clicks {before:,.0f} → {after:,.0f}, impressions {shown_before:,.0f} → {shown_after:,.0f}",
        before=row.before,
        after=row.after,
        shown_before=row.impressions_before,
        shown_after=row.impressions_after,
    )


def _average(before: float | None, after: float | None, metric: str) -> Phrase:
    change = _from_to(before, after, metric)
    return phrase("{change} a day", change=change) if Frame(None, metric).adds_up else change


def _from_to(before: float | None, after: float | None, metric: str) -> Phrase:
    shown = ["–" if value is None else amount(value, metric) for value in (before, after)]
    return phrase("{before} → {after}", before=shown[0], after=shown[1])


def _ends(rows: Sequence[_Row], most: int) -> Sequence[_Row]:
    return rows if len(rows) <= 2 * most else [*rows[:most], *rows[-most:]]
