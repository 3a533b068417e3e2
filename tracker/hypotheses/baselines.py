"""Bind frames to a source and fill in their baselines, as soon as there is data to do it with."""

from collections.abc import Collection

from sqlmodel import col, select

from tracker.hypotheses.design import expect_queries, set_up
from tracker.hypotheses.frames import Counts
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.source_info import default_sources, source_info
from tracker.hypotheses.traffic import Traffic, count
from tracker.metrics import TRAFFIC
from tracker.phrases import phrase
from tracker.store.journal import entries
from tracker.store.json_columns import decode_optional, encode
from tracker.store.tables.hypotheses import FrameRow, HypothesisRow, MeasurementRow
from tracker.store.transaction import Transaction

_MANY = 100  # From here on, loading every page at once is quicker than each test's own.


def fill_baselines(tx: Transaction, traffic: Traffic, ids: Collection[int] | None, *, bulk: bool) -> None:
    """A baseline is taken again until it has all its days, and after that only if they are much revised.

    In ``bulk``, only running tests get a detectable lift: a closed window's interval will say as much.
    """
    unmeasured = (
        select(HypothesisRow, FrameRow)
        .join(FrameRow)
        .where(col(HypothesisRow.cancelled_on).is_(None), col(HypothesisRow.voided_on).is_(None))
        .where(
            col(FrameRow.id).not_in(select(MeasurementRow.frame_id))
            | col(FrameRow.data_revised)
            | (col(FrameRow.seen_revision) < 0)
        )
    )
    if ids is not None:
        unmeasured = unmeasured.where(col(HypothesisRow.id).in_(ids))
    pending = tx.session.exec(unmeasured).all()
    _bind(tx, [frame for _, frame in pending])
    hypotheses = {each.id: each for each in list_hypotheses(tx)} if pending else {}
    by_query = [test for row, _ in pending if (test := hypotheses[row.id]).frame.from_queries]
    expect_queries(traffic, by_query, list(hypotheses.values()))
    if len(pending) > _MANY:
        traffic.load_pages(frame for row, _ in pending for frame in hypotheses[row.id].frames)
    for row, frame in pending:
        if frame.source and frame.metric:
            _fill(tx, traffic, row, frame, hypotheses, bulk)


def release_frames(tx: Transaction, source: str) -> None:
    """After data was taken out: unmeasured tests forget what they took from it, even the source itself."""
    info, waited = source_info(tx).get(source), {each.hypothesis for each in entries(tx, actions=["bound"])}
    unmeasured = col(FrameRow.id).not_in(select(MeasurementRow.frame_id))
    frames = select(FrameRow).filter_by(source=source).where(unmeasured)
    for frame in tx.session.exec(frames.join(HypothesisRow).filter_by(cancelled_on=None, voided_on=None)):
        frame.baseline = None
        if info is None and frame.hypothesis_id in waited:
            frame.source = frame.detectable_lift = None
            frame.metric = None if frame.metric in TRAFFIC else frame.metric


def _bind(tx: Transaction, frames: list[FrameRow]) -> None:
    known, defaults = source_info(tx), default_sources(tx)
    for frame in frames:
        if frame.source is None and defaults:
            frame.source = defaults[0]
            tx.log("bound", phrase("Counted by source {source}.", source=frame.source), frame.hypothesis_id)
        if frame.metric is None and frame.source in known:
            frame.metric = known[frame.source].default_metric


def _fill(
    tx: Transaction,
    traffic: Traffic,
    row: HypothesisRow,
    stored: FrameRow,
    hypotheses: dict[int, Hypothesis],
    bulk: bool,
) -> None:
    hypothesis = hypotheses[row.id]
    frame = next(frame for frame in hypothesis.frames if frame.source == stored.source)
    if frame.baseline:
        old = decode_optional(Counts, stored.baseline)
        new = count(traffic.of(frame, hypothesis.pages, hypothesis.redirects), frame.baseline)
        if old and new.differs_from(old):
            stored.baseline = stored.detectable_lift = old = None
        if new.known_days > (old.known_days if old else 0):
            stored.baseline = encode(new)
    if stored.detectable_lift is None and (not bulk or hypothesis.status == Status.RUNNING):
        trial = set_up(traffic, hypothesis, frame, row.changed_on or tx.today, list(hypotheses.values()))
        stored.detectable_lift = trial.detectable_lift() if trial else None
