"""``tracker brief``, ``agent`` and ``mcp``."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Typer, echo

from tracker.cli import output
from tracker.cli.call import Call, ConfigOption, command
from tracker.cli.options import option
from tracker.errors import TrackerError

if TYPE_CHECKING:
    from tracker.agents.install import Changes

app = Typer()
agent = Typer(
    help="""Set a repository up for Claude Code, or undo that.

    Example: tracker agent install
    """
)
app.add_typer(agent, name="agent")


@agent.callback(invoke_without_command=True)
def _help_if_bare(context: Context) -> None:
    if context.invoked_subcommand is None:
        echo(context.get_help())


@command(app)
def brief(
    call: Call,
    page: Annotated[str | None, option("PAGE", "Only what bears on this page.", "--page")] = None,
    task: Annotated[str | None, option("TEXT", "Only attempts on this task and like ones.")] = None,
    budget: Annotated[
        int | None, option("CHARS", "The most characters to print.", "--budget", "--max-chars")
    ] = None,
) -> None:
    """Print what to read before acting.

    Example: tracker brief --page /blog/x --task "fix the sitemap"
    """
    from tracker.app.agents.brief import brief

    found = brief(call.project, page, task, budget)
    call.show(found.record, found.lines)


@command(agent)
def install(call: Call) -> None:
    """Add the skill, hooks and notes to .claude here.

    Example: tracker agent install --config seo/config.toml
    """
    from tracker.agents.install import install

    changes = install(Path.cwd(), call.config)
    hint = "In a new Claude Code session, type /learn-loop and a task. To undo: `tracker agent uninstall`."
    lines = [*_changed(changes), hint] if changes.written else ["Already installed."]
    call.show(changes, lines, changes.warnings)


@command(agent)
def uninstall(call: Call) -> None:
    """Take out what install added, but keep the journal."""
    from tracker.agents.install import uninstall

    changes = uninstall(Path.cwd())
    call.show(changes, list(_changed(changes)) or ["Nothing is installed here."], changes.warnings)


# A usage error would exit 2, which blocks the agent. So this command accepts anything.
@agent.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def hook(name: Annotated[str, Argument(metavar="session-start|after-edit")] = "") -> None:
    """Answer a Claude Code hook. It always exits 0.

    Example: echo '{}' | tracker agent hook session-start
    """
    from tracker.agents.hooks import answer

    output.say(*answer(name, b"" if sys.stdin.isatty() else sys.stdin.buffer.read()))


@app.command()
def mcp(
    context: Context,
    by: Annotated[str, option("NAME", "The agent's name, for the journal.")] = "agent",
    config: ConfigOption = None,
) -> None:
    """Serve the tracker to an agent over MCP, on stdio.

    Example: tracker mcp --config seo/config.toml
    """
    try:
        import mcp  # noqa: F401
    except ImportError:
        raise TrackerError(
            "MCP needs its SDK. Install the tracker with the `mcp` extra: seo-hypothesis-tracker[mcp]."
        ) from None
    from tracker.agents.mcp_server import build_server

    build_server(config or context.obj, by).run()


def _changed(changes: "Changes") -> Iterator[str]:
    yield from (f"Wrote {name}" for name in changes.written)
    yield from (f"Removed {name}" for name in changes.removed)
