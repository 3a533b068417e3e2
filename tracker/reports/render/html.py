"""A document as one HTML file that needs no network and no script."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from tracker.hypotheses.wording import metric_name
from tracker.phrases import Phrase, phrase
from tracker.reports.document import Document, ForestPlot
from tracker.reports.models import Timeline
from tracker.reports.outline import CAVEATS, RECOMMENDATION
from tracker.reports.render.charts import forest, timeline, traffic
from tracker.reports.traffic.models import Explanation
from tracker.reports.translate import Code, Language


@dataclass(frozen=True)
class Picture:
    svg: Markup
    title: Phrase
    legend: list[tuple[str, Phrase]]
    """Each key's class in the style sheet, and its meaning."""


def to_html(document: Document, language: Language) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("tracker.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "say": partial(_marked_up, language),
        "plain": language,
        "headed": partial(_headed, language),
    }
    return environment.get_template("report.html").render(
        document=document,
        language=language.code,
        draw=partial(_picture, language),
        words={"caveats": CAVEATS, "recommendation": RECOMMENDATION, "contents": phrase("Contents")},
    )


def _marked_up(language: Language, text: str) -> Markup:
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if isinstance(piece, Code) else piece
        for piece in language.pieces(text)
    )


def _headed(language: Language, sentence: str) -> Markup:
    if not isinstance(sentence, Phrase) or "lead_in" not in sentence.values:
        return _marked_up(language, sentence)
    return Markup("<b>{}:</b> {}").format(
        language(sentence.values["lead_in"]), _marked_up(language, sentence.values["text"])
    )


def _picture(language: Language, plot: Timeline | ForestPlot | Explanation, name: str) -> Picture:
    if isinstance(plot, Explanation):
        title = phrase("Day by day: {metric}", metric=metric_name(plot.metric))
        return Picture(Markup(traffic(plot, language, name)), title, list(_traffic_keys(plot)))
    if isinstance(plot, Timeline):
        title = phrase("Day by day: {metric}", metric=metric_name(plot.frame.metric))
        return Picture(Markup(timeline(plot, language, name)), title, list(_timeline_keys(plot)))
    keys = [
        ("test", phrase("a test and its 95% interval")),
        ("pooled", phrase("all together, allowing for differences between pages")),
    ]
    return Picture(Markup(forest(plot, language, name)), phrase("The lift in each test"), keys)


def _timeline_keys(plot: Timeline) -> Iterator[tuple[str, Phrase]]:
    yield "actual", phrase("actual")
    yield "expected", phrase("expected without the change, and its range")
    if any(value is not None for value in plot.curve.year_ago):
        yield "year-ago", phrase("a year earlier")
    yield "window", phrase("the window")
    for update in plot.search_updates:
        yield "update", phrase("{name} ({days})", name=update.name, days=update.days)


def _traffic_keys(told: Explanation) -> Iterator[tuple[str, Phrase]]:
    yield "actual", phrase("actual")
    if any(value is not None for value in told.daily.year_ago):
        yield "year-ago", phrase("a year earlier")
    yield "window", phrase("these days")
    for update in told.daily.search_updates:
        yield "update", phrase("{name} ({days})", name=update.name, days=update.days)
