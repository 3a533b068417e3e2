"""What a cell of a change log says, amid its notes: addresses, a day, or that the change is not live."""

import re
from dataclasses import dataclass

from tracker.sources.files.dates import read_date
from tracker.sources.files.page_lists import is_page, split_targets

_BLANK = re.compile(r"[\s\-–—~?.]*|n/?a|null|none", re.IGNORECASE)
_NOTE = re.compile(r"(?<!\S)(?:\(([^()]*(?:\([^()]*\)[^()]*)*)\)|\[([^\[\]]*)\])")
_QUOTES = "`\"'“”«»"

_BETWEEN_PAGES = re.compile(r"\s*[·•]\s*|\s+(?:[+&]|and|и)\s+")
_MOVE = re.compile(r"(\S+)\s*(?:→|->|=>|⇒)\s*(\S+)")
_FORMERLY = re.compile(r"(?:was|formerly|previously|(?:moved )?from|был[аои]?|ранее):? +(\S+)", re.IGNORECASE)
_NAME_AND_NOTE = re.compile(r"(?<![^,;·\n])(?P<name>[^,;·\n/.()]+) \((?P<note>[^()]*)\)")
_EXCEPTIONS = re.compile(r"(?is)\s(except|excluding|but not|e\.g\.|such as|кроме)[:,]?\s.*")
_CONTROLS = re.compile(r"(?is)(/\S*)\s+(?:vs\.?|controls?:)\s.*")
# With these words, an address names a section or an example.
_NOT_THAT_PAGE = re.compile(
    r"\b(all|every|under|not|like|see|via|все|\d+ [\w ]+ in)\b((?!: )[^/])*/"
    r"|/ (section|folder|subfolder|pages|posts)\b",
    re.IGNORECASE,
)
# Templates, shortened addresses, files that are no page, and parts of a page such as header/footer.
_NO_ADDRESS = re.compile(
    r"[{}<>…]|\.\.\.|/[\[:]|^[./]*\*+$|^\.\.?/|(^|/)(robots\.txt|llms(-full)?\.txt|\.htaccess)$"
    r"|\.(xml|png|jpe?g|webp|svg)$|^(src|components|templates|header|footer|nav|title|meta|h1)/"
    r"|^(?!/|https?:).*\.(mdx?|[jt]sx?|json|ya?ml|astro|vue|css|py)$"
)

_DAY = re.compile(r"(?<![\d/.-])(\d{4}-\d\d?-\d\d?|\d\d?[./]\d\d?[./]\d{4})(?![\d/-])")
_CLAUSE_END = re.compile(r"[;,(]|\s[-–—]\s|\.\s")
_NOT_YET = (
    r"queued|(documentation|docs)[ _-]only"
    r"|not[ _-](yet[ _-])?(deployed|live|published|shipped|started|implemented|applied|merged|released|done)"
    r"|(pending|awaiting|ready (to|for))[ _-](deploy|merge|approval|release|publish|ship)\w*"
    r"|в очереди|не (выложен|выка|задеплоен|внедрен|внедрён|начат|опубликован|сделан)\w*"
)
_PLANNED = r"planned|proposed|proposals?|drafts?|drafted|to[ _-]?do|backlog|ideas?|запланирован\w*|идеи|идея"
_NOT_LIVE_STATUS = re.compile(
    rf"[🔬⬜☐📝💡]|\b({_NOT_YET}|{_PLANNED}|scheduled|staging|staged|preview|unpublished|undeployed"
    r"|researched|skipped|cancell?ed|void|deferred|postponed|pr open"
    r"|черновик|отмен[её]н\w*|отложен\w*|планиру\w+|в планах?)\b"
    r"|^\W*(plan|ready|approved|local( only)?|план)\W*$"
)
_LIVE_STATUS = re.compile(
    r"\W*(live|deployed|shipped|published|done|active|completed)\b(?! (to|on) staging)|✅"
)
# What is queued or planned there is a look at the change, and not the change.
_FOLLOW_UP = re.compile(
    r"\b(re.?)?(crawl|index(ing|ed)|check|measur|read.?out|evaluat|follow.up)|\breview (is )?(sched|plan)"
    r"|провер|замер|обход|индекс"
)
_NOT_LIVE_HEADING = re.compile(rf"\W*({_NOT_YET}|{_PLANNED}|upcoming|queue|планы)( \w+)?( \(.*\))?\W*")


@dataclass(frozen=True)
class Targets:
    pages: tuple[str, ...]
    others: tuple[str, ...]
    """Those that are no page, such as "all guides"."""
    moved_from: str | None


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(cell))


def without_notes(cell: str) -> str:
    return _NOTE.sub("", cell).strip()


