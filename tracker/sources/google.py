"""What Google's services share: credentials, and the shape of an error."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

import requests
from google.auth.exceptions import GoogleAuthError, RefreshError, TransportError
from google.auth.transport.requests import Request
from google.oauth2 import credentials, service_account
from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from tracker.config.sources import GoogleSettings
from tracker.errors import SourceError
from tracker.sources import http
from tracker.sources.http import Reply, Service, TryAgainError
from tracker.sources.secrets import quotable, read_file

SCOPES = {
    "search-console": "https://www.googleapis.com/auth/webmasters.readonly",
    "ga4": "https://www.googleapis.com/auth/analytics.readonly",
}
TOKEN_URL = "https://oauth2.googleapis.com/token"


class Message(http.Message):
    """Google spells its keys in camelCase and leaves out the empty ones."""

    model_config = ConfigDict(alias_generator=to_camel)


class _Cause(Message):
    reason: str = ""


class Fault(Message):
    message: str = ""
    errors: tuple[_Cause, ...] = ()
    details: tuple[_Cause, ...] = ()

    @property
    def reasons(self) -> set[str]:
        return {cause.reason for cause in (*self.errors, *self.details)}


class _Failure(Message):
    error: Fault


class GoogleLogin:
    """A service account's key, or the refresh token of a browser sign-in."""

    def __init__(self, settings: GoogleSettings, scope: str) -> None:
        self._timeout = settings.timeout_seconds
        self._info = _read_credentials(settings)
        token_url = settings.token_url or self._info.get("token_uri") or TOKEN_URL
        is_key = "private_key" in self._info
        self.account: str = self._info.get("client_email", "the signed-in account")
        self.remedy = "Make a new key for the service account." if is_key else "Run `tracker login` again."
        load: Any = (
            partial(service_account.Credentials.from_service_account_info, scopes=[scope])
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

    def header(self) -> str:
        if not self._credentials.valid:
            self.renew()
        return f"Bearer {self._credentials.token}"

    def renew(self) -> bool:
        try:
            with requests.Session() as session:
                self._credentials.refresh(partial(Request(session), timeout=self._timeout))
        except (TransportError, RefreshError) as error:
            if isinstance(error, TransportError) or error.retryable:
                message = "Google's sign-in service cannot be reached. Check the network."
                raise TryAgainError(SourceError(message)) from None
            said = quotable(str(error.args[0]), self.secrets)
            raise SourceError(f"Google refused the credentials ({said}). {self.remedy}") from None
        return True


class GoogleService(Service):
    def __init__(self, settings: GoogleSettings, scope: str) -> None:
        self.login = GoogleLogin(settings, scope)
        super().__init__(settings, self.login)

    def google_refusal(self, reply: Reply, no_access: str) -> SourceError | TryAgainError:
        fault = fault_of(reply)
        if fault.reasons & {"SERVICE_DISABLED", "accessNotConfigured"}:
            fix = "Enable that API in the Google Cloud project that owns the credentials."
        elif reply.status == 401 or "insufficient authentication scopes" in fault.message:
            fix = self.login.remedy
        else:
            fix = no_access if reply.status == 403 else "Check the source's settings."
        return self.refusal(reply, fault.message, fix)


def fault_of(reply: Reply) -> Fault:
    failure = reply.read(_Failure)
    return failure.error if failure else Fault()


def _read_credentials(settings: GoogleSettings) -> dict[str, Any]:
    if file := settings.credentials_file:
        text = read_file(file, "Save a service account's key as `credentials_file`, or run `tracker login`.")
    elif not (text := os.environ.get(settings.credentials_env, "").strip()):
        raise SourceError(
            "It has no credentials. Name a service account's key in `credentials_file` or "
            f"{settings.credentials_env}, or sign in with `tracker login`."
        )
    elif not text.startswith("{"):
        text = read_file(Path(text), f"Set {settings.credentials_env} to the path of the JSON key.")
    try:
        info = json.loads(text)
    except ValueError:
        raise _not_credentials() from None
    if not isinstance(info, dict):
        raise _not_credentials()
    return info


def _not_credentials() -> SourceError:
    return SourceError(
        "The credentials are neither a service account's JSON key nor a sign-in. "
        "Download the key again, or give an OAuth client's file to `tracker login --client FILE`."
    )
