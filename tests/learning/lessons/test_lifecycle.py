from pathlib import Path

import pytest

from tests.support.lessons import CASES, SPRING_FREEZE, STORY, codes, freeze_shop_titles, list_people

SHOP_TITLE = "check --page /shop/hats --change title"


def test_the_zero_gate_has_a_built_in_card_that_cannot_be_retired(tracker, folder):
    [card] = tracker.json("lessons")
    assert all(card[part] for part in ("event", "cause", "rule", "boundary", "check", "built_in"))
    assert "surprising zero" in tracker("lessons show 0").out
    assert "built in" in tracker.error("lessons retire 0")
    assert "no lesson 7" in tracker.error("lessons accept 7")
    assert not list(folder.iterdir())


def test_a_lesson_without_a_condition_is_a_hint_where_its_scope_fits(tracker):
    added = tracker("lessons add --rule 'Keep the brand last' --page '/blog/*' --change title")
    assert "gives no event, cause, boundary, check" in added.err
    assert codes(tracker.json("check --page /blog/x --change title")) == ["lesson_hint"]
    assert codes(tracker.json("check --page /blog/x --change h1")) == []
    assert "Keep the brand last" in tracker("add --page /blog/x --change title --planned").out


def test_a_lesson_that_warns_acts_at_once(tracker, clock):
    tracker(f"lessons add --warn {SPRING_FREEZE}")
    assert codes(tracker.json(SHOP_TITLE)) == ["lesson_warning"]


def test_a_lesson_that_blocks_acts_only_once_a_listed_person_accepts_it(tracker, clock):
    assert tracker.json(f"lessons add --block {SPRING_FREEZE} --by bot")["status"] == "proposed"
    assert 'people = ["tester"]' in tracker.error("lessons accept 1")
    list_people()
    assert "not among" in tracker.error("lessons accept 1 --by bot", status=2)
    assert codes(tracker.json(SHOP_TITLE)) == []

    accepted = tracker.json("lessons accept 1 --by ann")
    assert (accepted["status"], accepted["author"], accepted["accepted_by"]) == ("active", "bot", "ann")
    assert codes(tracker.json(SHOP_TITLE, status=3)) == ["lesson_block"]
    tracker("add --site --change title --planned", status=3)
    tracker(f"{SHOP_TITLE} --on 2026-05-01")


@pytest.mark.parametrize(
    ("card", "touches"),
    [
        ("--rule 'Ask before pausing ads' --touches money", ["money"]),
        ("--rule 'Share the password with the agency'", ["access"]),
        ("--rule 'Test for longer' --metric sales", ["money"]),
        ("--rule 'Mind accessibility'", []),
    ],
)
def test_a_lesson_that_touches_money_or_access_waits_too(tracker, card, touches):
    list_people("[sources.crm]", 'kind = "import"', 'money = ["sales"]')
    lesson = tracker.json(f"lessons add {card}")
    assert (lesson["touches"], lesson["status"]) == (touches, "proposed" if touches else "active")


def test_only_a_listed_person_ends_a_lesson_and_its_history_stays(tracker, clock):
    freeze_shop_titles(tracker)
    tracker("lessons retire 1 --by bot", status=2)
    assert "lessons retire 1" in tracker.error("lessons reject 1 --by ann")
    retired = tracker.json("lessons retire 1 --by ann --why 'The shop closed'")
    assert [entry["who"] for entry in retired["history"]] == ["tester", "ann", "ann"]
    assert "The shop closed" in tracker("lessons show 1").out
    assert codes(tracker.json(SHOP_TITLE)) == []
    assert "already retired" in tracker.error("lessons accept 1 --by ann")


def test_a_rejected_lesson_never_acts(tracker):
    tracker(f"lessons add --block {SPRING_FREEZE}")
    assert tracker.json("lessons reject 1")["status"] == "rejected"
    assert tracker.json("review") == []


