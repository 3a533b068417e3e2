"""``tracker review`` and ``tracker learning``."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated

from typer import Typer

from tracker.cli.call import Call, command
from tracker.cli.options import day_option

if TYPE_CHECKING:
    from tracker.app.review import Awaiting

app = Typer()


@command(app)
def review(call: Call) -> None:
    """List everything that awaits a person.

    Alarms, harmful changes that are still live, held tests, unconfirmed money, proposals to widen a rule, and
    lessons that are proposed, duplicate, conflicting or stale.
    """
    from tracker.app.review import review

    items = review(call.project)
    call.show(items, _awaiting(items) if items else ["Nothing awaits a person."])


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
