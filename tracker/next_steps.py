"""The inputs and the next steps that a message names. They are data, and the front end at work words them.

Like a locale, the wording is in force for one call, in its own thread. So make a ``Field`` or a ``Step``
where the message is made, never in a module's constant.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

BLANK = "..."  # A value for the reader to fill in.

Value = str | bool | list[str]
"""True is a switch that is on, and a list is an input that is given several times."""


@dataclass(frozen=True)
class Wording:
    field: Callable[[str, str | None], str]
    step: Callable[[str, Sequence[str], Mapping[str, Value]], str]


_PLAIN = Wording(
    field=lambda name, _: f"`{name}`", step=lambda action, subjects, _: " ".join([action, *subjects])
)
_wording = ContextVar("wording", default=_PLAIN)


@contextmanager
def worded_by(wording: Wording) -> Iterator[None]:
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


def wording_in_force() -> Wording:
    return _wording.get()


class Field(str):
    """An input of a use case, perhaps with a value for it: a flag, a form's field or a tool's argument."""

    name: str
    value: str | None

    def __new__(cls, name: str, value: object = None) -> Self:
        given = None if value is None else str(value)
        self = super().__new__(cls, _wording.get().field(name, given))
        self.name, self.value = name, given
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.value


class Step(str):
    """A use case to run next, as in ``Step("resolve", 7, accept=True)``. Empty inputs are left out."""

    action: str
    subjects: list[str]
    inputs: dict[str, Value]

    def __new__(cls, action: str, /, *subjects: object, **inputs: object) -> Self:
        named = list(map(str, subjects))
        given = {name: _value(value) for name, value in inputs.items() if value}
        self = super().__new__(cls, _wording.get().step(action, named, given))
        self.action, self.subjects, self.inputs = action, named, given
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str, ...], dict[str, Value]]:
        return (self.action, *self.subjects), self.inputs

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        from tracker.phrases import Phrase

        return Phrase.__get_pydantic_core_schema__()


def _value(given: object) -> Value:
    if isinstance(given, list | tuple):
        return list(map(str, given))
    return True if given is True else str(given)
