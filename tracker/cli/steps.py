"""The commands that move a hypothesis along."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.days import parse_days

if TYPE_CHECKING:
    from tracker.hypotheses.records import Hypothesis

app = Typer()


@command(app, acts=True)
def start(call: Call, hypothesis_id: options.Id, on: options.On = None) -> None:
    """Record that a planned change is now live."""
    from tracker.app import steps

    started, warnings = steps.start(call.project, hypothesis_id, on)
    output.warn(warnings)
    _done(call, started, f"started; re-measure on {started.remeasure_on}")


@command(app, acts=True)
def note(call: Call, hypothesis_id: options.Id, text: Annotated[str, Argument(metavar="TEXT")]) -> None:
    """Add a note to a hypothesis."""
    from tracker.app import steps

    _done(call, steps.note(call.project, hypothesis_id, text), "noted")


@command(app, acts=True)
def extend(
    call: Call,
    hypothesis_id: options.Id,
    window: Annotated[str, Option(metavar="DAYS", help="The window's new, whole length.")],
) -> None:
    """Lengthen a window that is still open."""
    from tracker.app import steps

    extended = steps.extend(call.project, hypothesis_id, parse_days(window))
    _done(call, extended, f"the window is now {extended.window_days} days")


@command(app, acts=True)
def cancel(call: Call, hypothesis_id: options.Id, why: options.Why = None) -> None:
    """Drop a hypothesis that has no result yet."""
    from tracker.app import steps

    _done(call, steps.cancel(call.project, hypothesis_id, why), "cancelled")


@command(app, acts=True)
def revert(call: Call, hypothesis_id: options.Id, on: options.On = None, why: options.Why = None) -> None:
    """Record that a change was undone."""
    from tracker.app import steps

    reverted = steps.revert(call.project, hypothesis_id, on, why)
    _done(call, reverted, f"reverted on {reverted.reverted_on}")


@command(app, "follow-up", acts=True)
def follow_up(
    call: Call,
    hypothesis_id: options.Id,
    at: Annotated[str, Option(metavar="DAYS", help="How long after the change the new window ends.")] = "90d",
    window: options.Window = None,
) -> None:
    """Look at a measured change again, to see whether it lasts. This is never evidence."""
    from tracker.app import steps

    days = parse_days(at, "time after the change"), parse_days(window) if window else None
    again = steps.follow_up(call.project, hypothesis_id, *days)
    _done(call, again, f"follows #{again.follows} over {again.frame.window}")


def _done(call: Call, hypothesis: "Hypothesis", what: str) -> None:
    from tracker.cli.describing import headline

    call.show(hypothesis, [f"{headline(hypothesis)}: {what}."])
