"""The ``[sources.NAME]`` tables. A secret is never a setting: a setting names its variable or file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from tracker.config.base import ConfigModel, ConfigPath

Engine = Literal["google", "yandex", "bing"]
Days = Annotated[int, Field(ge=1, le=3660)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


def _web_address(address: str) -> str:
    if not address.startswith(("https://", "http://")):
        raise ValueError("give a full address, starting with https://")
    return address.rstrip("/")


def _digits(number: object) -> str:
    if not (str(number).isascii() and str(number).isdigit()):
        raise ValueError("give the numeric id, such as 123456789")
    return str(number)


def _variable_name(name: str) -> str:
    if not (name.isidentifier() and name.isupper()):
        raise ValueError("give the name of an environment variable in capitals, not the secret itself")
    return name


def _property_name(name: str) -> str:
    if name.startswith("sc-domain:"):
        return name
    if not name.startswith(("https://", "http://")):
        raise ValueError("write it as Search Console does: sc-domain:example.com or https://example.com/")
    return name.rstrip("/") + "/"


Address = Annotated[str, AfterValidator(_web_address)]
NumericId = Annotated[str, BeforeValidator(_digits)]
Variable = Annotated[str, AfterValidator(_variable_name)]
MetricName = Annotated[str, Field(pattern=r"^\w+$"), AfterValidator(str.lower)]


class SourceTable(ConfigModel):
    money: tuple[str, ...] = ()
    """The metrics that are amounts of money."""


class ServiceSettings(SourceTable):
    api_url: Address
    timeout_seconds: Seconds = 120
    """The longest that one request may take, from connecting to the last byte."""
    attempts: Annotated[int, Field(ge=1, le=10)] = 4
    retry_seconds: Annotated[float, Field(ge=0, le=3600)] = 2
    """The wait before the second attempt. It doubles each time."""
    longest_wait_seconds: Annotated[float, Field(ge=0, le=86_400)] = 60
    """If a service asks for a longer pause than this, collection stops until the next run."""


class GoogleSettings(ServiceSettings):
    credentials_file: ConfigPath | None = None
    """A service account's key, or the file that ``tracker login`` writes."""
    credentials_env: Variable = "GOOGLE_APPLICATION_CREDENTIALS"
    """Without ``credentials_file``: a variable that holds such a file's path or text."""
    token_url: Address | None = None
    """Where credentials are exchanged for a token, if not where their file says."""


class YandexSettings(ServiceSettings):
    token_file: ConfigPath | None = None
    token_env: Variable = "YANDEX_TOKEN"


class SearchConsoleSettings(GoogleSettings):
    kind: Literal["search-console"]
    property: Annotated[str, AfterValidator(_property_name)]
    search_type: Literal["web", "image", "video", "news"] = "web"
    history_days: Days = 486
    api_url: Address = "https://searchconsole.googleapis.com"


class YandexWebmasterSettings(YandexSettings):
    kind: Literal["yandex-webmaster"]
    host: Address
    """The site as it is listed in Webmaster, such as ``https://example.com``."""
    api_url: Address = "https://api.webmaster.yandex.net/v4"


class YandexMetricaSettings(YandexSettings):
    kind: Literal["yandex-metrica"]
    counter: NumericId
    engine: Engine | None = None
    goals: dict[MetricName, NumericId] = Field(default_factory=dict, max_length=19)
    """A metric's name for each goal's id."""
    history_days: Days = 486
    api_url: Address = "https://api-metrika.yandex.net"


class Ga4Settings(GoogleSettings):
    kind: Literal["ga4"]
    property: NumericId
    engine: Engine | None = None
    key_events: tuple[Annotated[str, Field(pattern=r"^\w+$")], ...] = Field(default=(), max_length=7)
    revenue: bool = False
    with_query_string: bool = False
    """For a site whose pages differ by a parameter, as in ``/?p=12``."""
    with_host: bool = False
    """For a property that spans several hosts."""
    history_days: Days = 486
    api_url: Address = "https://analyticsdata.googleapis.com"


class SqlSettings(SourceTable):
    kind: Literal["sql"]
    url: str | None = Field(default=None, repr=False)
    url_file: ConfigPath | None = None
    url_env: Variable | None = None
    query: str | None = None
    query_file: ConfigPath | None = None
    bulk_export: Annotated[str, Field(pattern=r"^[\w-]+(\.[\w-]+)?$")] | None = None
    """The BigQuery dataset of a Search Console bulk export, which is read with the shipped query."""
    engine: Engine | None = None
    empty_days_are_zero: bool = False
    lag_days: Annotated[int, Field(ge=1, le=60)] = 1
    revised_days: Annotated[int, Field(ge=0, le=120)] = 3
    history_days: Days = 486
    timeout_seconds: Seconds = 600
    _folder: Path = PrivateAttr(default_factory=Path)

    def model_post_init(self, context: Any) -> None:
        self._folder = context["folder"] if context else Path()

    def beside_config(self, file: str) -> Path:
        return self._folder / file

    @model_validator(mode="after")
    def _has_one_database_and_one_query(self) -> Self:
        for choice in (("url", "url_env", "url_file"), ("query", "query_file", "bulk_export")):
            if sum(bool(getattr(self, key)) for key in choice) != 1:
                raise ValueError("give exactly one of `{}`, `{}` and `{}`".format(*choice))
        return self


class ImportSettings(SourceTable):
    """A source that ``tracker import`` feeds. It needs a table only to say these things about it."""

    kind: Literal["import"]
    engine: Engine | None = None
    empty_days_are_zero: bool = False


SourceSettings = Annotated[
    SearchConsoleSettings
    | YandexWebmasterSettings
    | YandexMetricaSettings
    | Ga4Settings
    | SqlSettings
    | ImportSettings,
    Field(discriminator="kind"),
]
