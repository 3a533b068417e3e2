"""What every command shares: ``--json``, ``--config``, who is acting, and the project."""

import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.cli import output
from tracker.errors import UsageError

if TYPE_CHECKING:
    from tracker.app.project import Project
    from tracker.app.workspace import Workspace

_SITES_NAMED = 3

ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The config to use. Also TRACKER_CONFIG.")
]
_JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
_ByOption = Annotated[
    str | None, typer.Option("--by", "--author", metavar="NAME", help="Who is acting, for the journal.")
]


@dataclass
class Call:
    as_json: bool
    config: Path | None
    by: str | None

    @cached_property
    def project(self) -> "Project":
        from tracker.app.project import Project

        project = Project.open(self.config, self.by)
        if not (project.config.file or project.database.exists) and self.is_above_sites:
            names = ", ".join(list(self.workspace.sites())[:_SITES_NAMED])
            output.warn([f"This folder is no project, but has sites in it, such as {names}. Go into one."])
        return project

    @property
    def is_above_sites(self) -> bool:
        return not (self.workspace.own or os.environ.get("TRACKER_DATABASE_URL"))

    @cached_property
    def workspace(self) -> "Workspace":
        from tracker.app.workspace import Workspace

        return Workspace.open(self.config)

    def show(self, record: object, lines: Iterable[str], warnings: Iterable[str] = ()) -> None:
        """The record for programs, or the lines for people."""
        output.warn(warnings)
        if self.as_json:
            output.say_json(record)
        else:
            output.say(*lines)


def command(
    app: typer.Typer, name: str | None = None, *, acts: bool = False, default: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a function whose first parameter is a ``Call``. ``acts`` adds ``--by``.

    A ``default`` is what a group of commands does when none of them is named.
    """

    def register(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def run(context: typer.Context, as_json: bool, config: Path | None, **own: Any) -> None:
            context.obj = config or context.obj
            if context.invoked_subcommand is None:
                function(Call(as_json, context.obj, own.pop("by", None)), **own)
            elif as_json:
                raise UsageError(f"Put --json after `{context.invoked_subcommand}`.")

        shared = [_keyword("by", _ByOption, None)] if acts else []
        shared += [_keyword("as_json", _JsonOption, False), _keyword("config", ConfigOption, None)]
        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [*own, *shared, _keyword("context", typer.Context)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        add = app.callback(invoke_without_command=True) if default else app.command(name or function.__name__)
        add(run)
        return function

    return register


def _keyword(name: str, annotation: object, default: object = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
