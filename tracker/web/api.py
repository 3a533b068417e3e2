"""The JSON API, for deploy hooks. Its replies and its errors are those of the commands."""

from collections.abc import AsyncIterator
from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request
from fastapi.responses import JSONResponse, Response
from pydantic_core import to_json

from tracker.app import lifecycle
from tracker.app.add import AddedHypothesis, add
from tracker.app.hypotheses import find_hypotheses
from tracker.app.report import hypothesis_page
from tracker.app.retries import Sent
from tracker.hypotheses.models import Hypothesis
from tracker.web.access import Anyone, ReadingToken, WritingToken
from tracker.web.api_schema import NewTest, Start, describe, documented
from tracker.web.capacity import turn_to_post

router = APIRouter()

_HYPOTHESES = "/api/sites/{site}/hypotheses"


async def _body(request: Request) -> AsyncIterator[bytes]:
    """JSON, whatever its Content-Type says, since `curl -d` calls it a form."""
    body = await request.body()
    async with turn_to_post(request):
        yield body


Body = Annotated[bytes, Depends(_body)]


@router.get(_HYPOTHESES, **documented({200: list[Hypothesis]}))
def list_hypotheses(
    project: ReadingToken,
    status: Annotated[str, Query(description="Only those with this status.")] = "",
    page: Annotated[str, Query(description="Only those on this page or * pattern.")] = "",
) -> Response:
    """As `tracker list --json`."""
    return _reply(find_hypotheses(project, status or None, page or None))


@router.post(_HYPOTHESES, **documented({201: AddedHypothesis, 200: AddedHypothesis}, NewTest))
def add_hypothesis(
    project: WritingToken,
    body: Body,
    idempotency_key: Annotated[str, Header(description="Your name for this change, such as a commit.")] = "",
) -> Response:
    """As `tracker add --json`. The status is 201 for a new record, and 200 for one that was already there."""
    test = NewTest.read(body)
    sent = Sent(test.model_dump_json(exclude_defaults=True), idempotency_key)
    added = add(project, test.as_input(), test.override, test.noticed, sent)
    return _reply(added.hypothesis, 201 if added.is_new else 200)


@router.get(_HYPOTHESES + "/{id}", **documented({200: Hypothesis}))
def show_hypothesis(project: ReadingToken, id: int) -> Response:
    """As `tracker show --json`, so it also has `notes`."""
    case = hypothesis_page(project, id)
    return _reply(vars(case.hypothesis) | {"notes": case.notes})


@router.post(_HYPOTHESES + "/{id}/start", **documented({200: Hypothesis}, Start))
def start_hypothesis(project: WritingToken, id: int, body: Body) -> Response:
    """As `tracker start --json`. Starting it again changes nothing."""
    started, _ = lifecycle.start(project, id, Start.read(body).day(), may_be_retry=True)
    return _reply(started)


@router.get("/openapi.json", include_in_schema=False)
def description(visit: Anyone) -> Response:
    return JSONResponse(_description() | {"servers": [{"url": visit.server.address.prefix or "/"}]})


@cache
def _description() -> dict[str, Any]:
    return describe(router.routes)


def _reply(record: object, status: int = 200) -> Response:
    return Response(to_json(record, inf_nan_mode="null"), status, media_type="application/json")
