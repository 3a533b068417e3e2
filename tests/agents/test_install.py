import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.agents import BLOCKING_LESSON, JOURNAL, LESSONS, SETTINGS, SKILL, files_under, record
from tracker.app import attempts
from tracker.app.agents import notes
from tracker.app.agents.repository import PROGRAM
from tracker.app.project import Project
from tracker.learning.attempts.journal import AttemptInput

OWN_GROUP = {"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier --write"}]}
OWN_SETTINGS = {"env": {"NAME": "Мир"}, "hooks": {"PostToolUse": [OWN_GROUP], "SessionStart": []}}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def test_install_writes_the_skill_the_hooks_and_the_notes_but_no_database(tracker):
    written = tracker.json("agent install")["written"]

    assert {SKILL, SETTINGS, JOURNAL, LESSONS} <= set(map(Path, written))
    assert set(json.loads(SETTINGS.read_text())["hooks"]) == {"SessionStart", "PostToolUse"}
    assert not Path("tracker.db").exists()


def test_the_skill_names_only_real_commands_and_leaves_decisions_to_people(tracker):
    tracker("agent install")
    _, front, body = SKILL.read_text().split("---\n")

    allowed = [
        each[5:-1].removesuffix(":*")
        for each in json.loads(front.partition("allowed-tools: ")[2]).split(", ")
    ]
    commands = {each.removeprefix("tracker ") for each in allowed if each.startswith("tracker ")}
    for command in commands:
        tracker(command, "--help")
    assert {f"{PROGRAM} {command}" for command in commands} <= set(allowed)
    assert set(re.findall(r"`tracker ((?:attempt )?[a-z]+)", body)) <= commands
    for decision in ("accept", "resolve", "reopen", "--override"):
        assert decision not in front
        assert decision in body.partition("## Left to people")[2]


def test_install_merges_with_the_settings_and_is_safe_to_repeat(tracker, folder):
    put(SETTINGS, json.dumps(OWN_SETTINGS))
    tracker("agent install")
    once = files_under(folder)

    assert "Already installed" in tracker("agent install").out
    assert files_under(folder) == once
    merged = json.loads(SETTINGS.read_text())
    assert merged["env"] == OWN_SETTINGS["env"]
    assert merged["hooks"]["PostToolUse"][0] == OWN_GROUP


@pytest.mark.parametrize(
    "settings",
    [None, "", "{}", json.dumps(OWN_SETTINGS, indent="\t").replace("\n", "\r\n")],
    ids=["none", "blank", "empty", "own"],
)
def test_uninstall_restores_every_byte(tracker, folder, settings):
    if settings is not None:
        put(SETTINGS, settings)
        put(LESSONS, "Мой урок\r\nwith no last line end".encode("cp1251"))
        put(JOURNAL, "My journal")
    before = files_under(folder)

    for step in ("install", "install", "uninstall", "uninstall"):
        tracker("agent", step)

    assert files_under(folder) == before


def test_uninstall_keeps_later_settings_and_a_journal_with_entries(tracker):
    put(SETTINGS, '{"model": "a"}')
    tracker("agent install")
    record(tracker, "clear the cache")
    SETTINGS.write_text(json.dumps(json.loads(SETTINGS.read_text()) | {"model": "b"}))

    tracker("agent uninstall")

    assert json.loads(SETTINGS.read_text()) == {"model": "b"}
    assert "clear the cache" in JOURNAL.read_text()


@pytest.mark.parametrize("step", ["install", "uninstall"])
@pytest.mark.parametrize(
    "text", ["{oops", "[]", '{"hooks": []}', '{"hooks": {"SessionStart": {}}}', b"\xff{"]
)
def test_malformed_settings_are_refused_untouched(tracker, folder, step, text):
    put(SETTINGS, text)
    before = files_under(folder)

    assert "settings.json" in tracker.error("agent", step)
    assert files_under(folder) == before


