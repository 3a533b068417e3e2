"""What a rewrite did to a title, description or heading, in English or Russian."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tracker.hypotheses.models import WORDED_KINDS, Trait, kinds_of
from tracker.text import stem

_LENGTH_CHANGE = 5  # Characters.
_SEPARATOR = re.compile(r" (?:[-–—·•»/]|::) | ?\| ?")
_WORD = re.compile(r"[^\W_]+")
_PLACEHOLDER = re.compile(r"\{+[^{}]*\}+|%%\w+%%")  # In a template, it stands for each page's own words.
_YEAR_PLACEHOLDER = re.compile(r"\{+ ?(?:year|год) ?\}+|%%currentyear%%")
_BRACKETS = re.compile(r"\([^()]+\)|\[[^\[\]]+\]|【[^【】]+】")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?:[.,/]\d+| \d{3}\b)*")
_UNITS = r"[$€£₽%+]|(?:руб\w*|р|usd|eur|мл|мм|вт|шт|слов|ml|mm|mah|w|words|calories)\b"
_YEAR = re.compile(rf"(?<![\w$€£₽#№])(?<!\d[.,])20[1-3]\d(?!\d|[.,]\d| ?(?:{_UNITS}))")
# "How to brew" and "Как заварить" announce a guide, and ask nothing.
_QUESTION = re.compile(
    r"\?|^\W*(?:(?:what|why|which|when|where|who|how)\b(?! to\b|-to\b)"
    r"|(?:почему|зачем|сколько|что такое|чем|где|когда|как(?:ой|ая|ое|ие|ую)|\w+ ли)\b)"
)
_SMALL_WORDS = frozenset(
    _WORD.findall("a an the and or of for in on at to with by s и или в во на для с со по из от к о об у за")
)


@dataclass(frozen=True)
class Brand:
    """Its ``terms`` count wherever they stand, and its ``names`` only as a part of a title on their own.

    A name is a guess, such as the site's host, and on tea.com not every "tea" is the brand.
    """

    terms: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    def is_in(self, text: str) -> bool:
        words = _stems(text)
        return any(_holds_run(words, _stems(term)) for term in self.terms) or any(
            _letters(part) in map(_letters, self.names) for part in _SEPARATOR.split(text) if _letters(part)
        )

    def taken_from(self, text: str) -> str:
        """So that the digits of "Ozon 365" are no number."""
        for name in (*self.terms, *self.names):
            text = re.sub(rf"(?<!\w){re.escape(_plain(name))}(?!\w)", "", text)
        return text


def is_worded(change: str) -> bool:
    """Of any other kind, before and after are notes, and not the page's own text."""
    return any(kind in WORDED_KINDS for kind in kinds_of(change))


def read_traits(before: str, after: str, brand: Brand, query: str | None = None) -> list[Trait]:
    """In the order of ``Trait``. ``query`` is the page's main one, if that is known."""
    old, new = _plain(before), _plain(after)
    (old_years, old_numbers), (new_years, new_numbers) = (
        _figures(brand.taken_from(text)) for text in (old, new)
    )
    found = {
        Trait.YEAR_UPDATED: bool(old_years and new_years - old_years),
        Trait.QUERY_FIRST: _leads_with(new, query) and not _leads_with(old, query),
    }
    for added, dropped, was, now in (
        (Trait.QUERY_ADDED, Trait.QUERY_DROPPED, _holds(old, query), _holds(new, query)),
        (Trait.YEAR_ADDED, Trait.YEAR_DROPPED, bool(old_years), bool(new_years)),
        (Trait.NUMBER_ADDED, Trait.NUMBER_DROPPED, old_numbers, new_numbers),
        (Trait.QUESTION_ADDED, Trait.QUESTION_DROPPED, _asks(old), _asks(new)),
        (Trait.BRAND_ADDED, Trait.BRAND_DROPPED, brand.is_in(old), brand.is_in(new)),
        (
            Trait.BRACKETS_ADDED,
            Trait.BRACKETS_DROPPED,
            len(_BRACKETS.findall(old)),
            len(_BRACKETS.findall(new)),
        ),
    ):
        found |= {added: now > was, dropped: now < was}
    growth = len(_PLACEHOLDER.sub("", new)) - len(_PLACEHOLDER.sub("", old))
    if Counter(_PLACEHOLDER.findall(old)) != Counter(_PLACEHOLDER.findall(new)):
        growth = 0  # It depends on what each page fills in.
    found |= {Trait.LONGER: growth >= _LENGTH_CHANGE, Trait.SHORTER: growth <= -_LENGTH_CHANGE}
    return [trait for trait in Trait if found[trait]]


def already_has(text: str, trait: str, brand: Brand, query: str | None) -> bool:
    """Whether a rewrite with this trait has nothing left to do. Any text can get shorter or longer."""
    if trait.endswith("-dropped"):
        unknown = (trait == Trait.BRAND_DROPPED and brand == Brand()) or (
            trait == Trait.QUERY_DROPPED and not query
        )
        return trait in list(Trait) and not unknown and trait not in read_traits(text, "", brand, query)
    return trait != Trait.LONGER and trait in read_traits("", text, brand, query)


def usual_ending(titles: Iterable[str]) -> str | None:
    """What several titles, and most of those that have one, put after their last separator."""
    endings = Counter(parts[-1] for title in titles if len(parts := _SEPARATOR.split(_plain(title))) > 1)
    return next((text for text, n in endings.most_common(1) if n > max(1, endings.total() / 2)), None)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().replace("ё", "е").split())


def _letters(text: str) -> str:
    return "".join(_WORD.findall(_plain(text)))


def _stems(text: str) -> list[str]:
    return [stem(word) for word in _WORD.findall(_plain(text)) if word not in _SMALL_WORDS]


def _holds_run(words: Sequence[str], run: Sequence[str]) -> bool:
    return bool(run) and any(words[at : at + len(run)] == run for at in range(len(words)))


def _holds(text: str, query: str | None) -> bool:
    """Every word of the query, in any form and order."""
    wanted = set(_stems(query or ""))
    return bool(wanted) and wanted <= set(_stems(text))


def _leads_with(text: str, query: str | None) -> bool:
    wanted = _stems(query or "")
    return bool(wanted) and set(_stems(text)[: len(wanted)]) == set(wanted)


def _figures(text: str) -> tuple[set[str], int]:
    """Its years, and how many other numbers it has."""
    return {*_YEAR.findall(text), *_YEAR_PLACEHOLDER.findall(text)}, len(_NUMBER.findall(_YEAR.sub("", text)))


def _asks(text: str) -> bool:
    return any(_QUESTION.search(part) for part in _SEPARATOR.split(text))
