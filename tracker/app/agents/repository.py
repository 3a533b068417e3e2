"""Where an agent's files live in a repository, and which project they belong to.

The hook that follows every edit imports this, so it loads nothing heavy.
"""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from tracker.errors import FileError
from tracker.next_steps import Step
from tracker.writing import draft_of

# -P keeps a folder of the repository that is named `tracker` from being run in its place.
PROGRAM = shlex.join([sys.executable, "-P", "-m", "tracker"])


@dataclass(frozen=True)
class Installation:
    config: str | None = None
    """The project's config from the repository's root, unless it is the one found there anyway."""
    skill_digest: str | None = None
    """Of the skill as it was written, to tell it from one that somebody has edited."""


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / ".claude"
        self.settings = self.folder / "settings.json"
        self.journal = self.folder / "loop-journal.md"
        self.lessons = self.folder / "lessons.md"
        self.skill = self.folder / "skills" / "learn-loop" / "SKILL.md"
        self.state = self.folder / "seo-tracker"
        self.record = self.state / "install.json"
        self.earlier_settings = self.state / "settings.before.json"
        self.lock = self.state / "notes.lock"

    def installation(self) -> Installation:
        try:
            return Installation(**json.loads(self.record.read_bytes()))
        except FileNotFoundError:
            return Installation()
        except (ValueError, TypeError):
            raise FileError(
                f"{self.record} is damaged. Delete it and run `{Step('agent install')}`."
            ) from None

    def remember(self, installation: Installation) -> None:
        write(self.record, json.dumps(asdict(installation), indent=2) + "\n")

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def repositories_around(*folders: Path) -> Iterator[Repository]:
    """The installed ones that hold any of these folders, nearest first."""
    places = dict.fromkeys(place for folder in folders for place in (folder, *folder.parents))
    return (each for each in map(Repository, places) if each.record.is_file())


def repository_of(project_folder: Path) -> Repository | None:
    for repository in repositories_around(Path.cwd(), project_folder):
        config = repository.installation().config
        folder = (repository.root / config).parent if config else repository.root
        if folder.resolve() == project_folder.resolve():
            return repository
    return None


def read(path: Path) -> str:
    """A file's text, or none. Writing it back gives the same bytes, whatever its encoding or line ends."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def write(path: Path, text: str) -> None:
    if not path.exists() or read(path) != text:
        with draft_of(path) as draft:
            draft.write_bytes(text.encode(errors="surrogateescape"))
