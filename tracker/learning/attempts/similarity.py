"""Whether two descriptions of an attempt, in English or Russian, differ in substance or only in wording."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tracker.text import stem

LEAST_SHARED = 0.7  # Of the longer description's words, when it only adds to the shorter one.
RELATED = 0.5

_TOKEN = re.compile(
    r"""[\w.()]*(?:(?:[<>!=]=|[<>+*^]|&&|\|\||(?<!\w)!)[\w.(-]*\w\)*)+  # an expression, in which order counts
      | (?<![\w-])--?[a-z][\w-]*             # an option
      | (?<![\w-])-?\d+(?:\.\d+)*(?![\d.]*[/_-]\w|\.[a-z])  # a number or a version
      | [\w-]*(?:[./\\]\w[\w-]*)+            # a file, a path or a dotted name
      | [-+*/<>!=]=|[<>]|&&|\|\|             # an operator on its own
      | [^\W_]+(?:\+\+|\#)?""",
    re.VERBOSE,
)
_RESPELLINGS = (
    (r"ё", "е"),
    (r"(?<!\w)</?(\w+)( [^<>]*)?/?>|</(\w+)>", r" \1\2 "),  # A tag is no comparison.
    (r"\s*(-+>|=>|[→⇒])\s*|\s(into|onto)\s", " to "),
    (r"≤", "<="),
    (r"≥", ">="),
    (r"≠", "!="),
    (r"(?<=[\w)])\s*([<>!=]=|[<>]|&&|\|\|)\s*(?=[\w(-])", r"\1"),
    (r"\b([a-z]|\d+) ([+*]) |(?<=\w) ([+*]) (?=([a-z]|\d+)\b)", r"\1\2\3"),
    (r"кеш", "кэш"),
    (r"(?<=\w{3})is(e[sd]?|ing|ations?)\b", r"iz\1"),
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


class _Vocabulary:
    """Words in any of their forms. Semicolons part groups of synonyms."""

    def __init__(self, words: str) -> None:
        self._groups = [group.split() for group in words.split(";")]

    def __contains__(self, stemmed: str) -> bool:
        return stemmed in self.synonyms

    @cached_property
    def synonyms(self) -> dict[str, str]:
        """Each word's stem, mapped to that of the first word in its group."""
        return {stem(word): stem(group[0]) for group in self._groups for word in group}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLERS = _Vocabulary(
    """a an the this that these those it its our my your their i we me us is are was were be been am will
    would should could can shall may might must do does did done has have had try tried trying attempt again
    just simply also maybe perhaps please let lets now once more so up out some bit little use used
    using make made making set change update modify edit adjust value setting option parameter file
    я мы он она оно они это этот эту его ее их наш мой свой бы же ли был была было были будет надо нужно
    можно давай давайте попробовать попробую попробуем пробовать пробую попытаться снова опять еще раз заново
    повторно просто также тоже теперь немного чуть использовать использую сделать поставить выставить задать
    изменить поменять значение параметр настройка файл"""
)
PREPOSITIONS = _words(
    """of in on at to into onto for from by with as via inside within instead
    в во на к ко для из от до с со по о об у за при через вместо"""
)
CONJUNCTIONS = _words("and then plus и затем потом плюс")
NEGATIONS = _words("no not never without non cannot не нет без ни никогда")
# With one of these, swapping two things is another attempt: "from A to B" is not "from B to A".
DIRECTIONS = _Vocabulary(
    """from replace rename redirect move convert copy before after instead
    из с со от заменить переименовать редирект перенести скопировать перед после вместо"""
)
ORDERS = _words("before after перед после")
# These tell a direction after any verb.
ENDS = _words("from to at из на в к")
ROLES = ORDERS | ENDS | _words("with of с от до вместо")
ACTIONS = _Vocabulary(
    """increase raise bump boost extend enlarge lengthen longer higher
    увеличить увеличивать повысить поднять подниму;
    decrease reduce lower shrink fewer less down уменьшить уменьшать снизить понизить;
    add insert append include put добавить добавлю добавлять вставить дописать;
    remove delete drop strip удалить убрать уберу; clear clean flush purge wipe очистить почистить сбросить;
    enable activate включить; disable deactivate выключить отключить; fix repair mend исправить починить;
    shorten shorter trim truncate сократить сокращу укоротить обрезать; stop avoid skip перестать пропустить;
    rewrite rewrote rewritten reword rephrase переписать перепишу;
    restart reboot relaunch перезапустить перезапуск перезагрузить; run ran rerun execute запустить запуск;
    revert undo rollback откатить; replace swap substitute заменить замена; pin freeze закрепить;
    upgrade обновить; downgrade"""
)
SPELLINGS = _Vocabulary(
    """1 one один одна одного; 2 two twice два две двух; 3 three три трех; 4 four четыре; 5 five пять;
    6 six шесть; 7 seven семь; 8 eight восемь; 9 nine девять; 10 ten десять;
    second s sec секунда сек; ms millisecond миллисекунда мс; minute min минута мин; hour h час;
    character char символ знак; percent процент; config configuration конфиг конфигурация; database db;
    dependency dep; directory folder dir; timeout таймаут"""
)


@dataclass(frozen=True)
class KeyTerms:
    """What a description says, without its fillers, endings and punctuation."""

    words: tuple[str, ...]
    roles: dict[str, set[str]]
    """The words that follow each preposition, where their direction matters."""
    conjunctions: int

    @property
    def topics(self) -> set[str]:
        """What it is about, whatever is done to that."""
        return set(self.words) - ACTIONS.synonyms.keys()

    def same_as(self, other: "KeyTerms") -> bool:
        if self._swaps_with(other):
            return False
        shorter, longer = sorted((self, other), key=lambda terms: len(set(terms.words)))
        few, many = set(shorter.words), set(longer.words)
        # One word put for another may be the whole point, so only additions can be mere wording.
        return few == many or (
            few < many
            and len(few) >= LEAST_SHARED * len(many)
            and longer.conjunctions <= shorter.conjunctions
            and not any(_is_setting(word) or not word.isalpha() for word in many - few)
        )

    def related_to(self, other: "KeyTerms") -> bool:
        mine, theirs = set(self.words), set(other.words)
        return len(mine & theirs) >= RELATED * max(len(mine), len(theirs))

    def _swaps_with(self, other: "KeyTerms") -> bool:
        """The same words in other roles: "timeout 5, retries 3" against "timeout 3, retries 5"."""
        mine, theirs = (
            [None if _is_setting(word) else word for word in terms.words] for terms in (self, other)
        )
        if mine == theirs and self.words != other.words:
            return True
        pairs = ((self.roles[role], other.roles[role]) for role in self.roles.keys() & other.roles.keys())
        return any(ours - others and others - ours for ours, others in pairs)


@lru_cache(maxsize=4096)
def key_terms(text: str) -> KeyTerms:
    tokens = _tokens(text)
    stems = [stem(token) if token.isalpha() else token for token in tokens]
    words, roles = [], defaultdict(set)
    role = negation = ""
    for token, word in zip(tokens, stems, strict=True):
        if token in PREPOSITIONS or token in CONJUNCTIONS:
            role = token
        elif token in NEGATIONS:
            negation = "not "
        elif word not in FILLERS:
            words.append(negation + (ACTIONS.synonyms.get(word) or SPELLINGS.synonyms.get(word, word)))
            roles[role].add(words[-1])
            role, negation = token if token in ORDERS else role, ""
    directed = any(word in DIRECTIONS for word in stems)
    return KeyTerms(
        words=(*words, *negation.split()) or tuple(tokens) or (text,),
        roles={role: after for role, after in roles.items() if role in (ROLES if directed else ENDS)},
        conjunctions=sum(token in CONJUNCTIONS for token in tokens),
    )


def task_key(task: str) -> str:
    """One key for ``fix-build`` and "Fix the build"."""
    return " ".join(sorted(set(key_terms(task).words)))


def _tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold()
    for pattern, spelling in _RESPELLINGS:
        plain = re.sub(pattern, spelling, plain)
    return _TOKEN.findall(plain)


def _is_setting(word: str) -> bool:
    return word in ACTIONS or word[-1].isdigit()
