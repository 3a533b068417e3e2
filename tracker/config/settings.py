"""The keys of ``config.toml``. Every one has a default, so a folder with no config works."""

import os
import re
from contextlib import suppress
from datetime import date, time
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tracker.config.base import ConfigModel, ConfigPath, Variable
from tracker.days import PLAUSIBLE_YEARS, Span, parse_days
from tracker.errors import ConfigError, UsageError
from tracker.pages import host_of
from tracker.phrases import phrase
from tracker.sources.base import FetchedSettings, ImportSettings, SourceSettings
from tracker.sources.registry import KINDS, settings_class

DATABASE_VARIABLE = "TRACKER_DATABASE_URL"
HEARTBEAT_VARIABLE = "TRACKER_HEARTBEAT_URL"
LEAST_BRIEF_CHARS = 300  # Room for one item, and for saying what was left out.
BUILT_IN_KINDS = (
    "title",
    "description",
    "h1",
    "content",
    "internal-links",
    "schema",
    "images",
    "speed",
    "canonical",
    "redirect",
    "url",
    "layout",
    "new-page",
    "backlinks",
    "technical",
    "other",
)


class AgentSettings(ConfigModel):
    max_attempts: int = Field(default=6, ge=1)
    brief_chars: int = Field(default=6000, ge=LEAST_BRIEF_CHARS)


class LiveSettings(ConfigModel):
    enabled: bool = True
    hosts: tuple[str, ...] = ()
    """Hosts that belong to the site, beside its own and its subdomains."""
    timeout_seconds: Annotated[float, Field(gt=0, le=600)] = 10
    max_pages: Annotated[int, Field(ge=1)] = 500
    """In one pass. With more to watch, they take turns."""


class ScheduleSettings(ConfigModel):
    at: time = time(6, 0)
    every_hours: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 24
    heartbeat_url: str | None = Field(default=None, pattern="^https?://", repr=False)
    heartbeat_url_env: Variable = HEARTBEAT_VARIABLE
    timeout_minutes: Annotated[float, Field(gt=0, le=10_000)] = 120
    """For a run in a process of its own. What it had stored is kept, and the next one carries on."""

    @field_validator("at", mode="before")
    @classmethod
    def _is_a_time_of_day(cls, at: object) -> time:
        # pydantic would read `at = 6` as six seconds past midnight, and accept an offset that we ignore.
        if not re.fullmatch(r"\d\d?:\d\d(:\d\d)?", str(at)):
            raise ValueError('give a time of day, such as "06:00"')
        return time.fromisoformat(":".join(part.zfill(2) for part in str(at).split(":")))

    @property
    def hours(self) -> list[int]:
        """The hours of the day in which a run starts."""
        return list(range(self.at.hour % self.every_hours, 24, self.every_hours))


class SecretAddress(ConfigModel):
    url_env: Variable | None = None
    url_file: ConfigPath | None = None

    @model_validator(mode="before")
    @classmethod
    def _holds_no_secret(cls, table: object) -> object:
        if isinstance(table, dict) and "url" in table:
            raise ValueError(
                "the address is a secret: keep it in a variable (`url_env`) or a file (`url_file`)"
            )
        return table

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.url_env is None) == (self.url_file is None):
            raise ValueError("give either `url_env` or `url_file`")
        return self


class Destination(SecretAddress):
    weekly: bool = True
    alerts: bool = True
    client: bool = False


class DatabaseSettings(SecretAddress):
    def read_url(self, folder: Path) -> str:
        """Never empty: that would start a second project in tracker.db."""
        from tracker.sources.secrets import database_url

        url = database_url(self._secret())
        if url and url.get_backend_name() == "postgresql":
            return url.render_as_string(hide_password=False)
        if url and url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
            return f"sqlite:///{folder / str(url.database)}"
        raise ConfigError(
            phrase(
                "The address in `{key}` must look like postgresql://user:password@host/name or "
                "sqlite:///file.db. Write an @ in the password as %40.",
                key=self.url_env or "database.url_file",
            )
        )

    def _secret(self) -> str:
        if self.url_file:
            try:
                return self.url_file.read_text(encoding="utf-8-sig", errors="replace").strip()
            except OSError as error:
                raise ConfigError(
                    phrase("Cannot read the file in `database.url_file`: {cause}.", cause=error.strerror)
                ) from None
        if address := os.environ.get(self.url_env or "", "").strip():
            return address
        raise ConfigError(
            phrase(
                "The variable {name} is not set, and the config takes the database's address from it. "
                "Set it, or name a file in `database.url_file`.",
                name=self.url_env,
            )
        )


