"""``tracker serve``."""

from typing import Annotated

from typer import Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.options import option

app = Typer()


@command(app, acts=True)
def serve(
    call: Call,
    host: Annotated[str, option("H", "Where to listen. Beyond loopback, it needs accounts.")] = "127.0.0.1",
    port: Annotated[int, option("N", "The port to listen on.", min=0, max=65535)] = 8000,
    url: Annotated[str | None, option("URL", "Its public address, behind a proxy.", "--url")] = None,
) -> None:
    """Serve the web app, for this project or this folder of them.

    It also does what is due, on each site's schedule. Ctrl-C or SIGTERM stops it, and loses nothing.
    """
    from tracker.app.accounts.users import prepare_to_serve
    from tracker.app.workspace import Workspace
    from tracker.web.address import Address
    from tracker.web.server import serve
    from tracker.web.visit import Server

    server = Server(Workspace.open(call.config), Address(host, port, url), call.by)
    prepare_to_serve(server.workspace, server.address.public, is_local=server.address.is_local)
    output.tell(f"Open {server.address.url}/ in a browser. Ctrl-C stops it.")
    serve(server)
