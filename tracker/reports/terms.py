"""The product's own names, which phrases hold as plain values: kinds, statuses, sources, Google's updates."""

import re
from functools import reduce

from tracker.hypotheses.models import kinds_of
from tracker.hypotheses.wording import metric_name
from tracker.learning.months import YEAR, name_months
from tracker.phrases import Phrase, phrase

_KINDS = (
    phrase("title"),
    phrase("description"),
    phrase("h1"),
    phrase("content"),
    phrase("internal-links"),
    phrase("schema"),
    phrase("images"),
    phrase("speed"),
    phrase("canonical"),
    phrase("redirect"),
    phrase("url"),
    phrase("layout"),
    phrase("new-page"),
    phrase("backlinks"),
    phrase("technical"),
    phrase("other"),
)
_STATUSES = (
    phrase("planned"),
    phrase("running"),
    phrase("waiting"),
    phrase("held"),
    phrase("measured"),
    phrase("cancelled"),
    phrase("void"),
    phrase("rejected"),
    phrase("retired"),
    phrase("merged"),
)
_FILTERS = (phrase("device"), phrase("country"), phrase("queries"))
_LENGTHS = (phrase("window"), phrase("settling time"), phrase("time after the change"))
_SOURCES = (phrase("import"), phrase("simulated"))
_METRICS = (
    phrase("entrances"),
    phrase("pageviews"),
    phrase("users"),
    phrase("conversions"),
    phrase("revenue"),
)
_MONTHLY_EVENTS = (
    phrase("{when} core update", when=""),
    phrase("{when} spam update", when=""),
    phrase("{when} link spam update", when=""),
    phrase("{when} helpful content update", when=""),
    phrase("{when} reviews update", when=""),
    phrase("{when} product reviews update", when=""),
    phrase("{when} ranking issue", when=""),
    phrase("{when} indexing issue", when=""),
)
_EVENTS = (
    phrase("Page experience update for desktop"),
    phrase("FAQ rich results limited to government and health sites (announcement day)"),
    phrase("FAQ rich results removed for all sites"),
    phrase("HowTo rich results removed"),
    phrase("AI Mode opened to all US users"),
    phrase("AI Mode counted in Performance totals (date from one source)"),
    phrase("Impressions over-reported (impressions, CTR and position affected; clicks not)"),
    phrase("Correction of the impressions error rolled out (impressions step down)"),
    phrase(
        "num=100 stopped working (impressions fall, position improves, clicks steady; dates inferred by "
        "practitioners)"
    ),
)
_MONTHS: dict[str, Phrase] = {month: month for month in (name_months([number]) for number in YEAR)}
_MONTHLY = re.compile(rf"({'|'.join(_MONTHS)}) (\d{{4}})( .+)")


def term(placeholder: str, text: str) -> str:
    """A phrase, if that placeholder holds one of the product's own names. A user's name stays as it is."""
    match placeholder:
        case "metric" | "metrics":
            return _among(_METRICS, metric_name(text))
        case "change" | "kinds" | "field":
            kinds = (_among(_KINDS, kind) for kind in kinds_of(text))
            return reduce(lambda first, rest: phrase("{first}+{rest}", first=first, rest=rest), kinds)
        case "status":
            return _among(_STATUSES, text)
        case "filter":
            return _among(_FILTERS, text)
        case "length":
            return _among(_LENGTHS, text)
        case "source":
            return _among(_SOURCES, text)
        case "name" | "value":
            return _event(text)
    return text


def _event(name: str) -> str:
    found = _MONTHLY.fullmatch(name)
    if found and isinstance(event := _among(_MONTHLY_EVENTS, found[3]), Phrase):
        when = phrase("{month} {year}", month=_MONTHS[found[1]], year=found[2])
        return Phrase(event.template, None, {"when": when})
    return _among(_EVENTS, name)


def _among(phrases: tuple[Phrase, ...], text: str) -> str:
    return phrases[phrases.index(text)] if text in phrases else text
