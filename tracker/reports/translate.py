"""Phrases in the reader's language, with that language's dates and numbers."""

import re
from datetime import date
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO
from string import Formatter
from typing import Any

from babel import Locale
from babel.dates import format_date
from babel.numbers import get_decimal_symbol, get_group_symbol

from tracker.hypotheses.wording import metric_name
from tracker.phrases import Phrase
from tracker.text import printable

SOURCE_LANGUAGE = "en"

# A stored phrase holds its dates and figures as text. Only a whole value, or a bracketed end, is one.
_DAYS = re.compile(r"(?:^|(?<= \())(\d{4}-\d\d-\d\d)(?: – (\d{4}-\d\d-\d\d))?(?=\)?$)")
_FIGURE = re.compile(r"[+-]?\d[\d,]*(\.\d+)?%?")


class Language(Formatter):
    """Call it on any text. A phrase is translated; users' text loses only its control characters."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._locale = Locale.parse(code)
        self._catalogue = _catalogue(code)
        self._separators = str.maketrans(
            {",": get_group_symbol(self._locale), ".": get_decimal_symbol(self._locale)}
        )

    def __call__(self, text: str) -> str:
        if not isinstance(text, Phrase):
            return printable(text)
        if text.plural:
            template = self._catalogue.ngettext(text.template, text.plural, text.values["n"])
        else:
            template = self._catalogue.gettext(text.template)
        values = text.values | (
            {"metric": metric_name(text.values["metric"])} if "metric" in text.values else {}
        )
        parts = template.split("`")  # Every second part is a command, which must stay as it is typed.
        filled = (
            part.format_map(text.values) if place % 2 else self.vformat(part, (), values)
            for place, part in enumerate(parts)
        )
        return printable("`".join(filled))

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list):
            return ", ".join(self.format_field(item, format_spec) for item in value)
        if isinstance(value, Phrase):
            return self(value)
        text = format(value, format_spec)
        return self.figure(text) if _FIGURE.fullmatch(text) else _DAYS.sub(self._days, text)

    def figure(self, english: str) -> str:
        return english.translate(self._separators)

    def day(self, day: date, pattern: str = "d MMM y") -> str:
        return format_date(day, pattern, self._locale).replace(".", "")

    def _days(self, match: re.Match[str]) -> str:
        try:
            first, last = (date.fromisoformat(day) for day in (match[1], match[2] or match[1]))
        except ValueError:
            return match[0]
        return self.day(first) if first == last else self._span(first, last)

    def _span(self, first: date, last: date) -> str:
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
