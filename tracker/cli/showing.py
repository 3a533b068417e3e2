"""``tracker show``."""

from typer import Typer

from tracker.cli import options
from tracker.cli.call import Call, command

app = Typer()


@command(app)
def show(call: Call, hypothesis_id: options.Id) -> None:
    """Show a hypothesis, its result and its notes."""
    from tracker.cli.describing import details
    from tracker.hypotheses.catalog import get_hypothesis
    from tracker.store.journal import entries

    with call.project.reading() as work:
        hypothesis = get_hypothesis(work, hypothesis_id)
        notes = entries(work, hypothesis=hypothesis_id, actions=["note", "live"])
    lines = [*details(hypothesis), *(f"Note by {note.who}, {note.day}: {note.message}" for note in notes)]
    call.show(vars(hypothesis) | {"notes": notes}, lines)
