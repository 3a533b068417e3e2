"""What a client reads in place of the team's words. Phrases are looked up by their templates."""

from collections.abc import Callable

from tracker.phrases import Phrase, counted, phrase

_CHANGES = {
    "title": phrase("title change"),
    "description": phrase("description change"),
    "h1": phrase("main heading change"),
    "content": phrase("content change"),
    "internal-links": phrase("change of internal links"),
    "schema": phrase("structured data change"),
    "images": phrase("change of images"),
    "speed": phrase("speed change"),
    "canonical": phrase("canonical address change"),
    "redirect": phrase("redirect"),
    "url": phrase("address change"),
    "layout": phrase("layout change"),
    "new-page": phrase("new-page launch"),
    "backlinks": phrase("change of links from other sites"),
    "technical": phrase("technical change"),
    "other": phrase("change"),
}
_LATER_LOOK = phrase("a later look at a change that was already measured")

REPLACED = {
    "a follow-up of test {id}": _LATER_LOOK,
    "a second look at the change of test {id}": _LATER_LOOK,
    "overlapped by test {ids} inside its window": phrase("its pages had another change at the same time"),
    "its kind of change is not known; amend it to say which": phrase("its kind of change is not known"),
    "Keep the change: pooled in rule {id}, tests like it show a gain.": phrase(
        "Keep the change: taken together, tests like it show a gain."
    ),
    "Revert the change: pooled in rule {id}, tests like it show harm.": phrase(
        "Revert the change: taken together, tests like it show harm."
    ),
    "Revert the change, unless a caveat explains the loss.": phrase(
        "Undo the change, unless something else explains the loss."
    ),
    "Leave the redirects in place, and look again later with `{step}`.": phrase(
        "Leave the redirects in place, and look again later."
    ),
    "Leave the tested pages and their controls as they are, and look again later with `{step}`. The same "
    "change in another section would add to the evidence.": phrase(
        "Leave the tested pages and their controls as they are, and look again later."
    ),
    "That margin is a rough guide, and is not calibrated.": phrase(
        "That margin is a rough guide, and its accuracy has not been checked."
    ),
    "95% interval": phrase("Likely range"),
    "Rank gives an answer": phrase("Moved in the search results"),
    "Plain before and after": phrase("Before and after"),
    "not adjusted": phrase("with the season and the site's trend left in"),
    "By page (a description, not verdicts)": phrase("By page, before and after"),
    "By query (a description, not verdicts)": phrase("By search, before and after"),
    "Can show a lift of": phrase("Smallest effect that it can show"),
    "Window closes": phrase("Measured through"),
    "Running: what closes next": phrase("Tests under way"),
    "Scope": phrase("Applies"),
    "observation": phrase("too early to tell"),
    "held": phrase("data in doubt"),
    "overdue": phrase("waiting for data"),
    "Held or overdue": phrase("No result yet"),
    "What the rules learned": phrase("What we have learned"),
}


def _subject(change: str, pages: str) -> Phrase:
    if change in _CHANGES:
        return phrase("{what} on {pages}", what=_CHANGES[change], pages=pages)
    return phrase("{change} change on {pages}", change=change, pages=pages)


# Each is called with the phrase's values.
REWORDED: dict[str, Callable[..., Phrase]] = {
    "{change} on {pages}": _subject,
    "Rule {id}: {statement}": lambda **said: phrase("{statement}", **said),
    "Rule {id}: {subject}": lambda **said: phrase("{subject}", **said),
    "The section separates the results: {where}, rule {id} found the opposite.": lambda **said: phrase(
        "The same change had the opposite effect {where}.", **said
    ),
    "The change of test {id} ({subject}) is still live. Its result is {outcome}. {advice}": (
        lambda **said: phrase("This change is still live. Result: {outcome}. {advice}", **said)
    ),
    "Test {id} ({subject}) counts money that no second source confirms: {outcome}.": lambda **said: phrase(
        "No second source confirms these amounts. Result: {outcome}.", **said
    ),
    "95% interval {interval}": lambda **said: phrase("likely {interval}", **said),
    "{lift} ({low} to {high})": lambda **said: phrase("{lift} (likely {low} to {high})", **said),
    "{verdict}: {metric} {lift} (95% interval {low} to {high})": lambda **said: phrase(
        "{verdict}, {metric} {lift} (likely {low} to {high})", **said
    ),
    "{metric} cannot tell yet": lambda **said: phrase("no clear answer on {metric} yet", **said),
    "{n} test is overdue.": lambda n: counted(
        "{n} test is still waiting for data.", "{n} tests are still waiting for data.", n
    ),
}
