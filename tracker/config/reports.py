"""Where the weekly report goes. An address is a secret, so a setting only names its variable or file."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from tracker.config.base import ConfigPath, Table
from tracker.config.sources import Variable


class Destination(Table):
    url_env: Variable | None = None
    url_file: ConfigPath | None = None
    weekly: bool = True
    alerts: bool = True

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


class ReportSettings(Table):
    folder: Path = Path("reports")
    destinations: dict[str, Destination] = Field(default_factory=dict)
