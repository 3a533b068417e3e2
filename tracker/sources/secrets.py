"""Read a secret from a file or the environment, and keep it out of what a service says back."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from textwrap import shorten

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from tracker.errors import SourceError
from tracker.phrases import phrase

_LONGEST_QUOTE = 240
_USUAL_ENDINGS = (".json", ".txt", ".token", ".sql")


def read_secret(file: Path | None, variable: str | None, key: str) -> str:
    """``key`` is the settings' common stem: ``token`` for ``token_file`` and ``token_env``."""
    if file:
        return read_file(file, phrase("Check `{key}_file`.", key=key))
    if secret := os.environ.get(variable or "", "").strip():
        return secret
    raise SourceError(
        phrase(
            "The variable {variable} is not set. Set it, or name a file in `{key}_file`.",
            variable=variable,
            key=key,
        )
    )


def read_file(file: Path, fix: str) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        # A name that does not look like a file's may be the secret itself, pasted in the wrong place.
        name = file if file.suffix in _USUAL_ENDINGS else phrase("the file")
        raise SourceError(
            phrase("Cannot read {file}: {cause}. {fix}", file=name, cause=error.strerror, fix=fix)
        ) from None


def database_url(address: str) -> URL | None:
    """None if it is malformed, or would put a part of its password where errors quote the host."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        return None
    # After a bare @ in a password, the rest is read as the host, the name or the options' names.
    if url.password is not None and re.search(r"://[^:]*:[^@]*@(?:[^?]*|.*[?&][^=&]*)@", address):
        return None
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


def quotable(text: str, secrets: Iterable[str | None]) -> str:
    """Another program's message as one short line, without the secrets that it may echo."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***")
    return shorten(text, _LONGEST_QUOTE, placeholder="…").rstrip(".")
