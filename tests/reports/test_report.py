import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from tests.support.programme import Programme
from tests.support.reports import MARKUP_PAGE, busy_week, markup_week, one_winner
from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite
from tracker.app.project import Project
from tracker.app.report import make_report
from tracker.reports.cards import outcome_card

pytestmark = pytest.mark.usefixtures("clock")


def test_it_opens_with_what_worked_what_did_not_and_what_needs_a_decision(tracker):
    busy_week(tracker)
    worked, harmed, unclear, total, revert, doubt = tracker.json("report")["summary"]
    assert worked.startswith("Worked: #1 title on /blog/p0 (clicks +")
    assert harmed.startswith("Did harm: #2 h1 on /shop/p0 (clicks -")
    assert unclear.startswith("1 test was inconclusive")
    assert "over 3 tests, winners and losers alike" in total
    assert "not calibrated" in total
    assert revert == f"Needs a decision: whether to revert {harmed.removeprefix('Did harm: ')}"
    assert "trust the data of #4 content on /shop/p1: import shows 0 clicks over 2026-02-05" in doubt


def test_every_format_tells_the_same_record(tracker):
    busy_week(tracker)
    record = tracker.json("report")
    result = record["outcomes"][0]["result"]
    assert result == tracker.json("show 1")["result"]
    facts = [
        *record["summary"][:-1],
        "/shop/p1: import shows 0 clicks over 5–22 Feb 2026",
        f"{result['gained']:+,.0f}",
        f"{result['low']:+.0%} to {result['high']:+.0%}",
        f"{result['raw']['before']['total']:,.0f} → {result['raw']['after']['total']:,.0f}",
        result["caveats"][0]["message"],
        record["rules"][0]["rule"]["statement"],
        "Season",
        "#4 content on /shop/p1",
        "#5 schema on /blog/p2",
        "22 Mar 2026",
        record["suggestions"][0]["command"],
        "Data health",
    ]
    shown = {form: tracker("report --format", form).out for form in ("text", "md", "html")}
    shown["html"] = BeautifulSoup(shown["html"], "html.parser").get_text()
    for form, text in shown.items():
        assert [fact for fact in facts if fact not in " ".join(text.split())] == [], form


def test_the_total_counts_losers_and_unclear_tests_but_no_change_twice(tracker):
    busy_week(tracker)
    tracker("add --page /blog/p0 --change title --on 2026-02-01 --window 14d")
    tracker("measure")
    record = tracker.json("report")
    gains = {each["id"]: each["result"]["gained"] for each in record["outcomes"]}
    [total] = record["totals"]
    assert sorted(gains) == [1, 2, 3, 6]
    assert (total["tests"], total["gained"]) == (3, pytest.approx(gains[1] + gains[2] + gains[3]))


def test_an_empty_week_is_two_lines_and_creates_nothing(tracker, folder):
    for form in ("text", "md"):
        title, line = tracker("report --format", form).out.splitlines()
        assert title.endswith("Weekly SEO report, 24 Feb – 2 Mar 2026")
        assert line == "Nothing was measured, and no test is running."
    assert not list(folder.iterdir())


def test_a_week_of_waiting_is_two_lines_that_name_what_closes_next(tracker, clock):
    tracker("add --page /blog/x --change title")
    assert "Running: what closes next" in tracker("report").out
    clock.move_to("2026-03-12")
    _, line = tracker("report").out.splitlines()
    assert line == "Nothing was measured. Closing next: #1 title on /blog/x (23 Mar 2026)."


def test_an_overdue_test_is_listed_with_its_reason(tracker):
    tracker("import", FakeSite(last=date(2026, 1, 20), days=60, pages=4).write())
    tracker("add --page /blog/p0 --change title --on 2026-01-10")
    tracker("measure")
    [overdue] = tracker.json("report")["overdue"]
    assert overdue["reason"] == tracker.json("show 1")["waiting_for"]
    assert "#1 title on /blog/p0: overdue" in tracker("report").out


