"""Pictures, as SVG to put inside a page.

Every line differs in pattern or weight as well as in colour. Text stays text, so that the page's style
sheet can enlarge it on a phone; the margins leave room for that.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from math import log1p, sqrt

from tracker.days import YEAR_DAYS, Span
from tracker.hypotheses.wording import amount, percent, some
from tracker.metrics import CTR, LOWER_IS_BETTER
from tracker.phrases import Phrase, phrase
from tracker.reports.document import ForestPlot
from tracker.reports.models import Timeline
from tracker.reports.render.svg import WIDTH, Anchor, Drawing, Line, Scale, round_levels
from tracker.reports.traffic.models import Event, Explanation
from tracker.reports.translate import Language

_EDGE, _FOOT, _DIGIT_WIDTH = 2, 34, 13
_TALLEST = 2.5  # Times the usual high. A spike beyond it would flatten everything else.
_HEADROOM = 1.25  # For earlier days, and for last year.
_ROOM_FOR_A_DATE = 0.2  # Of the width.
_NAMED_TESTS = 12
_NAME_LENGTH = 42
_LOSSES = (-0.02, -0.05, -0.1, -0.2, -0.3, -0.5, -0.75, -0.9, -0.99)
_GAINS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5, 10, 100)


def timeline(plot: Timeline, say: Language, name: str, *, in_detail: bool = False) -> str:
    """Actual against expected. ``name`` must be unique on the page. ``in_detail``, each day has a tip."""
    curve, frame = plot.curve, plot.frame
    drawn = Span.starting(curve.start, len(curve.actual))
    compared = max(0, (frame.baseline.first - curve.start).days)
    levels = _levels([curve.actual, curve.low, curve.high], curve.year_ago, compared, frame.metric)
    chart = _DayChart(name, drawn, levels, frame.metric, say, height=280, top=28)
    chart.shade(frame.window)
    chart.draw_levels()
    chart.band("band", curve.low, curve.high)
    chart.line("expected", curve.expected)
    chart.draw_days(curve.actual, curve.year_ago, (update.days for update in plot.search_updates))

    change, share = chart.place(plot.changed_on), (plot.changed_on - drawn.first).days / len(drawn)
    side: Anchor = "end" if share > 0.85 else "start" if share < 0.15 else "middle"
    chart.rule("change", change, chart.top, change, chart.bottom)
    chart.text("note", change, chart.top - 14, say(phrase("change")), side)
    chart.label_dates([(plot.changed_on, side), (drawn.first, "start"), (drawn.last, "end")])
    if in_detail:
        chart.tell_days(curve.actual, {})
    return chart.svg()


def traffic(told: Explanation, say: Language, name: str, *, in_detail: bool = False) -> str:
    """The latest weeks and the same weeks a year earlier, with the days that are explained shaded.

    ``in_detail``, it also has the site's own events and changes, and a tip for each day.
    """
    daily = told.daily
    levels = _levels([daily.values], daily.year_ago, 0, told.metric)
    chart = _DayChart(name, daily.days, levels, told.metric, say, height=280 if in_detail else 224, top=14)
    chart.shade(told.days)
    chart.draw_levels()
    chart.draw_days(daily.values, daily.year_ago, (update.days for update in updates_on(told, in_detail)))
    ends: list[tuple[date, Anchor]] = [(daily.days.first, "start"), (daily.days.last, "end")]
    chart.label_dates([*ends, (told.earlier_days.first, "middle"), (told.days.first, "middle")])
    if in_detail:
        chart.tell_days(daily.values, changes_on(told))
    return chart.svg()


def updates_on(told: Explanation, in_detail: bool) -> list[Event]:
    return [*told.daily.search_updates, *(each for each in told.events if in_detail and each.kind == "event")]


def changes_on(told: Explanation) -> dict[date, list[Phrase]]:
    changes = defaultdict(list)
    for event in told.events:
        if event.hypothesis:
            changes[event.first].append(event.name)
    return changes


def forest(plot: ForestPlot, say: Language, name: str) -> str:
    """A row for each test, above what they say together. A halving is drawn as long as a doubling."""
    tests, named = plot.tests, len(plot.tests) <= _NAMED_TESTS
    step = 46.0 if named else min(10, 420 / len(tests))
    pooled = 36 + step * (len(tests) - 1) + 48
    low = min(log1p(min(plot.low, *(test.low for test in tests))), -0.02)
    high = max(log1p(max(plot.high, *(test.high for test in tests))), 0.02)
    room, foot = 0.08 * (high - low), pooled + 18
    chart = Drawing(name, foot + _FOOT, Scale(low - room, high + room, 0, WIDTH), Scale(0, foot, 0, foot))

    def at(lift: float) -> float:
        return chart.x(log1p(lift))

    def caption(style: str, row: float, label: str, lift: float) -> None:
        chart.text(style, _EDGE, row - 18, label)
        chart.text(style, WIDTH - _EDGE, row - 18, say.figure(percent(lift)), "end")

    chart.rule("zero", at(0), 0, at(0), foot)
    for place, test in enumerate(tests):
        row, half = 36 + step * place, sqrt((16 + 110 * test.weight) * min(1, step / 10)) / 2
        chart.rule("interval", at(test.low), row, at(test.high), row)
        chart.box("test", at(test.lift) - half, row - half, at(test.lift) + half, row + half)
        if named:
            caption("note", row, _short(say(test.label)), test.lift)
    middle = at(plot.lift)
    chart.polygon(
        "pooled", (at(plot.low), pooled), (middle, pooled - 7), (at(plot.high), pooled), (middle, pooled + 7)
    )
    caption("total", pooled, say(phrase("Together")), plot.lift)
    chart.rule("axis", 0, foot, WIDTH, foot)
    for tick in _lift_ticks(low, high):
        _tick(chart, at(tick), say.figure(f"{tick:+,.0%}") if tick else "0", "middle")
    return chart.svg()


class _DayChart(Drawing):
    """Days across, and a metric's levels up. A better position is higher."""

    def __init__(
        self, name: str, days: Span, levels: list[float], metric: str, say: Language, *, height: int, top: int
    ) -> None:
        self.days, self.levels, self.metric, self.say = days, levels, metric, say
        self.labels = [
            say.figure(f"{each * 100:g}%" if metric == CTR else f"{each:,.12g}") for each in levels
        ]
        left, foot = 10 + _DIGIT_WIDTH * max(map(len, self.labels)), height - _FOOT
        y = Scale(levels[0], levels[-1], *((top, foot) if metric in LOWER_IS_BETTER else (foot, top)))
        super().__init__(name, height, Scale(-0.5, len(days) - 0.5, left, WIDTH - _EDGE), y)

    def place(self, day: date, offset: float = 0) -> float:
        return min(max(self.x((day - self.days.first).days + offset), self.x.start), self.x.end)

    def shade(self, days: Span, style: str = "window", bottom: float | None = None) -> None:
        self.box(
            style, self.place(days.first, -0.5), self.top, self.place(days.last, 0.5), bottom or self.bottom
        )

    def draw_levels(self) -> None:
        for level, label in zip(self.levels, self.labels, strict=True):
            self.rule("grid", self.x.start, self.y(level), self.x.end, self.y(level))
            self.text("label", self.x.start - 6, self.y(level), label, "end")
        self.rule("axis", self.x.start, self.bottom, self.x.end, self.bottom)

    def draw_days(self, actual: Line, year_ago: Line, updates: Iterable[Span]) -> None:
        for update in updates:
            self.shade(update, "update", self.top + 8)
        self.line("year-ago", year_ago)
        self.line("actual", actual)
        self._mark_peak([value or 0 for value in actual])

    def tell_days(self, actual: Line, changes: Mapping[date, Sequence[str]]) -> None:
        for day, value in zip(self.days, actual, strict=True):
            known = phrase("unknown") if value is None else amount(value, self.metric)
            tip = [phrase("{label}: {text}", label=day, text=known)]
            if day in changes:
                x, y = self.place(day), self.bottom
                self.polygon("mark", (x - 6, y), (x, y - 11), (x + 6, y))
                tip.append(some(changes[day]))
            left, right = self.place(day, -0.5), self.place(day, 0.5)
            self.box("day", left, self.top, right, self.bottom, "\n".join(map(self.say, tip)))

    def label_dates(self, wanted: Iterable[tuple[date, Anchor]]) -> None:
        """Each that has room beside those before it."""
        labelled: list[date] = []
        for day, anchor in wanted:
            if all(abs((day - other).days) > _ROOM_FOR_A_DATE * len(self.days) for other in labelled):
                labelled.append(day)
                pattern = "d MMM" if len(self.days) <= YEAR_DAYS else "MMM y"
                _tick(self, self.place(day), self.say.day(day, pattern), anchor)

    def _mark_peak(self, values: Sequence[float]) -> None:
        """Say how far a line goes that leaves the picture."""
        peak = max(values)
        if peak <= self.levels[-1]:
            return
        day = values.index(peak)
        late = day > len(values) / 2
        while day != (0 if late else len(values) - 1) and values[day] > self.levels[-1]:
            day += -1 if late else 1
        arrow, y = ("↓", self.bottom - 18) if self.metric in LOWER_IS_BETTER else ("↑", self.top + 24)
        label = arrow + self.say.figure(amount(peak, self.metric))
        self.text("note", self.x(day), y, label, "end" if late else "start")


