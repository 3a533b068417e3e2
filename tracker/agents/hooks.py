"""What Claude Code's hooks print. They advise, so nothing that goes wrong here may stop a session."""

import json
from contextlib import chdir
from enum import StrEnum
from pathlib import Path
from typing import Any

from tracker.app.agents.repository import PROGRAM, Repository, repositories_around

EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_LONGEST_BRIEF = 9000  # Claude Code cuts a hook's output at 10,000 characters.
_REMINDER = (
    "If this edit is an attempt at a task, check it and then record it, even if it failed: `tracker attempt"
    " add --by agent --task TASK --tried CHANGE --result failed|partial|solved --lesson LESSON`. If it"
    " changes a page for search, record it with `tracker add`. The learn-loop skill has the details."
)


class Hook(StrEnum):
    SESSION_START = "session-start"
    AFTER_EDIT = "after-edit"


def answer(hook: str, payload: bytes) -> list[str]:
    """The lines to print, given what the hook read on standard input."""
    try:
        event = _event(payload)
        return {Hook.SESSION_START: _start, Hook.AFTER_EDIT: _remind}[Hook(hook)](event)
    except Exception as error:  # Whatever it is, the agent is better served by a sentence than by a crash.
        return [f"The tracker's memory is not available in this session, so tell the user: {error}"]


def _event(payload: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(payload))
    except (ValueError, TypeError):
        return {}


def _start(event: dict[str, Any]) -> list[str]:
    from tracker.app.agents import notes
    from tracker.app.agents.brief import brief
    from tracker.app.project import Project

    folders = Path(str(event.get("cwd", ""))).absolute(), Path.cwd()
    repository = next(repositories_around(*folders), None) or Repository(Path.cwd())
    with chdir(repository.root):
        project = Project.open(repository.installation().config)
        lines = brief(project, budget=min(project.config.agents.brief_chars, _LONGEST_BRIEF)).lines
        warnings = notes.refresh(project)
    return [
        "From the hypothesis tracker. Follow the learn-loop skill, and do not repeat what failed.",
        f"If `tracker` is not on the PATH, it is: {PROGRAM}",
        "",
        *lines,
        *warnings,
    ]


def _remind(event: dict[str, Any]) -> list[str]:
    edited = Path(event.get("tool_input", {}).get("file_path", ""))
    if event.get("tool_name") not in EDITING_TOOLS or edited.parent.name == ".claude":
        return []
    return [
        json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": _REMINDER}})
    ]
