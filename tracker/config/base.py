"""What every table of the config has in common."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class ConfigModel(BaseModel):
    """A table of ``config.toml``. An unknown key is an error, so that a typo is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / path.expanduser()


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
