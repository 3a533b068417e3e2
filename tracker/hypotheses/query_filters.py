"""Which of the stored queries a test counts."""

import re
from collections.abc import Callable, Mapping
from fnmatch import translate

EXACT = "query"  # A service filters by this one itself.
MATCHING = "queries"
NON_BRAND = "non_brand"  # Its value is the brand's terms, as they stood when the test was added.
ON_STORED_ROWS = frozenset({MATCHING, NON_BRAND})
BY_QUERY = ON_STORED_ROWS | {EXACT}


def query_test(filters: Mapping[str, str]) -> Callable[[str], bool]:
    wanted, brand = (_pattern(filters.get(name, "")) for name in (MATCHING, NON_BRAND))

    def counts(query: str) -> bool:
        text = query.lower()
        return bool(
            filters.get(EXACT, text) == text
            and (MATCHING not in filters or wanted.fullmatch(_folded(text)))
            and not brand.fullmatch(_folded(text))
        )

    return counts


def alternatives(pattern: str) -> list[str]:
    return [text for part in pattern.split("|") if (text := " ".join(part.lower().split()))]


def _folded(text: str) -> str:
    return text.lower().replace("ё", "е")  # Russian is typed with either.


def _pattern(pattern: str) -> re.Pattern[str]:
    """One with a ``*`` must fit the whole query. Any other need only occur in it."""
    wholes = (each if "*" in each else f"*{each}*" for each in alternatives(_folded(pattern)))
    return re.compile("|".join(translate(re.sub(r"[?\[]", r"[\g<0>]", each)) for each in wholes))
