"""Measure what is due, from the stored data."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy.exc import DBAPIError
from sqlmodel import select

from tracker.app.project import Project
from tracker.app.transactions import catch_up, in_turns, reading, reads, writing
from tracker.errors import StateError
from tracker.hypotheses.load import get_hypothesis, has_hypotheses, list_hypotheses
from tracker.hypotheses.measure import alarm, run
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.verify import Reproduction as Reproduction, Verification, verify
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, Status
from tracker.hypotheses.wording import subject
from tracker.next_steps import Step
from tracker.phrases import Private, phrase
from tracker.store.tables.hypotheses import FrameRow
from tracker.store.transaction import Transaction

_BATCH = 500  # Enough to share the loaded rows by query, and few enough for those to fit in memory.


@dataclass
class Measured:
    looked_at: list[Hypothesis] = field(default_factory=list)
    """Every one that was due, whether or not its data had arrived, and those with a new alarm."""
    changed: list[int] = field(default_factory=list)
    """The ids of those that got a result, a hold or an alarm."""
    failures: list[str] = field(default_factory=list)


def measure(project: Project, hypothesis_id: int | None = None) -> Measured:
    """All that is due, or one hypothesis. Those that still have no result are looked at for harm."""
    ids = _all_due(project) if hypothesis_id is None else _only(project, hypothesis_id)
    measured = Measured()
    _in_batches(project, ids, run.due, run.measure, measured)
    watched = reads(_watched_ids)(project, None if hypothesis_id is None else ids)
    alarmed = _in_batches(project, watched, alarm.watched, alarm.look, measured)
    # An alarm closes the window of a change that has already been reverted.
    _in_batches(project, alarmed, run.due, run.measure, measured)
    measured.failures = list(dict.fromkeys(measured.failures))
    measured.looked_at = reads(list_hypotheses)(project, {*ids, *alarmed}) if ids or alarmed else []
    return measured


def remeasure(project: Project) -> list[Hypothesis]:
    """Every result of an older method, in one transaction: renewing a chosen few would be fishing."""
    if not reads(has_hypotheses)(project):
        return []
    with writing(project) as tx:
        context = MeasureContext(tx)
        outdated = run.outdated(context.hypotheses)
        context.expect(outdated)
        for hypothesis in outdated:
            run.remeasure(context, hypothesis)
        return list_hypotheses(tx, [hypothesis.id for hypothesis in outdated])


@reads
def revised_tests(tx: Transaction, source: str) -> tuple[list[int], list[str]]:
    """The results that this source's data no longer bears out, and a warning that names them."""
    marked = select(FrameRow.hypothesis_id).filter_by(source=source, data_revised=True)
    tests = [test for test in list_hypotheses(tx, tx.session.exec(marked).all()) if not test.dropped]
    names = [
        phrase("#{id} ({subject})", id=test.id, subject=subject(test.pages, test.change)) for test in tests
    ]
    warning = phrase(
        "The data has changed under the result of {names}. `{step}` or the next run measures again, and "
        "keeps the old result in the history.",
        names=names,
        step=Step("measure"),
    )
    return [test.id for test in tests], [warning] if tests else []


@reads
def count_due(tx: Transaction) -> int:
    return len(run.due(tx, list_hypotheses(tx)))


@reads
def verify_result(tx: Transaction, hypothesis_id: int) -> Verification:
    return verify(MeasureContext(tx), hypothesis_id)


def _all_due(project: Project) -> list[int]:
    if not reads(list_hypotheses)(project):  # They are then at hand when the write lock is taken.
        return []
    catch_up(project)
    with reading(project) as tx:
        return [hypothesis.id for hypothesis in run.due(tx, list_hypotheses(tx))]


def _only(project: Project, hypothesis_id: int) -> list[int]:
    hypothesis = reads(get_hypothesis)(project, hypothesis_id)
    if hypothesis.status == Status.PLANNED or hypothesis.dropped:
        raise StateError(
            phrase(
                "Hypothesis {id} is {status}, so there is nothing to measure.",
                id=hypothesis_id,
                status=hypothesis.status,
            )
        )
    catch_up(project, [hypothesis_id])
    return [hypothesis_id]


def _watched_ids(tx: Transaction, ids: list[int] | None) -> list[int]:
    return [hypothesis.id for hypothesis in alarm.watched(tx, list_hypotheses(tx, ids))]


def _in_batches(
    project: Project,
    ids: list[int],
    choose: Callable[[Transaction, list[Hypothesis]], list[StartedHypothesis]],
    step: Callable[[MeasureContext, StartedHypothesis], bool],
    measured: Measured,
) -> list[int]:
    """Returns those that the step changed."""
    changed = []

    def take(context: MeasureContext, hypothesis_id: int) -> None:
        # Chosen again under the write lock, since another run may have got there first.
        for test in choose(context.tx, [each for each in context.hypotheses if each.id == hypothesis_id]):
            try:
                with context.tx.session.begin_nested():
                    changed.extend([test.id] if step(context, test) else [])
            except DBAPIError:
                raise
            except Exception as error:  # One odd hypothesis must not keep the others from their verdicts.
                cause = Private(repr(error), type(error).__name__)
                measured.failures.append(
                    phrase("Hypothesis {id} could not be measured: {cause}.", id=test.id, cause=cause)
                )

    for first in range(0, len(ids), _BATCH):
        with reading(project) as tx:
            chosen = choose(tx, list_hypotheses(tx, ids[first : first + _BATCH]))
        in_turns(project, chosen, take)
    measured.changed += changed
    return changed
