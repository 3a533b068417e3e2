"""``tracker amend``, ``void`` and ``keep``."""

from datetime import date
from typing import Annotated

from typer import Option, Typer

from tracker.cli import options
from tracker.cli.call import Call, command
from tracker.cli.options import day_option, option

app = Typer()


@command(app, acts=True)
def amend(
    call: Call,
    hypothesis_id: options.Id,
    reason: Annotated[str, option("TEXT", "What was wrong with the record.")],
    page: options.Pages = None,
    pages_file: options.PagesFile = None,
    site: options.WholeSite = False,
    moved_from: options.MovedFrom = None,
    redirects: options.Redirects = None,
    change: options.Changes = None,
    on: Annotated[date | None, day_option("The day of the change.")] = None,
    tag: options.Tag = None,
    why: Annotated[str | None, option("TEXT", "Why the change was made.")] = None,
    before: Annotated[str | None, option("TEXT", "The old text.")] = None,
    after: Annotated[str | None, option("TEXT", "The new text.")] = None,
    window: options.Window = None,
    metric: options.Metric = None,
    reverted_on: Annotated[date | None, day_option("The day it was reverted.")] = None,
    not_reverted: Annotated[bool, Option("--not-reverted", help="It was never reverted.")] = False,
    restore: Annotated[bool, Option("--restore", help="Take back a void, a cancel or a keep.")] = False,
) -> None:
    """Correct a record. A new page or day is measured again.

    What you leave out stays as it is, and empty text clears a field. The window and the metric are fixed once
    a result has been seen.

    Example: tracker amend 7 --page /blog/tea --reason "Typed the wrong page"
    """
    from tracker.app import lifecycle
    from tracker.app.add import redirects_in
    from tracker.cli.views.hypotheses import summary

    typed = lifecycle.Amendment(
        pages=tuple(options.chosen_pages(page, pages_file, site)),
        moved_from=moved_from,
        redirects=tuple(redirects_in(redirects)),
        changes=tuple(change or ()),
        on=on,
        tag=tag,
        why=why,
        before=before,
        after=after,
        window=window,
        metric=metric,
        reverted_on=reverted_on,
        not_reverted=not_reverted,
        restore=restore,
    )
    amended, changed = lifecycle.amend(call.project, hypothesis_id, typed, reason)
    call.show(amended, ["Amended." if changed else "The record already says so.", *summary(amended)])


@command(app, acts=True)
def void(
    call: Call,
    hypothesis_id: options.Id,
    why: Annotated[str, option("TEXT", "What was wrong with the record.")],
) -> None:
    """Say that a record was never true.

    It stops teaching, blocking and overlapping. For a change that did happen, use `tracker cancel`.

    Example: tracker void 7 --why "The change was never deployed"
    """
    from tracker.app import lifecycle
    from tracker.cli.views.hypotheses import headline

    voided = lifecycle.void(call.project, hypothesis_id, why)
    call.show(voided, [f"{headline(voided)}: void. `tracker amend {voided.id} --restore` takes that back."])


@command(app, acts=True)
def keep(
    call: Call,
    hypothesis_id: options.Id,
    why: Annotated[str, option("TEXT", "Why the change stays.")],
) -> None:
    """Record the decision to keep a change, whatever its result.

    Example: tracker keep 7 --why "Legal requires the new wording"
    """
    from tracker.app import lifecycle
    from tracker.cli.views.hypotheses import headline

    kept = lifecycle.keep(call.project, hypothesis_id, why)
    call.show(kept, [f"{headline(kept)}: kept. Nobody will be asked about it again."])
