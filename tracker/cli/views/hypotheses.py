"""Hypotheses as lines of text."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tracker.cli.output import fields, table
from tracker.hypotheses.frames import BeforeAfter, Counts, Frame
from tracker.hypotheses.models import Hypothesis, Status, open_alarms
from tracker.hypotheses.results import COMPETING_PAGE, REMEASURED, Result
from tracker.hypotheses.what_moved import in_a_sentence, outcome_with_rank, what_moved
from tracker.hypotheses.wording import (
    ALARM_ADVICE,
    amount,
    figure,
    filter_name,
    metric_name,
    outcome,
    pages_named,
    percent,
    revert_or_keep,
    subject,
)
from tracker.metrics import POSITION

if TYPE_CHECKING:
    from tracker.app.add import Added
    from tracker.app.live_pages import Watched

_LISTED_PAGES = 10
_TOLD_AT_ONCE = (COMPETING_PAGE, REMEASURED)
_UNCONFIRMED = "Not evidence until a second source agrees, or `tracker resolve`."


def listing(hypotheses: Iterable[Hypothesis]) -> Iterator[str]:
    return table(
        ("ID", "STATUS", "CHANGED", "RE-MEASURE", "CHANGE", "PAGES", "RESULT"), map(_row, hypotheses)
    )


def _row(test: Hypothesis) -> tuple[object, ...]:
    flags = [f"ALARM {percent(alarm.lift)}" for _, alarm in open_alarms([test])]
    flags += ["HELD"] if test.holds and test.status != Status.HELD else []
    pages, state = pages_named(test.pages), ", ".join(filter(None, (*flags, _state(test))))
    return test.id, test.status, test.changed_on, test.remeasure_on, test.change, pages, state


def headline(hypothesis: Hypothesis) -> str:
    return f"#{hypothesis.id} {subject(hypothesis.pages, hypothesis.change)}"


def summary(hypothesis: Hypothesis) -> Iterator[str]:
    """Where it stands, in a line for each frame."""
    for result in () if hypothesis.dropped else hypothesis.results:
        source = f" [{result.frame.source}]" if hypothesis.other_frames else ""
        yield f"{headline(hypothesis)}{source}: {outcome(result)}"
        yield from (f"  {_sentence(said)}" for said in [in_a_sentence(result)] if said)
        yield from (f"  {caveat.message}" for caveat in result.caveats if caveat.code in _TOLD_AT_ONCE)
    for hold in hypothesis.holds:
        yield f"{headline(hypothesis)}: held. {hold.message}"
    if hypothesis.alarm and (steps := _alarm_steps(hypothesis)):
        yield from (f"{headline(hypothesis)}: ALARM. {hypothesis.alarm.message}", *steps)
    elif hypothesis.dropped or not (hypothesis.results or hypothesis.holds):
        state = hypothesis.waiting_for or _state(hypothesis)
        yield f"{headline(hypothesis)}: {hypothesis.status}. {state}".rstrip()


def details(hypothesis: Hypothesis) -> Iterator[str]:
    each = hypothesis
    yield f"{headline(each)} ({each.status})"
    yield from fields(
        ("Pages", _some(each.pages) if len(each.pages) > 1 else None),
        ("Moved from", _some(tuple(each.redirects))),
        ("Controls", _some(each.controls)),
        ("Follows", each.follows and f"#{each.follows}, and is not evidence"),
        ("Repeats", each.repeats and f"the change of #{each.repeats}, and is not evidence"),
        ("Tag", each.tag),
        ("Before", each.before),
        ("After", each.after),
        ("Traits", ", ".join(each.traits) or None),
        ("Why", each.why),
        ("Expected", None if each.expected_lift is None else percent(each.expected_lift)),
        ("Author", each.author),
        ("Changed", each.changed_on),
        ("Reverted", each.reverted_on),
        ("Kept", each.kept_on),
        ("Voided", each.voided_on and f"{each.voided_on}, so nothing below counts"),
        ("Counts", "; ".join(map(_counting, (each.frame, *each.other_frames)))),
        ("Baseline", each.changed_on and _baseline(each.baseline, each.frame)),
        ("Window", _days(each.window_days) + (f", {each.frame.window}" if each.frame.window else "")),
        ("Re-measure", each.remeasure_on),
        ("Progress", each.progress and f"{_state(each)}; no verdict until the window closes"),
        ("Waiting", each.waiting_for),
    )
    if each.alarm:
        yield from ("", f"Alarm of {each.alarm.day}: {each.alarm.message}", *_alarm_steps(each))
    for hold in each.holds:
        yield from ("", f"Held since {hold.since}: {hold.message}")
        yield from fields(("Raw", _raw(hold.raw, hold.frame)))
    for result in each.results:
        yield from ("", *_result(result, named=bool(each.other_frames)))
    for result in each.earlier_results:
        yield f"Superseded result of {result.measured_on}: {outcome_with_rank(result)}"


def recorded(added: "Added") -> Iterator[str]:
    hypothesis = added.hypothesis
    first, *rest = details(hypothesis)
    yield from (f"{'Recorded' if added.is_new else 'Already recorded as'} {first}", *rest)
    yield from fields(*(("Known", note.message) for note in hypothesis.notes))
    if outlook := hypothesis.outlook:
        yield from ("", outlook.message, *(f"  {each.message}" for each in outlook.alternatives))
    if hypothesis.changed_on is None:
        yield f"When the change is live, run `tracker start {hypothesis.id}`."
    elif hypothesis.status == Status.WAITING:
        yield "The window has closed, so `tracker run` gives the verdict as soon as it has the data."
    elif hypothesis.status == Status.RUNNING:
        yield f"`tracker run` gives the verdict once the data reaches {hypothesis.remeasure_on}."


def live_pages(seen: "Watched") -> Iterator[str]:
    for snapshot in seen.snapshots:
        state = snapshot.state
        yield f"{snapshot.page} on {snapshot.taken_on}: HTTP {state.status} at {state.url}"
        shown = "title", "description", "h1", "canonical", "robots"
        yield from fields(*((name.title(), getattr(state, name)) for name in shown))


def _result(result: Result, *, named: bool) -> Iterator[str]:
    frame = result.frame
    yield f"Result{f' in {frame.source}' if named else ''}: {outcome(result)}"
    gained = None
    if result.gained is not None and result.expected is not None:
        gained = f"{result.gained:+,.0f} against an expected {result.expected:,.0f}, in total over the window"
    position = result.raw_position and _raw(result.raw_position, Frame(frame.source, POSITION))
    controls = pages_named(result.controls) if result.controls else f"{result.control_pages:,}"
    said, rank = in_a_sentence(result), result.rank_beside
    yield from fields(
        ("In short", said and _sentence(said)),
        ("Gained", gained),
        ("Raw", _raw(result.raw, frame)),
        ("Position", position),
        ("Controls", controls if result.control_pages else None),
        ("Measured", result.measured_on),
        ("Unconfirmed", _UNCONFIRMED if result.unconfirmed else None),
        *(("Caveat", caveat.message) for caveat in result.caveats),
        *(("Rank caveat", caveat.message) for caveat in (rank.caveats if rank else ())),
    )
    for label, items in what_moved(result, _LISTED_PAGES):
        yield from (f"  {label}:", *(f"    {item}" for item in items))


def _sentence(said: str) -> str:
    return f"{said[0].upper()}{said[1:]}."


def _alarm_steps(hypothesis: Hypothesis) -> list[str]:
    if not open_alarms([hypothesis]):
        return []
    revert, keep = revert_or_keep(hypothesis.id)
    return [f"  {ALARM_ADVICE}", f"  Then record that with `{revert}`, or else `{keep}`."]


def _state(hypothesis: Hypothesis) -> str:
    if hypothesis.dropped:
        return ""
    if result := hypothesis.result:
        return result.verdict if result.lift is None else f"{result.verdict} {percent(result.lift)}"
    if progress := hypothesis.progress:
        return f"day {progress.days_passed} of {hypothesis.window_days}"
    return "overdue" if hypothesis.overdue else ""


def _counting(frame: Frame) -> str:
    filters = "".join(f", {filter_name(name)} {value}" for name, value in frame.filters.items())
    return f"{metric_name(frame.metric)} from {frame.source or 'the first source to arrive'}{filters}"


def _baseline(counts: Counts | None, frame: Frame) -> str:
    if counts is None:
        return "unknown until its days arrive"
    level = "unknown" if counts.average is None else amount(counts.average, frame.metric)
    unit = "a day" if frame.adds_up else "on average"
    return f"{level} {unit}, over {_days(counts.known_days)} to {counts.last}"


def _raw(raw: BeforeAfter, frame: Frame) -> str:
    change = "" if raw.change is None else f", {percent(raw.change)}"
    days = raw.before.known_days, raw.after.known_days
    known = "" if days[0] == days[1] else f" ({days[0]} and {days[1]} known days)"
    return (
        f"{figure(raw.before, frame)} before, {figure(raw.after, frame)} after{known}{change}; not adjusted"
    )


def _days(count: int) -> str:
    return f"{count} day{'s' * (count != 1)}"


def _some(pages: tuple[str, ...]) -> str:
    more = len(pages) - _LISTED_PAGES
    return ", ".join(pages[:_LISTED_PAGES]) + (f" and {more} more" if more > 0 else "")
