"""Printing. Users' text is never markup, and cannot send the terminal a control code."""

import io
import json
import sys
from collections.abc import Iterable, Iterator, Sequence

from tracker.text import printable


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))
    sys.stdout.flush()  # A daemon's log should not wait for a full buffer.


def tell(line: str) -> None:
    """Progress, warnings and errors: standard error, so that standard output can be piped."""
    print(printable(line), file=sys.stderr)


def warn(lines: Iterable[str], level: str = "Warning") -> None:
    for line in lines:
        tell(f"{level}: {line}")


def say_json(record: object) -> None:
    print(json_text(record))


def json_text(record: object) -> str:
    from pydantic_core import to_json

    # Escaped to ASCII, it is the same document in any console's encoding.
    return json.dumps(json.loads(to_json(record, inf_nan_mode="null")), indent=2)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    from wcwidth import ljust, width

    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(ljust, row, widths)).rstrip()


def fields(*pairs: tuple[str, object]) -> Iterator[str]:
    """Labelled lines, without those that have no value."""
    return (f"  {label:<12} {value}" for label, value in pairs if value not in (None, ""))


def use_utf8() -> None:
    """For a document that is bound for a file or another program, whatever the console's encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")


def never_fail_on_encoding() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
