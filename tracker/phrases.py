"""Sentences that are written once, stored, and shown later in the reader's language."""

from typing import Any, Self

from tracker.next_steps import Field, Step


class Phrase(str):
    """English text that remembers its ``str.format`` template, so that a report can translate it.

    A value is text, a number, a date, a field, a step, another phrase, or a list of those (shown with
    commas between). With a ``plural`` template, the value ``n`` chooses the form.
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


def phrase(template: str, /, **values: Any) -> Phrase:
    """Mark a sentence for translation. The template must be a literal: users' text goes in the values."""
    return Phrase(template, None, values)


def counted(singular: str, plural: str, n: int, /, **values: Any) -> Phrase:
    """A sentence whose form depends on ``{n}``."""
    return Phrase(singular, plural, {"n": n, **values})


def _in_english(template: str, values: dict[str, Any]) -> str:
    def shown(value: Any) -> Any:
        return ", ".join(str(shown(item)) for item in value) if isinstance(value, list) else value

    return template.format_map({name: shown(value) for name, value in values.items()})


def _storable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if isinstance(value, float):
        return float(value)  # NumPy's subclass is not JSON.
    return value if isinstance(value, str | int) else str(value)


def _to_json(value: Any) -> Any:
    if isinstance(value, Phrase):
        values = {name: _to_json(item) for name, item in value.values.items()}
        return {"template": value.template, "plural": value.plural, "values": values}
    if isinstance(value, Step):
        return {"step": value.action, "subjects": value.subjects, "inputs": value.inputs}
    if isinstance(value, Field):
        return {"field": value.name, "value": value.value}
    return [_to_json(item) for item in value] if isinstance(value, list) else value


def _from_json(value: Any) -> Any:
    match value:
        case {"template": template, "plural": plural, "values": values}:
            return Phrase(template, plural, {name: _from_json(item) for name, item in values.items()})
        case {"step": action, "subjects": subjects, "inputs": inputs}:
            return Step(action, *subjects, **inputs)
        case {"field": name, "value": given}:
            return Field(name, given)
    return [_from_json(item) for item in value] if isinstance(value, list) else value
