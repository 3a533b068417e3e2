"""The kinds of change that a label or a sentence plainly names. When in doubt, none."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from tracker.sources.files.headers import spelled

NEW_PAGE = "new-page"

_TYPO_LIKENESS = 0.8
_SYNONYMS = {
    "title": "titletag тайтл",
    "description": "desc meta дескрипшн",
    "content": "body copy text контент текст",
    "internal-links": "links linking internallinking перелинковка",
    "schema": "markup structureddata jsonld микроразметка",
    "redirect": "301 редирект",
    "url": "slug move",
}
_NO_CHANGE = re.compile(
    "baseline|(request)?(re)?index(ing)?(request)?|incident|audit|measurement|observation|monitoring|note"
    "|review|check|замер|индексация"
)

_OTHER_THING = "".join(
    f"(?<!{word}[ :])"
    for word in ("og", "job", "card", "image", "section", "product", "category", "schema", "twitter", "h2")
)
_NAMED_BY = {
    "title": rf"{_OTHER_THING}\b(titles?|retitled|тайтл\w*)\b",
    "description": rf"{_OTHER_THING}\b(descriptions?|meta desc|дескрипш\w+|мета.?описани\w+)\b"
    r"|(^|[,+/&] ?|and |new |title )meta\b(?! ?(title|tag|robots|keyword|data))",
    "h1": r"\bh1s?\b",
    "content": r"\bnew ([\w-]+ )?(sections?|paragraphs?|intro)\b"
    r"|\badded .{0,20}\b(sections?|words|paragraphs?)\b"
    r"|\b(text|content|copy|body|article|intro) (rewrit|refresh|expan|updat)"
    r"|\b(rewrote|refreshed|expanded|updated) (the )?(text|content|copy|body|article|guide|post|intro)\b"
    r"|\bнов\w+ раздел|\b(дописан|переписан|добавлен|расширен)\w* (раздел|текст|стать|контент)",
    "internal-links": r"\b(internal|contextual) link|\binterlink|\blinks?\b.{0,30}(\bto|->|→) /"
    r"|\blinks? from (/|the (text|body|home))|перелинков|внутренн\w+ ссыл",
    "schema": r"\b(schemas?|structured data|json ld)\b|микроразметк",
    "images": r"\balt (text|attribute|tag)|\b(added|replaced|new) (\w+ )?(images|photos)\b",
    "speed": r"\b(page ?speed|core web vitals)\b",
    "canonical": r"\bcanonicals?\b",
    "redirect": r"\bredirect|\bредирект",
    "url": r"\b(slug|url) (change|renamed|moved)|\b(new|changed|renamed) (the )?(slug|url)\b",
    "layout": r"\b(layout|redesign)",
    "backlinks": r"\bbacklinks?\b",
}
_NEW_PAGE = re.compile(
    r"((published|created|launched) )?(a )?new ((?!(for|on|to|in|of|the|and)\b)\w+ ){0,3}"
    r"(page|post|article)s?\b(?! (title|desc|meta|h1|layout|copy|speed|section|intro|link))"
    r"|нов\w+ (страниц|стать)"
)
_QUOTED = re.compile(r""""[^"]*"|“[^”]*”|«[^»]*»|‘[^’]*’|(?<!\w)'.*?'(?!\w)""")
_ADDRESS = re.compile(r"(?<![\w/])(https?:/)?/[^\s,;()]+")
_CLAUSE_END = re.compile(r"[;()\n]|\.\s|\s[–—]\s|\bbut\b|(?:(?<=ed)|(?<=ten)|(?<=[аеё]н)|(?<=[ае]ны)),")
_UNCHANGED = re.compile(
    r"\b(no|not|never|without|unchanged|untouched|same|kept|keeps?|left|leaves?|stays?|remains?|later|next|will"
    r"|planned|queued|pending|не|без|прежн\w+|остал\w+|оставл\w+)\b|n't"
)
# What follows is an aim or a place, and no part of the change.
_ASIDE = re.compile(
    r"\b(match(es|ing)?|mirror(s|ing)?|like|because|since|so|under|below|above|beside|after|before|per|под|как)\b.*"
)


def kinds_labelled(cell: str, known: Sequence[str]) -> list[str]:
    """Empty unless the cell holds nothing but kinds, as ``seo.title + Meta description`` does."""
    names = {word: kind for kind, words in _SYNONYMS.items() for word in words.split()}
    names |= {spelled(kind): kind for kind in known}
    kinds = []
    for word in filter(None, map(spelled, re.split(r"[,+;/&]| and | и ", cell))):
        forms = (word, word.removesuffix("s"), f"{word}s", re.sub("^(seo|meta|page)+", "", word))
        kinds.append(next((names[form] for form in forms if form in names), ""))
    return kinds if all(kinds) else []


def kinds_told(sentence: str) -> list[str]:
    """Not those that it quotes, or says were left alone."""
    text = re.sub("[-_`](?!>)", " ", _ADDRESS.sub("/", _QUOTED.sub('""', sentence.casefold())))
    if _NEW_PAGE.match(text):
        return [NEW_PAGE]  # Its title and its text are new as well, but no test of their own.
    clauses = [
        _ASIDE.sub("", each).strip() for each in _CLAUSE_END.split(text) if not _UNCHANGED.search(each)
    ]
    return [kind for kind, pattern in _NAMED_BY.items() if any(re.search(pattern, each) for each in clauses)]


def is_label(cell: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]+( [\w.-]+)?( ?[,+;] ?[\w.-]+( [\w.-]+)?)*", cell))


def marks_no_change(label: str) -> bool:
    return bool(_NO_CHANGE.fullmatch(spelled(label)))


def kind_mistyped(label: str, known: Sequence[str]) -> str | None:
    return next(iter(get_close_matches(label.casefold(), known, cutoff=_TYPO_LIKENESS)), None)
