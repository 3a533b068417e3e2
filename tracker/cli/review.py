"""``tracker review`` and ``tracker learning``."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated

from typer import Typer

from tracker.cli.call import Call, command
from tracker.cli.options import day_option, option

if TYPE_CHECKING:
    from tracker.app.review import Awaiting

app = Typer()


@command(app, acts=True)
def review(
    call: Call,
    dismiss: Annotated[int | None, option("N", "First dismiss a change noticed on the live site.")] = None,
    why: Annotated[str | None, option("TEXT", "With --dismiss: the reason, for the journal.")] = None,
) -> None:
    """List everything that awaits a person.

    Alarms, harmful changes that are still live, changes that nobody recorded, held tests, unconfirmed money,
    proposals to widen a rule, and lessons that are proposed, duplicate, conflicting or stale.
    """
    from tracker.app import review

    done = [] if dismiss is None else [f"Dismissed: {review.dismiss(call.project, dismiss, why).message}"]
    items = review.review(call.project)
    call.show(items, [*done, *(_awaiting(items) if items else ["Nothing awaits a person."])])


@command(app)
def learning(
    call: Call,
    since: Annotated[date | None, day_option("Count from this day.")] = None,
) -> None:
    """Report from the journal whether the loop is learning.

    Example: tracker learning --since 2026-01-01
    """
    from tracker.app.review import learning_summary
    from tracker.cli.views.learning import summary_lines

    found = learning_summary(call.project, since)
    call.show(found, summary_lines(found))


def _awaiting(items: Sequence["Awaiting"]) -> Iterator[str]:
    for number, item in enumerate(items, 1):
        yield from (f"{number}. {item.message}", f"      {item.command}")
        if item.alternative:
            yield f"   or {item.alternative}"
