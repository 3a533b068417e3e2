"""Google's credentials: a service account's key, or a browser sign-in."""

import json
import os
import sys
import webbrowser
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import requests
from google.auth.exceptions import GoogleAuthError, RefreshError, TransportError
from google.auth.transport.requests import Request
from google.oauth2 import credentials, service_account
from pydantic import TypeAdapter

from tracker.errors import SourceError
from tracker.next_steps import Step
from tracker.phrases import phrase
from tracker.sources.google.api import GoogleSettings
from tracker.sources.http import TryAgainError
from tracker.sources.secrets import quotable, read_file

_TOKEN_URL = "https://oauth2.googleapis.com/token"
_AUTH_URL = "https://accounts.google.com/o/oauth2/auth"
_PATIENCE_SECONDS = 300


class GoogleLogin:
    """A service account's key, or the refresh token of a browser sign-in."""

    def __init__(self, settings: GoogleSettings) -> None:
        self._timeout = settings.timeout_seconds
        self._info = _read_credentials(settings)
        token_url = settings.token_url or self._info.get("token_uri") or _TOKEN_URL
        is_key = "private_key" in self._info
        self.account: str = self._info.get("client_email", phrase("the signed-in account"))
        self.remedy: str = (
            phrase("Make a new key for the service account.")
            if is_key
            else phrase("Run `{step}` again.", step=Step("login"))
        )
        load: Any = (
            partial(service_account.Credentials.from_service_account_info, scopes=[settings.scope])
            if is_key
            else credentials.Credentials.from_authorized_user_info
        )
        try:
            # The second loader ignores the address in the file, so it is set afterwards.
            self._credentials = load(self._info | {"token_uri": token_url}).with_token_uri(token_url)
        except (ValueError, TypeError, AttributeError, GoogleAuthError):
            raise _not_credentials() from None

    @property
    def secrets(self) -> tuple[str | None, ...]:
        stored = (self._info.get(name) for name in ("private_key", "refresh_token", "client_secret"))
        return (self._credentials.token, *stored)

    def headers(self) -> dict[str, str]:
        if not self._credentials.valid:
            self.renew()
        project = self._credentials.quota_project_id  # A gcloud sign-in names whose quota it spends.
        quota = {"x-goog-user-project": project} if project else {}
        return {"Authorization": f"Bearer {self._credentials.token}", **quota}

    def renew(self) -> bool:
        try:
            with requests.Session() as session:
                self._credentials.refresh(partial(Request(session), timeout=self._timeout))
        except (TransportError, RefreshError) as error:
            if isinstance(error, TransportError) or error.retryable:
                message = phrase("Google's sign-in service cannot be reached. Check the network.")
                raise TryAgainError(message) from None
            said = quotable(str(error.args[0]), self.secrets)
            raise SourceError(
                phrase("Google refused the credentials ({said}). {remedy}", said=said, remedy=self.remedy)
            ) from None
        return True


def client_of(saved: Mapping[str, Any], token_url: str | None) -> dict[str, Any] | None:
    """The OAuth client in a file downloaded from Google Cloud, or in an earlier sign-in."""
    found = saved.get("installed", saved)
    if not (isinstance(found, dict) and found.get("client_id") and found.get("client_secret")):
        return None
    return {
        "client_id": found["client_id"],
        "client_secret": found["client_secret"],
        "auth_uri": found.get("auth_uri", _AUTH_URL),
        "token_uri": token_url or found.get("token_uri", _TOKEN_URL),
    }


def sign_in(client: dict[str, Any], scopes: list[str], browser: bool, port: int) -> str:
    """Wait for a person to agree. Returns the text of a credentials file."""
    from google_auth_oauthlib.flow import InstalledAppFlow

    flow = InstalledAppFlow.from_client_config({"installed": client}, scopes)
    try:
        with redirect_stdout(sys.stderr):
            granted = flow.run_local_server(
                host="127.0.0.1",
                port=port,
                open_browser=browser,
                timeout_seconds=_PATIENCE_SECONDS,
                authorization_prompt_message="Sign in at this address, within five minutes:\n{url}",
                success_message="You can close this page and return to the terminal.",
                prompt="consent",  # Otherwise a second sign-in brings no refresh token.
            )
    except webbrowser.Error:
        raise SourceError(f"There is no browser here. Run `{Step('login', no_browser=True)}`.") from None
    except Exception as error:  # A refusal, a timeout or a busy port. Its text may hold the code.
        cause = getattr(error, "error", None) or getattr(error, "strerror", None) or type(error).__name__
        raise SourceError(f"The sign-in did not finish ({cause}). Run it again, and allow access.") from None
    if not granted.refresh_token:
        raise SourceError("Google granted no lasting access. Use an OAuth client of type Desktop app.")
    return json.dumps({"type": "authorized_user", **client, "refresh_token": granted.refresh_token})


def _read_credentials(settings: GoogleSettings) -> dict[str, Any]:
    if file := settings.credentials_file:
        text = read_file(
            file,
            phrase(
                "Save a service account's key as `credentials_file`, or run `{step}`.", step=Step("login")
            ),
        )
    elif not (text := os.environ.get(settings.credentials_env, "").strip()):
        raise SourceError(
            phrase(
                "It has no credentials. Name a service account's key in `credentials_file` or {variable}, "
                "or sign in with `{step}`.",
                variable=settings.credentials_env,
                step=Step("login"),
            )
        )
    elif not text.startswith("{"):
        text = read_file(
            Path(text),
            phrase("Set {variable} to the path of the JSON key.", variable=settings.credentials_env),
        )
    try:
        return TypeAdapter(dict[str, Any]).validate_json(text)
    except ValueError:
        raise _not_credentials() from None


def _not_credentials() -> SourceError:
    return SourceError(
        phrase(
            "The credentials are neither a service account's JSON key nor a sign-in. Download the key "
            "again, or give an OAuth client's file to `{step}`.",
            step=Step("login", client="FILE"),
        )
    )
