"""The use cases themselves hold to a role, whichever front end calls them."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.lessons import SPRING_FREEZE, freeze_shop_titles
from tests.support.reports import busy_week
from tests.support.site import FakeSite
from tests.support.small_project import small_site, stored_rows
from tracker.app import lessons, lifecycle, review, rules
from tracker.app.add import HypothesisInput, add
from tracker.app.check import check
from tracker.app.ingest.remove import undo_import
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
    for _ in range(2):
        with pytest.raises(BlockedError, match="Only an approver"):
            add(editor, PLAN)
    assert [each["action"] for each in tracker.json("journal")].count("blocked") == 1
    add(acting_as(Role.APPROVER), PLAN, "It is urgent")
    assert [each["who"] for each in tracker.json("journal") if each["action"] == "overridden"] == ["vera"]


def test_a_plan_cannot_be_amended_past_a_block(tracker):
    freeze_shop_titles(tracker)
    tracker("add --page /shop/p1 --change h1 --planned")
    tracker("add --page /shop/p2 --change title --planned --override Urgent")
    before = stored_rows()
    assert "only be a new plan" in tracker.error("amend 1 --change title --reason Typo")
    assert stored_rows() == before
    assert tracker.json("amend 2 --tag shorter --reason Typo")["tag"] == "shorter"


def test_an_editor_cannot_make_a_known_loss_vanish(tracker):
    busy_week(tracker)
    editor, before = acting_as(Role.EDITOR), stored_rows()
    for step in (lambda: undo_import(editor), lambda: lifecycle.revert(editor, 2, date(2026, 2, 5), None)):
        with pytest.raises(ForbiddenError):
            step()
    assert stored_rows() == before

    tracker("import", FakeSite(seed=1).write())
    assert undo_import(editor).source == "import"  # Nothing rests on that one yet.
    assert lifecycle.revert(editor, 1, None, None).reverted_on == date(2026, 3, 2)
    tracker("import --undo")
    tracker("measure")
    with pytest.raises(ForbiddenError):
        lifecycle.cancel(editor, 2, None)


def test_an_approver_needs_no_place_in_the_config(tracker):
    lesson = tracker.json(f"lessons add --block {SPRING_FREEZE}")
    assert not Path("config.toml").exists()
    assert lessons.accept(acting_as(Role.APPROVER), lesson["id"], None).lesson.accepted_by == "vera"
