"""Turn a change as someone typed it into one that is checked and spelled one way."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from tracker.days import parse_days
from tracker.errors import UsageError, blaming, did_you_mean
from tracker.hypotheses.query_filters import BY_QUERY, MATCHING, NON_BRAND, ON_STORED_ROWS, alternatives
from tracker.hypotheses.redirects import Pair, final_addresses
from tracker.hypotheses.source_info import SourceInfo, default_sources, source_info
from tracker.hypotheses.traits.text import Brand, is_worded, read_traits
from tracker.hypotheses.wording import metric_name
from tracker.metrics import RANK, SEARCH
from tracker.next_steps import Field, Step
from tracker.pages import SITE, Site, host_of, matches
from tracker.phrases import join, phrase
from tracker.store.series import page_ids
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

MAX_PAGES = 20_000
DEVICES = ("desktop", "mobile", "tablet")
_MOVE = "url"  # The kind of change of a migration that names none.


@dataclass(frozen=True, kw_only=True)
class HypothesisInput:
    """A change as typed. ``pages`` may hold URLs, paths, ``*`` patterns, or ``pages.SITE`` alone."""

    pages: Sequence[str]
    changes: Sequence[str]
    tag: str | None = None
    window: str | int | None = None
    settle: str | int = 0
    on: date | None = None
    planned: bool = False
    sources: Sequence[str] = ()
    metric: str | None = None
    filters: Mapping[str, str | None] = field(default_factory=dict)
    non_brand: bool = False
    controls: Sequence[str] = ()
    moved_from: str | None = None
    redirects: Sequence[Pair] = ()
    before: str | None = None
    after: str | None = None
    why: str | None = None
    expected: str | float | None = None
    author: str | None = None

    @property
    def is_move(self) -> bool:
        return bool(self.moved_from or self.redirects)

    @property
    def addresses(self) -> list[str]:
        """Each is tried here first, so that a bad one is blamed on its own field."""
        olds, news = zip(*self.redirects, strict=True) if self.redirects else ((), ())
        moved = [self.moved_from] if self.moved_from else []
        for name, typed in (("control", self.controls), ("redirects", (*olds, *news)), ("moved_from", moved)):
            with blaming(name):
                for address in typed:
                    host_of(address)
        return [*self.pages, *news, *self.controls, *olds, *moved]


@dataclass(frozen=True, kw_only=True)
class NewHypothesis:
    """A checked request. ``changed_on`` is None while it is only planned."""

    pages: tuple[str, ...]
    change: str
    tag: str | None
    changed_on: date | None
    window_days: int
    settle_days: int
    sources: tuple[str, ...]
    """Empty until a source arrives."""
    metric: str | None
    filters: dict[str, str]
    controls: tuple[str, ...]
    moved_from: str | None
    redirects: dict[str, str]
    before: str | None
    after: str | None
    why: str | None
    expected_lift: float | None
    fingerprint: str
    window_given: bool
    traits: tuple[str, ...] = ()
    """As far as the text alone shows them, for the checks."""


def validate(
    tx: Transaction, request: HypothesisInput, extra_kinds: Iterable[str] = (), site: Site | None = None
) -> NewHypothesis:
    site = site or site_for(tx, request.addresses)
    pages, controls, redirects = pages_and_controls(tx, site, request)
    sources = tuple(dict.fromkeys(request.sources)) or default_sources(tx)
    metric = _tidy(request.metric and request.metric.lower())
    filters = _filters(request.filters) | (_without_brand(tx) if request.non_brand else {})
    check_sources(sources, metric, filters, source_info(tx))
    window = tx.config.default_window if request.window is None else request.window
    checked: dict[str, Any] = {
        "change": change_of(
            request.changes or ([_MOVE] if request.is_move else []), (*tx.config.kinds, *extra_kinds)
        ),
        "tag": kind_spelled(request.tag or "") or None,
        "changed_on": None if request.planned else past_day(tx, request.on, could_plan=True),
        "window_days": parse_days(window),
        "settle_days": parse_days(request.settle, "settling time", least=0, field="settle"),
        "metric": metric,
        "filters": filters,
        "moved_from": site.key(request.moved_from) if request.moved_from else None,
        "before": _tidy(request.before),
        "after": _tidy(request.after),
        "why": _tidy(request.why),
        "expected_lift": _lift(request.expected),
    }
    if request.planned and request.on:
        raise UsageError(
            phrase(
                "A planned change has no day yet. Leave out {field}, and give it to `{step}`.",
                field=Field("on"),
                step=Step("start"),
            ),
            field="on",
        )
    # Patterns and default sources are left as typed: what they stand for grows as data arrives.
    typed = [sorted(set(map(site.key, each))) for each in (request.pages, request.controls)]
    typed += [sorted(map(" ".join, request.redirects))] if request.redirects else []
    call = json.dumps([checked, typed, list(request.sources)], default=str, sort_keys=True)
    fingerprint = hashlib.sha256(call.encode()).hexdigest()
    texts = checked["before"], checked["after"]
    has_text = all(texts) and is_worded(checked["change"])
    return NewHypothesis(
        pages=pages,
        controls=controls,
        redirects=redirects,
        sources=sources,
        fingerprint=fingerprint,
        window_given=request.window is not None,
        traits=tuple(read_traits(*texts, Brand(tx.config.brand_terms))) if has_text else (),
        **checked,
    )


def kind_spelled(text: str) -> str:
    return re.sub(r"[\s_]+", "-", text.strip().lower())


def kinds_in(typed: Iterable[str]) -> list[str]:
    return sorted({kind_spelled(part) for text in typed for part in re.split("[,+;]", text)} - {""})


def change_of(typed: Iterable[str], known: Sequence[str]) -> str:
    """One kind of change, or a bundle of several joined by ``+``."""
    kinds = kinds_in(typed)
    if not kinds:
        raise UsageError(
            phrase("Say what was changed with {field}: one of {kinds}.", field=Field("change"), kinds=known),
            field="change",
        )
    for kind in kinds:
        if kind not in known:
            hint = did_you_mean(kind, known, phrase("Use one of {choices}.", choices=known))
            raise UsageError(
                phrase(
                    "{kind!r} is not a kind of change.{hint} New kinds go in the config's `change_kinds`.",
                    kind=kind,
                    hint=hint,
                ),
                field="change",
            )
    return "+".join(kinds)


def past_day(tx: Transaction, day: date | None, field: str = "on", *, could_plan: bool = False) -> date:
    if day and day > tx.today:
        way = (
            phrase("If the change is yet to be made, give {field} in its place.", field=Field("planned"))
            if could_plan
            else phrase("Record it once it has happened.")
        )
        raise UsageError(join([phrase("{day} is in the future.", day=day), way]), field=field)
    return day or tx.today


def expand_pages(tx: Transaction, site: Site, typed: Iterable[str]) -> tuple[str, ...]:
    """Keys for addresses, and every known page for a pattern."""
    pages: dict[str, None] = {}
    for key in map(site.key, typed):
        found = pages_matching(tx, key) if "*" in key else [key]
        if not found:
            raise UsageError(
                phrase(
                    "No known page matches {pattern!r}. Check the pattern, or bring in data first.",
                    pattern=key,
                ),
                field="page",
            )
        pages |= dict.fromkeys(found)
    if len(pages) > MAX_PAGES:
        raise UsageError(
            phrase(
                "That is {count:,} pages; the limit is {most:,}. For the whole site, use {field}.",
                count=len(pages),
                most=MAX_PAGES,
                field=Field("site"),
            ),
            field="page",
        )
    return tuple(pages)


def pages_matching(tx: Transaction, pattern: str) -> list[str]:
    return sorted(page for page in page_ids(tx) if page != SITE and matches(page, pattern))


def pages_and_controls(
    tx: Transaction, site: Site, request: HypothesisInput
) -> tuple[tuple[str, ...], tuple[str, ...], dict[str, str]]:
    """And each old address with its page."""
    moves = _moves(tx, site, request)
    redirects = {old: new for old, new in moves.items() if old != new}
    pages = tuple(dict.fromkeys(moves.values())) or expand_pages(tx, site, request.pages)
    with blaming("control"):
        controls = expand_pages(tx, site, request.controls)
    if not pages:
        raise UsageError(
            phrase(
                "Name the changed page with {page}, or give {site} for a change to every page.",
                page=Field("page"),
                site=Field("site"),
            ),
            field="page",
        )
    if SITE in pages and (len(pages) > 1 or controls):
        raise UsageError(
            phrase(
                "A site-wide change leaves no page untouched. Give {field} without other pages.",
                field=Field("site"),
            ),
            field="site",
        )
    # A pattern for controls may well cover the changed pages; naming one outright is a mistake.
    changed = {*pages, *redirects}
    if both := changed.intersection(map(site.key, request.controls)):
        raise UsageError(
            phrase("{page} is both changed and a control. Leave it out of one of them.", page=both.pop()),
            field="control",
        )
    return pages, tuple(page for page in controls if page not in changed), redirects


def _moves(tx: Transaction, site: Site, request: HypothesisInput) -> dict[str, str]:
    if request.redirects:
        if request.pages or request.moved_from:
            raise UsageError(
                phrase(
                    "{field} names the old and the new pages. Leave out the other pages.",
                    field=Field("redirects"),
                ),
                field="redirects",
            )
        return final_addresses(request.redirects, site, page_ids(tx), "redirects")
    if not request.moved_from:
        return {}
    if len(request.pages) != 1 or site.key(request.pages[0]) == site.key(request.moved_from):
        raise UsageError(
            phrase(
                "{moved_from} needs exactly one {page} or pattern, and a different address. For any other "
                "move, give a map with {redirects}.",
                moved_from=Field("moved_from"),
                page=Field("page"),
                redirects=Field("redirects"),
            ),
            field="moved_from",
        )
    return final_addresses([(request.moved_from, request.pages[0])], site, page_ids(tx), "moved_from")


def check_sources(
    names: Sequence[str], metric: str | None, filters: Mapping[str, str], known: Mapping[str, SourceInfo]
) -> None:
    by_query = [metric_name(RANK)] * (metric == RANK) + [*map(Field, sorted(ON_STORED_ROWS & filters.keys()))]
    if by_query and (other := next(iter(filters.keys() - BY_QUERY), None)):
        raise UsageError(
            phrase(
                "{what} counts rows by query, which have no {filter}. Leave out {field}.",
                what=by_query[0],
                filter=other,
                field=Field(other),
            ),
            field=other,
        )
    if by_query and metric and metric not in SEARCH:
        raise UsageError(
            phrase("Rows by query have no {metric}. They have {metrics}.", metric=metric, metrics=SEARCH),
            field="metric",
        )
    for name in names:
        info = known.get(name)
        if info is None and (hint := did_you_mean(name, known)):
            raise UsageError(
                phrase("There is no source {source!r}.{hint}", source=name, hint=hint), field="source"
            )
        if info and info.metrics and by_query and MATCHING not in info.filters:
            other = next((each.name for each in known.values() if MATCHING in each.filters), None)
            hint = (
                phrase("Give {field}.", field=Field("source", other))
                if other
                else phrase("Load some with `{step}`.", step=Step("import", "FILE"))
            )
            raise UsageError(
                phrase(
                    "Source {source!r} has no rows by date, page and query, which {what} needs. {hint}",
                    source=name,
                    what=by_query[0],
                    hint=hint,
                ),
                field="source",
            )
        if info and metric and info.metrics and metric not in info.metrics:
            other = next((each.name for each in known.values() if metric in each.metrics), None)
            hint = (
                phrase("Give {field}.", field=Field("source", other))
                if other
                else phrase("It has {metrics}.", metrics=info.metrics)
            )
            raise UsageError(
                phrase(
                    "Source {source!r} has no metric {metric!r}. {hint}",
                    source=name,
                    metric=metric,
                    hint=hint,
                ),
                field="metric",
            )
        if info and (lacking := sorted(filters.keys() - info.filters)):
            raise UsageError(
                phrase(
                    "Source {source!r} cannot be narrowed by {filter}. Leave out {field}.",
                    source=name,
                    filter=lacking[0],
                    field=Field(lacking[0]),
                ),
                field=lacking[0],
            )


def _filters(typed: Mapping[str, str | None]) -> dict[str, str]:
    filters = {name: text.lower() for name, value in typed.items() if (text := _tidy(value))}
    if MATCHING in filters and not alternatives(filters[MATCHING]):
        raise UsageError(
            phrase("The pattern of queries is empty. Give one such as 'how to *|tea'."), field=MATCHING
        )
    if filters.get("device", DEVICES[0]) not in DEVICES:
        raise UsageError(
            phrase(
                "{device!r} is not a device. Use one of {devices}.", device=filters["device"], devices=DEVICES
            ),
            field="device",
        )
    if not re.fullmatch("[a-z]{3}", filters.get("country", "usa")):
        raise UsageError(
            phrase(
                "Cannot read the country {country!r}. Give three letters, such as usa or deu.",
                country=filters["country"],
            ),
            field="country",
        )
    return filters


def _without_brand(tx: Transaction) -> dict[str, str]:
    """The test keeps the terms, so that editing the config cannot change what it counts."""
    if not (terms := alternatives("|".join(tx.config.brand_terms))):
        raise UsageError(
            phrase(
                'The config names no brand. Add its spellings, as in brand_terms = ["acme", "acme corp"].'
            ),
            field=NON_BRAND,
        )
    return {NON_BRAND: "|".join(sorted(terms))}


def _lift(typed: str | float | None) -> float | None:
    """``10%`` or ``0.1``. A bare ``10`` could be either, so it is refused."""
    if not isinstance(typed, str):
        return typed
    text = typed.strip().replace("−", "-").replace(",", ".")
    try:
        lift = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        lift = math.nan
    if not -1 <= lift < (math.inf if text.endswith("%") else 1):
        raise UsageError(
            phrase(
                "Cannot read the expected lift {text!r}. Give a percentage, such as 10% or -5%.", text=typed
            ),
            field="expected",
        )
    return lift


def _tidy(text: str | None) -> str | None:
    return (text or "").strip() or None
