"""What Yandex's services share: an OAuth token that only a person can renew."""

import re

from tracker.config.sources import YandexSettings
from tracker.errors import SourceError
from tracker.sources.secrets import read_secret


class YandexLogin:
    def __init__(self, settings: YandexSettings, scopes: str) -> None:
        token = read_secret(settings.token_file, settings.token_env, "token")
        place = "`token_file`" if settings.token_file else settings.token_env
        self.secrets = (token,)
        self.remedy = f"Get a new token with {scopes} at oauth.yandex.com, and put it in {place}."
        if not re.fullmatch(r"[!-~]+", token):
            raise SourceError(f"{place} does not hold a token. It must hold the token alone, on one line.")

    def header(self) -> str:
        return f"OAuth {self.secrets[0]}"

    def renew(self) -> bool:
        return False
