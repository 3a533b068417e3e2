"""``tracker measure``, ``remeasure``, ``resolve`` and ``verify``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.errors import UsageError

if TYPE_CHECKING:
    from tracker.app.measure import Reproduction

app = Typer()


@command(app, acts=True)
def measure(call: Call, hypothesis_id: options.OnlyId = None) -> None:
    """Measure what is due, and look at running tests for harm.

    A result is replaced only if its data was revised.
    """
    from tracker.app.measure import measure
    from tracker.cli.views.hypotheses import summary

    measured = measure(call.project, hypothesis_id)
    lines = [line for each in measured.looked_at for line in summary(each)]
    call.show(measured.looked_at, lines or ["Nothing is due."])
    output.warn(measured.failures, "Error")
    if measured.failures:
        raise Exit(1)


@command(app, acts=True)
def remeasure(call: Call) -> None:
    """Measure every result of an older method again. The old ones stay in the history."""
    from tracker.app.measure import remeasure
    from tracker.cli.views.hypotheses import summary

    renewed = remeasure(call.project)
    call.show(
        renewed,
        [line for each in renewed for line in summary(each)] or ["Every result is of the current method."],
    )


@command(app, acts=True)
def resolve(
    call: Call,
    hypothesis_id: options.Id,
    why: Annotated[str, option("TEXT", "What you found.")],
    accept: Annotated[bool, Option("--accept", help="The numbers are real: make them the result.")] = False,
    discard: Annotated[bool, Option("--discard", help="The numbers are wrong: learn nothing.")] = False,
) -> None:
    """Decide on a held hypothesis, or on unconfirmed money. Deciding the other way corrects it.

    Example: tracker resolve 7 --discard --why "The analytics tag was missing"
    """
    from tracker.app import lifecycle
    from tracker.cli.views.hypotheses import summary

    if accept == discard:
        raise UsageError("Give --accept if the numbers are real, or --discard if they are wrong.")
    resolved = lifecycle.resolve(call.project, hypothesis_id, accept=accept, why=why)
    call.show(resolved, summary(resolved))


@command(app)
def verify(call: Call, hypothesis_id: options.Id) -> None:
    """Repeat a result from its stored inputs.

    It is also measured by any second source that sees the same visitors.
    """
    from tracker.app.measure import verify_result

    verification = verify_result(call.project, hypothesis_id)
    call.show(verification, (line for check in verification.checks for line in _checked(check)))
    if verification.failed:
        raise Exit(1)


def _checked(check: "Reproduction") -> Iterator[str]:
    from tracker.hypotheses.wording import percent

    stored, again = (
        "no estimate" if effect.lift is None else percent(effect.lift)
        for effect in (check.stored, check.recomputed)
    )
    name = f"{check.frame.metric} from {check.frame.source}"
    if check.stored_method != check.current_method:
        yield (
            f"{name}: method {check.stored_method} gave {stored}. This version has method "
            f"{check.current_method}, which gives {again} from the same inputs. The stored result stands "
            "until `tracker remeasure`."
        )
    elif check.reproduced:
        yield f"{name}: reproduced {stored} from the stored inputs."
    else:
        yield f"{name}: NOT reproduced. The stored result is {stored}, and its inputs give {again}."
    if check.data_revised:
        yield "  The source has revised these pages' numbers since."
    for witness in check.witnesses:
        yield f"  {witness.message}, which {'agrees' if witness.agrees else 'does not agree'}."
    if not check.witnesses:
        yield "  No second source could measure it."
