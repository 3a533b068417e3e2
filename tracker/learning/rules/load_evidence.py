"""The stored outcomes, read as evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import log1p

from sqlmodel import col, func, select

from tracker.hypotheses.load import hypothesis_row, list_hypotheses
from tracker.hypotheses.models import DatedFrame, Hypothesis, StartedHypothesis, Status, started
from tracker.hypotheses.overlaps import why_left_out
from tracker.learning.rules.evidence import DETECTABLE, USUAL_ERROR, Evidence, section_of_pages
from tracker.phrases import phrase
from tracker.store.series import Coverage
from tracker.store.tables.daily import CoverageRow, SeriesRow
from tracker.store.transaction import Transaction


def gather_evidence(tx: Transaction) -> list[Evidence]:
    """Every result, hold and early stop, each saying why if it does not teach."""
    hypotheses = started(list_hypotheses(tx))
    data_ends = _last_days_with_data(tx)
    return [
        evidence
        for hypothesis, neighbours in zip(hypotheses, _on_same_pages(hypotheses), strict=True)
        for evidence in (*_measured(tx, hypothesis, neighbours, data_ends), *_unfinished(tx, hypothesis))
    ]


def _measured(
    tx: Transaction, hypothesis: Hypothesis, neighbours: list[Hypothesis], data_ends: dict[str, date]
) -> Iterator[Evidence]:
    for result in hypothesis.results:
        blank = _blank(tx, hypothesis, result.frame)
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


def _unfinished(tx: Transaction, hypothesis: StartedHypothesis) -> Iterator[Evidence]:
    for hold in hypothesis.holds:
        yield replace(_blank(tx, hypothesis, hold.frame), left_out=phrase("held until its data is checked"))
    if hypothesis.status == Status.CANCELLED and not hypothesis.follows:
        so_far = hypothesis_row(tx, hypothesis.id).log_lift_when_stopped
        if so_far is not None:
            detectable = hypothesis.detectable_lift
            yield replace(
                _blank(tx, hypothesis, hypothesis.frame),
                log_lift=so_far,
                log_se=log1p(detectable) / DETECTABLE if detectable else USUAL_ERROR,
                left_out=phrase("cancelled on {day}", day=hypothesis.cancelled_on),
                stopped_early=True,
            )


def _blank(tx: Transaction, hypothesis: Hypothesis, frame: DatedFrame) -> Evidence:
    return Evidence(
        hypothesis_id=hypothesis.id,
        change=hypothesis.change,
        tag=hypothesis.tag,
        section=section_of_pages(hypothesis.pages, tx.config.sections),
        source=frame.source or "",
        metric=frame.metric,
        pages=hypothesis.pages,
        window=frame.window,
    )


def _on_same_pages(hypotheses: Sequence[Hypothesis]) -> Iterator[list[Hypothesis]]:
    """For each hypothesis, those that could overlap it. Comparing all pairs would slow every `add`."""
    rows_on = defaultdict(list)
    for row, hypothesis in enumerate(hypotheses):
        for page in hypothesis.touched_pages:
            rows_on[page].append(row)
    for hypothesis in hypotheses:
        rows = {row for page in hypothesis.touched_pages for row in rows_on[page]}
        yield [hypotheses[row] for row in sorted(rows)]


def _last_days_with_data(tx: Transaction) -> dict[str, date]:
    days = select(col(SeriesRow.source), func.max(CoverageRow.day)).join(CoverageRow)
    so_far = days.where(CoverageRow.scope != Coverage.EMPTY, CoverageRow.day <= tx.today)
    return dict(tx.session.exec(so_far.group_by(SeriesRow.source)).all())
