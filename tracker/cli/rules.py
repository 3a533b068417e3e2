"""``tracker rules`` and ``tracker suggest``."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from tracker.cli import options
from tracker.cli.call import Call, command
from tracker.cli.options import option

if TYPE_CHECKING:
    from tracker.learning.rules.models import Rule

app = Typer()
group = Typer()
app.add_typer(group, name="rules")

RuleId = Annotated[int, Argument(metavar="ID", help="The rule, as `tracker rules` numbers it.")]


@command(group, default=True)
def list_all(
    call: Call,
    status: Annotated[str | None, option("NAME", "Only those with this status.")] = None,
) -> None:
    """List what the outcomes have taught.

    Example: tracker rules --status confirmed
    """
    from tracker.app.rules import find_rules
    from tracker.cli.views.rules import listing

    found, proposals, total = find_rules(call.project, status)
    nothing = f"No rule is {status}." if total else "No rules yet: each measured test adds to one."
    call.show(found, listing(found, proposals) if found else [f"{nothing} `tracker suggest` picks a test."])


@command(group)
def show(call: Call, rule_id: RuleId) -> None:
    """Show a rule with its evidence and history.

    Example: tracker rules show 1
    """
    from tracker.app.rules import rule_in_full
    from tracker.cli.views.rules import details

    rule, proposal, history = rule_in_full(call.project, rule_id)
    call.show(vars(rule) | {"proposal": proposal, "history": history}, details(rule, proposal, history))


@command(group, acts=True)
def accept(call: Call, rule_id: RuleId, why: options.Why = None) -> None:
    """Accept the proposal to widen a rule to every section.

    Example: tracker rules accept 1 --by NAME
    """
    from tracker.app import rules

    _show_decided(call, "Widened", rules.accept(call.project, rule_id, why))


@command(group, acts=True)
def reject(call: Call, rule_id: RuleId, why: options.Why = None) -> None:
    """Reject the proposal to widen a rule.

    Example: tracker rules reject 1 --why "the shop has its own templates"
    """
    from tracker.app import rules

    _show_decided(call, "It stays within its section", rules.reject(call.project, rule_id, why))


@command(group, acts=True)
def retire(call: Call, rule_id: RuleId, why: options.Why = None) -> None:
    """Stop a rule from acting, and keep its history.

    Example: tracker rules retire 1 --why "the section was rebuilt"
    """
    from tracker.app import rules

    _show_decided(call, "It no longer acts", rules.retire(call.project, rule_id, why))


@command(group, acts=True)
def restore(call: Call, rule_id: RuleId, why: options.Why = None) -> None:
    """Let a retired rule act again.

    Example: tracker rules restore 1
    """
    from tracker.app import rules

    _show_decided(call, "Restored", rules.restore(call.project, rule_id, why))


@command(app)
def suggest(
    call: Call,
    limit: Annotated[int, option("N", "How many to list at most.", min=1, max=1000)] = 5,
    changes: Annotated[
        list[str] | None, option("KIND", "Only this kind of change. Repeatable.", "--change")
    ] = None,
    source: options.Source = None,
) -> None:
    """List the tests, roll-outs and retests worth doing next.

    Example: tracker suggest --limit 3 --change title
    """
    from tracker.app.rules import freezes, next_tests
    from tracker.cli.views.suggestions import suggestions

    found = next_tests(call.project, limit, source=source, changes=changes or ())
    call.show(found, suggestions(found), freezes(call.project))


def _show_decided(call: Call, what: str, rule: "Rule") -> None:
    call.show(rule, [f"Rule {rule.id}: {rule.statement}", f"{what}."])
