"""What a page shows to a search engine."""

import hashlib
import re
from dataclasses import dataclass

# What changes by itself, or is compared on its own.
_NOT_MAIN_TEXT = "head, title, h1, script, style, noscript, template, nav, aside, footer, time, #comments"
_SHOP_FIGURES = "[itemprop=price], [itemprop=availability], .price, .stock"


@dataclass(frozen=True)
class PageState:
    status: int
    url: str
    """Where the redirects ended."""
    title: str | None = None
    description: str | None = None
    h1: str | None = None
    canonical: str | None = None
    robots: str | None = None
    text_hash: str | None = None
    words_hash: str | None = None
    """Of the main text without its numbers, prices and stock."""


def read_page(
    status: int, url: str, body: bytes, encoding: str | None, robots_header: str | None
) -> PageState:
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(body, "html.parser", from_encoding=encoding)

    def text(selector: str) -> str | None:
        element = soup.select_one(selector)
        return _tidy(element.get_text()) if element else None

    def attributes(selector: str, name: str) -> list[str]:
        return [value for element in soup.select(selector) if (value := _tidy(str(element.get(name, ""))))]

    robots = attributes("meta[name=robots i], meta[name=googlebot i]", "content")
    shown = {
        "title": text("title:not(svg title)"),
        "description": next(iter(attributes("meta[name=description i]", "content")), None),
        "h1": text("h1"),
        "canonical": next(iter(attributes("link[rel~=canonical i]", "href")), None),
        "robots": ", ".join(filter(None, [*robots, robots_header])).lower() or None,
    }

    def main_text(without: str) -> str:
        for element in soup.select(without):
            element.extract()
        return text("main, [role=main]") or text("article") or _tidy(soup.get_text()) or ""

    text_hash = _hash(main_text(_NOT_MAIN_TEXT))
    words_hash = _hash(" ".join(re.findall(r"[^\W\d]+", main_text(_SHOP_FIGURES))))
    return PageState(status, url, **shown, text_hash=text_hash, words_hash=words_hash)


def _hash(text: str) -> str | None:
    return hashlib.sha256(text.encode()).hexdigest()[:16] if text else None


def _tidy(text: str) -> str | None:
    return " ".join(text.replace("\0", "").split()) or None
