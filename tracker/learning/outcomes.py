"""The stored outcomes, read as evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import log1p

from sqlmodel import col, func, select

from tracker.days import Span
from tracker.hypotheses.catalog import hypothesis_row, list_hypotheses
from tracker.hypotheses.overlaps import why_left_out
from tracker.hypotheses.records import Frame, Hypothesis, Status
from tracker.learning.evidence import Evidence, section_of_pages
from tracker.learning.weighing import DETECTABLE, USUAL_ERROR
from tracker.phrases import phrase
from tracker.store.series import Scope
from tracker.store.tables.daily import CoverageRow, SeriesRow
from tracker.store.work import Work


def gather_evidence(work: Work) -> list[Evidence]:
    """Every result, hold and early stop, each saying why if it does not teach."""
    everything = list_hypotheses(work)
    data_ends = _last_days_with_data(work)
    return [
        evidence
        for hypothesis, neighbours in zip(everything, _on_same_pages(everything), strict=True)
        for evidence in (*_measured(work, hypothesis, neighbours, data_ends), *_unfinished(work, hypothesis))
    ]


def _measured(
    work: Work, hypothesis: Hypothesis, neighbours: list[Hypothesis], data_ends: dict[str, date]
) -> Iterator[Evidence]:
    for result in hypothesis.results:
        blank = _blank(work, hypothesis, result.frame)
        undone = hypothesis.reverted_on is not None and hypothesis.reverted_on <= blank.window.last
        yield replace(
            blank,
            log_lift=result.log_lift,
            log_se=result.log_se,
            interval=None if result.low is None or result.high is None else (result.low, result.high),
            caveats=tuple(caveat.code for caveat in result.caveats),
            left_out=why_left_out(hypothesis, result, neighbours),
            stopped_early=undone and not hypothesis.follows,
            idle_days=max(0, (result.measured_on - data_ends.get(blank.source, result.measured_on)).days),
        )


def _unfinished(work: Work, hypothesis: Hypothesis) -> Iterator[Evidence]:
    for hold in hypothesis.holds:
        yield replace(_blank(work, hypothesis, hold.frame), left_out=phrase("held until its data is checked"))
    if hypothesis.status == Status.CANCELLED and not hypothesis.follows:
        so_far = hypothesis_row(work, hypothesis.id).log_lift_when_stopped
        if so_far is not None:
            detectable = hypothesis.detectable_lift
            yield replace(
                _blank(work, hypothesis, hypothesis.frame),
                log_lift=so_far,
                log_se=log1p(detectable) / DETECTABLE if detectable else USUAL_ERROR,
                left_out=phrase("cancelled on {day}", day=hypothesis.cancelled_on),
                stopped_early=True,
            )


def _blank(work: Work, hypothesis: Hypothesis, frame: Frame) -> Evidence:
    assert isinstance(frame.window, Span)
    return Evidence(
        hypothesis_id=hypothesis.id,
        change=hypothesis.change,
        tag=hypothesis.tag,
        section=section_of_pages(hypothesis.pages, work.config.sections),
        source=frame.source or "",
        metric=frame.metric,
        pages=hypothesis.pages,
        window=frame.window,
    )


def _on_same_pages(everything: Sequence[Hypothesis]) -> Iterator[list[Hypothesis]]:
    """For each hypothesis, those that could overlap it. Comparing all pairs would slow every `add`."""
    rows_on = defaultdict(list)
    for row, hypothesis in enumerate(everything):
        for page in hypothesis.touched_pages:
            rows_on[page].append(row)
    for hypothesis in everything:
        rows = {row for page in hypothesis.touched_pages for row in rows_on[page]}
        yield [everything[row] for row in sorted(rows)]


def _last_days_with_data(work: Work) -> dict[str, date]:
    days = select(col(SeriesRow.source), func.max(CoverageRow.day)).join(CoverageRow)
    so_far = days.where(CoverageRow.scope != Scope.EMPTY, CoverageRow.day <= work.today)
    return dict(work.session.exec(so_far.group_by(SeriesRow.source)).all())
