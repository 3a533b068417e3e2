"""The English and Russian words that decide whether two descriptions say the same thing."""

import re

_ENGLISH_ENDING = re.compile(r"(?<=\w{3})(ations?|ing|ied|ies|ed|es|ly|e|y|(?<!s)s)$")
_RUSSIAN_ENDING = re.compile(
    r"(?<=[а-я]{3})(ени[еяюий]|(ир)?(ова|ыва|ива|[аяиеы])(ть|л[аиоыуе]?|лов|ни[еяюи])|[аяи]ми|[ое]го"
    r"|(?<=а)(ть|л[аи]?)|[ое]му|[аяуе]?(ет|ем|ю)|[иы][тмхей]|[ое][вймей]|[ая][мхя]|ь[тя]?е?|[аеиоуыюяй])(ся|сь)?$"
)


def stem(word: str) -> str:
    """A word without its ending. It need not be a real stem, only the same for the word's usual forms."""
    bare = _RUSSIAN_ENDING.sub("", _ENGLISH_ENDING.sub("", word))
    bare = re.sub(r"(?<=[а-я]{3})[ое]к$", "к", bare)  # ссылок, ссылки
    return re.sub(r"(?<=\w\w)([^ls])\1$", r"\1", bare).replace("iz", "is").replace("кеш", "кэш")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def _first_of_each(groups: str) -> dict[str, str]:
    """Each word's stem, mapped to that of the first word in its group."""
    stems = [list(map(stem, group.split())) for group in groups.split(";")]
    return {word: group[0] for group in stems for word in group}


FILLERS = _stems(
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
DIRECTIONS = _stems(
    """from replace rename redirect move convert copy before after instead
    из с со от заменить переименовать редирект перенести скопировать перед после вместо"""
)
ORDERS = _words("before after перед после")
ROLES = ORDERS | _words("from to with of из с от на до вместо")
ACTIONS = _first_of_each(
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
SPELLINGS = _first_of_each(
    """1 one один одна одного; 2 two twice два две двух; 3 three три трех; 4 four четыре; 5 five пять;
    6 six шесть; 7 seven семь; 8 eight восемь; 9 nine девять; 10 ten десять;
    second s sec секунда сек; ms millisecond миллисекунда мс; minute min минута мин; hour h час;
    character char символ знак; percent процент; config configuration конфиг конфигурация; database db;
    dependency dep; directory folder dir; timeout таймаут"""
)
