"""One key per page, however its address is typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import SplitResult, quote, unquote, urlsplit

from tracker.errors import UsageError
from tracker.phrases import phrase

SITE = "(site)"  # The key of whole-site totals. Every page's key starts with a slash.
MAX_ADDRESS_LENGTH = 8192

_TRACKING = re.compile(
    r"utm_.*|(pk|mtm|hsa|mc|roistat|openstat)_.*|_(ga|gl|hsenc|hsmi|openstat|ym_.*)"
    r"|(g|d|fb|ms|y|ys|ym|tt|tw)clid|msclkid|[gw]braid|gad_.*|gclsrc|srsltid|igshid|mkt_tok|li_fat_id"
    r"|etext|roistat|rb_clickid|phpsessid|jsessionid|ref|ref_src",
    re.IGNORECASE,
)
# Yandex labels links with ?from=menu. With a number or other parameters, it is a page of a list or a search.
_YANDEX_LABEL = re.compile(r"from=[^\d&][^&]*")
_BARE_HOST = re.compile(r"(?:[\w-]+\.)+(?P<ending>[^\W\d_]{2,}|xn--[\w-]+)(?::\d+)?(?:[/?#]|$)")
_FILE_ENDINGS = {"htm", "html", "shtml", "php", "asp", "aspx", "jsp", "pdf", "xml", "txt"}
# What stays escaped in a key: control codes, bytes of a legacy encoding (a guess could merge two pages),
# a percent sign that would read as an escape, and whatever would split the address.
_KEPT = r"[\x00-\x1f\x7f-\x9f\udc80-\udcff]|%(?=[0-9A-Fa-f]{2})"
_KEPT_IN_PATH = re.compile(rf"{_KEPT}|[?#]")
_KEPT_IN_QUERY = re.compile(rf"{_KEPT}|[#&=+]")
_BLANK_END = re.compile(r"[\s\u200b\ufeff]$")
_LANGUAGE_CODES = """ar bg bn ca cs da de el en es et fa fi fr he hi hr hu hy id it ja ka kk ko kz lt lv ms
    nb nl no pl pt ro ru sk sl sr sv th tr ua uk us uz vi zh"""
_LANGUAGE = re.compile(
    rf"({'|'.join(_LANGUAGE_CODES.split())})([-_]([a-z]{{2}}|han[st]|latn))?", re.IGNORECASE
)
_SURELY_A_LANGUAGE = re.compile(r"de|en|es|fr|ja|ko|ru|zh|..[-_].+", re.IGNORECASE)
_TWO_FOLDERS = re.compile(r"(?P<path>(?://[^/]+)?/(?P<first>[^/?]+))(?:/(?P<second>[^/?]+))?")
_DATE_PREFIX = re.compile(r"^(19|20)\d\d(/\d\d?){0,2}/")


@dataclass(frozen=True)
class Site:
    """What a page's key depends on: the main host, and parameters that the user says name no page."""

    host: str | None = None
    ignored_parameters: tuple[str, ...] = ()

    def key(self, address: str) -> str:
        """The decoded NFC path without its trailing slash, plus the sorted parameters that name a page."""
        if address == SITE:
            return SITE
        parts = _split(address)
        host = _host(parts)
        path = "/" + _decoded(parts.path, _KEPT_IN_PATH).strip("/")
        if host and host != self.host:
            path = f"//{host}{path}".rstrip("/")
        query = self._naming_parameters(parts.query)
        # Typed again, a key must be itself, and a space at its end would be trimmed.
        return _BLANK_END.sub(lambda match: quote(match[0]), f"{path}?{query}" if query else path)

    def _naming_parameters(self, query: str) -> str:
        kept = set()
        for parameter in filter(None, query.replace("+", " ").split("&")):
            name, _, value = (_decoded(part, _KEPT_IN_QUERY) for part in parameter.partition("="))
            ignored = any(fnmatchcase(name, pattern) for pattern in self.ignored_parameters)
            if (name or value) and not ignored and not _TRACKING.fullmatch(name):
                kept.add(f"{name}={value}" if value else name)
        query = "&".join(sorted(kept)).replace(" ", "+")
        return "" if _YANDEX_LABEL.fullmatch(query) else query


