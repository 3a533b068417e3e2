"""The use cases themselves hold to a role, whichever front end calls them."""

from pathlib import Path

import pytest

from tests.support.lessons import SPRING_FREEZE, freeze_shop_titles
from tests.support.small_project import small_site, stored_rows
from tracker.app import lessons, lifecycle, review, rules
from tracker.app.add import HypothesisInput, add
from tracker.app.check import check
from tracker.app.measure import measure
from tracker.app.project import Project, Role
from tracker.errors import BlockedError, ForbiddenError

pytestmark = pytest.mark.usefixtures("clock")
PLAN = HypothesisInput(pages=["/shop/p1"], changes=["title"], planned=True)


def acting_as(role):
    return Project.open().acting_as("vera", role)


def test_a_viewer_writes_nothing(tracker):
    tracker("import", small_site().write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    viewer, before = acting_as(Role.VIEWER), stored_rows()
    for step in (lambda: add(viewer, PLAN), lambda: lifecycle.note(viewer, 1, "Hm"), lambda: measure(viewer)):
        with pytest.raises(ForbiddenError):
            step()
    assert check(viewer, PLAN).allowed
    assert stored_rows() == before


def test_only_an_approver_decides_or_overrides(tracker):
    freeze_shop_titles(tracker)
    editor, before = acting_as(Role.EDITOR), stored_rows()
    for step in (
        lambda: add(editor, PLAN, "It is urgent"),
        lambda: check(editor, PLAN, "It is urgent"),
        lambda: lessons.accept(editor, 1, None),
        lambda: lessons.retire(editor, 1, None),
        lambda: lifecycle.resolve(editor, 1, accept=True, why="It is real"),
        lambda: rules.accept(editor, 1, None),
        lambda: review.dismiss(editor, 1),
    ):
        with pytest.raises(ForbiddenError):
            step()
    assert stored_rows() == before
    with pytest.raises(BlockedError):
        add(editor, PLAN)
    add(acting_as(Role.APPROVER), PLAN, "It is urgent")
    assert [each["who"] for each in tracker.json("journal") if each["action"] == "overridden"] == ["vera"]


def test_an_approver_needs_no_place_in_the_config(tracker):
    lesson = tracker.json(f"lessons add --block {SPRING_FREEZE}")
    assert not Path("config.toml").exists()
    assert lessons.accept(acting_as(Role.APPROVER), lesson["id"], None).lesson.accepted_by == "vera"
