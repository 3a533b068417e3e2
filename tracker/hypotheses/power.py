"""What a test can detect, said before the change is made, and what would do better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from tracker.hypotheses.design import Design, Trial, set_up
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.traffic import Traffic
from tracker.hypotheses.wording import metric_name
from tracker.metrics import CLICKS, IMPRESSIONS, RANK
from tracker.next_steps import Field
from tracker.pages import SITE
from tracker.phrases import Phrase, counted, phrase
from tracker.stats.panel import cut, days_of
from tracker.stats.power import similar_pages_needed

REALISTIC_LIFT = 0.15  # Published tests of titles and the like mostly move traffic by 5 to 15%.
_WORTH_SAYING = 0.9  # An alternative must cut the detectable lift by a tenth.
_STALE_DAYS = 14
_LONGER_WINDOWS = (42, 84)


@dataclass(frozen=True)
class Alternative:
    code: str
    message: Phrase
    detectable_lift: float


@dataclass(frozen=True)
class Outlook:
    detectable_lift: float | None
    """The smallest lift that is found about 80% of the time."""
    message: Phrase
    alternatives: tuple[Alternative, ...] = ()
    detectable_rank_lift: float | None = None
    """The same for rank, which is measured beside any metric where there are rows by query."""


def outlook(
    traffic: Traffic,
    design: Design,
    frame: Frame,
    changed_on: date,
    hypotheses: Sequence[Hypothesis],
    known_lift: float | None = None,
) -> Outlook:
    found = _outlook(traffic, design, frame, changed_on, hypotheses, known_lift)
    if frame.metric == RANK:
        return replace(found, detectable_rank_lift=found.detectable_lift)
    by_rank = set_up(traffic, design, replace(frame, metric=RANK), changed_on, hypotheses)
    if by_rank is None or (lift := by_rank.detectable_lift()) is None:
        return found
    message = phrase(
        "{outlook} Rank on the same queries is measured beside it, and can show a move of about {lift:.0%}.",
        outlook=found.message,
        lift=lift,
    )
    others = tuple(each for each in found.alternatives if each.code != IMPRESSIONS)  # Rank says it better.
    return replace(found, message=message, alternatives=others, detectable_rank_lift=lift)


def _outlook(
    traffic: Traffic,
    design: Design,
    frame: Frame,
    changed_on: date,
    hypotheses: Sequence[Hypothesis],
    known_lift: float | None,
) -> Outlook:
    trial = set_up(traffic, design, frame, changed_on, hypotheses)
    lift = known_lift or (trial.detectable_lift() if trial else None)
    if trial is None or lift is None:
        message = phrase(
            "There is too little recent data to say what this test can detect. "
            "More history or more pages would help."
        )
        return Outlook(None, message)
    message = counted(
        "Over {n} day, this test can detect a lift in {metric} of about {lift:.0%} or more.",
        "Over {n} days, this test can detect a lift in {metric} of about {lift:.0%} or more.",
        design.window_days,
        metric=metric_name(frame.metric),
        lift=lift,
    )
    if (changed_on - (last := days_of(trial.panel).last)).days > _STALE_DAYS:
        message = phrase(
            "{outlook} That rests on old data, which ends on {last}.", outlook=message, last=last
        )
    if lift <= REALISTIC_LIFT:
        return Outlook(lift, message)
    by_impressions = frame.metric == CLICKS and set_up(
        traffic, design, replace(frame, metric=IMPRESSIONS), changed_on, hypotheses
    )
    options = _alternatives(trial, by_impressions or None, _WORTH_SAYING * lift)
    return Outlook(lift, message, tuple(sorted(options, key=lambda option: option.detectable_lift)))


def _alternatives(trial: Trial, by_impressions: Trial | None, to_beat: float) -> Iterator[Alternative]:
    for days in _LONGER_WINDOWS:
        lift = replace(trial, window_days=days).detectable_lift() if days > trial.window_days else None
        if lift and lift < to_beat:
            message = phrase("A window of {days} days would detect about {lift:.0%}.", days=days, lift=lift)
            yield Alternative("longer_window", message, lift)
            break
    if by_impressions and (lift := by_impressions.detectable_lift()) and lift < to_beat:
        field = Field("metric", IMPRESSIONS)
        message = phrase(
            "If the change aims at rankings, {field} would detect about {lift:.0%}.", field=field, lift=lift
        )
        yield Alternative(IMPRESSIONS, message, lift)
    if SITE not in trial.pages and to_beat > REALISTIC_LIFT:
        fit = cut(trial.panel, [page for page in trial.panel.pages if page not in trial.unfit])
        pages = similar_pages_needed(fit, trial.pages, trial.changed_on, trial.window_days, REALISTIC_LIFT)
        if pages and pages > len(trial.pages):
            message = phrase(
                "The same change on {pages} similar pages would detect about {lift:.0%}.",
                pages=pages,
                lift=REALISTIC_LIFT,
            )
            yield Alternative("more_pages", message, REALISTIC_LIFT)
