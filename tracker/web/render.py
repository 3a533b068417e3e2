"""The templates. Whatever they print is escaped, and a phrase, an error or a day is first translated."""

import re
import secrets
from collections.abc import Callable
from datetime import date
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from dateutil.relativedelta import relativedelta
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from tracker.app.project import Role
from tracker.days import Span
from tracker.errors import TrackerError
from tracker.hypotheses.wording import subject, verdict_name
from tracker.next_steps import Step
from tracker.phrases import Phrase, counted, phrase
from tracker.reports import wording
from tracker.reports.render.html import picture
from tracker.reports.translate import Code, Link
from tracker.web import listings
from tracker.web.tables import Badge, Interval
from tracker.web.wording import (
    CHOICES,
    LABELS,
    LANGUAGES,
    ROLES,
    action_of,
    actor,
    entry_told,
    inputs_of,
    named,
)

_CARD = re.compile(r"#(test|rule)-(\d+).*")  # A report's anchor, for what has a page of its own here.
_ASSETS = {
    "app.css": (("tracker.web", "static/app.css"), ("tracker.reports", "templates/chart.css")),
    "app.js": (("tracker.web", "static/app.js"),),
    "icon.svg": (("tracker.web", "static/icon.svg"),),
}


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def assets() -> dict[str, bytes]:
    return {
        name: b"".join(files(package).joinpath(path).read_bytes() for package, path in parts)
        for name, parts in _ASSETS.items()
    }


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tracker.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_said,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "_": phrase,
        "counted": counted,
        "labels": LABELS,
        "options": CHOICES,
        "languages": LANGUAGES,
        "roles": ROLES,
        "Role": Role,
        "Step": Step,
        "action_of": action_of,
        "actor": actor,
        "entry_told": entry_told,
        "inputs_of": inputs_of,
        "named": named,
        "name_test": wording.name,
        "name_rule": wording.name_rule,
        "live_links": wording.page_links,
        "counted_in": wording.counted_in,
        "subject": subject,
        "verdict_name": verdict_name,
        "page_link": listings.page_link,
        "per_day": listings.per_day,
        "state_of": listings.state_of,
        "last_months": _last_months,
        "picture": picture,
        "random_key": lambda: secrets.token_urlsafe(9),
        "assets_version": sha256(b"".join(assets().values())).hexdigest()[:10],
    }
    environment.tests |= {
        "badge": lambda value: isinstance(value, Badge),
        "interval": lambda value: isinstance(value, Interval),
        "step": lambda value: isinstance(value, Step),
        "filled_in": lambda name, form: form.has(name),
    }
    environment.filters["plain"] = pass_context(lambda context, text: context["visit"].language(text))
    return environment


def _last_months(today: date) -> list[date]:
    return [today + relativedelta(months=-back, day=1) for back in range(3)]


@pass_context
def _said(context: Context, value: object) -> object:
    if isinstance(value, TrackerError):
        value = value.message
    if isinstance(value, date | Span):
        value = phrase("{value}", value=value)
    if isinstance(value, Phrase):
        visit = context["visit"]
        return Markup().join(_marked(piece, visit.link) for piece in visit.language.pieces(value))
    return "" if value is None else value


def _marked(piece: str, link: Callable[[str], str]) -> str:
    if isinstance(piece, Code):
        return Markup("<code>{}</code>").format(piece)
    if not isinstance(piece, Link):
        return piece
    if piece.target.startswith(("https://", "http://")):
        return Markup('<a href="{}" rel="noreferrer">{}</a>').format(piece.target, piece)
    path = _CARD.sub(r"\1s/\2", piece.target) if piece.target.startswith("#") else piece.target
    return Markup('<a href="{}">{}</a>').format(path if path.startswith("#") else link(path), piece)
