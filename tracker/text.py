"""Users' text on its way out."""

import re

_SHOWN_LETTERS = 70
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]+")


def printable(text: str) -> str:
    """One line, with no code that a terminal would obey or that turns the text around."""
    return _CONTROL.sub(" ", text)


def shortened(text: str) -> str:
    """For a cell or a list. A query can be a whole prompt, which would push the numbers out of sight."""
    line = " ".join(text.split())
    return line if len(line) <= _SHOWN_LETTERS else f"{line[:_SHOWN_LETTERS]}…"
