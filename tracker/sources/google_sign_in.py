"""Google's browser sign-in for installed programs."""

import json
import sys
import webbrowser
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from google_auth_oauthlib.flow import InstalledAppFlow

from tracker.errors import SourceError
from tracker.sources.google import TOKEN_URL

_AUTH_URL = "https://accounts.google.com/o/oauth2/auth"
_PATIENCE_SECONDS = 300


def client_of(saved: Mapping[str, Any], token_url: str | None) -> dict[str, Any] | None:
    """The OAuth client in a file downloaded from Google Cloud, or in an earlier sign-in."""
    found = saved.get("installed", saved)
    if not (isinstance(found, dict) and found.get("client_id") and found.get("client_secret")):
        return None
    return {
        "client_id": found["client_id"],
        "client_secret": found["client_secret"],
        "auth_uri": found.get("auth_uri", _AUTH_URL),
        "token_uri": token_url or found.get("token_uri", TOKEN_URL),
    }


def sign_in(client: dict[str, Any], scopes: list[str], browser: bool, port: int) -> str:
    """Wait for a person to agree. Returns the text of a credentials file."""
    flow = InstalledAppFlow.from_client_config({"installed": client}, scopes)
    try:
        with redirect_stdout(sys.stderr):
            credentials = flow.run_local_server(
                host="127.0.0.1",
                port=port,
                open_browser=browser,
                timeout_seconds=_PATIENCE_SECONDS,
                authorization_prompt_message="Sign in at this address, within five minutes:\n{url}",
                success_message="You can close this page and return to the terminal.",
                prompt="consent",  # Otherwise a second sign-in brings no refresh token.
            )
    except webbrowser.Error:
        raise SourceError("There is no browser here. Run `tracker login --no-browser`.") from None
    except Exception as error:  # A refusal, a timeout or a busy port. Its text may hold the code.
        cause = getattr(error, "error", None) or getattr(error, "strerror", None) or type(error).__name__
        raise SourceError(f"The sign-in did not finish ({cause}). Run it again, and allow access.") from None
    if not credentials.refresh_token:
        raise SourceError("Google granted no lasting access. Use an OAuth client of type Desktop app.")
    return json.dumps({"type": "authorized_user", **client, "refresh_token": credentials.refresh_token})
