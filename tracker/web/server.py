"""Put the app together, and serve it."""

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from tracker.app.wording import COMMAND_LINE
from tracker.next_steps import worded_by
from tracker.web import api, failures
from tracker.web.access import is_open
from tracker.web.guard import Guard
from tracker.web.pages import (
    data,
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

_ROUTES = (
    api,
    service,
    sign_in,
    sharing,
    sites,
    home,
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
    app.state.server = server
    for module in _ROUTES:
        app.include_router(module.router, include_in_schema=False)
    failures.handle_in(app)
    is_open(server)  # Accounts that are removed before the first request count too.
    # Around FastAPI's own layers, so that the page for a crash gets the headers as well.
    app.middleware_stack = _worded(Guard(app.build_middleware_stack(), server.address))
    return app


def _worded(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        # What is stored and what the API replies must read as the command's. Pages reword it.
        with worded_by(COMMAND_LINE):
            await app(scope, receive, send)

    return answer


def serve(server: Server) -> None:
    address = server.address
    # No log of requests, since the address of an invitation or a client link is a secret.
    uvicorn.run(
        create_app(server), host=address.host, port=address.port, log_level="warning", access_log=False
    )