def test_an_outcome_belongs_to_the_week_in_which_it_was_measured(tracker, clock):
    busy_week(tracker)
    clock.move_to("2026-03-08")
    assert len(tracker.json("report")["outcomes"]) == 3
    clock.move_to("2026-03-09")
    tracker("resolve 4 --accept --why 'The page was removed'")
    assert [each["id"] for each in tracker.json("report")["outcomes"]] == [4]
    assert tracker.json("report --week-of 2026-02-22")["outcomes"] == []
    past = tracker.json("report --week-of 2026-03-05")
    assert (past["first_day"], past["last_day"]) == ("2026-03-02", "2026-03-08")
    assert [each["id"] for each in past["outcomes"]] == [1, 2, 3]
    assert [each["id"] for each in past["held"]] == [4]


def test_a_failing_source_and_a_proposed_lesson_reach_the_opening(tracker):
    with FakeSearchConsole() as console:
        console.configure("google")
        console.down = True
        tracker("collect", status=1)
    tracker(
        "lessons add --rule 'Keep prices' --event Complaints --cause Haste --boundary None --touches money"
    )
    record = tracker.json("report")
    assert "has been failing since 2026-03-02" in record["health"][0]["problem"]
    assert record["summary"][1:] == [
        "Needs a decision: 1 matter in `tracker review`.",
        "The data needs attention: google.",
    ]
    assert record["decisions"][0]["command"] in tracker("report").out


def test_users_text_is_never_markup(tracker):
    markup_week(tracker)
    markdown = MarkdownIt("commonmark").enable("table").render(tracker("report --format md").out)
    for html in (markdown, tracker("report --format html").out, tracker("show 1 --html").out):
        page = BeautifulSoup(html, "html.parser")
        assert "<script>alert(1)</script> [x](y) *bold* | [red]$a^b$ &" in page.text
        assert f"#1 title on {MARKUP_PAGE}" in page.text
        assert not page.select("script, em, a[href=y]")
        assert len(page.select("h1")) == 1
    assert (
        f"#1 {MARKUP_PAGE}"
        in BeautifulSoup(tracker("report --all").out, "html.parser").select("svg")[-1].text
    )
    assert "\x1b" not in tracker("report").out + markdown


def test_a_simulated_project_says_so_in_every_format(tracker):
    Path("config.toml").write_text("simulated_today = 2026-01-05")
    assert tracker.json("report")["simulated"]
    for form in ("text", "md", "html"):
        assert "Simulated data" in tracker("report --format", form).out


