import io
import json
import sys
from pathlib import Path

import pytest

from tests.support.agents import SKILL, hook_command, record, run_hook

EDIT = {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "/site/a.html"}}


@pytest.fixture
def hook(tracker, monkeypatch):
    def run(line, payload):
        text = payload if isinstance(payload, str) else json.dumps(payload)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return tracker(f"agent hook {line}").out

    return run


def test_a_session_starts_with_the_brief_from_any_folder_and_without_a_path(tracker, folder):
    config, inner = Path("it's $SEO/config.toml"), folder / "src"
    for each in (config.parent, inner, inner / "tracker"):
        each.mkdir()
    (inner / "tracker/__init__.py").write_text("raise SystemExit('the wrong tracker')")
    config.touch()
    tracker("agent install --config", config)
    assert "Already installed" in tracker("agent install").out
    record(tracker, "очистить кэш", "--config", config)

    shown = run_hook(
        hook_command("SessionStart"), {"hook_event_name": "SessionStart", "cwd": str(inner)}, inner
    )

    assert "очистить кэш" in shown
    assert """--config 'it'"'"'s $SEO/config.toml'""" in SKILL.read_text()


def test_an_edit_brings_a_reminder_that_decides_nothing(tracker, folder):
    tracker("agent install")

    reply = json.loads(run_hook(hook_command("PostToolUse"), EDIT | {"cwd": str(folder)}, folder))

    assert "tracker attempt add" in reply["hookSpecificOutput"].pop("additionalContext")
    assert reply == {"hookSpecificOutput": {"hookEventName": "PostToolUse"}}


def test_the_reminder_loads_neither_the_config_nor_the_database(tracker, folder):
    tracker("agent install")
    command = hook_command("PostToolUse").replace(" -P ", " -X importtime -P ").replace(" ||", " 2>&1 ||")

    loaded = run_hook(command, EDIT, folder)

    assert "additionalContext" in loaded
    assert not [name for name in ("tracker.config", "sqlalchemy", "numpy") if name in loaded]


def test_a_tracker_that_was_removed_explains_itself_and_exits_0(tracker, folder):
    tracker("agent install")
    command = hook_command("SessionStart").replace(sys.executable, str(folder / "gone"))

    assert "tracker agent install" in run_hook(command, {}, folder)


@pytest.mark.parametrize(
    "event",
    [EDIT | {"tool_name": "Read"}, EDIT | {"tool_input": {"file_path": "/r/.claude/loop-journal.md"}}, ""],
)
def test_reading_or_writing_in_the_journal_brings_no_reminder(hook, event):
    assert hook("after-edit", event) == ""


@pytest.mark.parametrize("payload", ["", "not json", "[1]", '{"cwd": null}', '{"cwd": "/no/such/folder"}'])
def test_a_session_starts_whatever_the_input_and_an_empty_folder_stays_empty(hook, folder, payload):
    assert "No rules" in hook("session-start", payload)
    assert not list(folder.iterdir())


@pytest.mark.parametrize("line", ["", "nonsense", "session-start --nonsense more"])
def test_bad_usage_never_blocks_the_agent(hook, line):
    assert hook(line, {})


@pytest.mark.parametrize("broken", ["config.toml", "tracker.db", ".claude/seo-tracker/install.json"])
@pytest.mark.sqlite
def test_a_broken_project_is_explained(tracker, hook, broken):
    tracker("agent install")
    Path(broken).write_text("this is not what belongs here")

    shown = hook("session-start", {})

    assert "not available" in shown
    assert Path(broken).name in shown


def test_the_start_of_a_session_fits_what_claude_code_reads(tracker, hook):
    Path("config.toml").write_text("[agents]\nbrief_chars = 50000")
    for number in range(8):
        record(tracker, f"plan {number}", task=f"task {number}", lesson="long " * 400)

    shown = hook("session-start", {})

    assert len(shown) < 10_000
    assert "Left out to fit" in shown
