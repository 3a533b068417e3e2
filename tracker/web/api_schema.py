"""What the API takes, and its OpenAPI description."""

from collections.abc import Mapping, Sequence
from datetime import date
from importlib import metadata
from typing import Annotated, Any, Self, get_args

from fastapi.openapi.utils import get_openapi
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, from_json
from starlette.routing import BaseRoute

from tracker.app.add import AddedHypothesis, HypothesisInput, redirects_in
from tracker.days import parse_date
from tracker.errors import UsageError, did_you_mean
from tracker.hypotheses.models import Hypothesis
from tracker.pages import SITE

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # PostgreSQL cannot hold a NUL.
Texts = list[Text] | Text
_SCHEMAS = "#/components/schemas/{model}"


def _key(description: str, *names: str) -> Any:
    """Each may be left out, or be null."""
    return Field(None, description=description, validation_alias=AliasChoices(*names) if names else None)


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    on: Text | None = _key("The day of the change, as YYYY-MM-DD, if it is not today.")

    @classmethod
    def read(cls, body: bytes) -> Self:
        try:
            given = from_json(body.strip() or b"{}", allow_inf_nan=False)
        except ValueError as error:
            raise UsageError(f"The body is not valid JSON: {error}.") from None
        if not isinstance(given, dict):
            raise UsageError("The body must be one JSON object.")
        try:
            return cls.model_validate({key.replace("-", "_"): value for key, value in given.items()})
        except ValidationError as error:
            raise cls._fault(error.errors()[-1]) from None

    @classmethod
    def _fault(cls, fault: ErrorDetails) -> UsageError:
        key = str(fault["loc"][0])
        if fault["type"] != "extra_forbidden":
            return UsageError(f"`{key}` cannot be that: {fault['msg'].lower()}. See openapi.json.", field=key)
        hint = did_you_mean(key, cls.model_fields) or f" The keys are {', '.join(cls.model_fields)}."
        return UsageError(f"The body cannot have the key {key!r}.{hint}", field=key)

    def day(self) -> date | None:
        return parse_date(self.on, "on") if self.on else None


class Start(_Body):
    """The options of `tracker start`. The body may be empty."""


class NewTest(_Body):
    """The options of `tracker add`, but for those that name a file."""

    pages: Texts | None = _key("Paths, URLs or * patterns.", "pages", "page")
    change: Texts | None = _key("The kind of change, such as title. Several make a bundle.")
    window: int | Text | None = _key("How long to measure: 21d, 3w or 21.")
    why: Text | None = _key("The reason.")
    tag: Text | None = _key("The variant, such as year-in-title.")
    before: Text | None = _key("The text that was there.")
    after: Text | None = _key("The text that is there now.")
    expected: float | Text | None = _key("The lift you expect: 10% or 0.1.", "expected", "expect")
    planned: bool | None = _key("It is not made yet, and `start` will give its day.")
    override: Text | None = _key("Always refused: only an approver may override a block.")
    noticed: int | None = _key("The noticed change that this records.")
    site: bool | None = _key("The change touches every page.")
    control: Texts | None = _key("Compare with these pages only.", "control", "controls")
    moved_from: Text | None = _key("The address or * pattern before a move.")
    redirects: dict[Text, Text] | None = _key("A migration's old addresses, each with its new one.")
    settle: int | Text | None = _key("Days to wait for a recrawl first.")
    source: Texts | None = _key("Where to count.", "source", "sources")
    metric: Text | None = _key("clicks, impressions, ctr, position, rank, or a source's own.")
    query: Text | None = _key("Count only this search query.")
    queries: Text | None = _key("Count only queries like this, such as 'how to *|tea'.")
    non_brand: bool | None = _key("Count only queries without the config's brand_terms.")
    device: Text | None = _key("Count only desktop, mobile or tablet.")
    country: Text | None = _key("Count only this country, such as usa.")
    by: Text | None = _key("The change's author. The journal still names the token.", "by", "author")

    def as_input(self) -> HypothesisInput:
        return HypothesisInput(
            pages=[*_listed(self.pages), *([SITE] if self.site else [])],
            changes=_listed(self.change),
            tag=self.tag,
            window=self.window,
            settle=self.settle or 0,
            on=self.day(),
            planned=bool(self.planned),
            sources=_listed(self.source),
            metric=self.metric,
            filters=self.model_dump(include={"query", "queries", "device", "country"}),
            non_brand=bool(self.non_brand),
            controls=_listed(self.control),
            moved_from=self.moved_from,
            redirects=redirects_in(self.redirects),
            before=self.before,
            after=self.after,
            why=self.why,
            expected=None if self.expected is None else str(self.expected),  # As text, a bare 10 is refused.
            author=self.by and self.by.strip(),
        )


class Problem(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    error: Problem


def documented(replies: Mapping[int, Any], body: type[_Body] | None = None) -> dict[str, Any]:
    """A route's options for its description. FastAPI cannot infer them, since routes read and reply raw."""
    responses: dict[int | str, Any] = {status: _content(record) for status, record in replies.items()}
    return {
        "status_code": next(iter(replies)),
        "responses": responses | {"default": {"description": "A failure"} | _content(Failure)},
        "openapi_extra": body and {"requestBody": {"required": body is not Start} | _content(body)},
        "generate_unique_id_function": lambda route: route.name,
    }


def describe(routes: Sequence[BaseRoute]) -> dict[str, Any]:
    version = metadata.version("seo-hypothesis-tracker")
    description = get_openapi(title="SEO hypothesis tracker", version=version, routes=routes)
    records = (NewTest, Start, Failure, Hypothesis, AddedHypothesis)
    _, schemas = TypeAdapter.json_schemas(
        [(record, "validation", TypeAdapter(record)) for record in records],
        ref_template=_SCHEMAS,
        schema_generator=_PhrasesAsText,
    )
    description["components"]["schemas"] = schemas["$defs"]
    return description


class _PhrasesAsText(GenerateJsonSchema):
    def function_plain_schema(self, schema: object) -> JsonSchemaValue:
        return {"type": "string"}


def _content(record: Any) -> dict[str, Any]:
    [item] = get_args(record) or [record]
    schema = {"$ref": _SCHEMAS.format(model=item.__name__)}
    return {
        "content": {
            "application/json": {"schema": schema if item is record else {"type": "array", "items": schema}}
        }
    }


def _listed(given: list[str] | str | None) -> list[str]:
    return [given] if isinstance(given, str) else given or []
