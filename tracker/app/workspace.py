"""A folder whose subfolders are projects. A project alone is a workspace of one site."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from tracker.app.project import Project
from tracker.config.load import (
    DATABASE_NAME,
    FILE_NAME,
    config_path,
    find_config,
    is_project,
    is_site,
    read_config,
)
from tracker.config.settings import DATABASE_VARIABLE, Config
from tracker.errors import ConfigError, NotFoundError, TrackerError, UsageError, did_you_mean
from tracker.next_steps import Field
from tracker.phrases import Private, phrase
from tracker.store.connections import file_url, parse_url
from tracker.writing import replacing

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    own: Path | None = None
    """Where the folder is a project itself, its config. The file may not exist."""
    with_subfolders: bool = True

    @classmethod
    def open(cls, config: str | Path | None = None) -> "Workspace":
        path = config_path(config)
        here = cls(Path(os.path.normpath(path.parent)))
        if path.name == FILE_NAME and not is_site(here.folder) and here._subfolders():
            return here
        own = Path(os.path.normpath(find_config(config)))
        return cls(own.parent, own)

    def as_scheduled(self) -> "Workspace":
        """What the daemon and cron look after: a project does not answer for others that lie inside it."""
        return replace(self, with_subfolders=not self.own)

    def sites(self) -> dict[str, Path]:
        """By the name of its folder. They are looked for each time, so a new one needs no restart."""
        return {name: path.parent for name, path in self.configs().items()}

    @property
    def is_empty(self) -> bool:
        """Nothing has been started here. Its one site is then the folder itself, for a newcomer to fill."""
        is_started = self.own and (os.path.lexists(self.own) or is_project(self.folder))
        return not (is_started or self._subfolders() or os.environ.get(DATABASE_VARIABLE))

    def project(self, site: str, who: str | None = None) -> Project:
        configs = self.configs()
        config = read_config(_named(site, configs))
        if _name(config.folder) != (config.folder.name or "site"):
            raise ConfigError(phrase("The name of its folder is not valid text. Rename it."))
        if config.database_url:
            self._require_own_database(config, [path for name, path in configs.items() if name != site])
        return Project.of(config, who)

    def config_of(self, site: str) -> Path:
        return _named(site, self.configs())

    def output_file(self, out: Path) -> AbstractContextManager[TextIO]:
        """A file to write in, at a path that the user chose."""
        own = (file for path in self.configs().values() for file in (path, path.with_name(DATABASE_NAME)))
        named = (address[0] for _, address in readable(self.configs().values()))
        if os.path.realpath(out) in (*map(os.path.realpath, own), *named):
            raise UsageError(
                f"{Field('out')} {out} would replace a site's own file. Choose another name.", field="out"
            )
        return replacing(out)

    def configs(self) -> dict[str, Path]:
        """Where each site's config is, or would be."""
        inside = {_name(folder): folder / FILE_NAME for folder in self._subfolders()}
        if not self.own:
            return inside
        name = _name(self.folder)
        return {f"{name}-top" if name in inside else name: self.own, **inside}

    def _require_own_database(self, config: Config, others: list[Path]) -> None:
        """The other site is not named, since the reader may not be allowed to see it."""
        own = database_address(config)
        sharing = [other for other, address in readable(others) if address == own]
        if not config.database and config.folder == self.folder:
            sharing = [other for other in sharing if other.database]  # The variable is the top project's.
        elif not config.database and (sharing or (config.folder / DATABASE_NAME).exists()):
            raise ConfigError(
                phrase(
                    "TRACKER_DATABASE_URL is set, but each site of a workspace has a database of its own. "
                    "Unset it, or name each site's in its config, with `url_env` under `[database]`."
                )
            )
        if sharing:
            raise ConfigError(
                phrase(
                    "Another site of this workspace has the same database. Give each its own, with "
                    "`url_env` or `url_file` under `[database]` in its config."
                )
            )

    def _subfolders(self) -> list[Path]:
        found: list[Path] = []
        if self.with_subfolders:
            with suppress(OSError), os.scandir(self.folder) as entries:
                names = [each.name for each in entries if not each.name.startswith((".", "lost+found"))]
                found = list(filter(is_site, map(self.folder.joinpath, sorted(names))))
        # One that is closed to us may be a site, but it alone does not make a workspace.
        return found if any(os.access(folder, os.X_OK) for folder in found) else []


def database_address(config: Config) -> tuple[object, ...]:
    """Equal for two configs that mean the same database, whoever they sign in as."""
    address = config.database_url
    url = parse_url(address, config.folder) if address else file_url(config.folder / DATABASE_NAME)
    if url.drivername == "sqlite":
        return (os.path.realpath(url.database or ""),)
    host = str(url.query.get("host") or url.host or "localhost").lower()
    port = str(url.query.get("port") or url.port or 5432)
    return "localhost" if host in _THIS_MACHINE else host, port, url.database or url.username


def readable(paths: Iterable[Path]) -> Iterator[tuple[Config, tuple[object, ...]]]:
    """The configs that work, each with the address of its database."""
    for path in paths:
        with suppress(TrackerError, ValueError):
            config = read_config(path)
            yield config, database_address(config)


def _named(site: str, configs: dict[str, Path]) -> Path:
    if site not in configs:
        hint = did_you_mean(site, configs, phrase("The sites are {sites}.", sites=list(configs)))
        # Which sites there are is not for everyone who can open a page.
        said = phrase("There is no site {site!r}.{hint}", site=site, hint=Private(hint, ""))
        raise NotFoundError(said, field="site")
    return configs[site]


def _name(folder: Path) -> str:
    """Text, even if the file system's name is not."""
    return os.fsencode(folder.name).decode(errors="replace") or "site"
