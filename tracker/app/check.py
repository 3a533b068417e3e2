"""Read what is known before a change is made, and journal what was then decided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tracker.app.project import Project, Role
from tracker.app.transactions import reading, writing
from tracker.errors import BlockedError, StateError, UsageError
from tracker.hypotheses import lifecycle
from tracker.hypotheses.load import get_hypothesis
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.request import HypothesisInput as HypothesisInput, NewHypothesis, validate
from tracker.learning.checks.findings import CheckFinding, examine
from tracker.learning.checks.journal import Ruling, log_decision
from tracker.learning.lessons.models import ProposedChange
from tracker.next_steps import Field, Step
from tracker.phrases import Phrase, as_sentence, join, phrase
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class Checked:
    allowed: bool
    findings: tuple[CheckFinding, ...]
    overridden: bool


def check(project: Project, request: HypothesisInput, override: str | None = None) -> Checked:
    """Judge a change as if it were made today, or on ``request.on``, which may lie ahead."""
    if override is not None:
        project.require_approver()
    with reading(project) as tx:
        proposal = validate(tx, replace(request, on=None, planned=True))
        case = ProposedChange.of(proposal, request.on or tx.today)
        found = examine(tx, case)
    ruling = _ruling(found, override, can_stop=True)
    if project.database.exists and project.may(Role.EDITOR):  # An empty folder stays empty.
        with writing(project) as tx:
            log_decision(tx, ruling, case, found, None, override)
    return Checked(ruling != Ruling.BLOCKED, tuple(found), ruling == Ruling.OVERRIDDEN)


def admit(
    tx: Transaction, proposal: NewHypothesis, author: str | None, override: str | None, *, may_override: bool
) -> tuple[int, list[CheckFinding]]:
    """Record a change with what is known about it. Only a planned one can raise BlockedError."""
    case = ProposedChange.of(proposal, tx.today)
    found = examine(tx, case)
    ruling = _ruling(found, override, can_stop=proposal.changed_on is None)
    if ruling == Ruling.BLOCKED:
        log_decision(tx, ruling, case, found, None, None)
        way = (
            phrase("To plan it all the same, add {field}.", field=Field("override", "REASON"))
            if may_override
            else phrase("Only an approver can plan it all the same.")
        )
        raise BlockedError(join([_blocks(found), way]), field="override")
    hypothesis_id = lifecycle.record(tx, proposal, author)
    log_decision(tx, ruling, case, found, hypothesis_id, override)
    return hypothesis_id, found


def recheck(tx: Transaction, hypothesis_id: int) -> list[CheckFinding]:
    """Warnings for a plan that has just started: more may be known now than when it was made."""
    case = ProposedChange.of(get_hypothesis(tx, hypothesis_id), tx.today)
    found = examine(tx, case, itself=hypothesis_id)
    log_decision(tx, Ruling.CHECKED, case, found, hypothesis_id, None)
    return [known for known in found if known.warns]


def refuse_new_blocks(tx: Transaction, before: Hypothesis) -> None:
    """Or a plan that is allowed could be amended into one that is not."""
    after = get_hypothesis(tx, before.id)
    if after.status != Status.PLANNED:
        return
    then, now = (examine(tx, ProposedChange.of(plan, tx.today), itself=plan.id) for plan in (before, after))
    if reasons := _blocks(known for known in now if known not in then):
        step = Step("add", planned=True)
        raise StateError(join([reasons, phrase("It can only be a new plan, with `{step}`.", step=step)]))


def _blocks(found: Iterable[CheckFinding]) -> Phrase:
    return join(as_sentence(known.message) for known in found if known.blocks)


def _ruling(found: Sequence[CheckFinding], override: str | None, *, can_stop: bool) -> Ruling:
    if override is not None and not override.strip():
        raise UsageError(
            phrase("Give {field} a reason. The journal keeps it.", field=Field("override")), field="override"
        )
    if not any(known.blocks for known in found):
        return Ruling.CHECKED
    return Ruling.OVERRIDDEN if override else Ruling.BLOCKED if can_stop else Ruling.CHECKED
