"""What keeps the server quick when many people use it at once."""

import gc
import re
import sys
from asyncio import Semaphore
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext, suppress
from contextvars import copy_context
from datetime import datetime
from threading import Thread
from weakref import WeakValueDictionary

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from jobs.daemon import OnPass
from tracker.app.home import shared_by_many, warm
from tracker.app.run import Summary
from tracker.app.workspace import Workspace
from tracker.errors import TrackerError

_SWITCH_SECONDS = 0.001  # A thread waits so long after each query, if another is busy. Python's is 0.005.
_POSTS, _POSTS_A_SITE, _READS_A_SITE = 28, 12, 12  # At work at once, of the 40 threads that requests share.
_SITE_IN_PATH = re.compile(r"(?:/api)?/sites/([^/]+)")


class Posts:
    """A write may wait minutes for an import. Those beyond a few wait here, where they take no thread."""

    def __init__(self) -> None:
        self._all = Semaphore(_POSTS)
        self._by_site = WeakValueDictionary[str | None, Semaphore]()

    @asynccontextmanager
    async def turn(self, site: str | None) -> AsyncIterator[None]:
        async with self._by_site.setdefault(site, Semaphore(_POSTS_A_SITE)), self._all:
            yield


def turn_to_post(request: Request) -> AbstractAsyncContextManager[None]:
    """Take it once the body has arrived, so that a slow sender holds nobody up."""
    posts: Posts = request.app.state.posts
    return posts.turn(request.path_params.get("site"))


def reading_in_turns(app: ASGIApp) -> ASGIApp:
    """Or one site whose database hangs could take every thread."""
    by_site = WeakValueDictionary[str, Semaphore]()

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        site = _SITE_IN_PATH.match(scope["path"]) if scope.get("method") == "GET" else None
        async with by_site.setdefault(site[1], Semaphore(_READS_A_SITE)) if site else nullcontext():
            await app(scope, receive, send)

    return answer


@contextmanager
def ready_for_many(workspace: Workspace, on_pass: OnPass) -> Iterator[OnPass]:
    """Enter it in the wording of the requests. What it gives also warms each site after its run."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    worded = copy_context()

    def start(work: Callable[..., None], *arguments: object) -> None:
        Thread(target=worded.copy().run, args=(work, workspace, *arguments), daemon=True).start()

    def after_pass(site: str, summary: Summary, next_pass: datetime) -> None:
        start(_warm, site)
        on_pass(site, summary, next_pass)

    with shared_by_many():
        start(_warm_all)
        yield after_pass


def _warm_all(workspace: Workspace) -> None:
    for site in workspace.sites():
        _warm(workspace, site)
    gc.collect()
    gc.freeze()  # Or each full collection would stall a request to go through all that is kept.


def _warm(workspace: Workspace, site: str) -> None:
    with suppress(TrackerError, OSError):  # Its pages will say what is wrong.
        warm(workspace.project(site))
