"""What Google's services share: their settings, and the shape of an error."""

from typing import ClassVar

from pydantic import AliasPath, ConfigDict, Field
from pydantic.alias_generators import to_camel

from tracker.config.base import Address, ConfigPath, Variable
from tracker.errors import SourceError
from tracker.phrases import phrase
from tracker.sources.base import Question
from tracker.sources.http import ApiClient, ApiSettings, Reply, ReplyModel

CREDENTIALS_QUESTION = Question(
    "credentials_file",
    "The JSON file",
    "google-credentials",
    intro=(
        "In Google Cloud, enable the service's API. Then download a service account's JSON key (best for a",
        "server), or the JSON file of an OAuth client of type Desktop app, to sign in with a browser.",
    ),
)


class GoogleSettings(ApiSettings):
    scope: ClassVar[str]

    credentials_file: ConfigPath | None = None
    """A service account's key, or a saved sign-in."""
    credentials_env: Variable = "GOOGLE_APPLICATION_CREDENTIALS"
    """Without ``credentials_file``: a variable that holds such a file's path or text."""
    token_url: Address | None = None
    """Where credentials are exchanged for a token, if not where their file says."""


class GoogleModel(ReplyModel):
    """Google spells its keys in camelCase and leaves out the empty ones."""

    model_config = ConfigDict(alias_generator=to_camel)


class _Cause(GoogleModel):
    reason: str = ""


class Fault(GoogleModel):
    message: str = Field(default="", validation_alias=AliasPath("error", "message"))
    errors: tuple[_Cause, ...] = Field(default=(), validation_alias=AliasPath("error", "errors"))
    details: tuple[_Cause, ...] = Field(default=(), validation_alias=AliasPath("error", "details"))

    @property
    def reasons(self) -> set[str]:
        return {cause.reason for cause in (*self.errors, *self.details)}


class GoogleClient(ApiClient):
    def __init__(self, settings: GoogleSettings) -> None:
        from tracker.sources.google.credentials import GoogleLogin

        super().__init__(settings, login := GoogleLogin(settings))
        self.account = login.account

    def google_refusal(self, reply: Reply, fault: Fault, no_access: str) -> SourceError:
        if fault.reasons & {"SERVICE_DISABLED", "accessNotConfigured"}:
            fix: str = phrase("Enable that API in the Google Cloud project that owns the credentials.")
        elif reply.status == 401 or "insufficient authentication scopes" in fault.message:
            fix = self.login.remedy
        else:
            fix = no_access if reply.status == 403 else phrase("Check the source's settings.")
        return self.refusal(reply, fault.message, fix)
