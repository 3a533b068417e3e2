"""``tracker demo``: a simulated site, taken through the real commands."""

import io
import os
import shlex
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.days import Span, parse_days
from tracker.errors import StateError, TrackerError

if TYPE_CHECKING:
    from tracker.app.project import Project

app = Typer()

_FOLDER = Path("tracker-demo")
_LAG_DAYS = 2
_HISTORY_DAYS = 440
_ROUND_DAYS = 24
_CONFIG = """\
# A SIMULATED site, made by `tracker demo`. None of its numbers are real.
author = "demo"
people = ["demo"]
# The demo's clock. `tracker demo --advance 7d` moves it.
simulated_today = {today}
"""
# The changes of each round, which is measured before the next begins.
_ROUNDS = (
    (
        "--page /blog/matcha --change title --why 'Low CTR for its position'",
        "--page /blog/oolong --change title",
        "--page /blog/sencha --change title",
        "--page '/shop/*-tea' --change h1 --tag keyword-first",
    ),
    (
        "--page '/blog/*-tea-recipes' --change title --tag year-in-title",
        "--page /blog/chai --change title",
        "--page /guides/kettles --change schema",
    ),
    (
        "--page '/blog/*-tea-history' --change title --expected 10%",
        "--page /shop/matcha --page /shop/sencha --page /shop/chai --change h1 --tag keyword-first",
        "--page /guides/teapots --change description",
    ),
)


@command(app)
def demo(
    call: Call,
    advance: Annotated[
        str | None, Option(metavar="DAYS", help="Let the demo's days pass, such as 25d.")
    ] = None,
    folder: Annotated[
        Path | None, Option(metavar="PATH", help="Where it lives. Default: tracker-demo.")
    ] = None,
) -> None:
    """Try the whole loop on a simulated site.

    It needs no account and no network, and keeps to a folder of its own.
    """
    days = parse_days(advance, "time to advance") if advance else None
    if os.environ.get("TRACKER_DATABASE_URL"):
        raise StateError(
            "TRACKER_DATABASE_URL is set, and simulated numbers must not go there. Unset it first."
        )
    site = _Demo(folder or _usual_folder(call), quiet=call.as_json)
    if days and not site.exists:
        raise StateError(f"There is no demo in {site.folder}. Run `tracker demo` first.")
    if days:
        site.advance(days, shown=True)
    elif site.exists:
        site.say("The demo is already built. To start again, delete its folder.")
    else:
        site.build()
    today = site.project.today()
    record = {"folder": site.folder.absolute(), "today": today, "simulated": True}
    call.show(record, ["", f"On the simulated site it is now {today}.", *([] if days else _next_steps(site))])


@dataclass(frozen=True)
class _Demo:
    folder: Path
    quiet: bool = False

    @property
    def config(self) -> Path:
        return self.folder / "config.toml"

    @property
    def project(self) -> "Project":
        from tracker.app.project import Project

        return Project.open(self.config)

    @property
    def exists(self) -> bool:
        return self.config.is_file() and self.project.config.simulated_today is not None

    def build(self) -> None:
        from tracker.app.project import Project

        if self.folder.exists() and any(self.folder.iterdir()):
            raise StateError(f"{self.folder} holds other files. Give the demo an empty --folder.")
        first_day = Project.open().today() - timedelta(_ROUND_DAYS * len(_ROUNDS))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(_CONFIG.format(today=first_day), encoding="utf-8")
        self.say(f"Building a SIMULATED site in {self.folder}. None of its numbers are real.")
        self._import(first_day, _HISTORY_DAYS, shown=True)
        for number, changes in enumerate(_ROUNDS):
            for change in changes:
                self.run(f"add {change} --window 21d", shown=change == _ROUNDS[0][0])
            self.say("", f"… round {number + 1} has {len(changes)} changes, and {_ROUND_DAYS} days pass …")
            self.advance(_ROUND_DAYS, shown=False)
        self.run("add --page /guides/matcha --change content --window 28d", shown=False)
        for line in ("list", "rules"):
            self.run(line, shown=True)
        opening = self.run("report", shown=False).split("\nOutcomes")[0]
        self.say("", "$ tracker report", *opening.splitlines(), "…")

    def advance(self, days: int, *, shown: bool) -> None:
        import tomlkit

        today = self.project.today() + timedelta(days)
        settings = tomlkit.parse(self.config.read_text(encoding="utf-8"))
        settings["simulated_today"] = today
        self.config.write_text(settings.as_string(), encoding="utf-8")
        self._import(today, days, shown=shown)
        self.run("run", shown=shown)

    def run(self, line: str, *, shown: bool) -> str:
        from tracker.cli.root import main

        words, printed = shlex.split(line), io.StringIO()
        with redirect_stdout(printed), redirect_stderr(printed):
            status = main([*words, "--config", str(self.config)])
        if status:
            raise TrackerError(f"`tracker {line}` failed in the demo. {printed.getvalue().strip()}")
        if shown:
            self.say("", f"$ tracker {line}", *printed.getvalue().splitlines())
        return printed.getvalue()

    def say(self, *lines: str) -> None:
        if not self.quiet:
            output.say(*lines)

    def _import(self, today: date, days: int, *, shown: bool) -> None:
        from tracker.app.simulation import write_traffic
        from tracker.hypotheses.load import list_hypotheses

        path = self.folder / "simulated-traffic.csv"
        from tracker.app.transactions import reading

        with reading(self.project) as tx:
            write_traffic(path, Span.ending(today - timedelta(_LAG_DAYS), days), list_hypotheses(tx))
        self.run(f"import {shlex.quote(str(path))} --source simulated", shown=shown)


def _usual_folder(call: Call) -> Path:
    """The demo that the command is run in or pointed at, or else one beside it."""
    config = call.project.config
    return config.folder if config.simulated_today else _FOLDER


def _next_steps(site: _Demo) -> list[str]:
    from tracker.app.simulation import TRUE_LIFTS

    planted = ", ".join(f"{kind} {lift:+.0%}" for kind, lift in TRUE_LIFTS.items())
    return [
        f"Its true effects are {planted}, and none for other changes. Try next:",
        "",
        f"  cd {shlex.quote(str(site.folder))}",
        "  tracker add --page /blog/x --change title --window 21d",
        "  tracker demo --advance 25d",
        "  tracker suggest",
        "  tracker report --format html --out report.html",
    ]
