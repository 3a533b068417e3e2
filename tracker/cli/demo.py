"""``tracker demo``: a simulated site, taken through the real commands."""

import io
import shlex
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.days import parse_days
from tracker.errors import TrackerError

if TYPE_CHECKING:
    from tracker.app.demo import DemoSite

app = Typer()

_ROUND_DAYS = 24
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
    advance: Annotated[str | None, option("DAYS", "Let the demo's days pass, such as 25d.")] = None,
    folder: Annotated[Path | None, option("PATH", "Where it lives. Default: tracker-demo.")] = None,
) -> None:
    """Try the whole loop on a simulated site.

    It needs no account and no network, and keeps to a folder of its own.
    """
    from tracker.app.demo import DemoSite

    days = parse_days(advance, "time to advance") if advance else None
    site = DemoSite.find(folder, call.config)
    tour = _Tour(site, quiet=call.as_json)
    if days:
        tour.advance(days, shown=True)
    elif site.exists:
        tour.say("The demo is already built. To start again, delete its folder.")
    else:
        tour.build()
    today = site.project.today()
    record = {"folder": site.folder.absolute(), "today": today, "simulated": True}
    call.show(record, ["", f"On the simulated site it is now {today}.", *([] if days else _next_steps(site))])


@dataclass(frozen=True)
class _Tour:
    site: "DemoSite"
    quiet: bool

    def build(self) -> None:
        from tracker.app.report import make_report
        from tracker.cli.views.report import opening
        from tracker.reports.outline import outline
        from tracker.reports.translate import Language

        history = self.site.create(days_ago=_ROUND_DAYS * len(_ROUNDS))
        self.say(f"Building a SIMULATED site in {self.site.folder}. None of its numbers are real.")
        self._import(history, shown=True)
        for number, changes in enumerate(_ROUNDS):
            for change in changes:
                self.run(f"add {change} --window 21d", shown=change == _ROUNDS[0][0])
            self.say("", f"… round {number + 1} has {len(changes)} changes, and {_ROUND_DAYS} days pass …")
            self.advance(_ROUND_DAYS, shown=False)
        self.run("add --page /guides/matcha --change content --window 28d", shown=False)
        for line in ("list", "rules"):
            self.run(line, shown=True)
        report = outline(make_report(self.site.project))
        self.say("", "$ tracker report", *opening(report, Language("en")), "…")

    def advance(self, days: int, *, shown: bool) -> None:
        self._import(self.site.advance(days), shown=shown)
        self.run("run", shown=shown)

    def run(self, line: str, *, shown: bool) -> None:
        from tracker.cli.root import main

        words, printed = shlex.split(line), io.StringIO()
        with redirect_stdout(printed), redirect_stderr(printed):
            status = main([*words, "--config", str(self.site.config)])
        if status:
            raise TrackerError(f"`tracker {line}` failed in the demo. {printed.getvalue().strip()}")
        if shown:
            self.say("", f"$ tracker {line}", *printed.getvalue().splitlines())

    def say(self, *lines: str) -> None:
        if not self.quiet:
            output.say(*lines)

    def _import(self, path: Path, *, shown: bool) -> None:
        self.run(f"import {shlex.quote(str(path))} --source simulated", shown=shown)


def _next_steps(site: "DemoSite") -> list[str]:
    from tracker.app.demo import TRUE_LIFTS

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
