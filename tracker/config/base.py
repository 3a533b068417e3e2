"""What every table of the config has in common."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo


class ConfigModel(BaseModel):
    """A table of ``config.toml``. An unknown key is an error, so that a typo is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError("there is no such user's home folder") from None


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


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
Address = Annotated[str, AfterValidator(_web_address)]
NumericId = Annotated[str, BeforeValidator(_digits)]
Variable = Annotated[str, AfterValidator(_variable_name)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
