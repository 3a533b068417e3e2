"""Where the server listens, and where people find it."""

import socket
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address

from tracker.app.accounts.public_url import PublicUrl, is_loopback

_EVERYWHERE = ("0.0.0.0", "::", "")


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    public_url: str | None = None

    @cached_property
    def public(self) -> PublicUrl:
        if self.public_url:
            return PublicUrl.parse(self.public_url)
        return PublicUrl(
            "http", socket.gethostname() if self.host in _EVERYWHERE else self.host, self.port, ""
        )

    @property
    def url(self) -> str:
        return str(self.public)

    @property
    def prefix(self) -> str:
        return self.public.prefix

    @property
    def is_local(self) -> bool:
        return is_loopback(self.host) and is_loopback(self.public.host)

    def answers_to(self, host: str) -> bool:
        """A stranger's name could be pointed here, to let their page read ours. A bare address cannot."""
        if is_loopback(host) or host in (self.public.host.lower(), self.host.lower()):
            return True
        try:
            ip_address(host)
        except ValueError:
            return False
        return self.host in _EVERYWHERE
