"""Phrases in the reader's language, with that language's dates and numbers."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from enum import StrEnum
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO
from itertools import groupby
from string import Formatter
from typing import Any, Self

from babel import Locale
from babel.dates import format_date
from babel.numbers import get_decimal_symbol, get_group_symbol

from tracker.days import Span
from tracker.phrases import Numeral, Phrase, Private
from tracker.reports.terms import term
from tracker.text import printable

SOURCE_LANGUAGE = "en"

_SENTENCE_BREAK = re.compile(r"(?<=[.?…]) (?=[A-ZА-Я{`])|(?<=}) (?=[A-ZА-Я])")
_QUOTES = {"ru": str.maketrans("“”", "«»")}
_SECOND_STOP = re.compile(r"(?:(?<=\d стр\.)|(?<=\d дн\.))\.")  # An abbreviation's also ends the sentence.
_INTERNAL = re.compile(r"`|\{ids?\}")


class Code(str):
    """A piece of a sentence that is to be typed, such as a command."""


class Link(str):
    """The text of a phrase that has the value ``link``: an address, or ``#`` and a card's anchor."""

    target: str


class Abridged(Phrase):
    """In any language, it lacks the sentences that name a command, or a test or a rule by its number."""

    def __new__(cls, template: str, plural: str | None, values: dict[str, Any]) -> Self:
        self = super().__new__(cls, _abridged(template), plural and _abridged(plural), values)
        self.template, self.plural = template, plural
        return self


class Language:
    """Call it on any text. A phrase is translated; users' text loses only its control characters."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._locale = Locale.parse(code)
        self._catalogue = _catalogue(code)
        self._quotes = _QUOTES.get(code, {})
        self._separators = str.maketrans(
            {",": get_group_symbol(self._locale), ".": get_decimal_symbol(self._locale)}
        )

    def __call__(self, text: str) -> str:
        return "".join(f"`{piece}`" if isinstance(piece, Code) else piece for piece in self.pieces(text))

    def pieces(self, text: str) -> Iterator[str]:
        """Prose, code and links in turn. Only a phrase makes those, so users' text is always prose."""
        for is_marked, run in groupby(self._value(text), key=lambda piece: isinstance(piece, Code | Link)):
            pieces = list(run)
            yield from pieces if is_marked else [printable(_SECOND_STOP.sub("", "".join(pieces)))]

    def figure(self, english: str) -> str:
        return english.translate(self._separators)

    def day(self, day: date, pattern: str = "d MMM y") -> str:
        return format_date(day, pattern, self._locale).replace(".", "")

    def _phrase(self, text: Phrase) -> Iterator[str]:
        if text.plural:
            template = self._catalogue.ngettext(text.template, text.plural, text.values["n"])
        else:
            template = self._catalogue.gettext(text.template)
        if isinstance(text, Abridged):
            template = _abridged(template)
        for place, part in enumerate(template.split("`")):
            if place % 2:
                yield from self._code(part, text.values)
                continue
            for literal, name, spec, conversion in Formatter().parse(part):
                yield literal.translate(self._quotes)
                if name and conversion:
                    yield from self._quoted(text.values[name])
                elif name:
                    yield from self._value(_named(name, text.values[name]), spec or "")

    def _quoted(self, typed: str) -> Iterator[str]:
        """What someone typed, for ``{name!r}``. It is never taken for one of the product's own names."""
        yield "“{}”".translate(self._quotes).format(typed) if self._quotes else repr(typed)

    def _code(self, template: str, values: Mapping[str, Any]) -> Iterator[str]:
        yield Code(printable(template.format_map(values)))

    def _value(self, value: object, spec: str = "") -> Iterator[str]:
        match value:
            case Phrase(values={"link": str(target)}):
                link = Link(printable("".join(self._phrase(value))))
                link.target = target
                yield link
            case Phrase():
                yield from self._phrase(value)
            case Private():
                yield from self._private(value)
            case list():
                for place, item in enumerate(value):
                    yield ", " if place else ""
                    yield from self._value(item, spec)
            case Numeral() | int() | float():
                yield self.figure(format(value, spec))
            case date():
                yield self.day(value)
            case Span(first, last):
                yield self._span(first, last)
            case _:
                yield str(value)

    def _private(self, text: Private) -> Iterator[str]:
        """A front end whose readers are not at this machine gives ``self._value(text.public)`` instead."""
        yield str(text)

    def _span(self, first: date, last: date) -> str:
        if first == last:
            return self.day(first)
        if first.year != last.year:
            return f"{self.day(first)} – {self.day(last)}"
        if first.month != last.month:
            return f"{self.day(first, 'd MMM')} – {self.day(last)}"
        return f"{first.day}–{self.day(last)}"


def _named(placeholder: str, value: object) -> object:
    if isinstance(value, list):
        return [_named(placeholder, item) for item in value]
    return term(placeholder, value) if type(value) is str or isinstance(value, StrEnum) else value


@cache
def _abridged(template: str) -> str:
    return " ".join(each for each in _SENTENCE_BREAK.split(template) if not _INTERNAL.search(each))


@cache
def _catalogue(code: str) -> NullTranslations:
    """Compiled on the way in, so that the .po file is the only copy."""
    if code == SOURCE_LANGUAGE:
        return NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with files("tracker.reports").joinpath("locales", f"{code}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    return GNUTranslations(BytesIO(compiled.getvalue()))
