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
        "--page /blog/oolong --change title --before Oolong --after 'What is oolong? Taste and benefits'",
        "--page /blog/sencha --change title --before Sencha --after 'What is sencha? A short guide'",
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
        "--page /blog/hibiscus --change content",
    ),
)
_LESSON = (
    "--rule 'Keep the name of the product in its heading' --section /shop --change h1 "
    "--event 'Clicks fell after two rewrites' --cause 'The new headings hid what the page sells'"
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
        tour.load(site.advance(days), shown=True)
        tour.run("run", shown=True)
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
        from tracker.app.traffic import watch_traffic

        history = self.site.create(days_ago=_ROUND_DAYS * len(_ROUNDS))
        self.say(f"Building a SIMULATED site in {self.site.folder}. None of its numbers are real.")
        self.load(history, shown=True)
        for number, changes in enumerate(_ROUNDS):
            for change in changes:
                self.run(f"add {change} --window 21d", shown=change == _ROUNDS[0][0])
            self.say("", f"… round {number + 1} has {len(changes)} changes, and {_ROUND_DAYS} days pass …")
            self.load(self.site.advance(_ROUND_DAYS), shown=False)
            self.run("measure", shown=changes == _ROUNDS[-1])  # A `run` would also draw reports, slowly.
        self.run("add --page /shop/teapots --change description --window 28d", shown=False)
        self.run("note 9 'The heading lost the name of the tea. Shall we put it back?'", shown=False)
        self.run(f"lessons add {_LESSON}", shown=False)
        for line in ("show 10", "queries --page /blog/hibiscus", "list", "rules"):
            self.run(line, shown=True)
        for fall in watch_traffic(self.site.project):
            self.say("", "… the daily run also watches the traffic, and sends this alert …", fall.message)
            self.run(f"explain --since {fall.days.first} --until {fall.days.last}", shown=True, in_brief=True)
        self.run("report", shown=True, in_brief=True)

    def load(self, files: list[Path], *, shown: bool) -> None:
        self.run(f"import {shlex.join(map(str, files))} --source simulated", shown=shown)

    def run(self, line: str, *, shown: bool, in_brief: bool = False) -> None:
        """``in_brief`` shows only the heading and the opening sentences."""
        from tracker.cli.root import main

        words, printed = shlex.split(line), io.StringIO()
        with redirect_stdout(printed), redirect_stderr(printed):
            status = main([*words, "--config", str(self.site.config)])
        text = printed.getvalue()
        if status:
            raise TrackerError(f"`tracker {line}` failed in the demo. {text.strip()}")
        if in_brief:
            text = "\n\n".join(text.split("\n\n")[:2]) + "\n…"
        if shown:
            self.say("", f"$ tracker {line}", *text.splitlines())

    def say(self, *lines: str) -> None:
        if not self.quiet:
            output.say(*lines)


def _next_steps(site: "DemoSite") -> list[str]:
    from tracker.app.demo_traffic import CTR_LIFTS, POSITION_LIFTS

    lifts = {"CTR": CTR_LIFTS, "position": POSITION_LIFTS}
    planted = [f"{kind} {lift:+.0%} in {metric}" for metric in lifts for kind, lift in lifts[metric].items()]
    return [
        f"Its true effects: {', '.join(planted)}. Other changes do nothing.",
        "Try next:",
        "",
        f"  cd {shlex.quote(str(site.folder))}",
        "  tracker serve",
        "  tracker add --page /blog/x --change title --window 21d",
        "  tracker demo --advance 25d",
        "  tracker suggest",
        "  tracker report --format html --out report.html",
    ]
