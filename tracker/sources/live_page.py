"""Fetch pages of the configured site, and of no other."""

from collections.abc import Collection, Mapping
from email.message import Message
from http import HTTPStatus
from urllib.parse import urljoin

import requests
from protego import Protego
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from tracker.errors import SourceError
from tracker.phrases import phrase
from tracker.sources.http import Reply, TryAgainError, send
from tracker.sources.page_state import PageState, read_page

MAX_PAGE_BYTES = 5_000_000
_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_ROBOT = "seo-hypothesis-tracker"
_USER_AGENT = f"Mozilla/5.0 (compatible; {_ROBOT})"
_NOTHING_ALLOWED = "User-agent: *\nDisallow: /"


class LiveSite:
    def __init__(self, site: str, other_hosts: Collection[str], timeout_seconds: float) -> None:
        self._site, self._other_hosts, self._timeout = parse_url(site), other_hosts, timeout_seconds
        self._session = requests.Session()
        self._session.headers["User-Agent"] = _USER_AGENT

    def close(self) -> None:
        self._session.close()

    def address(self, key: str) -> str:
        site = self._site
        return f"{site.scheme}:{key}" if key.startswith("//") else f"{site.scheme}://{site.authority}{key}"

    def fetch(self, key: str) -> PageState:
        """Raises ``TryAgainError`` if the site does not answer: its other pages probably will not either."""
        state = self._read(self.address(key))
        if state.status == HTTPStatus.NOT_FOUND and key != "/" and "?" not in key:
            # A key drops the slash, and some servers insist on it.
            with_slash = self._read(self.address(key) + "/")
            return with_slash if with_slash.status == HTTPStatus.OK else state
        return state

    def robots_txt(self, origin: str) -> str:
        """As RFC 9309 has it: a missing file allows everything, and a failing one says nothing."""
        _, reply = self._follow(f"{origin}/robots.txt")
        if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR or reply.status == HTTPStatus.TOO_MANY_REQUESTS:
            raise TryAgainError(phrase("It answers HTTP {status}.", status=reply.status))
        return reply.body.decode("utf-8-sig", "replace") if reply.status == HTTPStatus.OK else ""

    def _read(self, address: str) -> PageState:
        url, reply = self._follow(address)
        return read_page(reply.status, url, reply.body, _charset(reply), reply.headers.get("X-Robots-Tag"))

    def _follow(self, url: str) -> tuple[str, Reply]:
        for _ in range(_MAX_REDIRECTS + 1):
            url = self._own(url)
            reply = send(self._session, url, self._timeout, most_bytes=MAX_PAGE_BYTES)
            if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                return url, reply
            try:
                # HTTP headers arrive as Latin-1, but servers write addresses in UTF-8.
                url = urljoin(url, reply.headers["Location"].encode("latin-1").decode())
            except ValueError:
                raise SourceError(phrase("It redirects to a malformed address.")) from None
        raise SourceError(phrase("It redirects more than {most} times.", most=_MAX_REDIRECTS))

    def _own(self, address: str) -> str:
        """Read by the parser that makes the connection, so that the two cannot disagree on the host."""
        try:
            url = parse_url(address)
        except LocationParseError:
            raise SourceError(phrase("Its address is malformed.")) from None
        if not self._is_own(url):
            raise SourceError(
                phrase(
                    "{host} is not the configured site. If it is yours, add it to `live.hosts`.",
                    host=url.netloc,
                )
            )
        return url._replace(auth=None, fragment=None).url

    def _is_own(self, url: Url) -> bool:
        host, main = url.host or "", (self._site.host or "").removeprefix("www.")
        on_site = (host == main or host.endswith(f".{main}")) and _unusual_port(url) == _unusual_port(
            self._site
        )
        return url.scheme in ("http", "https") and (on_site or url.netloc in self._other_hosts)


class Robots:
    """What the robots.txt of each host allows. While one fails, its last copy stands, or else nothing."""

    def __init__(self, site: LiveSite, copies: Mapping[str, str]) -> None:
        self._site, self._rules = site, dict[str, Protego]()
        self.copies, self.failures = dict(copies), list[str]()

    def allow(self, key: str) -> bool:
        return self._of(key).can_fetch(self._site.address(key), _ROBOT)

    def pause(self, key: str) -> float:
        return self._of(key).crawl_delay(_ROBOT) or 0

    def _of(self, key: str) -> Protego:
        origin = urljoin(self._site.address(key), "/").rstrip("/")
        if origin not in self._rules:
            try:
                self.copies[origin] = self._site.robots_txt(origin)
            except SourceError as error:
                self.failures.append(
                    phrase("Could not fetch {origin}/robots.txt. {error}", origin=origin, error=error)
                )
            self._rules[origin] = Protego.parse(self.copies.get(origin, _NOTHING_ALLOWED))
        return self._rules[origin]


def _unusual_port(url: Url) -> int | None:
    return None if (url.scheme, url.port) in (("http", 80), ("https", 443)) else url.port


def _charset(reply: Reply) -> str | None:
    header = Message()
    header["Content-Type"] = reply.headers.get("Content-Type", "")
    return header.get_content_charset()
