"""What Yandex's services share: an OAuth token that only a person can renew."""

import re
from typing import ClassVar

from tracker.config.base import ConfigPath, Variable
from tracker.errors import SourceError
from tracker.phrases import phrase
from tracker.sources.base import Question
from tracker.sources.http import ApiSettings
from tracker.sources.secrets import read_secret

_TOKEN_VARIABLE = "YANDEX_TOKEN"


class YandexSettings(ApiSettings):
    scopes: ClassVar[tuple[str, ...]]

    token_file: ConfigPath | None = None
    token_env: Variable = _TOKEN_VARIABLE


def token_question(scopes: tuple[str, ...]) -> Question:
    intro = f"Register an app at oauth.yandex.com with {' and '.join(scopes)}, and get its token."
    return Question("token_file", "The token", "secret", intro=(intro,), unless=(_TOKEN_VARIABLE,))


class YandexLogin:
    def __init__(self, settings: YandexSettings) -> None:
        token = read_secret(settings.token_file, settings.token_env, "token")
        place = "`token_file`" if settings.token_file else settings.token_env
        first, *others = settings.scopes
        scopes = (
            phrase("the scopes {first} and {others}", first=first, others=others)
            if others
            else phrase("the scope {first}", first=first)
        )
        self.secrets = (token,)
        self.remedy: str = phrase(
            "Get a new token with {scopes} at oauth.yandex.com, and put it in {place}.",
            scopes=scopes,
            place=place,
        )
        if not re.fullmatch(r"[!-~]+", token):
            raise SourceError(
                phrase(
                    "{place} does not hold a token. It must hold the token alone, on one line.", place=place
                )
            )

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"OAuth {self.secrets[0]}"}

    def renew(self) -> bool:
        return False
