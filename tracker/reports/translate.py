"""Phrases in the reader's language, with that language's dates and numbers."""

from collections.abc import Iterator
from datetime import date
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO
from itertools import groupby
from string import Formatter

from babel import Locale
from babel.dates import format_date
from babel.numbers import get_decimal_symbol, get_group_symbol

from tracker.days import Span
from tracker.hypotheses.wording import metric_name
from tracker.phrases import Numeral, Phrase
from tracker.text import printable

SOURCE_LANGUAGE = "en"


class Code(str):
    """A piece of a sentence that is to be typed, such as a command."""


class Language:
    """Call it on any text. A phrase is translated; users' text loses only its control characters."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._locale = Locale.parse(code)
        self._catalogue = _catalogue(code)
        self._separators = str.maketrans(
            {",": get_group_symbol(self._locale), ".": get_decimal_symbol(self._locale)}
        )

    def __call__(self, text: str) -> str:
        return "".join(f"`{piece}`" if isinstance(piece, Code) else piece for piece in self.pieces(text))

    def pieces(self, text: str) -> Iterator[str]:
        """Prose and code in turn. Only a template makes code, so users' text is always prose."""
        for is_code, run in groupby(self._value(text), key=lambda piece: isinstance(piece, Code)):
            yield (Code if is_code else str)(printable("".join(run)))

    def figure(self, english: str) -> str:
        return english.translate(self._separators)

    def day(self, day: date, pattern: str = "d MMM y") -> str:
        return format_date(day, pattern, self._locale).replace(".", "")

    def _phrase(self, text: Phrase) -> Iterator[str]:
        if text.plural:
            template = self._catalogue.ngettext(text.template, text.plural, text.values["n"])
        else:
            template = self._catalogue.gettext(text.template)
        for place, part in enumerate(template.split("`")):
            if place % 2:
                yield Code(part.format_map(text.values))
                continue
            for literal, name, spec, _ in Formatter().parse(part):
                yield literal
                if name:
                    value = text.values[name]
                    yield from self._value(metric_name(value) if name == "metric" else value, spec or "")

    def _value(self, value: object, spec: str = "") -> Iterator[str]:
        match value:
            case Phrase():
                yield from self._phrase(value)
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

    def _span(self, first: date, last: date) -> str:
        if first == last:
            return self.day(first)
        if first.year != last.year:
            return f"{self.day(first)} – {self.day(last)}"
        if first.month != last.month:
            return f"{self.day(first, 'd MMM')} – {self.day(last)}"
        return f"{first.day}–{self.day(last)}"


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
