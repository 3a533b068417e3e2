"""Find ``config.toml``, read it, and say exactly what is wrong with it."""

import os
import tomllib
from collections.abc import Iterator, Set
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tracker.config.settings import Config, Settings
from tracker.errors import ConfigError, did_you_mean
from tracker.next_steps import Field, Step
from tracker.phrases import phrase
from tracker.sources.registry import KINDS, settings_class

FILE_NAME = "config.toml"
DATABASE_NAME = "tracker.db"
_KEPT = 256  # A server reads every site's config again and again.
_SITE_GENERATORS_KEYS = frozenset({"baseurl", "base_url", "title", "theme", "languagecode", "params"})


def config_path(given: str | Path | None) -> Path:
    """Where the config is, or would be."""
    path = Path(given or os.environ.get("TRACKER_CONFIG") or FILE_NAME).expanduser().absolute()
    return path / FILE_NAME if path.is_dir() else path


def load_config(given: str | Path | None = None) -> Config:
    return read_config(find_config(given))


def find_config(given: str | Path | None) -> Path:
    """The one that is named, or else that of the project around the working directory."""
    path, is_named = config_path(given), given or os.environ.get("TRACKER_CONFIG")
    if not (is_named or path.exists()):
        path = _enclosing_project(path.parent) / FILE_NAME
    if is_named and not path.exists():
        raise ConfigError(
            phrase(
                "There is no config at {path}. Check {field} and TRACKER_CONFIG.",
                path=path,
                field=Field("config"),
            ),
            field="config",
        )
    return path


def read_config(path: Path) -> Config:
    """Where there is no such file, every setting has its default."""
    return _config(path, _text(path) if _may_exist(path) else None)


@lru_cache(maxsize=_KEPT)
def _config(path: Path, text: str | None) -> Config:
    try:
        settings = Settings.model_validate(_parsed(path, text or ""), context={"folder": path.parent})
    except ValidationError as error:
        raise ConfigError(
            phrase("{path}: {faults}", path=path, faults=" ".join(map(_fault, error.errors())))
        ) from None
    return Config.model_construct(**dict(settings), file=None if text is None else path, folder=path.parent)


def project_above(folder: Path) -> Path | None:
    return next(filter(is_project, folder.parents), None)


def _enclosing_project(folder: Path) -> Path:
    """Someone else's config is never run unasked."""
    found = folder if is_project(folder) else project_above(folder) or folder
    if found.stat().st_uid != folder.stat().st_uid:
        raise ConfigError(
            phrase(
                "This folder is inside the project {folder}, which another user owns. Run the command "
                "there, or start a project here with `{step}`.",
                folder=found,
                step=Step("init"),
            )
        )
    return found


def is_project(folder: Path) -> bool:
    """Other programs, such as Hugo, have a config.toml too."""
    if os.path.isfile(folder / DATABASE_NAME):  # noqa: PTH113 - Path's raises in a folder that is closed to us.
        return True
    try:
        return _are_ours(_read(folder / FILE_NAME).keys())
    except ConfigError:
        return False


def is_site(folder: Path) -> bool:
    """As ``is_project``, with the benefit of the doubt: a site that breaks must not drop out of sight."""
    if os.path.isfile(folder / DATABASE_NAME):  # noqa: PTH113
        return True
    if not _may_exist(folder / FILE_NAME):
        return False
    try:
        keys = _read(folder / FILE_NAME).keys()
    except ConfigError:
        return True
    may_be_typos = len(keys) <= 2 and _SITE_GENERATORS_KEYS.isdisjoint(map(str.lower, keys))
    return may_be_typos or _are_ours(keys)


def _are_ours(keys: Set[str]) -> bool:
    return 2 * len(keys & Settings.model_fields.keys()) >= len(keys)


def _may_exist(path: Path) -> bool:
    """A broken link or a closed folder is a config that cannot be read, not a reason to use the defaults."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _read(path: Path) -> dict[str, Any]:
    return _parsed(path, _text(path))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(phrase("Cannot read {path}: {cause}.", path=path, cause=error.strerror)) from None
    except UnicodeDecodeError:
        raise ConfigError(phrase("{path} is not UTF-8 text. Save it as UTF-8.", path=path)) from None


@lru_cache(maxsize=_KEPT)
def _parsed(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            phrase("{path} is not valid TOML: {cause}. Mend that line.", path=path, cause=error)
        ) from None
    except RecursionError:
        raise ConfigError(
            phrase("{path} nests its values too deeply. No setting needs that.", path=path)
        ) from None


def _fault(error: ErrorDetails) -> str:
    """One fault, without its value: a misplaced value may be a secret."""
    place = list(map(str, error["loc"]))
    key = ".".join(place)
    if error["type"] == "extra_forbidden":
        if len(place) > 1 and place[-1] in Settings.model_fields:
            return f"`{key}` is in the wrong place. Move `{place[-1]}` above the first [table]."
        return f"`{key}` is not a setting.{did_you_mean(place[-1], known_keys()) or ' Remove it.'}"
    if error["type"] == "missing":
        return f"`{key}` is missing. Add it."
    if error["type"] == "tuple_type":
        return f"`{key}` must be a list, in square brackets."
    return f"`{key}`: {error['msg'].removeprefix('Value error, ').rstrip('.')}."


def known_keys() -> list[str]:
    return [key for table in (Settings, *map(settings_class, KINDS)) for key in _keys_in(table)]


def _keys_in(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from _keys_in(field.annotation)
    for inner in get_args(annotation):
        yield from _keys_in(inner)
