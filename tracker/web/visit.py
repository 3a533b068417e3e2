"""One request: who makes it, in which language, and the links and pages that answer it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Event
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from tracker.app.project import Project
from tracker.app.review import review
from tracker.app.workspace import Workspace
from tracker.errors import ForbiddenError, TooManyAttemptsError, TrackerError, UnauthorizedError
from tracker.web.address import Address
from tracker.web.forms import Done, Form, Submissions
from tracker.web.render import render
from tracker.web.tables import Row, Table, as_csv
from tracker.web.tasks import Tasks
from tracker.web.wording import LANGUAGES, WebLanguage, language_named

LANGUAGE_COOKIE = "tracker_language"


@dataclass(frozen=True)
class Server:
    """What the requests share. Nothing here outlives the process."""

    workspace: Workspace
    address: Address
    author: str | None = None
    """Who the journal names while there are no accounts."""
    submissions: Submissions = field(default_factory=Submissions)
    tasks: Tasks = field(default_factory=Tasks)
    closed: Event = field(default_factory=Event)
    """Set once it has asked for an account."""
    stopping: Event = field(default_factory=Event)


def server_of(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


@dataclass(frozen=True)
class Visit:
    request: Request
    user: str | None
    """The account that has signed in."""
    sites: Sequence[str]
    """Those that the visitor may see."""

    @property
    def server(self) -> Server:
        return server_of(self.request)

    @cached_property
    def language(self) -> WebLanguage:
        return language_named(next(code for code in (*self._wanted_languages(), "en") if code in LANGUAGES))

    def _wanted_languages(self) -> list[str | None]:
        browser = [each.strip()[:2] for each in self.request.headers.get("accept-language", "").split(",")]
        return [self.request.cookies.get(LANGUAGE_COOKIE), *browser]

    def url(self, path: str = "", /, **query: object) -> str:
        """Every address of the app is made here. ``path`` is from its root, and is already quoted."""
        given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
        return f"{self.server.address.prefix}/{path}{'?' if given else ''}{given}"

    def site_url(self, site: str, path: str = "", /, **query: object) -> str:
        return self.url(self.site_path(site) + f"/{path}" * bool(path), **query)

    def site_path(self, site: str) -> str:
        return f"sites/{quote(site, safe='')}"

    def within(self, site: str) -> "Visit":
        """For the part of a page over all sites that is about one."""
        return _Within(self.request, self.user, self.sites, site)

    def link(self, path: str = "", /, **query: object) -> str:
        """Inside the site that is being visited, if one is."""
        return self.url(path, **query)

    @property
    def path(self) -> str:
        """This page's, as ``url`` takes it."""
        return quote(self.request.scope["path"].removeprefix(self.request.scope.get("root_path", ""))[1:])

    def here(self, **changes: object) -> str:
        """This page, with other values in its query."""
        query = self.request.query_params
        return self.url(self.path, **{name: query.getlist(name) for name in query} | {"done": None} | changes)

    def own_url(self, given: str) -> str:
        """An address that came with a request, unless it leads out of the app."""
        is_own = given.startswith(self.url()) and re.fullmatch(r"/(?![/\\])[!-~]*", given)
        return given if is_own else self.url()

    def paged(self, table: Table[Row]) -> Table[Row]:
        asked = self.request.query_params.get(f"{table.name}_from", "")
        first = int(asked) if table.limit and re.fullmatch("[0-9]{1,9}", asked) else 0
        return replace(table, first=first if first < len(table.rows) else 0)

    def page(self, template: str, *, status: int = 200, **values: Any) -> Response:
        """Or with ``?csv=NAME``, the table of that name among the values."""
        query, form = self.request.query_params, values.setdefault("form", Form())
        tables = [*values.values(), *values.get("tables", {}).values()]
        for table in tables:
            if isinstance(table, Table) and table.name == query.get("csv"):
                return as_csv(table, self.language)
        done = self.server.submissions.outcome(self.user, query.get("done", ""))
        text = render(template, visit=self, done=done, **values)
        return HTMLResponse(text, status_of(form.error) if form.error else status)

    def submit(self, form: Form, act: Callable[[], Done], again: Callable[[], Response]) -> Response:
        """Act once, however often the form is sent. A refusal shows the form ``again``, as it was typed."""
        try:
            key, done = self.server.submissions.once(self.user, self.path, form, act)
        except TrackerError as error:
            form.error = error
            return again()
        target, mark, anchor = done.url.partition("#")
        told = f"{'&' if '?' in target else '?'}done={key}" if done.message or done.warnings else ""
        return RedirectResponse(target + told + mark + anchor, 303)


@dataclass(frozen=True)
class _Within(Visit):
    site: str

    def link(self, path: str = "", /, **query: object) -> str:
        return self.site_url(self.site, path, **query)


@dataclass(frozen=True)
class SiteVisit(_Within):
    project: Project

    @cached_property
    def awaiting_count(self) -> int:
        return len(review(self.project))

    def _wanted_languages(self) -> list[str | None]:
        chosen, *browser = super()._wanted_languages()
        configured = self.project.config.language
        return [chosen, None if configured == "en" else configured, *browser]  # English is only its default.


def status_of(error: TrackerError) -> int:
    return {UnauthorizedError: 401, ForbiddenError: 403, TooManyAttemptsError: 429}.get(type(error), 422)
