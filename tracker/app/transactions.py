"""How use cases read and write. Front ends may not import this.

Every write passes through here, and what it changed decides what follows before it commits: new data marks
the results that it revises, it or a changed hypothesis fills baselines, and any of those, a measurement or a
decision on a rule updates the rules.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from time import monotonic, sleep
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from sqlalchemy import event
from sqlmodel import Session

from tracker.app.project import Project, Role
from tracker.errors import BlockedError
from tracker.store.connections import RETRY_SECONDS
from tracker.store.database import empty_database
from tracker.store.series import revision
from tracker.store.site import require_own_site
from tracker.store.tables.hypotheses import AlarmRow, HypothesisRow, MeasurementRow
from tracker.store.tables.learning import RuleDecisionRow
from tracker.store.transaction import Transaction

if TYPE_CHECKING:
    from tracker.hypotheses.measure.context import MeasureContext
    from tracker.hypotheses.models import Hypothesis

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

Writing = Callable[[], AbstractContextManager[Transaction]]

_TURN_SECONDS = 2  # Each turn costs about 40 ms, and a break.


def reading(project: Project) -> AbstractContextManager[Transaction]:
    return _transaction(project, writing=False)


def reads(query: Callable[Concatenate[Transaction, P], T]) -> Callable[Concatenate[Project, P], T]:
    """Make a use case of a query: it then takes a project in place of a transaction."""

    @wraps(query)
    def use_case(project: Project, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with reading(project) as tx:
            return query(tx, *args, **kwargs)

    return use_case


@contextmanager
def writing(project: Project) -> Iterator[Transaction]:
    """Other writers wait meanwhile, so never call the network inside. For users' input, use ``write``."""
    with _tracked(project) as changes:
        yield changes.tx


def write(project: Project, change: Callable[[Transaction], T]) -> T:
    """Make a change that may be refused. It can be called twice, so it must act on the transaction alone."""
    _rehearse(project, change)
    with writing(project) as tx:
        return change(tx)


def decides(decision: Callable[Concatenate[Transaction, P], T]) -> Callable[Concatenate[Project, P], T]:
    """Make a use case of a write that only a person may make, such as one that sets or lifts a block."""

    @wraps(decision)
    def use_case(project: Project, /, *args: P.args, **kwargs: P.kwargs) -> T:
        project.require_person()
        return write(project, lambda tx: decision(tx, *args, **kwargs))

    return use_case


def write_and_read(
    project: Project,
    change: Callable[[Transaction], T],
    read: Callable[["MeasureContext", T], R],
    *,
    bulk: bool = False,
) -> R:
    """As ``write``, and then read the outcome with its baselines, from the traffic that they loaded."""
    _rehearse(project, change)
    with _tracked(project) as changes:
        written = change(changes.tx)
        return read(changes.follow_up(bulk=bulk), written)


@contextmanager
def in_parts(project: Project) -> Iterator[Writing]:
    """Store data in several transactions. Baselines wait for the last, since half a history would mislead."""
    before = reads(revision)(project)
    yield partial(_transaction, project, writing=True)
    if reads(revision)(project) != before:
        catch_up(project)


def in_turns(
    project: Project, tests: Sequence["Hypothesis"], step: Callable[["MeasureContext", int], None]
) -> None:
    """Take a step on each test's id, in transactions so short that other writers hardly wait.

    The rules wait for the last, or their history would depend on the speed of the machine.
    """
    from tracker.hypotheses.measure.context import MeasureContext

    with reading(project) as tx:
        context = MeasureContext(tx)
        context.expect(tests)
        context.traffic.load_pages(frame for test in tests for frame in test.frames)
    left, has_taught = deque(tests), False
    while left:
        with _tracked(project) as changes:
            context = MeasureContext(changes.tx, context.traffic.carried_to(changes.tx))
            ends = monotonic() + _TURN_SECONDS
            while left and monotonic() < ends:
                step(context, left.popleft().id)
            has_taught |= changes.are_pending()
            changes.evidence = has_taught and not left
        if left and project.database.file:
            sleep(RETRY_SECONDS)  # SQLite keeps no queue, so the lock must be free when they next try.


def catch_up(project: Project, ids: Collection[int] = ()) -> None:
    """For what changes with no write: days pass, evidence fades and the config is edited."""
    with _tracked(project) as changes:
        changes.hypotheses.update(ids)
        changes.everything = not ids


@dataclass
class _Changes:
    """What a transaction has changed since it was last followed up."""

    tx: Transaction
    data_revision: int
    hypotheses: set[int] = field(default_factory=set)
    evidence: bool = False
    everything: bool = False

    def note_flush(self, session: Session, _: object) -> None:
        for row in (*session.new, *filter(session.is_modified, session.dirty)):
            if isinstance(row, HypothesisRow):
                self.hypotheses.add(row.id)
            self.evidence |= isinstance(row, MeasurementRow | AlarmRow | RuleDecisionRow)

    def are_pending(self) -> bool:
        self.tx.session.flush()
        self.everything |= revision(self.tx) != self.data_revision
        return self.everything or self.evidence or bool(self.hypotheses)

    def follow_up(self, *, bulk: bool = False) -> "MeasureContext":
        from tracker.hypotheses.baselines import fill_baselines
        from tracker.hypotheses.measure.context import MeasureContext
        from tracker.hypotheses.measure.revisions import mark_revised
        from tracker.hypotheses.traits.stored import update_traits
        from tracker.learning.rules.history import learn

        context = MeasureContext(self.tx)
        if self.are_pending():
            if self.everything:
                mark_revised(MeasureContext(self.tx, context.traffic))
                fill_baselines(self.tx, context.traffic, None, bulk=True)
            elif self.hypotheses:
                fill_baselines(self.tx, context.traffic, self.hypotheses, bulk=bulk)
            if self.everything or self.hypotheses:
                update_traits(self.tx, None if self.everything else self.hypotheses)
            learn(self.tx)
            self.data_revision, self.hypotheses = revision(self.tx), set()
            self.evidence = self.everything = False
        return context


@contextmanager
def _tracked(project: Project) -> Iterator[_Changes]:
    refusal = None
    with _transaction(project, writing=True) as tx:
        changes = _Changes(tx, revision(tx))
        event.listen(tx.session, "after_flush", changes.note_flush)
        try:
            yield changes
        except BlockedError as error:
            refusal = error  # It is not rolled back, so that the journal keeps it.
        if changes.are_pending():
            changes.follow_up()
    if refusal:
        raise refusal


def _rehearse(project: Project, change: Callable[[Transaction], object]) -> None:
    """Bad input must not even create the database, so a first write is tried on one in memory."""
    if not project.database.exists:
        with empty_database() as connection, Session(connection) as session:
            change(Transaction(session, project.config, project.now(), project.who))


@contextmanager
def _transaction(project: Project, *, writing: bool) -> Iterator[Transaction]:
    if writing:
        project.require(Role.EDITOR)
    with project.database.session(writing=writing) as session:
        tx = Transaction(session, project.config, project.now(), project.who, read_only=not writing)
        require_own_site(tx)
        yield tx
