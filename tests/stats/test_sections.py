from dataclasses import replace

import numpy as np
import pytest

from tests.support.traffic import clicks, effect_at_end, on, panel_of, rates, scaled, share_called, walk
from tracker.stats.effect import analyse
from tracker.stats.panel import added_up, cut, stack

pytestmark = pytest.mark.filterwarnings("error")

WINDOW = slice(-21, None)
SECTIONS = ["/a"] * 12 + ["/b"] * 12 + ["/c"] * 12
SITE = replace(clicks(pages=36, wander=0.015), sections=SECTIONS)


def analysed(panel, tested):
    return analyse(panel, panel.pages[:tested], on(panel.values.shape[1] - 22), 21)


def test_a_section_is_the_first_folder_unless_it_is_given_and_it_survives_cutting():
    pages = ["/blog/a", "/blog/2024/b", "/about", "https://x.com/shop/c", "//y.com/d", "shop/e", "/f?to=/g/h"]
    panel = replace(panel_of(np.ones((7, 3))), pages=pages)
    named = replace(panel, sections=np.array(list("xxyyzzz")))

    assert panel.section_names == ["/blog", "/blog", "/", "https://x.com/shop", "/", "shop", "/"]
    assert stack([cut(named, ["/about"]), added_up(named, "all")]).section_names == ["y", "x"]


@pytest.mark.parametrize("moved", [slice(12), slice(12, 24)], ids=["its own", "another"])
@pytest.mark.parametrize("factor", [0.45, 1.8])
def test_a_section_that_moves_is_named_and_changes_neither_the_lift_nor_its_interval(moved, factor):
    calm, shaken = analysed(SITE, 5), analysed(scaled(SITE, moved, WINDOW, factor), 5)
    [shift] = shaken.diagnostics.section_shifts

    assert shaken.effect.log_lift == pytest.approx(calm.effect.log_lift, abs=0.05)
    assert shaken.effect.log_se < 1.5 * calm.effect.log_se
    assert (shift.section, shift.move) == (SECTIONS[moved.start or 0], pytest.approx(factor - 1, rel=0.2))
    assert calm.diagnostics.section_shifts == calm.diagnostics.sections_without_controls == ()


@pytest.mark.parametrize("sections", [SECTIONS, ["/a"] * 12 + ["/b"] * 24], ids=["three", "two"])
def test_a_whole_section_gets_no_verdict_from_the_fall_of_another(sections):
    site = replace(SITE, sections=sections)

    analysis = analysed(scaled(site, np.equal(sections, "/b"), WINDOW, 0.45), 12)

    assert analysis.effect.low < 0 < analysis.effect.high
    assert analysis.diagnostics.sections_without_controls == ("/a",)
    assert [shift.section for shift in analysis.diagnostics.section_shifts] == ["/b"]
    assert analysed(scaled(site, slice(12), WINDOW, 1.4), 12).effect.low > 0


@pytest.mark.parametrize("days", [70, 200])
def test_a_section_that_drifts_with_no_controls_inside_seldom_gets_a_verdict(days):
    def unchanged(seed):
        rng = np.random.default_rng(seed)
        expected = rates(rng, pages=36, days=days)
        expected[:12] *= np.exp(walk(rng, 1, days, 0.03))
        return effect_at_end(replace(panel_of(rng.poisson(expected)), sections=SECTIONS), 12)

    assert share_called(list(map(unchanged, range(100)))) <= 0.07


def test_on_a_large_site_every_section_lends_controls_and_the_stored_inputs_give_the_same_answer():
    site = replace(clicks(pages=400, days=150), sections=["/a"] * 20 + ["/b"] * 20 + ["/c"] * 360)
    site = scaled(site, slice(1, 40), slice(None), 0.2)  # Too unlike the tested page to be chosen by size.

    first = analysed(site, 1)
    sections = [site.sections[site.row_of[page]] for page in first.controls]

    assert (sections.count("/a"), sections.count("/b") >= 3) == (19, True)
    assert analysed(first.inputs, 1).effect == first.effect


@pytest.mark.parametrize("silent", [slice(6, 7), slice(2, 7)], ids=["one", "all"])
def test_chosen_controls_without_any_traffic_still_leave_an_estimate(silent):
    site = scaled(SITE, silent, slice(None), 0)

    effect = effect_at_end(site, 2, controls=site.pages[2:7])

    assert effect.low < 0 < effect.high
