"""Sentences that are written once, stored, and shown later in the reader's language."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from functools import cached_property
from numbers import Integral
from pathlib import PurePath
from typing import Annotated, Any, Self

from tracker.next_steps import Field, Step
from tracker.span import Span

_NUMERAL = re.compile(r"[+-]?\d[\d,]*(\.\d+)?%?")
_DAYS = re.compile(r"(?:(?P<name>.+) \()?(?P<first>\d{4}-\d\d-\d\d)(?: – (?P<last>[\d-]{10}))?(?(name)\))")
_USERS_TEXT = {"tag", "why", "rule", "task", "who", "author", "source", "section"}


class Numeral(str):
    """A number written out in English, such as ``+1,234.5%``. A report gives it the reader's separators."""


class Private(str):
    """Text that tells of the machine, such as a path. A terminal shows it, and a web page only ``public``."""

    public: str

    def __new__(cls, text: str, public: str) -> Self:
        self = super().__new__(cls, text)
        self.public = public
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return str(self), self.public


def private_path(path: PurePath) -> Private:
    return Private(str(path), path.name or ".")


class Phrase(str):
    """English text that remembers its ``str.format`` template, so that a report can translate it.

    A value is text, a number, a numeral, a date, a span, a path, a field, a step, an error, another phrase,
    or a list of those (shown with commas between). With a ``plural`` template, the value ``n`` chooses the
    form. What the template puts between backticks is code, to be shown as it is typed. The value ``link``
    makes a link of the whole phrase, where a format has links.
    """

    template: str
    plural: str | None
    values: dict[str, Any]

    def __new__(cls, template: str, plural: str | None = None, values: dict[str, Any] | None = None) -> Self:
        kept = {name: _storable(value) for name, value in (values or {}).items()}
        self = super().__new__(cls, _in_english(plural if plural and kept["n"] != 1 else template, kept))
        self.template, self.plural, self.values = template, plural, kept
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.template, self.plural, self.values

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            _from_json, serialization=core_schema.plain_serializer_function_ser_schema(_to_json)
        )


Worded = Annotated[str, Phrase]
"""For a stored field of text: if it is a phrase, it is stored as one."""


class Recalled(Phrase):
    """A stored phrase, in the very English that it had. Its values are read only if it is translated."""

    _stored: Mapping[str, Any]

    def __new__(cls, text: str, stored: Mapping[str, Any]) -> Self:
        self = str.__new__(cls, text)
        self.template, self.plural, self._stored = stored["template"], stored["plural"], stored
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return str(self), self._stored

    @cached_property
    def values(self) -> dict[str, Any]:  # type: ignore[override]
        return {name: _from_json(item) for name, item in self._stored["typed_values"].items()}


def phrase(template: str, /, **values: Any) -> Phrase:
    """Mark a sentence for translation. The template must be a literal: users' text goes in the values."""
    return Phrase(template, None, values)


def counted(singular: str, plural: str, n: int, /, **values: Any) -> Phrase:
    """A sentence whose form depends on ``{n}``."""
    return Phrase(singular, plural, {"n": n, **values})


def headed(lead_in: Phrase, text: Phrase) -> Phrase:
    """A sentence whose first words may stand out, so that a list of them can be skimmed."""
    return phrase("{lead_in}: {text}", lead_in=lead_in, text=text)


def join(parts: Iterable[str | None], separator: str = " ") -> Phrase:
    """As ``str.join`` over the parts that are not empty, but each stays translatable."""
    values = {f"_{place}": part for place, part in enumerate(filter(None, parts))}
    return Phrase(separator.join(f"{{{name}}}" for name in values), None, values)


def as_sentence(text: str) -> str:
    """With a full stop at its end."""
    return text if text.endswith(".") else phrase("{text}.", text=text)


def _in_english(template: str, values: dict[str, Any]) -> str:
    def shown(value: Any) -> Any:
        return ", ".join(str(shown(item)) for item in value) if isinstance(value, list) else value

    return template.format_map({name: shown(value) for name, value in values.items()})


def _storable(value: Any) -> Any:
    if isinstance(value, str | int | date | Span):
        return value
    if isinstance(value, float):
        return float(value)  # NumPy's subclass is not JSON.
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, PurePath):
        return private_path(value)
    if isinstance(value, Exception) and value.args and isinstance(value.args[0], Phrase):
        return value.args[0]
    return list(map(_storable, value)) if isinstance(value, Iterable) else str(value)


def _to_json(value: Any) -> Any:
    match value:
        case Phrase():
            values = {name: _to_json(item) for name, item in value.values.items()}
            return {"template": value.template, "plural": value.plural, "typed_values": values}
        case Step():
            return {"step": value.action, "subjects": value.subjects, "inputs": value.inputs}
        case Field():
            return {"field": value.name, "value": value.value}
        case Private():
            return {"private": str(value), "public": _to_json(value.public)}
        case Numeral():
            return {"numeral": str(value)}
        case date():
            return {"day": str(value)}
        case Span():
            return {"first": str(value.first), "last": str(value.last)}
        case list():
            return list(map(_to_json, value))
    return value


def _from_json(stored: Any) -> Any:
    match stored:
        case {"template": template, "plural": plural, "typed_values": values}:
            return Phrase(template, plural, {name: _from_json(item) for name, item in values.items()})
        case {"template": template, "plural": plural, "values": values}:
            return Phrase(
                template,
                plural,
                {
                    name: (_from_json if name in _USERS_TEXT else _from_text)(item)
                    for name, item in values.items()
                },
            )
        case {"step": action, "subjects": subjects, "inputs": inputs}:
            return Step(action, *subjects, **inputs)
        case {"field": name, "value": given}:
            return Field(name, given)
        case {"private": text, "public": public}:
            return Private(text, _from_json(public))
        case {"numeral": text}:
            return Numeral(text)
        case {"day": day}:
            return date.fromisoformat(day)
        case {"first": first, "last": last}:
            return Span(date.fromisoformat(first), date.fromisoformat(last))
        case list():
            return list(map(_from_json, stored))
    return stored


def _from_text(stored: Any) -> Any:
    """Version 0.1 stored numerals, days and names with their days in brackets as plain text."""
    if isinstance(stored, list):
        return list(map(_from_text, stored))
    if not isinstance(stored, str):
        return _from_json(stored)
    if match := _DAYS.fullmatch(stored):
        with suppress(ValueError):
            days = Span(*map(date.fromisoformat, (match["first"], match["last"] or match["first"])))
            return phrase("{name} ({days})", name=match["name"], days=days) if match["name"] else days
    return Numeral(stored) if _NUMERAL.fullmatch(stored) else stored
