"""Rules and lessons, and what each role is offered."""

from pathlib import Path

import pytest

from tests.support.accounts import add_user, sign_in
from tests.support.web import inside, serving

pytestmark = pytest.mark.sqlite

CARD = {
    "rule": "No title changes in the shop",
    "event": "Sales fell",
    "cause": "Titles lost their prices",
    "boundary": "Not the blog",
    "page": "/shop/*",
    "change": "title",
    "action": "block",
    "must_stop": "/shop/p3 title 2026-03-02",
}


@pytest.fixture
def team(tracker, busy_project, cheap_hashes):
    for name, role in (("ann", "approver"), ("ed", "editor"), ("vi", "viewer")):
        add_user(tracker, f"{name} --role {role}")
    with serving() as address:
        yield [sign_in(address, name) for name in ("ann", "ed", "vi")]


def test_a_rule_is_retired_and_restored(tracker, home):
    rule = inside(home, "rules").follow("Rule 1").follow("Retire").press("Retire", why="Old template")
    assert rule.texts(".heading .badge") == ["retired"]
    assert "Old template" in rule.texts(".history")[0]
    rule.follow("Restore").press("Restore")
    assert tracker.json("rules")[0]["status"] != "retired"


def test_a_lesson_blocks_only_once_an_approver_accepts_it(tracker, team):
    approver, editor, _ = team
    form = inside(editor, "lessons").follow("Write a lesson").press("Save", 422, **CARD)
    assert form.texts("#must_pass-problem")
    lesson = form.press("Save", must_pass="/blog/p3 title 2026-03-02")
    assert "once an approver accepts it" in lesson.text
    assert lesson.texts("main a.button") == []

    inside(approver, "decisions").follow("Accept the lesson").press("Accept the lesson")
    blocked = editor.follow("Record a change").press(
        "Save", 422, page="/shop/p3", change="title", planned="yes"
    )
    assert "Only an approver can save it" in blocked.text
    assert "override" not in blocked.fields("Save")
    assert tracker.json("lessons show 1")["accepted_by"] == "ann"


def test_two_lessons_that_say_the_same_are_merged_from_the_queue(tracker, home):
    for words in ("Never change the titles of the shop", "Never change titles of the shop"):
        tracker("lessons add --section /shop --change title --rule", words)
    queue = inside(home, "decisions")
    assert queue.texts(".item:last-child a") == ["Lesson 1", "Lesson 2", "Merge 2 into 1", "Keep lesson 2"]
    queue.follow("Merge 2").press("Merge")
    assert tracker.json("lessons show 2")["merged_into"] == 1


def test_each_role_is_offered_only_what_it_may_do(tracker, team):
    approver, editor, viewer = team
    assert "Accept the numbers" in approver.text
    assert "An approver decides" in editor.text
    assert inside(editor, "tests/2").texts("main a.button") == [
        "Record a revert",
        "Keep the change",
        "Look again later",
        "Amend",
    ]
    for path in ("decisions", "tests", "tests/4", "suggestions", "rules/1", "lessons", "data"):
        assert not inside(viewer, path).html.select("main a.button, main form[method=post]"), path

    refused = inside(editor, "tests/2/amend").press("Save", 403, page="/shop/p5", reason="It lost")
    assert "Only an approver" in refused.text
    inside(editor, "tests/2").press("Add the note", text="Asked Ann")
    assert tracker.json("journal")[-1]["who"] == "ed"


def test_a_broken_config_is_a_page_that_names_no_path(home, folder):
    Path("config.toml").write_text("site = [")
    assert str(folder) not in inside(home, "tests", 503).response.text
