"""The address at which people reach the server."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from tracker.errors import UsageError
from tracker.next_steps import Field

DEFAULT_URL = "http://127.0.0.1:8000"
INVITATIONS = "/invitations/"
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class PublicUrl:
    """Spelled as a browser would send it."""

    scheme: str
    host: str
    port: int
    prefix: str
    """Empty, or with a slash first and none last."""

    @classmethod
    def parse(cls, text: str) -> "PublicUrl":
        with suppress(ValueError):
            parts = urlsplit(text.strip())
            host, prefix = (parts.hostname or "").encode("idna").decode(), parts.path.rstrip("/")
            is_plain = re.fullmatch(r"[\w.:-]+", host) and re.fullmatch(r"(/\w[\w.~-]*)*", prefix, re.ASCII)
            if parts.scheme in _USUAL_PORTS and is_plain and not re.search("[?#@]", text):
                return cls(parts.scheme, host, parts.port or _USUAL_PORTS[parts.scheme], prefix)
        raise UsageError(
            f"{Field('url')} must look like https://example.com/seo, with only Latin letters, digits and "
            "- _ . in its path.",
            field="url",
        )

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}" + ("" if self.port == _USUAL_PORTS[self.scheme] else f":{self.port}")

    def __str__(self) -> str:
        return self.origin + self.prefix


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
