"""What measuring needs at hand, loaded once for all the hypotheses of a transaction."""

from collections.abc import Iterable
from functools import cached_property

from tracker.hypotheses.design import Design, Trial, expect_queries, set_up
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.events import search_events
from tracker.hypotheses.models import Hypothesis, StartedHypothesis
from tracker.hypotheses.source_info import SourceInfo, source_info
from tracker.hypotheses.traffic import Traffic
from tracker.sources.search_events import SearchEvent
from tracker.stats.panel import Panel
from tracker.store.transaction import Transaction


class MeasureContext:
    def __init__(self, tx: Transaction, traffic: Traffic | None = None) -> None:
        self.tx = tx
        self._traffic = traffic

    @cached_property
    def traffic(self) -> Traffic:
        return self._traffic or Traffic(self.tx)

    @cached_property
    def source_info(self) -> dict[str, SourceInfo]:
        return source_info(self.tx)

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        return list_hypotheses(self.tx)

    @cached_property
    def search_events(self) -> list[SearchEvent]:
        return search_events(self.tx)

    def expect(self, tests: Iterable[Hypothesis]) -> None:
        expect_queries(self.traffic, tests, self.hypotheses)

    def info(self, frame: Frame) -> SourceInfo | None:
        return self.source_info.get(frame.source or "")

    def tested(self, hypothesis: Design, frame: Frame) -> Panel | None:
        return self.traffic.of(frame, hypothesis.pages, hypothesis.redirects)

    def trial(self, hypothesis: StartedHypothesis, frame: Frame) -> Trial | None:
        return set_up(self.traffic, hypothesis, frame, hypothesis.changed_on, self.hypotheses)