def test_adding_the_same_card_again_changes_nothing(tracker):
    assert [tracker.json(f"lessons add --warn {SPRING_FREEZE}")["id"] for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(
    ("card", "advice"),
    [
        ("--event e", "--rule"),
        (f"--rule r {STORY} --block", "needs --must-stop and --must-pass"),
        (f"--rule r --block --months 3 {CASES}", "Give --event, --cause, --boundary"),
        (f"--rule r {STORY} --months 3 {CASES}", "--warn or --block"),
        (f"--rule r {STORY} --block --page /shop {CASES}", "outside the scope"),
        (f"--rule r {STORY} --block --section shop {CASES}", "would be stopped"),
        (f"--rule r {STORY} --block --must-stop /a --must-pass '/b title'", "Cannot read the case"),
        ("--rule r --months 13", "Cannot read the month"),
        ("--rule r --change titel", "Did you mean 'title'"),
        ("--rule r --since 2026-05-01 --until 2026-04-01", "before it starts"),
        ("--rule r --touches gold", "'money' or 'access'"),
        ("--rule r --warn --block", "not both"),
    ],
)
def test_a_faulty_card_is_refused_and_nothing_is_stored(tracker, folder, card, advice):
    assert advice in tracker.error(f"lessons add {card}", status=2)
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        ("--months nov-jan", "--on 2027-01-31", "--on 2027-02-01"),
        ("--since 2026-04-01 --until 2026-04-07", "--on 2026-04-07", "--on 2026-03-31"),
        ("--tag 'Year in title'", "--tag year-in-title", ""),
        ("--window-under 3w", "--window 20d", "--window 21d"),
        ("--metric ctr", "--metric ctr", ""),
        ("--section /shop", "--page /de/shop/x", "--page /shopping/x"),
        ("--change h1", "--change h1", "--change speed"),
    ],
)
def test_each_part_of_a_scope_narrows_it(tracker, scope, inside, outside):
    tracker(f"lessons add --rule r {scope}")
    found = [codes(tracker.json(f"check --page /a --change title {line}")) for line in (inside, outside)]
    assert found == [["lesson_hint"], []]


def test_a_card_can_be_a_toml_file(tracker):
    card = """
        rule = "No short tests"
        event = "A week told us nothing"
        cause = "Too few clicks"
        boundary = "Large groups are fine"
        months = [11, 12]
        window_under = 14
        action = "warn"
        must_stop = "/a title 2026-11-20 window=7d"
        must_pass = "page=/a change=title on=2026-11-20"
    """
    Path("card.toml").write_text(card)
    lesson = tracker.json("lessons add --from card.toml --source 'test 4'")
    assert (lesson["scope"]["months"], lesson["source"]) == ([11, 12], "test 4")
    assert lesson["condition"]["must_stop"]["window_days"] == 7

    Path("card.toml").write_text(card.replace("months", "monts"))
    assert "Did you mean 'months'" in tracker.error("lessons add --from card.toml")
    Path("card.toml").write_text("rule = ")
    assert "not valid TOML" in tracker.error("lessons add --from card.toml")


def test_a_replay_names_what_else_the_lesson_would_have_stopped(tracker, clock):
    for page, day in (("/shop/a", "2025-03-10"), ("/shop/b", "2025-08-01"), ("/shop/c", "2025-04-30")):
        tracker(f"add --page {page} --change title --on {day}")
    tracker(f"lessons add --block --rule r {STORY} --months mar,apr --must-stop 1 --must-pass 2")
    [replay] = tracker.json("lessons test 1")
    assert replay["passed"]
    assert [test["id"] for test in replay["would_have_stopped"]] == [1, 3]
    assert "#3 title on /shop/c" in tracker("lessons test").out


def test_a_replay_fails_once_the_config_moves_a_case_out_of_the_scope(tracker):
    freeze_shop_titles(tracker)
    list_people("[sections]", '"/shop/*" = "/store"')
    assert "FAILED must be stopped" in tracker("lessons test", status=1).out
    assert "no longer passes its own test" in tracker("review").out