def host_of(address: str) -> str | None:
    """The host that an address names, in lower case and without ``www``."""
    return None if address == SITE else _host(_split(address))


def words_sought(typed: str) -> list[str]:
    """In lower case. A pasted address counts by its path, and a pattern by what lies between its stars."""
    paths = (re.sub("^https?://[^/]*", "", word).rstrip("/") or "/" for word in typed.lower().split())
    return unquote(" ".join(paths)).replace("*", " ").split()


def commonest_host(addresses: Iterable[str]) -> str | None:
    """A stray subdomain does not win by coming first, but among equals the first does."""
    hosts = Counter(filter(None, map(host_of, addresses)))
    return max(hosts, key=hosts.__getitem__, default=None)


def section_of(key: str, sections: Mapping[str, str] | None = None) -> str:
    """A page's first folder, past any language and date, unless a pattern in the config names another."""
    for pattern, section in (sections or {}).items():
        if matches(key, pattern):
            return section
    parts = urlsplit(key)
    folders = parts.path.strip("/").split("/")
    if len(folders) > 1 and _LANGUAGE.fullmatch(folders[0]):
        del folders[0]
    folders = _DATE_PREFIX.sub("", "/".join(folders)).split("/")
    host = f"//{parts.netloc}" if parts.netloc else ""
    return f"{host}/{folders[0]}" if len(folders) > 1 else host or "/"


def lookalike_sections(keys: Iterable[str]) -> dict[str, str]:
    """Patterns for the folders that only look like languages, as /hr and /it may, and so are sections.

    Such a folder is a language if the site has a surer one, or if it repeats the names found beside it.
    """
    inside: dict[str, set[str]] = defaultdict(set)
    for key in keys:
        found = _TWO_FOLDERS.match(key)
        if found and found["second"] and _LANGUAGE.fullmatch(found["first"]):
            inside[found["path"]].add(found["second"])
        elif found:
            inside[""].add(found["first"])
    if any(_SURELY_A_LANGUAGE.fullmatch(folder.rpartition("/")[2]) for folder in inside):
        return {}
    places = Counter(name for names in inside.values() for name in names)
    return {
        f"{folder}/*": folder
        for folder, names in inside.items()
        if folder and 2 * sum(places[name] > 1 for name in names) <= len(names)
    }


def matches(key: str, pattern: str) -> bool:
    """Whether a key fits a pattern. Only ``*`` is special, since addresses hold ``?`` and ``[``."""
    return fnmatchcase(key, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def _split(address: str) -> SplitResult:
    text = address.strip().strip("\u200b\ufeff")
    if not text:
        raise UsageError(phrase("A page is empty. Give a path such as /blog/x, or a full URL."), field="page")
    if len(text) > MAX_ADDRESS_LENGTH:
        raise UsageError(
            phrase(
                "The page {text!r}… is longer than {most} characters.",
                text=text[:60],
                most=MAX_ADDRESS_LENGTH,
            ),
            field="page",
        )
    bare = _BARE_HOST.match(text)
    if bare and bare["ending"].lower() not in _FILE_ENDINGS:
        text = f"//{text}"
    elif not text.startswith("/") and "://" not in text.partition("?")[0]:
        text = f"/{text}"
    try:
        text.encode()
        parts = urlsplit(text)
        if parts.scheme in ("", "http", "https") and (parts.hostname or not parts.scheme):
            return parts
    except ValueError:
        pass
    raise UsageError(
        phrase("{address!r} is not a web page. Give a path such as /blog/x, or a full URL.", address=address),
        field="page",
    )


def _host(parts: SplitResult) -> str | None:
    host = (parts.hostname or "").rstrip(".").removeprefix("www.")
    with suppress(UnicodeError):
        host = host.encode("idna").decode("idna")
    return host or None


def _decoded(text: str, kept: re.Pattern[str]) -> str:
    plain = unquote(text, errors="surrogateescape")
    escaped = kept.sub(lambda match: quote(match[0], errors="surrogateescape"), plain)
    return unicodedata.normalize("NFC", escaped)
