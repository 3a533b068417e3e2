"""The name and the logo at the top of a client's report."""

import re
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from tracker.config.settings import ReportSettings
from tracker.errors import ConfigError
from tracker.phrases import phrase

_MOST_BYTES = 2**20  # Every report carries it, by mail too.
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "image/svg+xml": rb"(\xef\xbb\xbf)?(\s|<\?.*?\?>|<!.*?>)*+<svg\b",
}


@dataclass(frozen=True)
class Letterhead:
    name: str | None = None
    logo: str | None = None
    """A data URL, so that the page needs no other file."""


def letterhead_of(settings: ReportSettings) -> Letterhead:
    return Letterhead(settings.name, _embedded(settings.logo) if settings.logo else None)


def _embedded(path: Path) -> str:
    try:
        with path.open("rb") as file:
            image = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ConfigError(
            phrase(
                "Cannot read the logo {path}: {cause}. Check `reports.logo` in the config.",
                path=path,
                cause=error.strerror,
            )
        ) from None
    if len(image) > _MOST_BYTES:
        raise ConfigError(
            phrase("The logo {path} is over 1 MB. Give `reports.logo` a smaller image.", path=path)
        )
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, image, re.DOTALL):
            return f"data:{kind};base64,{b64encode(image).decode()}"
    raise ConfigError(
        phrase("The logo {path} is no PNG, JPEG, GIF, WebP or SVG image. Check `reports.logo`.", path=path)
    )
