"""What a result says beside its verdict: where its change came from, by page, query and cause."""

from dataclasses import replace

import numpy as np

from tracker.days import Span
from tracker.hypotheses.breakdown import OtherPage, PageFigure, QueryFigure
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.other_metrics import with_metrics
from tracker.hypotheses.models import StartedHypothesis
from tracker.hypotheses.results import Result
from tracker.metrics import CLICKS, RANK
from tracker.pages import SITE
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, mean, sums
from tracker.stats.causes import QueryChanges, query_changes
from tracker.stats.panel import cut
from tracker.stats.query_rows import QueryRows
from tracker.store.query_rows import query_texts

_QUERIES_A_SIDE, _OTHER_PAGES, _THEIR_QUERIES = 10, 5, 3
_PAGES_A_SIDE = 250
_SHARED_QUERIES = 1000  # The tested pages' most shown, which are looked for on other pages.
_LEAST_CLICKS, _LEAST_IMPRESSIONS, _LEAST_Z = 3, 30, 2  # For another page's move to be worth naming.
_USUAL_DRIFT = 0.2


def described(context: MeasureContext, hypothesis: StartedHypothesis, result: Result) -> Result:
    result = with_metrics(context, hypothesis, result)
    if len(hypothesis.pages) > 1:
        result = replace(result, by_page=_by_page(context, hypothesis, result.frame))
    return _with_queries(context, hypothesis, result)


def _by_page(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame
) -> tuple[PageFigure, ...]:
    """The largest rise first. Of a very large group, only both ends."""
    if (tested := context.tested(hypothesis, frame)) is None:
        return ()
    sides = [cut(tested, days=days) for days in (_earlier(frame), frame.window)]
    before, after = (
        mean(each.values, 1.0 if each.weights is None else each.weights, axis=1) for each in sides
    )
    if frame.metric == RANK:  # In a group's panel all pages have one level.
        rows = context.traffic.queries.rows(frame, hypothesis.pages, hypothesis.redirects)
        own = before if rows is None else rows.within(_earlier(frame)).mean_positions()
        before, after = own, own * after / before
    order, change = np.argsort(-filled(after - before), kind="stable"), divided(after, before) - 1
    if len(order) > 2 * _PAGES_A_SIDE:
        order = np.delete(order, slice(_PAGES_A_SIDE, -_PAGES_A_SIDE))
    return tuple(
        PageFigure(tested.pages[row], *(_known(each[row]) for each in (before, after, change)))
        for row in order
    )


def _with_queries(context: MeasureContext, hypothesis: StartedHypothesis, result: Result) -> Result:
    frame, earlier = replace(result.frame, metric=CLICKS), _earlier(result.frame)
    result = replace(result, causes=None, by_query=(), other_pages=())
    rows = context.traffic.queries.rows(frame, hypothesis.pages, hypothesis.redirects)
    if rows is None or (tested := context.tested(hypothesis, frame)) is None:
        return result
    gains = cut(tested, days=frame.window).values - cut(tested, days=earlier).values
    if (changes := query_changes(rows, earlier, frame.window, ~np.isnan(gains))) is None:
        return result
    change, raw = float(np.nansum(gains)), result.raw
    if result.frame.metric == CLICKS and raw.before.known_days == raw.after.known_days == len(earlier):
        change = (raw.after.total or 0) - (raw.before.total or 0)  # The totals may have been revised since.
    return replace(
        result,
        causes=changes.causes(change),
        by_query=_by_query(context, changes),
        other_pages=() if SITE in hypothesis.pages else _other_pages(context, hypothesis, frame, changes),
    )


def _by_query(context: MeasureContext, changes: QueryChanges) -> tuple[QueryFigure, ...]:
    """The largest gain first and the largest loss last: by clicks, and where those tie by impressions."""
    queries, group = np.unique(changes.query, return_inverse=True)
    clicks, shown = _sums(group, changes.clicks), _sums(group, changes.impressions)
    position = divided(_sums(group, changes.position * changes.impressions), shown)
    gains = _gains(clicks, shown)
    order = np.argsort(-gains, kind="stable")
    chosen = [*order[gains[order] > 0][:_QUERIES_A_SIDE], *order[gains[order] < 0][-_QUERIES_A_SIDE:]]
    texts = query_texts(context.tx, queries[chosen])
    return tuple(
        QueryFigure(
            texts[queries[each]],
            *clicks[:, each].tolist(),
            *shown[:, each].tolist(),
            *map(_known, position[:, each]),
        )
        for each in chosen
    )


def _other_pages(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, own: QueryChanges
) -> tuple[OtherPage, ...]:
    earlier, shared = _earlier(frame), own.query[np.argsort(-own.impressions.sum(axis=0))[:_SHARED_QUERIES]]
    rows = context.traffic.queries.read(frame, Span(earlier.first, frame.window.last), queries=shared)
    if rows is None or (changes := query_changes(_untested(rows, hypothesis), earlier, frame.window)) is None:
        return ()
    pages, group = np.unique(changes.page, return_inverse=True)
    clicks, shown = _sums(group, changes.clicks), _sums(group, changes.impressions)
    is_notable = _moved(clicks, own.clicks, _LEAST_CLICKS) | _moved(
        shown, own.impressions, _LEAST_IMPRESSIONS
    )
    order = np.argsort(-np.abs(_gains(clicks, shown)), kind="stable")
    by_move = np.argsort(-np.abs(_gains(changes.clicks, changes.impressions)), kind="stable")
    chosen = {
        each: changes.query[by_move[group[by_move] == each][:_THEIR_QUERIES]].tolist()
        for each in order[is_notable[order]][:_OTHER_PAGES].tolist()
    }
    texts = query_texts(context.tx, (query for queries in chosen.values() for query in queries))
    return tuple(
        OtherPage(
            rows.pages[pages[each]],
            tuple(texts[query] for query in queries),
            *clicks[:, each].tolist(),
            *shown[:, each].tolist(),
        )
        for each, queries in chosen.items()
    )


def _untested(rows: QueryRows, hypothesis: StartedHypothesis) -> QueryRows:
    touched = hypothesis.touched_pages
    return rows.only(np.array([page not in touched for page in rows.pages], bool)[rows.page])


def _earlier(frame: DatedFrame) -> Span:
    return Span.ending(frame.baseline.last, len(frame.window))


def _sums(group: Ints, sides: Floats) -> Floats:
    return np.array([sums(group, filled(side)) for side in sides])


def _gains(clicks: Floats, shown: Floats) -> Floats:
    """In clicks. Impressions only break ties."""
    more_shown = shown[1] - shown[0]
    gains: Floats = clicks[1] - clicks[0] + more_shown / (2 * np.abs(more_shown).max(initial=0) + 1)
    return gains


def _moved(counts: Floats, tested: Floats, least: int) -> Mask:
    """Beyond chance. A drift the same way as the tested pages' is only the demand that they share."""
    move = counts[1] - counts[0]
    drift = _USUAL_DRIFT * counts[0] * (move * np.sum(tested[1] - tested[0]) >= 0)
    moved: Mask = np.abs(move) >= np.maximum(np.maximum(least, drift), _LEAST_Z * np.sqrt(counts.sum(axis=0)))
    return moved


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