def notes_in(cell: str) -> list[str]:
    return [(round_ or square).strip() for round_, square in _NOTE.findall(cell)]


def pages_in(cell: str, *, slugs: bool = False) -> Targets:
    former = [match[1] for note in notes_in(cell) if (match := _FORMERLY.fullmatch(note))]
    text = without_notes(_NAME_AND_NOTE.sub(_address_for_name, cell))
    if (move := _MOVE.fullmatch(text)) and _addresses(move[1]):
        former, text = [move[1]], move[2]
    parts = _BETWEEN_PAGES.split(_EXCEPTIONS.sub("", _CONTROLS.sub(r"\1", text)))
    targets = [each for part in parts for each in split_targets(part, at_spaces=False)]
    found = {target: _addresses(target, slugs=slugs) for target in targets}
    pages = tuple(dict.fromkeys(page for each in found.values() for page in each))
    moved_from = _addresses(former[0]) if len(former) == len(pages) == 1 else []
    others = tuple(target for target in found if not found[target])
    return Targets(pages, others, next(iter(moved_from), None))


def _address_for_name(match: re.Match[str]) -> str:
    """For ``Pricing (/pricing)``, and for a Markdown link."""
    listed = split_targets(match["note"])
    are_addresses = all(each.startswith(("/", "http")) and _addresses(each) == [each] for each in listed)
    is_name = match["name"].strip() and not re.search(r"(?i)site|\ball\b|сайт|\bвсе\b", match["name"])
    return f" {'; '.join(listed)}" if listed and are_addresses and is_name else match[0]


def _addresses(target: str, *, slugs: bool = False) -> list[str]:
    """Among other words, only what cannot be one: a full URL, or a path from the root or a host."""
    words = [word.strip(f"{_QUOTES},;:") for word in target.split()]
    words = [word if word.endswith("..") else word.removesuffix(".").strip(_QUOTES) for word in words]
    if len(words) > 1:
        if _NOT_THAT_PAGE.search(target) or _MOVE.search(target):
            return []
        is_home = re.fullmatch(r"(?i)(home ?(page)?|главная)? ?/ ?(home ?(page)?|главная)?", " ".join(words))
        words = [word for word in words if re.match(r"/[^/]|https?://|[\w.-]+\.\w+/", word)] + ["/"] * bool(
            is_home
        )
    elif re.fullmatch(r"[^./]*[A-ZА-Я][^./]*/.*", target) and "://" not in target:  # Such as Home/About.
        return []
    return [
        word
        for word in words
        if not (is_blank(word) or _NO_ADDRESS.search(word)) and is_page(word, slugs=slugs)
    ]


def day_in(cell: str) -> str | None:
    """The part of the cell that is a date, if it has just one outside brackets."""
    text = without_notes(cell).strip(_QUOTES)
    days = [text] if read_date(text) else _DAY.findall(text)
    return days[0] if len(days) == 1 and read_date(days[0]) else None


def is_not_live(status: str) -> bool:
    """A dash or "pending" waits for a verdict, so it is live."""
    text = status.casefold().lstrip("(")
    if _LIVE_STATUS.match(text):
        return False
    first = _CLAUSE_END.split(text)[0]
    return bool(_NOT_LIVE_STATUS.search(first) and not _FOLLOW_UP.search(first)) or is_put_off(text)


def is_put_off(prose: str) -> bool:
    """Whether a clause starts by saying so. One such as "FAQ queued" may tell of other work."""
    clauses = (each.strip() for each in _CLAUSE_END.split(_unquoted(prose)))
    return any(
        re.match(rf"\W*(still )?({_NOT_YET})\b", each) and not _FOLLOW_UP.search(each) for each in clauses
    )


def heads_plans(heading: str) -> bool:
    return bool(_NOT_LIVE_HEADING.fullmatch(heading.casefold()))


def is_reverted(status: str) -> bool:
    return bool(re.match(r"(?i)\W*(reverted|rolled[ _-]back|откат|откачен)", status))


def tells_of_no_change(sentence: str) -> bool:
    first, *rest = re.split(r"[;,]|\.\s", _unquoted(sentence))
    is_waiting = re.search(rf"\b({_NOT_YET})\b", first) and not _FOLLOW_UP.search(first)
    is_none = re.match(r"\W*(planned|proposed|todo|baseline|no changes?)\b", first)
    is_indexing = not rest and re.fullmatch(r"(request(ed)? (re.?)?indexing|indexing requested)[^+]*", first)
    return bool(is_waiting or is_none or is_indexing) or is_put_off(sentence)


def _unquoted(prose: str) -> str:
    return re.sub(r'"[^"]*"|“[^”]*”|«[^»]*»', "", prose.casefold())
