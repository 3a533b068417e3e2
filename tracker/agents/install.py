"""Set a repository up for Claude Code, and undo that, leaving the user's own settings as they are."""

import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from tracker.agents.hooks import EDITING_TOOLS, Hook
from tracker.app.agents import notes
from tracker.app.agents.repository import PROGRAM, Installation, Repository, read, write
from tracker.app.attempts import find_attempts
from tracker.app.project import Project
from tracker.config.load import FILE_NAME
from tracker.errors import FileError

Settings = dict[str, Any]

_TIMEOUT_SECONDS = 30
_OURS = re.compile(rf" -m tracker agent hook ({'|'.join(Hook)})\b")
# The commands that the skill has an agent run. None of them is one that is left to people.
_ATTEMPTS = ("attempt check", "attempt add", "attempt list", "attempt promote")
_PRESCRIBED = ("brief", "check", "add", "start", "show", "suggest", *_ATTEMPTS)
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


@dataclass(frozen=True)
class Changes:
    """Paths are from the repository's root."""

    written: list[str]
    removed: list[str]
    warnings: list[str]


def install(root: Path, config_path: Path | None) -> Changes:
    """With no config named, installing again keeps the project of the last time."""
    repository = Repository(root)
    project = Project.open(config_path or repository.installation().config)
    # Everything that can be refused is read before anything is written.
    settings, skill_is_ours = read_settings(repository.settings), _owns_skill(repository)
    find_attempts(project)
    before = _contents(repository)

    config = _config_from(root, project)
    skill = _skill(config)
    write(repository.state / ".gitignore", f"{repository.earlier_settings.name}\n{repository.lock.name}\n")
    if skill_is_ours:
        write(repository.skill, skill)
    repository.remember(Installation(config, _digest(skill)))
    notes.bring_up_to_date(repository, project)
    if with_hooks(settings) != settings:
        if repository.settings.exists() and without_hooks(settings) == settings:
            shutil.copy(repository.settings, repository.earlier_settings)
        write(repository.settings, as_text(with_hooks(settings)))

    left = f"{repository.name(repository.skill)} is your own, and was left. Delete it to get the tracker's."
    return _changes(repository, before, [] if skill_is_ours else [left])


def uninstall(root: Path) -> Changes:
    repository = Repository(root)
    settings, skill_is_ours = read_settings(repository.settings), _owns_skill(repository)
    before = _contents(repository)

    if without_hooks(settings) != settings:
        _restore_settings(repository, settings)
    if skill_is_ours:
        repository.skill.unlink(missing_ok=True)
    notes.withdraw(repository)
    if repository.state.exists():
        shutil.rmtree(repository.state)
        for folder in (repository.skill.parent, repository.skill.parent.parent, repository.folder):
            with suppress(OSError):  # It holds files of the user's.
                folder.rmdir()

    kept = [repository.name(path) for path in (repository.journal, repository.skill) if path.exists()]
    return _changes(repository, before, [f"Kept {name}: it holds your text." for name in kept])


def _restore_settings(repository: Repository, settings: Settings) -> None:
    """Byte for byte, unless the user has changed them since."""
    earlier, rest = repository.earlier_settings, without_hooks(settings)
    if earlier.exists() and without_hooks(with_hooks(read_settings(earlier))) == rest:
        write(repository.settings, read(earlier))
    elif rest:
        write(repository.settings, as_text(rest))
    else:
        repository.settings.unlink()


def _config_from(root: Path, project: Project) -> str | None:
    file = project.config.file
    return None if file in (None, root / FILE_NAME) else Path(os.path.relpath(str(file), root)).as_posix()


def _skill(config: str | None) -> str:
    template = files("tracker.agents").joinpath("SKILL.md").read_text(encoding="utf-8")
    option = f" End each one with `--config {shlex.quote(config)}`." if config else ""
    commands = ("rules", *(f"{each}:*" for each in _PRESCRIBED))
    allowed = ", ".join(f"Bash({program} {each})" for program in ("tracker", PROGRAM) for each in commands)
    return template.format(program=PROGRAM, config=option, allowed=json.dumps(allowed, ensure_ascii=False))


def _owns_skill(repository: Repository) -> bool:
    digest = repository.installation().skill_digest
    return not repository.skill.exists() or _digest(read(repository.skill)) == digest


def _digest(text: str) -> str:
    return sha256(text.replace("\r\n", "\n").encode(errors="surrogateescape")).hexdigest()


def _contents(repository: Repository) -> dict[str, str]:
    paths = repository.skill, repository.settings, repository.journal, repository.lessons, repository.record
    return {repository.name(path): read(path) for path in paths if path.exists()}


def _changes(repository: Repository, before: dict[str, str], warnings: list[str]) -> Changes:
    after = _contents(repository)
    written = [name for name, text in after.items() if before.get(name) != text]
    return Changes(written, [name for name in before if name not in after], warnings)