class ReportSettings(ConfigModel):
    folder: Path = Path("reports")
    name: str | None = None
    logo: ConfigPath | None = None
    destinations: dict[str, Destination] = Field(default_factory=dict)


def _slug(kind: str) -> str:
    if not re.fullmatch(r"\w+(-\w+)*", kind):
        raise ValueError("use letters, digits and hyphens, as in internal-links")
    return kind.lower()


def _window_days(text: str | int) -> int:
    try:
        return parse_days(text)
    except UsageError as error:
        raise ValueError(str(error)) from None


def _plausible(day: date) -> date:
    if day.year not in PLAUSIBLE_YEARS:
        raise ValueError("that is too far from today. Check its year")
    return day


def _page_pattern(pattern: str) -> str:
    try:
        host_of(pattern)
    except UsageError:
        raise ValueError("give a path or a pattern, such as /login or /legal/*") from None
    return pattern


_Day = Annotated[date, AfterValidator(_plausible)]


class Event(ConfigModel):
    """Something the user knows of that may move traffic, such as a sale or a migration."""

    name: str
    first: _Day
    last: _Day | None = None
    pages: Annotated[str, AfterValidator(_page_pattern)] = "*"
    frozen: bool = False
    """Its pages are not to be changed or tested on those days."""

    @property
    def days(self) -> Span:
        return Span(self.first, self.last or self.first)

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.last and self.last < self.first:
            raise ValueError("`last` is before `first`")
        return self


def _site_address(site: str) -> str:
    address = site if "://" in site else f"https://{site}"
    with suppress(UsageError):
        if host_of(address) and "sc-domain:" not in site:
            return address.rstrip("/")
    raise ValueError("give the site's address, such as https://example.com")


def _time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("give a time zone by name, such as Europe/Berlin or UTC") from None


def _country_code(code: str) -> str | None:
    if code and not re.fullmatch("[A-Za-z]{2,3}", code):
        raise ValueError("give the country's ISO code, such as US or RU")
    return code.upper() or None


def _source_table(table: object, info: ValidationInfo) -> SourceSettings:
    kind = table.get("kind") if isinstance(table, dict) else None
    if kind not in (*KINDS, "import"):
        raise ValueError(f"it needs a `kind`, which is one of {', '.join(KINDS)} or import")
    shape = ImportSettings if kind == "import" else settings_class(kind)
    return shape.model_validate(table, context=info.context)


class Settings(ConfigModel):
    site: Annotated[str, AfterValidator(_site_address)] | None = None
    former_site: Annotated[str, AfterValidator(_site_address)] | None = None
    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    country: Annotated[str, AfterValidator(_country_code)] | None = None
    language: Literal["en", "ru"] = "en"
    author: str | None = None
    people: tuple[str, ...] = ()
    default_window: Annotated[int, BeforeValidator(_window_days)] = 21
    default_sources: tuple[str, ...] = ()
    change_kinds: tuple[Annotated[str, AfterValidator(_slug)], ...] = ()
    brand_terms: tuple[str, ...] = ()
    exclude: tuple[Annotated[str, AfterValidator(_page_pattern)], ...] = ()
    ignored_parameters: tuple[str, ...] = ()
    updates_feed: str | None = None
    simulated_today: _Day | None = None
    share_rules: bool = True
    """Whether it hears of what the other sites of its workspace have confirmed, and they of its rules."""
    database: DatabaseSettings | None = None
    sections: dict[str, str] = Field(default_factory=dict)
    events: tuple[Event, ...] = ()
    sources: dict[str, Annotated[SourceSettings, PlainValidator(_source_table)]] = Field(default_factory=dict)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    reports: ReportSettings = Field(default_factory=ReportSettings)
    live: LiveSettings = Field(default_factory=LiveSettings)
    agents: AgentSettings = Field(default_factory=AgentSettings)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class Config(Settings):
    """The settings, and where they came from."""

    file: Path | None
    folder: Path

    @property
    def database_url(self) -> str:
        """Empty for tracker.db beside the config."""
        if self.database:
            return self.database.read_url(self.folder)
        return os.environ.get(DATABASE_VARIABLE, "")

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*BUILT_IN_KINDS, *self.change_kinds)))

    @property
    def fetched_sources(self) -> dict[str, FetchedSettings]:
        """Those that are fetched rather than imported."""
        return {name: each for name, each in self.sources.items() if isinstance(each, FetchedSettings)}

    @property
    def reports_folder(self) -> Path:
        return self.folder / self.reports.folder.expanduser()
