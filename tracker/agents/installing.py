"""Set a repository up for Claude Code, and undo that."""

import os
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from tracker.agents import notes
from tracker.agents.hook_settings import Settings, as_text, read_settings, with_hooks, without_hooks
from tracker.agents.repository import PROGRAM, Installation, Repository, read, write
from tracker.app.project import Project
from tracker.config.loading import FILE_NAME
from tracker.learning.attempts import list_attempts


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
    with project.reading() as work:
        list_attempts(work)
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

    own_skill = (
        f"{repository.name(repository.skill)} is your own, and was left. Delete it to get the tracker's."
    )
    return _changes(repository, before, [] if skill_is_ours else [own_skill])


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

    kept = [path for path in (repository.journal, repository.skill) if path.exists()]
    return _changes(
        repository, before, [f"Kept {repository.name(path)}: it holds your text." for path in kept]
    )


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
    return template.format(program=PROGRAM, config=option)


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
