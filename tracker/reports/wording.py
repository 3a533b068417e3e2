"""How a report names tests, pages and rules, and tells a lift so that its direction is plain."""

from collections.abc import Sequence
from urllib.parse import quote, urlsplit

from tracker.hypotheses.frames import Frame
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.wording import metric_name, percent, subject
from tracker.learning.rules.models import Rule
from tracker.learning.rules.wording import name_subject
from tracker.metrics import LOWER_IS_BETTER
from tracker.pages import SITE
from tracker.phrases import Numeral, Phrase, phrase
from tracker.reports.models import OpenTest, Outcome, PlannedTest


def anchor_of(test_id: int) -> str:
    return f"test-{test_id}"


def name(test: Outcome | OpenTest | PlannedTest | Hypothesis) -> Phrase:
    told = subject(test.pages, test.change)
    return phrase("#{id} {subject}", id=test.id, subject=told, link=f"#{anchor_of(test.id)}")


def name_rule(rule: Rule) -> Phrase:
    """With its metric, if that alone sets it apart from another."""
    about = name_subject(rule.scope, rule.trait)
    if rule.beside:
        about = phrase("{name} ({detail})", name=about, detail=metric_name(rule.metric))
    return phrase("Rule {id}: {subject}", id=rule.id, subject=about, link=f"#rule-{rule.id}")


def page_links(pages: Sequence[str], address: str | None) -> list[str]:
    """Each page as a link to the live site, if its address is known."""
    named = [page for page in pages if page != SITE]
    return [phrase("{page}", page=page, link=_url(page, address)) if address else page for page in named]


def _url(page: str, address: str) -> str:
    site = urlsplit(address)
    host = site.netloc.rpartition("@")[2]  # A staging site's password is not for the report's readers.
    origin = f"{site.scheme}:" if page.startswith("//") else f"{site.scheme}://{host}"
    return origin + quote(page, safe="/%?=&+:,")


def counted_in(metric: str, source: str | None) -> str:
    named = metric_name(metric)
    return phrase("{metric} in {source}", metric=named, source=source) if source else named


def moved_by(lift: float, frame: Frame, name_source: bool = False) -> Phrase:
    metric = counted_in(frame.metric, frame.source if name_source else None)
    return phrase("{metric} {lift}", metric=metric, lift=told_lift(lift, frame.metric))


def told_lift(lift: float, metric: str) -> Phrase:
    """A position that improves gets a smaller number, and its minus would read as a loss."""
    if metric not in LOWER_IS_BETTER:
        return phrase("{lift}", lift=percent(lift))
    return _better_or_worse(_size(lift), lift)


def interval(low: float, high: float, metric: str) -> Phrase:
    if metric not in LOWER_IS_BETTER:
        return phrase("{low} to {high}", low=percent(low), high=percent(high))
    if low * high > 0:
        least, most = map(_size, sorted((low, high), key=abs))
        return _better_or_worse(phrase("{least}–{most}", least=Numeral(least[:-1]), most=most), low)
    return phrase("{worst} to {best}", worst=told_lift(high, metric), best=told_lift(low, metric))


def _size(lift: float) -> Numeral:
    return Numeral(percent(abs(lift)).removeprefix("+"))


def _better_or_worse(size: str, lift: float) -> Phrase:
    return phrase("{size} better", size=size) if lift < 0 else phrase("{size} worse", size=size)
