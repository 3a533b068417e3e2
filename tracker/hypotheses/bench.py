"""What measuring needs at hand, loaded once for all the hypotheses of a transaction."""

from functools import cached_property

from tracker.hypotheses.catalog import list_hypotheses
from tracker.hypotheses.offers import Offer, offers
from tracker.hypotheses.records import Frame, Hypothesis
from tracker.hypotheses.traffic import Traffic
from tracker.hypotheses.trials import Trial, set_up
from tracker.stats.panel import Panel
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

    def offer(self, frame: Frame) -> Offer | None:
        return self.offers.get(frame.source or "")

    def tested(self, hypothesis: Hypothesis, frame: Frame) -> Panel | None:
        return self.traffic.of(frame, hypothesis.pages, hypothesis.moved_from)

    def trial(self, hypothesis: Hypothesis, frame: Frame) -> Trial | None:
        assert hypothesis.changed_on
        return set_up(self.traffic, hypothesis, frame, hypothesis.changed_on, self.everything)
