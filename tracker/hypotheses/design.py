"""A test's design for the estimator: the tested pages, their controls, and how those inputs are stored."""

import io
import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

import numpy as np

from tracker.days import Span
from tracker.hypotheses.frames import DatedFrame, Frame, baseline_before, window_after
from tracker.hypotheses.live.noticed import unrecorded_pages
from tracker.hypotheses.models import Hypothesis, started
from tracker.hypotheses.overlaps import disturbed_pages
from tracker.hypotheses.request import NewHypothesis
from tracker.hypotheses.traffic import Traffic
from tracker.pages import SITE
from tracker.stats.arrays import Floats
from tracker.stats.effect import Analysis, analyse
from tracker.stats.margins import margin_of, widened
from tracker.stats.panel import Panel, added_up, cut, days_of, known, stack
from tracker.stats.power import detectable_lift
from tracker.store.transaction import Transaction

REST_OF_SITE = "(rest of the site)"
FEW_CONTROLS = 10

Design = Hypothesis | NewHypothesis


class Comparison(StrEnum):
    UNTOUCHED_PAGES = "untouched_pages"
    CHOSEN_PAGES = "chosen_pages"
    REST_OF_SITE = "rest_of_site"
    NOTHING = "nothing"


@dataclass(frozen=True, eq=False)
class Trial:
    """``panel`` holds the tested pages and their possible controls, and no others but the ``unfit``."""

    panel: Panel
    pages: Sequence[str]
    comparison: Comparison
    changed_on: date
    window_days: int
    settle_days: int
    unfit: frozenset[str] = frozenset()
    margin: float = 1.0

    @property
    def window(self) -> Span:
        return window_after(self.changed_on, self.window_days, self.settle_days)

    @property
    def controls(self) -> list[str] | None:
        """None leaves the choice to the estimator."""
        if self.comparison == Comparison.UNTOUCHED_PAGES:
            return None
        tested = set(self.pages)
        return [page for page in self.panel.pages if page not in tested]

    def analyse(self) -> Analysis:
        analysis = analyse(
            self.panel,
            self.pages,
            self.changed_on,
            self.window_days,
            controls=self.controls,
            settle_days=self.settle_days,
            unfit=self.unfit,
        )
        placebos = analysis.placebos
        if placebos and self.margin < 1:  # That margin is for lighter tails, which the placebos show too.
            placebos = replace(placebos, scatter=round(placebos.scatter / self.margin, 3))
        return replace(analysis, effect=widened(analysis.effect, self.margin), placebos=placebos)

    def detectable_lift(self) -> float | None:
        lift = detectable_lift(
            self.panel,
            self.pages,
            self.changed_on,
            self.window_days,
            controls=self.controls,
            settle_days=self.settle_days,
            unfit=self.unfit,
        )
        return lift and (1 + lift) ** self.margin - 1


def set_up(
    traffic: Traffic, design: Design, frame: Frame, changed_on: date, hypotheses: Sequence[Hypothesis]
) -> Trial | None:
    """None if the source has no such data at all."""
    window = frame.window or window_after(changed_on, design.window_days, design.settle_days)

    def trial(panel: Panel, comparison: Comparison) -> Trial:
        days = len(window), (window.first - changed_on).days - 1
        return Trial(panel, design.pages, comparison, changed_on, *days, margin=margin_of(frame.metric))

    if frame.from_queries:
        dated = DatedFrame(
            frame.source, frame.metric, frame.filters, baseline=baseline_before(changed_on), window=window
        )
        found = _query_panel(traffic, design, dated, hypotheses)
        return found and trial(*found)
    if (tested := traffic.of(frame, design.pages, design.redirects)) is None:
        return None
    whole = None if SITE in design.pages else traffic.pages(frame, (*design.pages, *design.controls))
    if whole is None:
        return trial(tested, Comparison.NOTHING)
    disturbed = frozenset(unfit_controls(traffic.tx, hypotheses, changed_on, window.last) - {*design.pages})
    unfit = disturbed | {*design.pages, *design.redirects}

    def controls() -> list[str]:
        return [page for page in design.controls or whole.pages if page not in unfit]

    totals = None if design.controls else traffic.site_totals(frame)
    days = Span(baseline_before(changed_on).first, window.last)
    if (
        totals
        and known(cut(totals, days=days)).any()
        and known(cut(whole, controls(), days)).any(axis=1).sum() < FEW_CONTROLS
    ):
        with_totals = stack([cut(totals, days=days_of(tested)), added_up(tested, "")])
        panel = stack([tested, added_up(with_totals, REST_OF_SITE, signs=[1, -1])])
        # The rest of the site holds every section, so it is no section of its own.
        return trial(replace(panel, sections=[SITE] * len(panel.pages)), Comparison.REST_OF_SITE)
    if not (design.redirects or design.controls):
        # The usual case shares the loaded panel: a copy of a large site would cost more than the estimate.
        return replace(trial(whole, Comparison.UNTOUCHED_PAGES), unfit=disturbed)
    if design.redirects:
        panel = stack([tested, cut(whole, controls())])
    else:
        panel = cut(whole, sorted([*design.pages, *controls()]))
    return trial(panel, Comparison.CHOSEN_PAGES if design.controls else Comparison.UNTOUCHED_PAGES)


