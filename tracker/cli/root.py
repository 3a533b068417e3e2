"""The ``tracker`` command, and the one place where a failure becomes a line and an exit status."""

import atexit
import gc
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, Any, cast

import typer
from typer.core import TyperGroup

from tracker.app.wording import COMMAND_LINE
from tracker.cli import output
from tracker.cli.call import ConfigOption
from tracker.errors import TrackerError, UsageError
from tracker.next_steps import worded_by

# The modules of this package that hold commands.
_MODULES = (
    "init",
    "add",
    "hypotheses",
    "corrections",
    "import_files",
    "sources",
    "measure",
    "plan",
    "agents",
    "attempts",
    "rules",
    "lessons",
    "review",
    "report",
    "traffic",
    "run",
    "sites",
    "serve",
    "backup",
    "accounts",
    "demo",
)


_HEADINGS = {
    "Everyday": "add list show report explain suggest review serve",
    "Getting started": "demo init login import doctor",
    "Before a change": "check queries plan split snapshot calibrate",
    "During and after a test": "start note extend cancel measure resolve verify follow-up revert keep",
    "Correcting": "amend void remeasure",
    "What has been learned": "rules lessons learning journal",
    "Data": "sources collect drop export backup restore",
    "On a schedule": "run daemon cron",
    "Many sites": "sites",
    "For a team": "users tokens",
    "For coding agents": "brief attempt agent mcp",
}


class _Commands(TyperGroup):
    """Lists its commands under headings, which Typer itself does only by loading rich."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        longest = max(map(len, self.commands))
        room = formatter.width - longest - 6
        summaries = {name: each.get_short_help_str(room) for name, each in self.commands.items()}
        for heading, names in _HEADINGS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(longest), summaries[name]) for name in names.split()])


atexit.register(gc.freeze)  # Or a last scan of the libraries' objects takes a tenth of a short command.


@cache
def build(first_word: str | None = None) -> TyperGroup:
    """Every command, or only the module of the one that is named, which starts sooner."""
    app = typer.Typer(cls=_Commands, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_root)
    home = next((group for group in _groups() if first_word and first_word in _names_in(group)), None)
    for group in [home] if home else _groups():
        app.add_typer(group)
    return cast(TyperGroup, typer.main.get_command(app))


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    output.never_fail_on_encoding()
    gc.set_threshold(100_000)  # At its default, the collector keeps rescanning the libraries as they load.
    try:
        _refuse_undecodable(words)
        with worded_by(COMMAND_LINE):
            return int(build(*words[:1])(words, prog_name="tracker", standalone_mode=False) or 0)
    except typer.Abort:
        return _fail(TrackerError("Stopped."), words)
    except TrackerError as error:
        return _fail(error, words)
    except OSError as error:
        return _fail(TrackerError(f"{error.filename or 'A file'}: {error.strerror or error}."), words)
    except typer.TyperException as error:
        return _fail(UsageError(f"{_plain(error.format_message())} See --help."), words)


def _groups() -> Iterator[typer.Typer]:
    return (import_module(f"tracker.cli.{name}").app for name in _MODULES)


def _names_in(group: typer.Typer) -> list[str | None]:
    return [each.name for each in group.registered_commands]


def _root(
    context: typer.Context,
    config: ConfigOption = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Record an SEO change, get a calibrated verdict when its window closes, and learn what to try next.

    New here? Run `tracker demo`.
    """
    context.obj = config
    if version:
        from importlib import metadata

        output.say(metadata.version("seo-hypothesis-tracker"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def _refuse_undecodable(words: list[str]) -> None:
    try:
        "".join(words).encode()
    except UnicodeEncodeError:
        raise UsageError("An argument is not valid text. Check the terminal's encoding.") from None


def _plain(complaint: str) -> str:
    """The parser's own message, as one sentence."""
    text = " ".join(complaint.replace("Value error, ", "").split())
    return text if text.endswith((".", "?")) else f"{text}."


def _fail(error: TrackerError, words: list[str]) -> int:
    if "--json" in words:
        output.say_json({"error": {"code": error.code, "message": str(error)}})
    output.tell(f"Error: {error}")
    return error.exit_status
