"""A document as one HTML file that needs no network and no script."""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from tracker.hypotheses.wording import metric_name
from tracker.metrics import LOWER_IS_BETTER
from tracker.phrases import Phrase, phrase
from tracker.reports.document import Card, Document, ForestPlot, Section
from tracker.reports.models import Timeline
from tracker.reports.outline import CAVEATS, HOW_TO_READ, RECOMMENDATION
from tracker.reports.render.charts import changes_on, forest, timeline, traffic, updates_on
from tracker.reports.traffic.models import Explanation
from tracker.reports.translate import Code, Language, Link


@dataclass(frozen=True)
class Picture:
    svg: Markup
    title: Phrase
    legend: list[tuple[str, Phrase]]
    """Each key's class in the style sheet, and its meaning."""


def to_html(
    document: Document, language: Language, periods: Mapping[Phrase, Mapping[str, str]] | None = None
) -> str:
    """``periods`` are groups of links to other reports, each link by its address."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("tracker.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    parts: list[Section | Card] = [
        *document.sections,
        *(card for section in document.sections for card in section.cards),
    ]
    say = partial(_marked_up, language, {f"#{part.anchor}" for part in parts})
    environment.filters |= {"say": say, "plain": language, "headed": partial(_headed, say)}
    return environment.get_template("report.html").render(
        document=document,
        language=language.code,
        periods=periods,
        draw=partial(picture, language),
        words={
            "glossary": HOW_TO_READ,
            "caveats": CAVEATS,
            "recommendation": RECOMMENDATION,
            "contents": phrase("Contents"),
            "periods": phrase("Other periods"),
        },
    )


def _marked_up(language: Language, anchors: Set[str], text: str, own: str | None = None) -> Markup:
    """A link is left out if its card is not on the page, or is its ``own``."""

    def marked(piece: str) -> str:
        if isinstance(piece, Code):
            return Markup("<code>{}</code>").format(piece)
        target = piece.target if isinstance(piece, Link) else ""
        if target != f"#{own}" and (target in anchors or target.startswith(("https://", "http://"))):
            return Markup('<a href="{}">{}</a>').format(target, piece)
        return piece

    return Markup().join(map(marked, language.pieces(text)))


def _headed(say: Callable[[str], Markup], sentence: str) -> Markup:
    if not isinstance(sentence, Phrase) or "lead_in" not in sentence.values:
        return say(sentence)
    return Markup("<b>{}:</b> {}").format(say(sentence.values["lead_in"]), say(sentence.values["text"]))


def picture(
    language: Language, plot: Timeline | ForestPlot | Explanation, name: str, *, in_detail: bool = False
) -> Picture:
    if isinstance(plot, Explanation):
        title = phrase("Day by day: {metric}", metric=metric_name(plot.metric))
        drawn = traffic(plot, language, name, in_detail=in_detail)
        return Picture(Markup(drawn), title, list(_traffic_keys(plot, in_detail)))
    if isinstance(plot, Timeline):
        title = phrase("Day by day: {metric}", metric=metric_name(plot.frame.metric))
        if plot.frame.metric in LOWER_IS_BETTER:
            title = phrase("{title} (higher up is better)", title=title)
        drawn = timeline(plot, language, name, in_detail=in_detail)
        return Picture(Markup(drawn), title, list(_timeline_keys(plot)))
    keys = [
        ("test", phrase("a test and its likely range")),
        ("pooled", phrase("all together, allowing for differences between pages")),
    ]
    title = phrase("The lift in each test")
    if plot.metric in LOWER_IS_BETTER:
        title = phrase("{title} (further left is better)", title=title)
    return Picture(Markup(forest(plot, language, name)), title, keys)


def _timeline_keys(plot: Timeline) -> Iterator[tuple[str, Phrase]]:
    yield "actual", phrase("actual")
    if any(value is not None for value in plot.curve.expected):
        yield "expected", phrase("expected without the change, and its range")
    if any(value is not None for value in plot.curve.year_ago):
        yield "year-ago", phrase("a year earlier")
    yield "window", phrase("the window")
    for update in plot.search_updates:
        yield "update", phrase("Google: {name} ({days})", name=update.name, days=update.days)


def _traffic_keys(told: Explanation, in_detail: bool) -> Iterator[tuple[str, Phrase]]:
    yield "actual", phrase("actual")
    if any(value is not None for value in told.daily.year_ago):
        yield "year-ago", phrase("a year earlier")
    yield "window", phrase("these days")
    if in_detail and changes_on(told):
        yield "mark", phrase("a recorded change")
    for update in updates_on(told, in_detail):
        if update.kind == "event":
            yield "update", phrase("{name} ({days})", name=update.name, days=update.days)
        else:
            yield "update", phrase("Google: {name} ({days})", name=update.name, days=update.days)
