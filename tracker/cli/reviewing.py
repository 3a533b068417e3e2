"""``tracker review`` and ``tracker learning``."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from typer import Typer

from tracker.cli.call import Call, command

if TYPE_CHECKING:
    from tracker.learning.review import Awaiting

app = Typer()


@command(app)
def review(call: Call) -> None:
    """List everything that awaits a person.

    Held tests, unconfirmed money, proposals to widen a rule, and lessons that are proposed, duplicate,
    conflicting or stale.

    Example: tracker review
    """
    from tracker.learning.review import awaiting

    with call.project.reading() as work:
        items = awaiting(work)
    call.show(items, _awaiting(items) if items else ["Nothing awaits a person."])


def _awaiting(items: Sequence["Awaiting"]) -> Iterator[str]:
    for number, item in enumerate(items, 1):
        yield from (f"{number}. {item.message}", f"      {item.command}")
        if item.alternative:
            yield f"   or {item.alternative}"
