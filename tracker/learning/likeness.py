"""Whether two descriptions of an attempt differ in substance, or only in wording."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from tracker.learning import vocabulary
from tracker.learning.vocabulary import stem

LEAST_SHARED = 0.7  # Of the longer description's words, when it only adds to the shorter one.
RELATED = 0.5

_TOKEN = re.compile(
    r"""(?<![\w-])--?[a-z][\w-]*             # an option
      | (?<![\w-])-?\d+(?:\.\d+)*(?![\d.]*[/_-]\w|\.[a-z])  # a number or a version
      | [\w-]*(?:[./\\]\w[\w-]*)+            # a file, a path or a dotted name
      | [<>!=]=|(?<![-=])[<>](?=[\s\d])      # a comparison
      | [^\W_]+(?:\+\+|\#)?""",
    re.VERBOSE,
)
_RESPELLINGS = (
    (r"ё", "е"),
    (r"n['’]t\b|(?<=\bdo)nt\b", " not"),
    (r"\b(ca|wo) not\b", "not"),
    (r"['’](s|ll|ve|d|m|re)\b", ""),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"(?<=\d),(?=\d)", "."),
    (r"(?<![\w.])\./", ""),
    (r"%", " percent"),
    (r"\b(re|time|тайм)-", r"\1"),
    (r"\b(turn|switch)\w*((?: \w+){0,2}?) off\b", r"disable\2"),
    (r"\b(turn|switch)\w* on\b", "enable"),
    (r"(?<=\w[ -])([aiя])\W*$", r"\1#"),  # A closing letter is a label, as in "plan A".
    (r"\broll\w* back\b", "revert"),
)


@dataclass(frozen=True)
class Gist:
    """What a description says, without its fillers, endings and punctuation."""

    words: tuple[str, ...]
    roles: dict[str, set[str]]
    """The words that follow each preposition, where their direction matters."""
    conjunctions: int

    @property
    def topics(self) -> set[str]:
        """What it is about, whatever is done to that."""
        return set(self.words) - vocabulary.ACTIONS.keys()

    def same_as(self, other: "Gist") -> bool:
        if self._swaps_with(other):
            return False
        shorter, longer = sorted((self, other), key=lambda gist: len(set(gist.words)))
        few, many = set(shorter.words), set(longer.words)
        # One word put for another may be the whole point, so only additions can be mere wording.
        return few == many or (
            few < many
            and len(few) >= LEAST_SHARED * len(many)
            and longer.conjunctions <= shorter.conjunctions
            and not any(_is_setting(word) or not word.isalpha() for word in many - few)
        )

    def related_to(self, other: "Gist") -> bool:
        mine, theirs = set(self.words), set(other.words)
        return len(mine & theirs) >= RELATED * max(len(mine), len(theirs))

    def _swaps_with(self, other: "Gist") -> bool:
        """The same words in other roles: "timeout 5, retries 3" against "timeout 3, retries 5"."""
        mine, theirs = (
            [None if _is_setting(word) else word for word in gist.words] for gist in (self, other)
        )
        if mine == theirs and self.words != other.words:
            return True
        pairs = ((self.roles[role], other.roles[role]) for role in self.roles.keys() & other.roles.keys())
        return any(ours - others and others - ours for ours, others in pairs)


@lru_cache(maxsize=4096)
def gist_of(text: str) -> Gist:
    tokens = _tokens(text)
    stems = [stem(token) if token.isalpha() else token for token in tokens]
    words, roles = [], defaultdict(set)
    role = negation = ""
    for token, word in zip(tokens, stems, strict=True):
        if token in vocabulary.PREPOSITIONS or token in vocabulary.CONJUNCTIONS:
            role = token
        elif token in vocabulary.NEGATIONS:
            negation = "not "
        elif word not in vocabulary.FILLERS:
            words.append(negation + (vocabulary.ACTIONS.get(word) or vocabulary.SPELLINGS.get(word, word)))
            roles[role].add(words[-1])
            role, negation = token if token in vocabulary.ORDERS else role, ""
    directed = not vocabulary.DIRECTIONS.isdisjoint(stems)
    return Gist(
        words=(*words, *negation.split()) or tuple(tokens) or (text,),
        roles={role: after for role, after in roles.items() if directed and role in vocabulary.ROLES},
        conjunctions=sum(token in vocabulary.CONJUNCTIONS for token in tokens),
    )


def task_key(task: str) -> str:
    """One key for ``fix-build`` and "Fix the build"."""
    return " ".join(sorted(set(gist_of(task).words)))


def _tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold()
    for pattern, spelling in _RESPELLINGS:
        plain = re.sub(pattern, spelling, plain)
    return _TOKEN.findall(plain)


def _is_setting(word: str) -> bool:
    return word in vocabulary.ACTIONS or word[-1].isdigit()
