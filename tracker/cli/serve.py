"""``tracker serve``."""

import sys
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.cli.run import run_lines, tell_trouble

if TYPE_CHECKING:
    from tracker.app.run import Summary

app = Typer()


@command(app, acts=True)
def serve(
    call: Call,
    host: Annotated[str, option("H", "Where to listen. Beyond loopback, it needs accounts.")] = "127.0.0.1",
    port: Annotated[int, option("N", "The port. 0 takes any free one.", min=0, max=65535)] = 8000,
    url: Annotated[str | None, option("URL", "Its public address, behind a proxy.", "--url")] = None,
) -> None:
    """Serve the web app, for this project or this folder of them.

    It also does what is due, on each site's schedule. Ctrl-C or SIGTERM stops it, and loses nothing.
    """
    from jobs.daemon import until_stopped

    def report(site: str, summary: "Summary", _: datetime) -> None:
        for line in run_lines(summary, f"{site}: "):
            output.tell(line)
        tell_trouble(summary, f"{site}: ")

    with until_stopped():
        from tracker.app.accounts.users import remember_url, require_users
        from tracker.web.address import Address
        from tracker.web.server import listen, serve
        from tracker.web.visit import Server

        if call.workspace.own:
            _ = call.project  # A config that is broken from the start is an error.
        asked = Address(host, port, url)
        if not asked.is_local:
            require_users(call.workspace)
        with listen(host, port) as listener:
            address = replace(asked, port=listener.getsockname()[1])
            remember_url(call.workspace, address.public)
            call.show({"url": f"{address.url}/"}, [f"Open {address.url}/ in a browser. Ctrl-C stops it."])
            sys.stdout.flush()
            serve(Server(call.workspace, address, call.by), listener, report)
    output.tell("Stopped.")