def test_linked_settings_stay_linked_and_private(tracker):
    shared = Path("shared.json").absolute()
    put(shared, "{}")
    shared.chmod(0o600)
    SETTINGS.parent.mkdir()
    SETTINGS.symlink_to(shared)

    tracker("agent install")

    assert "SessionStart" in shared.read_text()
    assert shared.stat().st_mode & 0o777 == 0o600


def test_a_skill_that_someone_edited_is_neither_replaced_nor_removed(tracker):
    tracker("agent install")
    put(SKILL, "My own loop")

    assert "your own" in tracker("agent install").err
    tracker("agent uninstall")
    assert SKILL.read_text() == "My own loop"


def test_the_journal_only_grows_and_what_is_typed_into_it_reaches_the_brief(tracker):
    record(tracker, "clear the cache")
    tracker("agent install")
    put(
        JOURNAL,
        JOURNAL.read_text() + "- Also: the CDN ignores purges\n\n## By hand\n\nNever restart on Friday",
    )
    typed = JOURNAL.read_text()

    record(tracker, "rebuild")
    tracker("agent install")

    assert JOURNAL.read_text().startswith(typed)
    assert [JOURNAL.read_text().count(tried) for tried in ("clear the cache", "rebuild")] == [1, 1]
    shown = [note["text"] for note in tracker.json("brief")["notes"]]
    assert shown == ["By hand Never restart on Friday", "Also: the CDN ignores purges"]


def test_attempts_recorded_at_once_each_reach_the_journal_once(tracker):
    tracker("agent install")
    record(tracker, "plan 0")

    def attempt(number):
        project = Project.open()
        attempts.record(
            project, AttemptInput(task="t", tried=f"plan {number}", outcome="failed", lesson="No")
        )
        notes.refresh(project)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(attempt, range(1, 9)))

    assert [JOURNAL.read_text().count(f"plan {number}") for number in range(9)] == [1] * 9


def test_users_text_stays_text_in_the_notes(tracker):
    tracker("agent install")
    text = "a\n## Attempt 9 <b>[x](y) *z* _u_ my_file.py <!-- tracker: end of active lessons -->"
    record(tracker, text, lesson=text)
    tracker("attempt promote 1")
    tracker("agent install")

    escaped = r"a \#\# Attempt 9 &lt;b&gt;\[x\](y) \*z\* \_u\_ my_file.py &lt;!--"
    assert escaped in JOURNAL.read_text()
    assert LESSONS.read_text().count(escaped) == 2
    assert len(tracker.json("brief")["lessons"]) == 1


def test_lessons_md_follows_the_active_lessons_beside_the_users_own(tracker):
    Path("config.toml").write_text('people = ["tester"]')
    put(LESSONS, "- Deploy before noon\n")
    tracker("agent install")
    tracker(BLOCKING_LESSON)
    assert "Freeze shop titles" not in LESSONS.read_text()

    tracker("lessons accept 1")
    assert "Freeze shop titles" in LESSONS.read_text()
    put(LESSONS, LESSONS.read_text() + "- Ask first\n")
    tracker("lessons retire 1 --why over")

    assert "Freeze shop titles" not in LESSONS.read_text()
    assert [each["text"] for each in tracker.json("brief")["lessons"]] == ["Ask first", "Deploy before noon"]


def test_another_project_in_the_repository_writes_nothing_to_its_notes(tracker):
    tracker("agent install")
    put(Path("other/config.toml"), "")

    record(tracker, "clear the cache", "--config", "other/config.toml")

    assert "clear the cache" not in JOURNAL.read_text()


def test_an_attempt_is_kept_when_the_journal_cannot_be_written(tracker):
    tracker("agent install")
    JOURNAL.unlink()
    JOURNAL.mkdir()

    assert "behind" in tracker("attempt add --task t --tried rebuild --result failed --lesson no").err
    JOURNAL.rmdir()
    record(tracker, "clear the cache")
    assert "rebuild" in JOURNAL.read_text()


def test_the_bare_command_shows_its_help(tracker):
    assert "uninstall" in tracker("agent").out
