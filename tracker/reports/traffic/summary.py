"""An explanation in plain sentences: how much, where, why, and what else happened."""

from collections.abc import Iterator, Sequence

from tracker.hypotheses.wording import percent, some
from tracker.phrases import Numeral, Phrase, counted, headed, phrase
from tracker.reports.traffic.models import Change, Event, Explanation
from tracker.stats.causes import Causes

_LEVEL, _CHANCE_Z = 0.02, 2
_MOST_OF_IT = 0.5
_WORTH_NAMING = 0.15  # Of the largest cause.
_NOTABLE = 0.1
_NAMED_EVENTS = 4
_EVENT_ORDER = ("search_update", "event", "revert", "change", "data_break", "holiday")

# For a loss, and for a gain.
_CAUSES = {
    "demand": (phrase("fewer searches"), phrase("more searches")),
    "rank": (phrase("worse rank"), phrase("better rank")),
    "ctr": (phrase("lower CTR at the same rank"), phrase("higher CTR at the same rank")),
    "turnover": (phrase("more queries lost than won"), phrase("more queries won than lost")),
    "hidden": (phrase("hidden queries"), phrase("hidden queries")),
}


def summarise(told: Explanation) -> Iterator[Phrase]:
    """The first sentence stands on its own."""
    yield headed(
        phrase("Traffic of {page}", page=told.page) if told.page else phrase("Traffic"), _how_much(told)
    )
    if told.before is not None:
        change = Change(before=told.before, after=told.after)
        if where := _where(told, change):
            yield headed(phrase("Where"), where)
        if told.causes and not _is_chance(change) and (causes := main_causes(told.causes)):
            yield headed(phrase("Causes"), phrase("{items}.", items=causes))
        if told.year_ago and told.year_ago.before:
            yield headed(phrase("A year earlier"), _season(change, told.year_ago))
    if told.events:
        yield headed(
            phrase("In those days"), phrase("{items}.", items=some(dated(told.events), _NAMED_EVENTS))
        )
    yield from _limits(told)


def moved(change: Change) -> Numeral:
    """In percent, unless there was nothing before."""
    return percent(change.gained / change.before) if change.before else gained(change.gained)


def gained(amount: float) -> Numeral:
    return Numeral(f"{round(amount):+,}" if round(amount) else "0")


def dated(events: Sequence[Event]) -> list[Phrase]:
    """Those that can move the most traffic come first, and among them the latest."""
    ordered = sorted(events, key=lambda event: (_EVENT_ORDER.index(event.kind), -event.first.toordinal()))
    return [phrase("{name} ({days})", name=event.name, days=event.days) for event in ordered]


def main_causes(causes: Causes) -> list[Phrase]:
    """The largest first. Queries come and go all the time, so only their balance is named."""
    parts = vars(causes) | {"turnover": causes.new_queries + causes.lost_queries}
    names = sorted(_CAUSES, key=lambda name: -abs(parts[name]))
    least = max(1, _WORTH_NAMING * abs(parts[names[0]]))
    return [
        _with(_CAUSES[name][parts[name] > 0], gained(parts[name]))
        for name in names
        if abs(parts[name]) >= least
    ]


def _is_chance(change: Change) -> bool:
    """Whether counting alone often gives such a difference."""
    return change.gained**2 < _CHANCE_Z**2 * (change.before + change.after)


def _with(name: str, detail: object) -> Phrase:
    return phrase("{name} ({detail})", name=name, detail=detail)


def _how_much(told: Explanation) -> Phrase:
    values = {"metric": told.metric, "days": told.days, "before": told.before, "after": told.after}
    if told.before is None:
        return phrase("{metric} came to {after:,.0f} in {days}, with no earlier days to compare.", **values)
    earlier = counted("the day before", "the {n} days before", len(told.days))
    figures = phrase("{after:,.0f} in {days}, against {before:,.0f} in {earlier}", earlier=earlier, **values)
    if told.missing_days:
        figures = phrase(
            "{figures}, counting only the days that are known in both ({known} of {all})",
            figures=figures,
            known=len(told.days) - told.missing_days,
            all=len(told.days),
        )
    if told.after and not told.before:
        return phrase("{metric} rose from nothing, to {figures}.", metric=told.metric, figures=figures)
    move = told.after / told.before - 1 if told.before else 0
    if abs(move) < _LEVEL:
        return phrase("{metric} held level, at {figures}.", metric=told.metric, figures=figures)
    if _is_chance(Change(before=told.before, after=told.after)):
        figures = phrase("{figures}, a difference that could be chance", figures=figures)
    size = Numeral(percent(abs(move)).removeprefix("+"))
    if move > 0:
        return phrase("{metric} rose {move}, to {figures}.", metric=told.metric, move=size, figures=figures)
    return phrase("{metric} fell {move}, to {figures}.", metric=told.metric, move=size, figures=figures)


def _where(told: Explanation, change: Change) -> Phrase | None:
    if unusual := [each for each in told.sections if each.unusual]:
        if told.page and len(told.sections) == 1:
            return phrase("the rest of the site did not move like this.")
        named = [_with(each.section, [moved(each), gained(each.gained)]) for each in unusual]
        return phrase("{sections} moved unlike the rest of the site.", sections=some(named))
    is_notable = change.gained and abs(change.gained) >= _NOTABLE * change.before and not _is_chance(change)
    if is_notable and len(told.pages) > 1 and told.pages[0].gained / change.gained >= _MOST_OF_IT:
        page = told.pages[0]
        return phrase("mostly on one page, {page}.", page=_with(page.page, gained(page.gained)))
    if len(told.sections) > 1:
        return phrase("no section stands out from the rest of the site.")
    return None


def _season(change: Change, year_ago: Change) -> Phrase:
    now, then = (each.gained / each.before if each.before else 0 for each in (change, year_ago))
    if abs(now) >= _NOTABLE and not _is_chance(change) and then / now >= _MOST_OF_IT:
        return phrase("the same weeks moved {move} as well, so this may be the season.", move=moved(year_ago))
    return phrase("the same weeks moved {move}.", move=moved(year_ago))


def _limits(told: Explanation) -> Iterator[Phrase]:
    if told.before is None and told.missing_days:
        yield counted("{n} of the days has no data.", "{n} of the days have no data.", told.missing_days)
    if told.partial_pages:
        yield counted(
            "{n} page is unknown on some days, and counts only on the others.",
            "{n} pages are unknown on some days, and count only on the others.",
            told.partial_pages,
        )
    if told.before is not None and len(told.days) % 7:
        yield phrase("The periods are not whole weeks, so their weekdays differ.")
