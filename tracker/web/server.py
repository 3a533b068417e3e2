"""Put the app together, and serve it."""

import socket

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from jobs.daemon import OnPass, in_background
from tracker.app.wording import COMMAND_LINE
from tracker.errors import StateError
from tracker.next_steps import Field, worded_by
from tracker.web import api, failures
from tracker.web.access import is_open
from tracker.web.capacity import Posts, reading_in_turns, ready_for_many
from tracker.web.guard import Guard
from tracker.web.pages import (
    data,
    decisions,
    home,
    lessons,
    record,
    reports,
    rules,
    service,
    sharing,
    sign_in,
    sites,
    steps,
    tests,
    traffic,
    uploads,
)
from tracker.web.visit import Server

_GRACE_SECONDS = 5
_ROUTES = (
    api,
    service,
    sign_in,
    sharing,
    sites,
    home,
    decisions,
    record,
    tests,
    steps,
    traffic,
    rules,
    lessons,
    reports,
    data,
    uploads,
)


def create_app(server: Server) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None, redirect_slashes=False)
    app.state.server, app.state.posts = server, Posts()
    for module in _ROUTES:
        app.include_router(module.router, include_in_schema=False)
    failures.handle_in(app)
    is_open(server)  # Accounts that are removed before the first request count too.
    # Around FastAPI's own layers, so that the page for a crash gets the headers as well.
    app.middleware_stack = _worded(Guard(reading_in_turns(app.build_middleware_stack()), server.address))
    return app


def _worded(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        # What is stored and what the API replies must read as the command's. Pages reword it.
        with worded_by(COMMAND_LINE):
            await app(scope, receive, send)

    return answer


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host or None, port, flags=socket.AI_PASSIVE)[0][0]
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "that is no host name"
        raise StateError(
            f"Cannot listen on {host}, port {port}: {cause.partition(' (')[0]}. "
            f"Check {Field('host')}, or give another {Field('port')}."
        ) from None


def serve(server: Server, listener: socket.socket, on_pass: OnPass) -> None:
    """Until SIGINT or SIGTERM, which are raised again once the open requests are answered."""
    # No log of requests, since the address of an invitation or a client link is a secret.
    settings = uvicorn.Config(
        create_app(server), log_level="warning", access_log=False, timeout_graceful_shutdown=_GRACE_SECONDS
    )
    with ready_for_many(server.workspace, on_pass) as told, in_background(server.workspace, told):
        try:
            uvicorn.Server(settings).run([listener])
        finally:
            server.stopping.set()
