"""Suggestions as lines of text."""

from collections.abc import Iterator, Sequence

from tracker.app.rules import Suggestion

_PAGES_SHOWN = 5


def suggestions(found: Sequence[Suggestion]) -> Iterator[str]:
    if not found:
        yield "Nothing to suggest: no page with traffic is free, or the rules expect the change to do harm."
        yield "A page is not free while it is in a test, rests after a change, or is needed as a control."
        yield "See `tracker rules` and `tracker list`, or bring in traffic with `tracker import`."
    for rank, each in enumerate(found, 1):
        if rank > 1:
            yield ""
        yield f"{rank}. {each.headline}"
        yield from (f"   - {reason}" for reason in (*each.reasons, *each.wording))
        yield from (f"   ! {warning}" for warning in each.warnings)
        yield from (f"   {line}" for line in _pages(each))
        yield f"   {each.command}"


def _pages(suggestion: Suggestion) -> Iterator[str]:
    facts = {page: list(_facts(suggestion, page)) for page in suggestion.pages}
    known = [page for page in suggestion.pages if facts[page]]
    for page in known[:_PAGES_SHOWN]:
        yield from (page, *(f"  {fact}" for fact in facts[page]))
    if known[_PAGES_SHOWN:]:
        yield f"--json has the same for {len(known) - _PAGES_SHOWN} more."


def _facts(suggestion: Suggestion, page: str) -> Iterator[str]:
    if page in suggestion.titles:
        yield f"title: {suggestion.titles[page]}"
    if page in suggestion.texts:
        yield f"{suggestion.change}: {suggestion.texts[page]}"
    if searches := suggestion.searches(page):
        yield f"found by {', '.join(searches)}"
