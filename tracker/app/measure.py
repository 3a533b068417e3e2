"""Measure what is due, from the stored data."""

from dataclasses import dataclass, field

from sqlalchemy.exc import DBAPIError

from tracker.app.project import Project
from tracker.app.transactions import catch_up, reading, reads, writing
from tracker.errors import StateError
from tracker.hypotheses.load import get_hypothesis, has_hypotheses, list_hypotheses
from tracker.hypotheses.measure import run
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis, Status

_BATCH = 500  # Enough to share the loaded traffic, and few enough that other writers get their turn.


@dataclass
class Measured:
    looked_at: list[Hypothesis] = field(default_factory=list)
    """Every one that was due, whether or not its data had arrived."""
    changed: list[int] = field(default_factory=list)
    """The ids of those that got a result or a hold."""
    failures: list[str] = field(default_factory=list)


def measure_due(project: Project) -> Measured:
    if not reads(has_hypotheses)(project):
        return Measured()
    catch_up(project)
    with reading(project) as tx:
        ids = [each.id for each in run.due(tx, list_hypotheses(tx))]
    done = Measured()
    for first in range(0, len(ids), _BATCH):
        _measure_batch(project, ids[first : first + _BATCH], done)
    return done


def measure_one(project: Project, hypothesis_id: int) -> Measured:
    with reading(project) as tx:
        hypothesis = get_hypothesis(tx, hypothesis_id)
    if hypothesis.status in (Status.PLANNED, Status.CANCELLED):
        raise StateError(
            f"Hypothesis {hypothesis_id} is {hypothesis.status}, so there is nothing to measure."
        )
    catch_up(project, [hypothesis_id])
    done = Measured()
    _measure_batch(project, [hypothesis_id], done)
    return done


def _measure_batch(project: Project, ids: list[int], done: Measured) -> None:
    with writing(project) as tx:
        context = MeasureContext(tx)
        # Asked again under the write lock, since another run may have got there first.
        for hypothesis in run.due(tx, list_hypotheses(tx, ids)):
            try:
                with tx.session.begin_nested():
                    if run.measure(context, hypothesis):
                        done.changed.append(hypothesis.id)
            except DBAPIError:
                raise
            except Exception as error:  # One odd hypothesis must not keep the others from their verdicts.
                done.failures.append(f"Hypothesis {hypothesis.id} could not be measured: {error!r}.")
        done.looked_at += list_hypotheses(tx, ids)
