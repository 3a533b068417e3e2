"""What measuring needs at hand, loaded once for all the hypotheses of a transaction."""

from functools import cached_property

from tracker.hypotheses.calendar import search_events
from tracker.hypotheses.catalog import list_hypotheses
from tracker.hypotheses.offers import Offer, offers
from tracker.hypotheses.records import Frame, Hypothesis
from tracker.hypotheses.traffic import Traffic
from tracker.hypotheses.trials import Trial, set_up
from tracker.sources.events import SearchEvent
from tracker.stats.panel import Panel
from tracker.store.series import revision
from tracker.store.work import Work


class Bench:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.traffic = Traffic(work)

    @cached_property
    def offers(self) -> dict[str, Offer]:
        return offers(self.work)

    @cached_property
    def everything(self) -> list[Hypothesis]:
        return list_hypotheses(self.work)

    @cached_property
    def revision(self) -> int:
        return revision(self.work)

    @cached_property
    def search_events(self) -> list[SearchEvent]:
        return search_events(self.work)

    def offer(self, frame: Frame) -> Offer | None:
        return self.offers.get(frame.source or "")

    def tested(self, hypothesis: Hypothesis, frame: Frame) -> Panel | None:
        return self.traffic.of(frame, hypothesis.pages, hypothesis.moved_from)

    def trial(self, hypothesis: Hypothesis, frame: Frame) -> Trial | None:
        assert hypothesis.changed_on
        return set_up(self.traffic, hypothesis, frame, hypothesis.changed_on, self.everything)
