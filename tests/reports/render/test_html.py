"""The HTML report: its pictures, and how a real browser lays it out."""

import json
import re
import subprocess
from datetime import date
from html import escape
from pathlib import Path

import numpy as np
from bs4 import BeautifulSoup

from tests.support.browser import CHROMIUM, OFFLINE, needs_chromium
from tests.support.reports import busy_week
from tests.support.site import FakeSite

TODAY = "simulated_today = 2026-03-02\n"  # A frozen clock would upset the browser's time limit.

MEASURE = """
function measure(frame) {
  const page = frame.contentDocument, box = element => element.getBoundingClientRect();
  const apart = (a, b) =>
    a.right <= b.left || b.right <= a.left || a.bottom <= b.top + 2 || b.bottom <= a.top + 2;
  const faults = [];
  for (const svg of page.querySelectorAll("svg")) {
    const labels = [...svg.querySelectorAll("text")], edge = box(svg);
    for (const [place, label] of labels.entries()) {
      const own = box(label), text = label.textContent;
      if (own.height < 10) faults.push(`too small: ${text}`);
      if (own.left < edge.left - 1 || own.right > edge.right + 1) faults.push(`cut off: ${text}`);
      if (labels.slice(0, place).some(other => !apart(own, box(other)))) faults.push(`overlaps: ${text}`);
    }
  }
  if (page.documentElement.scrollWidth > page.documentElement.clientWidth) faults.push("scrolls sideways");
  return {pictures: page.querySelectorAll("svg").length, faults};
}
onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
};
"""


def browse(file, *options):
    command = [CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile", *OFFLINE]
    address = Path(file).absolute().as_uri()
    return subprocess.run([*command, *options, address], capture_output=True, check=True, timeout=180).stdout


@needs_chromium
def test_in_a_browser_it_fits_a_phone_and_a_desktop_in_both_languages_and_prints(tracker):
    Path("config.toml").write_text(TODAY)
    busy_week(tracker)
    tracker("add --change title --page", "/" + "unbroken" * 30)
    frames = []
    for language in ("ru", "en"):
        Path("config.toml").write_text(f'{TODAY}language = "{language}"')
        tracker("report --out report.html")
        page = escape(Path("report.html").read_text(encoding="utf-8"))
        frames += [f'<iframe width="{width}" srcdoc="{page}"></iframe>' for width in (360, 1200)]
    Path("frames.html").write_text(
        f"<meta charset=utf-8><script>{MEASURE}</script>{''.join(frames)}", encoding="utf-8"
    )
    seen = BeautifulSoup(browse("frames.html", "--dump-dom", "--hide-scrollbars"), "html.parser").body.text
    assert json.loads(seen) == [{"pictures": 8, "faults": []}] * 4

    browse("report.html", "--print-to-pdf=report.pdf")
    assert 3 <= len(re.findall(rb"/Type /Page\b", Path("report.pdf").read_bytes())) <= 6


def test_the_page_is_self_contained_and_pictures_last_year_and_search_updates(tracker, clock):
    clock.move_to("2024-09-22")
    tracker("import", FakeSite(last=date(2024, 9, 20), days=480, pages=12).write())
    tracker("add --page /blog/p0 --change title --on 2024-08-20")
    tracker("measure")
    html = tracker("report --format html").out
    assert not re.search(r"https?:|@import|<script|<link|\bsrc=|url\((?!#)", html)
    _, timeline, forest = BeautifulSoup(html, "html.parser").select("figure")
    assert [key.text for key in timeline.select(".legend li")][:4] == [
        "actual",
        "expected without the change, and its range",
        "a year earlier",
        "the window",
    ]
    assert "August 2024 core update (15 Aug – 3 Sep 2024)" in timeline.text
    assert {"change", "20 Aug"} <= {label.text for label in timeline.select("text")}
    assert {"#1 /blog/p0", "Together"} <= {label.text for label in forest.select("text")}


def test_ratios_spikes_and_gaps_are_drawn_on_their_own_scales(tracker, clock):
    site = FakeSite(days=130, pages=12)
    impressions = site.rng.poisson(1500, site.clicks.shape)
    position = site.rng.normal(8, 0.3, site.clicks.shape)
    site.scale(site.pages, np.nan, date(2026, 2, 10), date(2026, 2, 10))
    site.clicks[4, site.days.index(date(2026, 2, 14))] = 1234
    tracker("import", site.write(clicks=site.clicks, impressions=impressions, position=position))
    labels = []
    for number, metric in enumerate(("ctr", "position", "clicks")):
        tracker(f"add --page /blog/p{number} --change title --on 2026-02-01 --metric {metric}")
        tracker("measure")
        page = BeautifulSoup(tracker("show", number + 1, "--html").out, "html.parser")
        labels.append({label.text: float(label["y"]) for label in page.select("text")})
    assert "0%" in labels[0]
    assert labels[1]["7"] < labels[1]["9"]  # A better position is higher up.
    assert "↑1,234" in labels[2]
