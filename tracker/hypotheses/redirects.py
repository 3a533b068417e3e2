"""A migration: which old address now leads to which page."""

import re
from collections.abc import Collection, Iterable, Iterator

from tracker.errors import UsageError
from tracker.pages import SITE, Site, matches
from tracker.phrases import phrase

Pair = tuple[str, str]
"""An old address and its new one, as typed. Both may be ``*`` patterns."""

_NAMED_STEPS = 6


def final_addresses(pairs: Iterable[Pair], site: Site, known: Collection[str], field: str) -> dict[str, str]:
    """The key of each old address, and of the page at which its chain of redirects ends.

    Two spellings of one page, such as its http and https addresses, give a key that leads to itself.
    """
    steps: dict[str, str] = {}
    typed = set()
    for old, new in pairs:
        if SITE in (old, new):
            raise UsageError(
                phrase("The whole site has no address to move. Give pages or * patterns."), field=field
            )
        if old == new:
            raise _loop([old, new], field)
        if old in typed:
            raise UsageError(
                phrase("{old} is redirected twice. Give each old address once.", old=old), field=field
            )
        typed.add(old)
        for source, target in _expanded(site.key(old), site.key(new), known, field):
            _add_step(steps, source, target, field)
    return _followed(steps, field)


def _expanded(old: str, new: str, known: Collection[str], field: str) -> Iterator[Pair]:
    """Each ``*`` of the new address stands for what the same ``*`` of the old one matched."""
    if new.count("*") not in (0, old.count("*")):
        raise UsageError(
            phrase(
                "{old} cannot be paired with {new}. Give both as many *, or the new address none.",
                old=old,
                new=new,
            ),
            field=field,
        )
    if "*" not in old:
        yield old, new
        return
    # With /blog/* moved to /blog/archive/*, the new addresses fit the old pattern too.
    olds = [page for page in known if page != SITE and matches(page, old)]
    olds = [page for page in olds if not (len(new) > len(old) and matches(page, new))]
    if not olds:
        raise UsageError(
            phrase(
                "No known page matches {pattern!r}. Check the pattern, or bring in data first.", pattern=old
            ),
            field=field,
        )
    stars = re.compile("(.*)".join(map(re.escape, old.split("*"))), re.DOTALL)
    target = re.sub(r"[{}]", r"\g<0>\g<0>", new).replace("*", "{}")
    for match in filter(None, map(stars.fullmatch, sorted(olds))):
        yield match[0], target.format(*match.groups()).rstrip("/") or "/"


def _add_step(steps: dict[str, str], old: str, new: str, field: str) -> None:
    """From http to https and then on to another page is one step."""
    earlier = steps.get(old, old)
    if len({earlier, new} - {old}) > 1:
        raise UsageError(
            phrase(
                "{old} is redirected twice, to {earlier} and to {new}. Keep the one that is live.",
                old=old,
                earlier=earlier,
                new=new,
            ),
            field=field,
        )
    steps[old] = earlier if new == old else new


def _followed(steps: dict[str, str], field: str) -> dict[str, str]:
    ends = {page: page for page in steps.values() if steps.get(page, page) == page}
    for page in steps:
        chain: dict[str, None] = {}
        while page not in ends:
            if page in chain:
                passed = list(chain)
                raise _loop([*passed[passed.index(page) :], page], field)
            chain[page], page = None, steps[page]
        ends |= dict.fromkeys(chain, ends[page])
    return {old: ends[old] for old in steps}


def _loop(pages: list[str], field: str) -> UsageError:
    named = pages if len(pages) <= _NAMED_STEPS else [*pages[: _NAMED_STEPS - 2], "…", pages[-1]]
    loop = " → ".join(named)
    return UsageError(
        phrase("The redirects go round in a loop: {loop}. Leave out the one that is not live.", loop=loop),
        field=field,
    )