def _tick(chart: Drawing, x: float, label: str, anchor: Anchor) -> None:
    chart.rule("axis", x, chart.bottom, x, chart.bottom + 4)
    chart.text("label", x, chart.bottom + 22, label, anchor)


def _levels(lines: Sequence[Line], year_ago: Line, compared: int, metric: str) -> list[float]:
    """Round values for the vertical axis, to suit the days from ``compared`` on. Counts start at zero."""
    known = [value for line in lines for value in line if value is not None]
    recent = sorted(max(value or 0 for value in day) for day in list(zip(*lines, strict=True))[compared:])
    highest, usual = (recent[-1], recent[int(0.9 * (len(recent) - 1))]) if recent else (0, 0)
    top = max([*known, *filter(None, year_ago)], default=0)
    top = max(min(top, min(_HEADROOM * highest, _TALLEST * usual) or highest or top), 0) or 1
    if metric in LOWER_IS_BETTER:
        return round_levels(min(known, default=top), top)
    return round_levels(min([0, *filter(None, lines[0])]), top)


def _short(text: str) -> str:
    """The end stays: it tells similar addresses apart, or says how many more pages there are."""
    half = _NAME_LENGTH // 2
    return text if len(text) <= _NAME_LENGTH else f"{text[:half]}…{text[1 - half :]}"


def _lift_ticks(low: float, high: float) -> list[float]:
    """Round lifts that do not crowd on an axis between these logarithms."""
    ticks = [0.0]
    for side in (_LOSSES, _GAINS):
        last = 0.0
        for lift in side:
            if low <= log1p(lift) <= high and abs(log1p(lift) - last) >= (high - low) / 6.5:
                ticks.append(lift)
                last = log1p(lift)
    return ticks
