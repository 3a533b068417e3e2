"""The stored outcomes, read as evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from math import log1p

from sqlmodel import col, func, select

from tracker.days import YEAR_DAYS, Span
from tracker.hypotheses.corrections import WHICH_CHANGE, AmendedTest, amended_tests
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, Status, started
from tracker.hypotheses.overlaps import other_changes, why_change_left_out, why_dropped, why_left_out
from tracker.hypotheses.repeats import AMENDED
from tracker.hypotheses.results import STOPPED_BY_ALARM, Result, SeenLift
from tracker.learning.rules.evidence import USUAL_ERROR, Correction, Evidence, section_of_pages
from tracker.phrases import Phrase, phrase
from tracker.stats.power import log_se_that_detects
from tracker.store.journal import entries, entry_ids, version_of
from tracker.store.series import Coverage
from tracker.store.tables.daily import CoverageRow, SeriesRow
from tracker.store.tables.hypotheses import HypothesisRow
from tracker.store.transaction import Transaction


def evidence_version(tx: Transaction) -> object:
    """All that ``gather_evidence`` reads."""
    steps = version_of(
        tx, ["added", "started", "measured", "held", "alarm", "reverted", "cancelled", AMENDED]
    )
    return list_hypotheses(tx), steps, _last_days_with_data(tx), tx.sections


def gather_evidence(tx: Transaction) -> list[Evidence]:
    """Every result, hold and early stop, each saying why if it does not teach. No result goes missing."""
    hypotheses, amended = started(list_hypotheses(tx)), amended_tests(tx)
    data_ends, corrections = _last_days_with_data(tx), _Corrections(tx, {test.id for test in amended})
    so_far = _log_lifts_when_stopped(tx)
    cases = {
        test.id: (
            test,
            neighbours,
            corrections.of(test, neighbours),
            so_far.get(test.id),
            data_ends,
            tx.sections,
        )
        for test, neighbours in zip(hypotheses, _on_same_pages(hypotheses), strict=True)
    }

    def taught_by(number: int) -> list[Evidence]:
        test, neighbours, corrected, *_ = cases[number]
        return [
            *(replace(each, corrected=corrected) for each in _measured(tx, test, neighbours, data_ends)),
            *_unfinished(tx, test, corrected, so_far.get(number)),
            *_alarm_acted_on(tx, test, neighbours),
        ]

    taught = tx.keep_each("evidence", cases, lambda ids: {number: taught_by(number) for number in ids})
    found = [each for of_one in taught.values() for each in of_one]
    by_id = {hypothesis.id: hypothesis for hypothesis in hypotheses}
    for before in reversed(amended):
        correction = Correction.VOIDED if by_id[before.id].voided_on else Correction.AMENDED
        found += (
            _withdrawn(tx, before, seen, phrase("amended after its result"), correction)
            for seen in before.seen_lifts
        )
    return found


def _teaching(hypothesis: Hypothesis) -> list[Result]:
    return [each for result in hypothesis.results for each in result.teaching]


def _measured(
    tx: Transaction, hypothesis: Hypothesis, neighbours: list[Hypothesis], data_ends: dict[str, date]
) -> Iterator[Evidence]:
    for result in _teaching(hypothesis):
        blank = _blank(tx, hypothesis, result.frame)
        compared = result.frame.compared
        year_before = Span.starting(compared.first - timedelta(YEAR_DAYS), len(compared))
        undone = hypothesis.reverted_on is not None and hypothesis.reverted_on <= blank.window.last
        yield replace(
            blank,
            log_lift=result.log_lift,
            log_se=result.log_se,
            interval=None if result.low is None or result.high is None else (result.low, result.high),
            # A change that was made in those weeks last year is no season.
            year_ago=None if other_changes(hypothesis, neighbours, year_before) else result.year_ago,
            placebos=result.placebos,
            caveats=tuple(caveat.code for caveat in result.caveats),
            left_out=why_left_out(hypothesis, result, neighbours),
            stopped_early=undone and not (hypothesis.follows or hypothesis.voided_on),
            idle_days=max(0, (result.measured_on - data_ends.get(blank.source, result.measured_on)).days),
        )


def _unfinished(
    tx: Transaction, hypothesis: StartedHypothesis, corrected: Correction | None, so_far: float | None
) -> Iterator[Evidence]:
    for hold in hypothesis.holds:
        yield replace(_blank(tx, hypothesis, hold.frame), left_out=phrase("held until its data is checked"))
    if hypothesis.follows:
        return
    measured = {
        (each.frame.source, each.frame.metric) for each in _teaching(hypothesis) if each.lift is not None
    }
    dropped = why_dropped(hypothesis)
    # Dropping or discarding its data takes a result out as surely as voiding it.
    corrected = corrected or (None if hypothesis.repeats else Correction.WITHDRAWN)
    for seen in hypothesis.seen_lifts if dropped or hypothesis.earlier_results else ():
        if (seen.frame.source, seen.frame.metric) not in measured:
            yield _withdrawn(tx, hypothesis, seen, dropped or phrase("yet to be measured again"), corrected)
    if hypothesis.status == Status.CANCELLED and not hypothesis.results and so_far is not None:
        detectable = hypothesis.detectable_lift
        yield replace(
            _blank(tx, hypothesis, hypothesis.frame),
            log_lift=so_far,
            log_se=log_se_that_detects(detectable) if detectable else USUAL_ERROR,
            left_out=dropped,
            stopped_early=True,
        )


def _alarm_acted_on(
    tx: Transaction, test: StartedHypothesis, neighbours: list[Hypothesis]
) -> Iterator[Evidence]:
    """A change that was reverted after an alarm teaches from that day. Its result then takes over."""
    alarm, has_ended = test.alarm, test.dropped or test.results or test.earlier_results or test.holds
    if alarm and test.stopped_by_alarm and not has_ended:
        yield replace(
            _blank(tx, test, alarm.frame),
            log_lift=log1p(alarm.lift),
            log_se=alarm.log_se,
            caveats=(STOPPED_BY_ALARM,),
            left_out=why_change_left_out(test, alarm.frame.since_change, neighbours) or alarm.spoiled_by,
        )


def _withdrawn(
    tx: Transaction, test: Hypothesis | AmendedTest, seen: SeenLift, why: Phrase, corrected: Correction | None
) -> Evidence:
    blank = _blank(tx, test, seen.frame)
    return replace(blank, log_lift=seen.log_lift, log_se=seen.log_se, left_out=why, corrected=corrected)


def _blank(tx: Transaction, test: Hypothesis | AmendedTest, frame: DatedFrame) -> Evidence:
    return Evidence(
        hypothesis_id=test.id,
        change=test.change,
        tag=test.tag,
        traits=test.traits if isinstance(test, Hypothesis) else (),
        section=section_of_pages(test.pages, tx.sections),
        source=frame.source or "",
        metric=frame.metric,
        pages=test.pages,
        window=frame.window,
    )


@dataclass
class _Corrections:
    """What was done to each test after its result was known, going by the journal's order."""

    tx: Transaction
    amended: set[int]

    def of(self, test: StartedHypothesis, neighbours: list[Hypothesis]) -> Correction | None:
        is_untouched = not (test.dropped or test.reverted_on or neighbours[1:] or test.id in self.amended)
        if is_untouched or test.follows or test.repeats or not test.result_seen:
            return None
        if test.dropped:
            return Correction.VOIDED if test.voided_on else Correction.CANCELLED
        if test.id in self.amended:
            return Correction.AMENDED
        tested = test.frame.since_change
        if (
            test.reverted_on
            and test.reverted_on in tested
            and self._reverted.get(test.id, 0) > self._seen[test.id]
        ):
            return Correction.REVERTED
        overlaps = other_changes(test, neighbours, tested)
        if overlaps and all(self._placed[other.id] > self._seen[test.id] for other in overlaps):
            return Correction.OVERLAPPED
        return None

    @cached_property
    def _seen(self) -> dict[int | None, int]:
        return defaultdict(int, entry_ids(self.tx, ["measured", "held", "alarm"], first=True))

    @cached_property
    def _reverted(self) -> dict[int | None, int]:
        return entry_ids(self.tx, ["reverted"])

    @cached_property
    def _placed(self) -> dict[int | None, int]:
        """When each change got its pages and its day."""
        placed = defaultdict(int, entry_ids(self.tx, ["added", "started"]))
        for entry in entries(self.tx, actions=[AMENDED]):
            if entry.details["now"].keys() & WHICH_CHANGE:
                placed[entry.hypothesis] = max(placed[entry.hypothesis], entry.id)
        return placed


def _on_same_pages(hypotheses: Sequence[Hypothesis]) -> Iterator[list[Hypothesis]]:
    """For each hypothesis, those that could overlap it. Comparing all pairs would slow every `add`."""
    rows_on, touched = defaultdict(list), [hypothesis.touched_pages for hypothesis in hypotheses]
    for row, pages in enumerate(touched):
        for page in pages:
            rows_on[page].append(row)
    for pages in touched:
        rows = {row for page in pages for row in rows_on[page]}
        yield [hypotheses[row] for row in sorted(rows)]


def _log_lifts_when_stopped(tx: Transaction) -> dict[int, float | None]:
    lift = col(HypothesisRow.log_lift_when_stopped)
    return dict(tx.session.exec(select(col(HypothesisRow.id), lift).where(lift.is_not(None))).all())


def _last_days_with_data(tx: Transaction) -> dict[str, date]:
    days = select(col(SeriesRow.source), func.max(CoverageRow.day)).join(CoverageRow)
    so_far = days.where(CoverageRow.scope != Coverage.EMPTY, CoverageRow.day <= tx.today)
    return dict(tx.session.exec(so_far.group_by(SeriesRow.source)).all())
