"""A site too large to spread out whole."""

from datetime import date

import numpy as np
import pytest

from tests.support.files import save
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.days import Span
from tracker.hypotheses import traffic
from tracker.hypotheses.frames import Frame
from tracker.store.memory import forget_all

pytestmark = pytest.mark.usefixtures("clock")


@pytest.mark.parametrize("metric", ["clicks", "ctr", "position"])
def test_a_sample_of_a_large_site_changes_neither_its_sum_nor_any_page(tracker, monkeypatch, metric):
    rng = np.random.default_rng(0)
    rows = [
        f"{day},/p{page:02},{rng.poisson(page)},{50 * page + rng.integers(9)},{rng.integers(1, 9)}\n"
        for day in Span.ending(date(2026, 2, 27), 60)
        for page in range(1, 31)
        if page > 20 or rng.random() < 0.5
    ]
    tracker("import", save("date,page,clicks,impressions,position\n" + "".join(rows)))
    frame, pages = Frame("import", metric), [f"/p{page:02}" for page in range(1, 31)]
    with reading(Project.open()) as tx:
        site, whole = traffic.Traffic(tx).site(frame), traffic.Traffic(tx).pages(frame)
        for name, value in {"_ALL_PAGES": 20, "_BUSIEST_PAGES": 10, "_SAMPLED_PAGES": 5}.items():
            monkeypatch.setattr(traffic, name, value)
        forget_all()
        large = traffic.Traffic(tx)
        np.testing.assert_allclose(large.site(frame).values, site.values)
        np.testing.assert_array_equal(large.pages(frame, pages).values, whole.values)
        np.testing.assert_array_equal(large.of(frame, pages).volumes, whole.volumes)
        sample = large.pages(frame).pages
    assert (len(sample), sample[-10:]) == (15, pages[-10:])
    left_out = min(set(pages[5:]) - set(sample))
    added = tracker.json(f"add --page {left_out} --change title --metric {metric}")
    assert added["baseline"]["known_days"] > 20
    assert "unknown_page" not in [warning["code"] for warning in added["warnings"]]
