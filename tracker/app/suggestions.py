"""Suggestions for a page that must answer at once. On a large site they are worked out in the background."""

from collections.abc import Collection
from contextlib import suppress
from contextvars import copy_context
from threading import Lock, Thread
from time import sleep, thread_time
from typing import NamedTuple

from sqlalchemy import URL
from sqlmodel import func, select

from tracker.app.other_sites import other_rules
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.errors import TrackerError
from tracker.hypotheses.live.noticed import NOTICED, SETTLED
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis
from tracker.learning.lessons.models import LessonStep
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import Rule
from tracker.learning.suggest.explain import Suggestion
from tracker.learning.suggest.next_tests import suggest
from tracker.learning.suggest.other_sites import OtherRule, helpful_changes, with_other_sites
from tracker.pages import SITE
from tracker.store.journal import version_of
from tracker.store.series import data_version
from tracker.store.tables.daily import PageRow
from tracker.store.tables.live import SnapshotRow
from tracker.store.transaction import Transaction

_NAME, _LIMIT = "suggestions", 3
_FEW_PAGES, _FEW_TESTS = 1_000, 200  # Up to here they take so little that a page can wait.
_DELAY_SECONDS = 2  # The page that asked is answered first, and a burst of writes counts as one.
_REST = 4  # Times as long as the work took, since it slows the requests beside it.

_one_at_a_time, _guard = Lock(), Lock()
_waiting: set[URL] = set()


class _Grounds(NamedTuple):
    tests: list[Hypothesis]
    rules: list[Rule]
    worked_elsewhere: frozenset[str]
    rest: object


def suggestions_at_hand(
    project: Project, tx: Transaction, visible: Collection[str] | None
) -> tuple[list[Suggestion], bool]:
    """And whether new ones are being worked out. Those given meanwhile are earlier ones that still stand.

    What is kept names no other site. Those that are ``visible`` to this reader are added each time.
    """
    others = other_rules(project, visible)
    now, (then, earlier) = _grounds(tx, others), tx.last_kept(_NAME)
    pages = tx.session.exec(select(func.max(PageRow.id))).one() or 0
    if then == now or (pages <= _FEW_PAGES and len(now.tests) <= _FEW_TESTS):
        return with_other_sites(_suggested(tx, now), others), False
    with _guard:
        if project.database.url not in _waiting:
            _waiting.add(project.database.url)
            Thread(target=copy_context().run, args=(_renew_soon, project), daemon=True).start()
    return with_other_sites(_still_standing(earlier, then, now) if then else [], others), True


def renew_suggestions(project: Project) -> None:
    with reading(project) as tx:
        _suggested(tx, _grounds(tx, other_rules(project)))


def _suggested(tx: Transaction, grounds: _Grounds) -> list[Suggestion]:
    return tx.keep(_NAME, grounds, lambda: suggest(tx, _LIMIT, worked_elsewhere=grounds.worked_elsewhere))


def _grounds(tx: Transaction, others: list[OtherRule]) -> _Grounds:
    last_look = tx.session.exec(select(func.max(SnapshotRow.id))).one()
    rest = data_version(tx), tx.sections, last_look, version_of(tx, [*LessonStep, NOTICED, SETTLED])
    return _Grounds(list_hypotheses(tx), list_rules(tx), helpful_changes(others), rest)


def _still_standing(earlier: list[Suggestion], then: _Grounds, now: _Grounds) -> list[Suggestion]:
    before = {test.id: test for test in then.tests}
    changed = [test for test in now.tests if test is not before.get(test.id) and test != before.get(test.id)]
    taken = {page for test in changed for page in (*test.touched_pages, *test.controls)}
    if then.rest != now.rest or SITE in taken:
        return []
    rules_then, rules_now = (
        {(rule.change, rule.id, rule.status) for rule in each.rules} for each in (then, now)
    )
    rejudged = {change for change, *_ in rules_then ^ rules_now}
    return [
        each
        for each in earlier
        if taken.isdisjoint((*each.pages, *each.controls)) and each.change not in rejudged
    ]


def _renew_soon(project: Project) -> None:
    sleep(_DELAY_SECONDS)
    with _one_at_a_time:
        with _guard:
            _waiting.remove(project.database.url)
        with suppress(TrackerError):  # Its pages will say what is wrong.
            renew_suggestions(project)
        sleep(_REST * thread_time())
