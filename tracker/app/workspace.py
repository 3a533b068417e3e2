"""A folder whose subfolders are projects. A project alone is a workspace of one site."""

from dataclasses import dataclass
from pathlib import Path

from tracker.app.project import Project
from tracker.config.load import is_project, load_config
from tracker.errors import NotFoundError, did_you_mean


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @classmethod
    def open(cls, config_path: str | Path | None = None) -> "Workspace":
        here = cls(Path(config_path or "").absolute())
        return here if here.folder.is_dir() and here._projects() else cls(load_config(config_path).folder)

    def sites(self) -> dict[str, Path]:
        """By the name of its folder. They are looked for each time, so a new one needs no restart."""
        inside = self._projects()
        own = [self.folder] if is_project(self.folder) or not inside else []
        return {folder.name: folder for folder in (*own, *inside)}

    def project(self, site: str, who: str | None = None) -> Project:
        sites = self.sites()
        if site not in sites:
            hint = did_you_mean(site, sites) or f" The sites are {', '.join(sites)}."
            raise NotFoundError(f"There is no site {site!r}.{hint}", field="site")
        return Project.in_folder(sites[site], who)

    def _projects(self) -> list[Path]:
        return sorted(filter(is_project, self.folder.glob("[!.]*/")))
