"""How the front ends word a field and a next step."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from tracker.next_steps import BLANK, Value, Wording
from tracker.sources.registry import KINDS as KINDS


def _flag(name: str, value: str | None = None) -> str:
    flag = "--" + name.replace("_", "-")
    return flag if value is None else f"{flag} {_quoted(value)}"


def _argument(name: str, value: str | None) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


def _command(action: str, subjects: Sequence[str], inputs: Mapping[str, Value]) -> str:
    """Quoted for a POSIX shell."""
    flags = (flag for name, value in inputs.items() for flag in _flags(name, value))
    return " ".join(["tracker", action, *map(_quoted, subjects), *flags])


def _flags(name: str, value: Value) -> Iterator[str]:
    if isinstance(value, bool):
        yield _flag(name)
    else:
        yield from (_flag(name, item) for item in ([value] if isinstance(value, str) else value))


def _quoted(value: str) -> str:
    return f'"{BLANK}"' if value == BLANK else shlex.quote(value)


COMMAND_LINE = Wording(_flag, _command)
PROGRAM = Wording(_argument, _command)
"""For Python and MCP. Their next steps are commands too, since most are a person's to take."""