def test_the_files_ending_chooses_its_format(tracker):
    for name, start in (("a/week.md", "# Weekly"), ("week.HTML", "<!doctype html>"), ("week.json", "{")):
        assert tracker("report --out", name).out == f"Wrote {name}\n"
        assert Path(name).read_text(encoding="utf-8").startswith(start)
    assert tracker.json("report --out week.md") == json.loads(Path("week.json").read_text())


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("--week-of 2026-03-09", 2, "has not begun"),
        ("--week-of 03/02", 2, "YYYY-MM-DD"),
        ("--all --week-of 2026-03-02", 2, "either --all or --week-of"),
        ("--month 2026-02 --until 2026-03-01", 2, "either --month or --until"),
        ("--month 2026-13", 2, "YYYY-MM"),
        ("--month 2026-04", 2, "has not begun"),
        ("--since 2026-03-03", 2, "has not come yet"),
        ("--since 2026-02-02 --until 2026-02-01", 2, "is after --until"),
        ("--format pdf", 2, "'pdf' is not one of"),
        ("--out .", 1, "Cannot write ."),
        ("--send", 1, "nowhere to send"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(tracker, folder, arguments, status, said):
    assert said in tracker.error(f"report {arguments}", status=status)
    assert not list(folder.iterdir())


@pytest.mark.sqlite
def test_out_never_replaces_the_database(tracker):
    tracker("add --page /blog/x --change title")
    for line in ("report", "export", "show 1"):
        assert "would replace" in tracker.error(f"{line} --out tracker.db", status=2)
    assert len(tracker.json("list")) == 1


def test_show_draws_the_rise_after_the_change(tracker):
    busy_week(tracker)
    rows = [line.partition("┤")[2] for line in tracker("show 1").out.splitlines() if "┤" in line]
    change = max(row.find("│") for row in rows)
    assert rows[0].find("●") > change > rows[-1].find("●") >= 0
    assert "┤" not in tracker("show 5").out
    assert "no verdict until the data reaches 22 Mar 2026" in tracker("show 5 --html").out
    assert "tracker resolve 4" in tracker("show 4 --html").out


def test_a_week_of_many_tests_says_how_many_verdicts_chance_alone_gives(tracker):
    site = FakeSite(days=130, pages=44)
    tracker("import", site.write())
    changes = [f"2026-02-01,{page},title" for page in site.pages[:20]]
    Path("changes.csv").write_text("\n".join(["date,page,change", *changes]))
    tracker("add --from changes.csv")
    tracker("measure")
    assert "chance alone makes about 1 of them look like" in " ".join(tracker.json("report")["summary"])


def one_win(tracker, *options):
    tracker("import", one_winner().write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01", *options)
    tracker("measure")


def test_the_total_does_not_add_a_site_wide_test_to_those_of_its_pages(tracker):
    busy_week(tracker)
    tracker("add --site --change speed --on 2026-02-01")
    tracker("measure")
    record = tracker.json("report")
    gains = {each["id"]: each["result"]["gained"] for each in record["outcomes"]}
    [total] = record["totals"]
    assert (total["gained"], total["left_out"]) == (pytest.approx(gains[1] + gains[2] + gains[3]), [6])
    assert "Site-wide tests (#6 speed on the whole site) are left out" in " ".join(record["summary"])


def test_it_gives_no_all_clear_beside_an_overdue_test(tracker):
    one_win(tracker)
    assert tracker.json("report")["summary"][-1] == "Nothing needs a decision."
    tracker("add --page /blog/p1 --change title --on 2026-01-05")
    assert tracker.json("report")["summary"][1:] == ["1 test is overdue."]


def test_the_opening_says_when_a_win_is_no_evidence(tracker):
    one_win(tracker)
    tracker("add --page /blog/p0 --change h1 --on 2026-02-15")
    assert "not counted: overlapped by test 2" in tracker.json("report")["summary"][0]


def test_a_tags_rule_is_not_told_twice_while_its_kind_has_no_other_tests(tracker):
    one_win(tracker, "--tag", "year")
    assert len(tracker.json("rules")) == 1
    [learned], [briefed] = tracker.json("report")["rules"], tracker.json("brief")["rules"]
    assert "one_variant" in [caveat["code"] for caveat in learned["rule"]["caveats"]]
    assert "Only the variant year" in briefed["text"]

    tracker("add --page /blog/p1 --change title --on 2026-02-01")
    tracker("measure")
    assert len(tracker.json("report")["rules"]) == 2


def test_backticks_in_a_users_text_stay_backticks(tracker):
    one_win(tracker, "--why", "as `tracker suggest` said")
    for html in (MarkdownIt().render(tracker("report --format md").out), tracker("show 1 --html").out):
        assert "as `tracker suggest` said" in BeautifulSoup(html, "html.parser").text


def test_a_rule_of_harm_says_so_beside_its_status(tracker):
    Programme(tracker).replicate(0.6).run()
    assert "Rule 1: title changes in /blog: confirmed, harmful" in tracker("report").out


def test_a_long_address_in_a_forest_plot_keeps_its_end(tracker):
    site = one_winner()
    site.pages[0] = f"/blog/{'long-' * 12}part-2"
    tracker("import", site.write())
    tracker("add --change title --on 2026-02-01 --page", site.pages[0])
    tracker("measure")
    plot = BeautifulSoup(tracker("report --format html").out, "html.parser").select_one("#rules svg")
    assert "#1 /blog/long-long-lo…ong-long-long-part-2" in plot.text


def test_a_gain_that_rounds_to_nothing_is_not_said_to_contradict_the_lift(tracker):
    one_win(tracker)
    [outcome] = make_report(Project.open()).outcomes
    cards = [
        outcome_card(replace(outcome, result=replace(outcome.result, gained=gained)), "card", None, {})
        for gained in (-0.1, -9)
    ]
    assert ["different ways" in card.paragraphs[-1] for card in cards] == [False, True]