def unfit_controls(
    tx: Transaction, hypotheses: Sequence[Hypothesis], changed_on: date, until: date
) -> set[str]:
    """Pages with a change of their own near a test, whether it is recorded or was only noticed."""
    return disturbed_pages(hypotheses, changed_on, until) | unrecorded_pages(tx, hypotheses, until)


def expect_queries(traffic: Traffic, tests: Iterable[Hypothesis], hypotheses: Sequence[Hypothesis]) -> None:
    """Before many tests are set up, so that the query rows of all of them are read in one pass."""
    for test in started(tests):
        for frame in test.frames:
            if traffic.queries.days(frame.source or ""):
                _query_controls(traffic, test, frame, hypotheses)


def _query_panel(
    traffic: Traffic, design: Design, frame: DatedFrame, hypotheses: Sequence[Hypothesis]
) -> tuple[Panel, Comparison] | None:
    controls = _query_controls(traffic, design, frame, hypotheses)
    if (tested := traffic.of(frame, design.pages, design.redirects)) is None:
        return None
    if not (controls and (others := traffic.of(frame, controls))):
        return tested, Comparison.NOTHING
    return stack([tested, others]), Comparison.CHOSEN_PAGES if design.controls else Comparison.UNTOUCHED_PAGES


def _query_controls(
    traffic: Traffic, design: Design, frame: DatedFrame, hypotheses: Sequence[Hypothesis]
) -> list[str]:
    """They are chosen before their rows are read, since the whole site's would be too many."""
    if SITE in design.pages:
        return []
    changed = [*design.pages, *design.redirects]
    unfit = unfit_controls(traffic.tx, hypotheses, frame.since_change.first, frame.window.last).union(changed)
    controls = [page for page in design.controls if page not in unfit]
    if not design.controls:
        controls = traffic.queries.likely_controls(frame, design.pages, unfit)
    traffic.queries.expect(frame, [*changed, *controls])
    return controls


def pack(trial: Trial) -> bytes:
    """A line of JSON, then the values and any weights in NumPy's format, all compressed."""
    panel = trial.panel
    header = {name: value for name, value in vars(trial).items() if name not in ("panel", "unfit")}
    header |= {"all_pages": list(panel.pages), "start": panel.start, "sections": list(panel.section_names)}
    buffer = io.BytesIO()
    buffer.write(json.dumps(header, default=str).encode() + b"\n")
    np.save(
        buffer,
        _smallest(np.array([panel.values] if panel.weights is None else [panel.values, panel.weights])),
    )
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # Noisy counts repeat no phrases worth searching for.
    return packer.compress(buffer.getvalue()) + packer.flush()


def unpack(packed: bytes) -> Trial:
    buffer = io.BytesIO(zlib.decompress(packed))
    header = json.loads(buffer.readline())
    values, *weights = np.load(buffer).astype(np.float64)
    start, sections = date.fromisoformat(header["start"]), header.get("sections")  # Method 1 stored none.
    return Trial(
        panel=Panel(header["all_pages"], start, values, weights[0] if weights else None, sections),
        pages=header["pages"],
        comparison=Comparison(header["comparison"]),
        changed_on=date.fromisoformat(header["changed_on"]),
        window_days=header["window_days"],
        settle_days=header["settle_days"],
        margin=header.get("margin", 1.0),
    )


def _smallest(values: Floats) -> np.ndarray:
    """Counts fit narrower floats exactly, which compress several times faster."""
    with np.errstate(over="ignore"):
        narrower = (values.astype(kind) for kind in (np.float16, np.float32))
        return next((each for each in narrower if np.array_equal(each, values, equal_nan=True)), values)
