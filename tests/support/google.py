"""Google's token address and its errors, shared by the stand-ins for its services."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

from tests.support.service import Answer, FakeService


def google_error(status, message, reason=None, **more):
    errors = {"errors": [{"message": message, "reason": reason}]} if reason else {}
    return Answer(status, {"error": {"code": status, "message": message, **errors, **more}})


class FakeGoogle(FakeService):
    scheme = "Bearer"
    refresh_token = "secret-refresh-token"
    client_secret = "secret-of-the-client"
    revoked = False

    def __init__(self, *given, **named):
        super().__init__(*given, **named)
        self.grants = []

    @property
    def secrets(self):
        return self.token, self.refresh_token, self.client_secret

    def revoke(self):
        self.revoked = True

    def credentials(self):
        """Write a sign-in, and return the settings that name it."""
        login = {
            "client_id": "client",
            "client_secret": self.client_secret,
            "refresh_token": self.refresh_token,
            "token_uri": f"{self.url}/token",
        }
        Path(f"{self.name}-login.json").write_text(json.dumps(login))
        return {"credentials_file": f"{self.name}-login.json"}

    def handle(self, asked):
        if asked.path != "/token":
            return super().handle(asked)
        self.grants.append(dict(parse_qsl(asked.body.decode())))
        if self.revoked:
            said = f"Token {self.refresh_token} has been expired or revoked."
            return Answer(400, {"error": "invalid_grant", "error_description": said})
        granted = {"access_token": self.token, "expires_in": 3599, "token_type": "Bearer"}
        if self.grants[-1]["grant_type"] == "authorization_code":
            granted["refresh_token"] = self.refresh_token
        return Answer(200, granted)

    def bad_token(self, sent):
        return google_error(401, f"Request had invalid authentication credentials: {sent}.", "authError")
