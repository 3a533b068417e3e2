"""Measure what is due, and learn from it in the same transaction."""

from dataclasses import dataclass, field

from sqlalchemy.exc import DBAPIError

from tracker.app.project import Project
from tracker.errors import StateError
from tracker.hypotheses import measuring
from tracker.hypotheses.baselines import fill_baselines
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.catalog import get_hypothesis, list_hypotheses
from tracker.hypotheses.records import Hypothesis, Status
from tracker.learning.ledger import learn

_BATCH = 500  # Enough to share the loaded traffic, and few enough that other writers get their turn.


@dataclass
class Measured:
    looked_at: list[Hypothesis] = field(default_factory=list)
    """Every one that was due, whether or not its data had arrived."""
    changed: list[int] = field(default_factory=list)
    """The ids of those that got a result or a hold."""
    failures: list[str] = field(default_factory=list)


def measure_due(project: Project) -> Measured:
    with project.reading() as work:
        everything = list_hypotheses(work)
    if not everything:
        return Measured()
    with project.writing() as work:
        fill_baselines(work, Bench(work).traffic)
        learn(work)  # Evidence fades even when nothing is due.
        ids = [each.id for each in measuring.due(work, list_hypotheses(work))]
    done = Measured()
    for first in range(0, len(ids), _BATCH):
        _measure_batch(project, ids[first : first + _BATCH], done)
    return done


def measure_one(project: Project, hypothesis_id: int) -> Measured:
    with project.reading() as work:
        hypothesis = get_hypothesis(work, hypothesis_id)
    if hypothesis.status in (Status.PLANNED, Status.CANCELLED):
        raise StateError(
            f"Hypothesis {hypothesis_id} is {hypothesis.status}, so there is nothing to measure."
        )
    with project.writing() as work:
        fill_baselines(work, Bench(work).traffic, [hypothesis_id])
    done = Measured()
    _measure_batch(project, [hypothesis_id], done)
    return done


def _measure_batch(project: Project, ids: list[int], done: Measured) -> None:
    with project.writing() as work:
        bench = Bench(work)
        changed = len(done.changed)
        # Asked again under the write lock, since another run may have got there first.
        for hypothesis in measuring.due(work, list_hypotheses(work, ids)):
            try:
                with work.session.begin_nested():
                    if measuring.measure(bench, hypothesis):
                        done.changed.append(hypothesis.id)
            except DBAPIError:
                raise
            except Exception as error:  # One odd hypothesis must not keep the others from their verdicts.
                done.failures.append(f"Hypothesis {hypothesis.id} could not be measured: {error!r}.")
        if len(done.changed) > changed:
            learn(work)
        done.looked_at += list_hypotheses(work, ids)
