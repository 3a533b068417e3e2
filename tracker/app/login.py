"""Sign in to Google in a browser, and keep the refresh token where the source looks for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from tracker.app.init import SECRETS, json_in, save_secret
from tracker.config.settings import Config
from tracker.errors import FileError, UsageError, did_you_mean
from tracker.next_steps import Field, Step
from tracker.sources.google.api import GoogleSettings
from tracker.sources.google.credentials import client_of, sign_in
from tracker.writing import write_text


@dataclass(frozen=True)
class SignedIn:
    source: str
    file: Path


def log_in(
    config: Config, source: str | None, client_file: Path | None, *, browser: bool = True, port: int = 0
) -> SignedIn:
    google = {name: each for name, each in config.sources.items() if isinstance(each, GoogleSettings)}
    name = _chosen(list(google), source)
    settings, usual = google[name], SECRETS / f"{name}.json"
    file = settings.credentials_file or config.folder / usual
    if file.exists() and "refresh_token" not in json_in(file):
        raise FileError(
            f"{file} is not a sign-in, so it is left as it is. A service account needs no sign-in; "
            "to sign in instead, name a new file in `credentials_file`."
        )
    # Sources that share the file share the token, so it must open them all.
    sharing = [settings, *(other for other in google.values() if other.credentials_file == file)]
    scopes = sorted({each.scope for each in sharing})
    save_secret(file, sign_in(_client(client_file, file, settings.token_url), scopes, browser, port))
    if settings.credentials_file is None and config.file:
        document: Any = tomlkit.parse(config.file.read_text(encoding="utf-8-sig"))
        document["sources"][name]["credentials_file"] = usual.as_posix()
        write_text(config.file, tomlkit.dumps(document))
    return SignedIn(name, file)


def _chosen(names: list[str], source: str | None) -> str:
    if not names:
        raise UsageError(f"The config has no Search Console or GA4 source. Add one with `{Step('init')}`.")
    if source is None and len(names) == 1:
        return names[0]
    if source not in names:
        hint = did_you_mean(source or "", names)
        raise UsageError(
            f"Give {Field('source')} with one of Google's sources: {', '.join(names)}.{hint}", field="source"
        )
    return source


def _client(given: Path | None, earlier: Path, token_url: str | None) -> dict[str, Any]:
    client = client_of(json_in(given or earlier), token_url)
    if client is None:
        raise UsageError(
            (f"{given} is not the JSON file of an OAuth client. " if given else "")
            + "Create an OAuth client of type Desktop app in Google Cloud, "
            f"and give its file to {Field('client')}.",
            field="client",
        )
    return client
