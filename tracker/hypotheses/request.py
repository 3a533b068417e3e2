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
from tracker.errors import UsageError, did_you_mean
from tracker.hypotheses.query_filters import BY_QUERY, MATCHING, NON_BRAND, ON_STORED_ROWS, alternatives
from tracker.hypotheses.redirects import Pair, final_addresses
from tracker.hypotheses.source_info import SourceInfo, default_sources, source_info
from tracker.hypotheses.traits.text import Brand, is_worded, read_traits
from tracker.metrics import RANK, SEARCH
from tracker.next_steps import Field, Step
from tracker.pages import SITE, Site, matches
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
        olds, news = zip(*self.redirects, strict=True) if self.redirects else ((), ())
        return [*self.pages, *news, *self.controls, *olds, *filter(None, [self.moved_from])]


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
        "changed_on": None if request.planned else past_day(tx, request.on),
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
            f"A planned change has no day yet. Leave out {Field('on')}, and give it to `{Step('start')}`.",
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
            f"Say what was changed with {Field('change')}: one of {', '.join(known)}.", field="change"
        )
    for kind in kinds:
        if kind not in known:
            hint = did_you_mean(kind, known) or f" Use one of {', '.join(known)}."
            raise UsageError(
                f"{kind!r} is not a kind of change.{hint} New kinds go in the config's `change_kinds`.",
                field="change",
            )
    return "+".join(kinds)


def past_day(tx: Transaction, day: date | None) -> date:
    if day and day > tx.today:
        raise UsageError(
            f"{day} is in the future. Record what has happened, or use `{Step('add', planned=True)}`.",
            field="on",
        )
    return day or tx.today


def expand_pages(tx: Transaction, site: Site, typed: Iterable[str]) -> tuple[str, ...]:
    """Keys for addresses, and every known page for a pattern."""
    pages: dict[str, None] = {}
    for key in map(site.key, typed):
        found = pages_matching(tx, key) if "*" in key else [key]
        if not found:
            raise UsageError(
                f"No known page matches {key!r}. Check the pattern, or bring in data first.", field="page"
            )
        pages |= dict.fromkeys(found)
    if len(pages) > MAX_PAGES:
        raise UsageError(
            f"That is {len(pages):,} pages; the limit is {MAX_PAGES:,}. For the whole site, "
            f"use {Field('site')}.",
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
    controls = expand_pages(tx, site, request.controls)
    if not pages:
        raise UsageError(
            f"Name the changed page with {Field('page')}, or give {Field('site')} for a change to "
            "every page.",
            field="page",
        )
    if SITE in pages and (len(pages) > 1 or controls):
        raise UsageError(
            f"A site-wide change leaves no page untouched. Give {Field('site')} without other pages.",
            field="site",
        )
    # A pattern for controls may well cover the changed pages; naming one outright is a mistake.
    changed = {*pages, *redirects}
    if both := changed.intersection(map(site.key, request.controls)):
        raise UsageError(
            f"{both.pop()} is both changed and a control. Leave it out of one of them.", field="control"
        )
    return pages, tuple(page for page in controls if page not in changed), redirects


def _moves(tx: Transaction, site: Site, request: HypothesisInput) -> dict[str, str]:
    if request.redirects:
        if request.pages or request.moved_from:
            raise UsageError(
                f"{Field('redirects')} names the old and the new pages. Leave out the other pages.",
                field="redirects",
            )
        return final_addresses(request.redirects, site, page_ids(tx), "redirects")
    if not request.moved_from:
        return {}
    if len(request.pages) != 1 or site.key(request.pages[0]) == site.key(request.moved_from):
        raise UsageError(
            f"{Field('moved_from')} needs exactly one {Field('page')} or pattern, and a different address. "
            f"For any other move, give a map with {Field('redirects')}.",
            field="moved_from",
        )
    return final_addresses([(request.moved_from, request.pages[0])], site, page_ids(tx), "moved_from")


def check_sources(
    names: Sequence[str], metric: str | None, filters: Mapping[str, str], known: Mapping[str, SourceInfo]
) -> None:
    by_query = [RANK] * (metric == RANK) + [Field(name) for name in sorted(ON_STORED_ROWS & filters.keys())]
    if by_query and (other := next(iter(filters.keys() - BY_QUERY), None)):
        raise UsageError(
            f"{by_query[0]} counts rows by query, which have no {other}. Leave out {Field(other)}.",
            field=other,
        )
    if by_query and metric and metric not in SEARCH:
        raise UsageError(f"Rows by query have no {metric}. They have {', '.join(SEARCH)}.", field="metric")
    for name in names:
        info = known.get(name)
        if info is None and (hint := did_you_mean(name, known)):
            raise UsageError(f"There is no source {name!r}.{hint}", field="source")
        if info and info.metrics and by_query and MATCHING not in info.filters:
            other = next((each.name for each in known.values() if MATCHING in each.filters), None)
            hint = f"Give {Field('source', other)}" if other else f"Load some with `{Step('import', 'FILE')}`"
            raise UsageError(
                f"Source {name!r} has no rows by date, page and query, which {by_query[0]} needs. {hint}.",
                field="source",
            )
        if info and metric and info.metrics and metric not in info.metrics:
            other = next((each.name for each in known.values() if metric in each.metrics), None)
            hint = f"Give {Field('source', other)}" if other else f"It has {', '.join(info.metrics)}"
            raise UsageError(f"Source {name!r} has no metric {metric!r}. {hint}.", field="metric")
        if info and (lacking := sorted(filters.keys() - info.filters)):
            raise UsageError(
                f"Source {name!r} cannot be narrowed by {lacking[0]}. Leave out {Field(lacking[0])}.",
                field=lacking[0],
            )


def _filters(typed: Mapping[str, str | None]) -> dict[str, str]:
    filters = {name: text.lower() for name, value in typed.items() if (text := _tidy(value))}
    if MATCHING in filters and not alternatives(filters[MATCHING]):
        raise UsageError("The pattern of queries is empty. Give one such as 'how to *|tea'.", field=MATCHING)
    if filters.get("device", DEVICES[0]) not in DEVICES:
        raise UsageError(
            f"{filters['device']!r} is not a device. Use one of {', '.join(DEVICES)}.", field="device"
        )
    if not re.fullmatch("[a-z]{3}", filters.get("country", "usa")):
        raise UsageError(
            f"Cannot read the country {filters['country']!r}. Give three letters, such as usa or deu.",
            field="country",
        )
    return filters


def _without_brand(tx: Transaction) -> dict[str, str]:
    """The test keeps the terms, so that editing the config cannot change what it counts."""
    if not (terms := alternatives("|".join(tx.config.brand_terms))):
        raise UsageError(
            'The config names no brand. Add its spellings, as in brand_terms = ["acme", "acme corp"].',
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
            f"Cannot read the expected lift {typed!r}. Give a percentage, such as 10% or -5%.",
            field="expected",
        )
    return lift


def _tidy(text: str | None) -> str | None:
    return (text or "").strip() or None
