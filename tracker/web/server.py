"""Put the app together, and serve it."""

from collections.abc import Awaitable, Callable

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import Response

from tracker.app.wording import COMMAND_LINE
from tracker.next_steps import worded_by
from tracker.web import failures
from tracker.web.pages import service, sites
from tracker.web.visit import Server

_ROUTES = (service, sites)


def create_app(server: Server) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None, redirect_slashes=False)
    app.state.server = server
    for module in _ROUTES:
        app.include_router(module.router, include_in_schema=False)
    failures.handle_in(app)

    @app.middleware("http")
    async def worded(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        # What is stored and what the API replies must read as the command's. Pages reword it.
        with worded_by(COMMAND_LINE):
            return await answer(request)

    return app


def serve(server: Server) -> None:
    address = server.address
    uvicorn.run(create_app(server), host=address.host, port=address.port, log_level="warning")
