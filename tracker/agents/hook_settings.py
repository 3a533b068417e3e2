"""Put the tracker's hooks into Claude Code's settings, and take them out, leaving all else as it is."""

import json
import re
from copy import deepcopy
from pathlib import Path
from typing import Any

from tracker.agents.hooks import EDITING_TOOLS, Hook
from tracker.agents.repository import PROGRAM
from tracker.errors import FileError

Settings = dict[str, Any]

_TIMEOUT_SECONDS = 30
_OURS = re.compile(rf" -m tracker agent hook ({'|'.join(Hook)})\b")
_EVENTS = {
    "SessionStart": (Hook.SESSION_START, {}),
    "PostToolUse": (Hook.AFTER_EDIT, {"matcher": "|".join(EDITING_TOOLS)}),
}


def read_settings(path: Path) -> Settings:
    """Refuse what is not understood: merging into it could lose the user's settings."""
    try:
        settings = json.loads(path.read_bytes().strip() or "{}") if path.exists() else {}
    except ValueError as error:
        raise FileError(f"{path} is not valid JSON: {error}. Mend it; nothing was changed.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(_are_groups(hooks.get(event, [])) for event in _EVENTS):
        raise FileError(
            f"{path} must be an object whose `hooks` give each event a list of {{matcher, hooks}}."
            " Mend it; nothing was changed."
        )
    return dict(settings)


def as_text(settings: Settings) -> str:
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"


def with_hooks(settings: Settings) -> Settings:
    merged = deepcopy(settings)
    for event, (hook, matcher) in _EVENTS.items():
        groups = merged.setdefault("hooks", {}).setdefault(event, [])
        # Even a tracker that has been removed must not fail the session.
        command = (
            f"{PROGRAM} agent hook {hook} || echo 'The tracker did not start. Run: tracker agent install'"
        )
        ours = [handler for group in groups for handler in group.get("hooks", []) if _is_ours(handler)]
        for handler in ours:
            handler["command"] = command
        if not ours:
            groups.append(
                matcher | {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}
            )
    return merged


def without_hooks(settings: Settings) -> Settings:
    """A group, an event or ``hooks`` itself goes too, if only the tracker's hooks were in it."""
    rest = deepcopy(settings)
    for event in _EVENTS:
        groups = rest.get("hooks", {}).get(event, [])
        for group in [each for each in groups if any(map(_is_ours, each.get("hooks", [])))]:
            group["hooks"] = [handler for handler in group["hooks"] if not _is_ours(handler)]
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del rest["hooks"][event]
            if not rest["hooks"]:
                del rest["hooks"]
    return rest


def _are_groups(groups: object) -> bool:
    return isinstance(groups, list) and all(
        isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
    )


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(_OURS.search(str(handler.get("command"))))
