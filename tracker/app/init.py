"""Write a first config, or add to one. Nothing that is already there is ever changed."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from tracker.config.load import load_config, project_above
from tracker.config.settings import Config, Settings
from tracker.errors import SourceError, UsageError
from tracker.next_steps import Field, Step
from tracker.sources.base import Question as Question, Setup
from tracker.sources.registry import KINDS, kind_named as kind_named, settings_class
from tracker.writing import write_text

SECRETS = Path(".secrets")


class BadAnswerError(UsageError):
    def __init__(self, key: str, reason: str) -> None:
        super().__init__(f"{Field(key)}: {reason}", field=key)
        self.reason = reason


@dataclass
class InitAnswers:
    """What to put in the config."""

    top: dict[str, str] = field(default_factory=dict)
    name: str | None = None
    source: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Written:
    config: Path
    created: bool
    changed: bool
    source: str | None
    kept: tuple[str, ...]
    """The top-level keys that already had another value."""
    inside: Path | None
    """The project in whose folder a new one was started."""

    @property
    def summary(self) -> str:
        verb = "Wrote" if self.created else "Added to" if self.changed else "Nothing to add to"
        kept = f" It keeps its own {', '.join(self.kept)}: edit it to change that." if self.kept else ""
        apart = f" It is a project of its own, apart from the one in {self.inside}." if self.inside else ""
        return f"{verb} {self.config}.{kept}{apart}"


def set_up(path: Path, answers: InitAnswers) -> tuple[Written, list[str]]:
    """Write the config without a question, and say what to do next."""
    written = write_config(path, _completed(path, answers))
    return written, list(_next_steps(load_config(path), written.source))


def setups() -> dict[str, Setup]:
    """How each kind of source is offered."""
    return {kind: settings_class(kind).setup for kind in KINDS}


def usual_settings(config: Path, answers: InitAnswers) -> dict[str, str]:
    """What most sites would answer for a source of this kind."""
    require_valid(InitAnswers(answers.top))
    configured = load_config(config).site if config.exists() else None
    site = Settings(site=answers.top.get("site")).site or configured
    return settings_class(answers.source["kind"]).usual(site)


def _completed(config: Path, answers: InitAnswers) -> InitAnswers:
    """With the usual name and settings wherever none were given."""
    if not (answers.source or answers.name):
        return answers
    if "kind" not in answers.source:
        raise UsageError(
            f"Say which kind of source it is, with {Field('source')}: {', '.join(KINDS)}.", field="source"
        )
    name = answers.name or setups()[answers.source["kind"]].usual_name
    return InitAnswers(answers.top, name, answers.source | usual_settings(config, answers) | answers.source)


def as_setting(file: Path, config: Path) -> str:
    """A typed path as the config must spell it: relative if it lies beside the config."""
    whole = file.expanduser().absolute()
    return (whole.relative_to(config.parent) if whole.is_relative_to(config.parent) else whole).as_posix()


def _next_steps(config: Config, source: str | None) -> Iterator[str]:
    if source:
        try:
            config.fetched_sources[source].open().close()  # Reads the credentials, and calls nothing.
        except SourceError as error:
            yield f"Still needed: {error}"
    kinds = {settings.kind for settings in config.sources.values()}
    if kinds:
        yield f"Next: `{Step('collect')}` fetches the history, and `{Step('cron')}` keeps it up to date."
    else:
        yield f"Next: `{Step('import', 'FILE')}`, or `{Step('init', source='KIND')}` ({', '.join(KINDS)})."
    if not kinds or ("yandex-webmaster" in kinds and "yandex-metrica" not in kinds):
        yield "For Yandex, Metrica is recommended: it has your history, and Webmaster keeps only 14 days."


def require_valid(answers: InitAnswers) -> None:
    """A fault is named by its option, never by its value."""
    if answers.name and not re.fullmatch(r"\w[\w-]*", answers.name):
        raise UsageError("A source's name may hold only letters, digits and hyphens.", field="name")
    kind = answers.source.get("kind")
    one_of = setups()[kind].one_of if kind else ()
    if one_of and len(answers.source.keys() & one_of) != 1:
        raise UsageError(f"A {kind} source needs either {' or '.join(map(Field, one_of))}.", field=one_of[0])
    try:
        Settings.model_validate({**answers.top, "sources": {answers.name: answers.source} if kind else {}})
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][-1])
        if fault["type"] in ("missing", "extra_forbidden"):
            verb = "needs" if fault["type"] == "missing" else "takes no"
            raise UsageError(f"A {kind} source {verb} {Field(key)}.", field=key) from None
        raise BadAnswerError(key, f"{fault['msg'].removeprefix('Value error, ')}.") from None


def write_config(path: Path, answers: InitAnswers) -> Written:
    require_valid(answers)
    created = not path.exists()
    if not created:
        load_config(path)  # A broken config is reported, not added to.
    origin = files("tracker.config") / "starter.toml" if created else path
    old = text = origin.read_text(encoding="utf-8-sig")
    there = {} if created else tomllib.loads(text)
    for key in answers.top.keys() - there.keys():
        text = _with_top_key(text, key, answers.top[key])
    if answers.source:
        text = _with_source(text, answers)
    if created or text != old:
        write_text(path, text)
    kept = tuple(key for key, value in answers.top.items() if there.get(key, value) != value)
    source, inside = answers.name if answers.source else None, project_above(path.parent) if created else None
    return Written(path, created, created or text != old, source, kept, inside)


def save_secret(path: Path, secret: str) -> None:
    """Readable by its owner alone. The tracker's own folder for secrets also keeps itself out of git."""
    if path.parent.name == SECRETS.name and not path.parent.exists():
        path.parent.mkdir(mode=0o700, parents=True)
        write_text(path.parent / ".gitignore", "*\n")
    write_text(path, f"{secret}\n", private=True)


def json_in(file: Path) -> Mapping[str, Any]:
    """What a file of Google's holds. Empty if it is missing or holds something else."""
    try:
        found = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def _with_top_key(text: str, key: str, value: str) -> str:
    """In the place of its example, or else first: only above the first table is a key top-level."""
    line = tomlkit.dumps({key: value})
    example = re.search(rf"^\s*\[|^(?P<found>(# )?{key} = .*\n)", text, re.MULTILINE)
    if example and example["found"]:
        return text[: example.start()] + line + text[example.end() :]
    return line + text


def _with_source(text: str, answers: InitAnswers) -> str:
    existing = tomllib.loads(text).get("sources", {}).get(answers.name)
    if existing is None:
        document: Any = tomlkit.parse(text)
        document.setdefault("sources", tomlkit.table(is_super_table=True))[answers.name] = answers.source
        return tomlkit.dumps(document)
    if any(existing.get(key) != value for key, value in answers.source.items()):
        raise UsageError(
            f"The config already has a source {answers.name!r}, and init never overwrites. "
            f"Edit the config, or give another {Field('name')}.",
            field="name",
        )
    return text
