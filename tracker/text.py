"""Users' text: its words' stems, and what is safe to print."""

import re
from functools import lru_cache

_SHOWN_LETTERS = 70
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]+")
# What Snowball leaves apart: ссылок and ссылки, добавление and добавить, сжать and сжал.
_RUSSIAN_STEM_ENDS = (
    r"(?<=[а-я]{3})[ое](?=к$)",
    r"(?<=[бвмпф])лен$|(?<=[а-я]{4})ен$",
    r"(?<=[а-я]{2}а)[лт]$",
)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Each stemmer leaves the other's alphabet alone. They hold state, so threads cannot share one."""
    from snowballstemmer import stemmer

    word = stemmer("russian").stemWord(stemmer("english").stemWord(word))
    for end in _RUSSIAN_STEM_ENDS:
        word = re.sub(end, "", word)
    return word


def printable(text: str) -> str:
    """One line, with no code that a terminal would obey or that turns the text around."""
    return _CONTROL.sub(" ", text)


def shortened(text: str) -> str:
    """For a cell or a list. A query can be a whole prompt, which would push the numbers out of sight."""
    line = " ".join(text.split())
    return line if len(line) <= _SHOWN_LETTERS else f"{line[:_SHOWN_LETTERS]}…"
