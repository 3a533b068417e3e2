"""The pages that only show: the home, the lists, a test, a page, and reports."""

import csv
import io
import re
from pathlib import Path
from urllib.parse import urldefrag, urlencode, urlsplit

import pytest

from tests.support.reports import MARKUP, MARKUP_PAGE, markup_week
from tests.support.site_with_queries import site_with_queries
from tests.support.web import TODAY, inside

pytestmark = pytest.mark.sqlite


def crawl(home, most_alike=2):
    """Every page that links lead to, but only a few of those that differ by their query alone."""
    waiting, seen = [urlsplit(home.url).path], {}
    while waiting:
        link = waiting.pop(0)
        alike = seen.setdefault(urlsplit(link).path, set())
        if link not in alike and len(alike) < most_alike and not link.startswith(("/language/", "http")):
            alike.add(link)
            yield (page := home.visitor.open(link))
            if page.html.select_one("main#content"):
                waiting += filter(None, (urldefrag(each["href"]).url for each in page.html.select("a[href]")))


def rows_of(page, table):
    file = page.visitor.open(page.html.select_one(f"#{table} a.csv")["href"]).response
    assert file.headers["content-disposition"].startswith("attachment")
    return list(csv.DictReader(io.StringIO(file.content.decode("utf-8-sig"))))


def test_the_home_puts_decisions_first_and_marks_changes_on_the_traffic(home):
    assert home.texts("h2") == ["Needs a decision", "Traffic", "Latest results", "Running", "What to try"]
    assert home.texts(".panel:first-of-type h3")[:2] == [
        "#2 h1 on /shop/p0 did harm, still live",
        "#4 content on /shop/p1 numbers in doubt",
    ]
    assert any(
        re.fullmatch(r"1 Feb 2026: [\d,]+ #1 title on /blog/p0, .*", tip) for tip in home.texts("svg title")
    )
    assert "Day 1 of 21" in home.text
    assert "The data needs attention" not in home.text

    Path("config.toml").write_text("simulated_today = 2026-04-01")
    assert "The data needs attention. There is no data after 1 Mar 2026." in home.follow("Home").text


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ({}, [5, 4, 3, 2, 1]),
        ({"page": "SHOP"}, [4, 2]),
        ({"page": "/blog/*", "change": "title"}, [1]),
        ({"status": "worsened"}, [2]),
        ({"status": "held"}, [4]),
        ({"status": "open"}, [5]),
        ({"since": "2026-02-02"}, [5]),
        ({"until": "2026-01-31"}, []),
    ],
)
def test_tests_are_searched_by_page_kind_status_and_date(home, asked, found):
    page = inside(home, f"tests?{urlencode(asked)}").press("Search")  # The form keeps what was asked.
    assert [int(text[1]) for text in page.texts("tbody th")] == found
    assert found or "No test fits that search" in page.text
    assert not found or [int(row["Test"]) for row in rows_of(page, "tests")] == found


def test_a_long_list_is_paged_with_its_search_kept_and_its_file_is_whole(tracker, empty):
    Path("log.csv").write_text(
        "date,page,change\n" + "".join(f"2026-03-01,/p{n},{'h1' if n else 'title'}\n" for n in range(54))
    )
    tracker("add --from log.csv")
    second = inside(empty, "tests?change=h1").follow("Next rows")
    assert second.texts("tbody th") == ["#4 /p3", "#3 /p2", "#2 /p1"]
    assert len(rows_of(second, "tests")) == 53
    assert len(second.follow("Previous").texts("tbody th")) == 50
    assert (
        "Swap them"
        in inside(empty, "tests?since=2026-03-02&until=2026-03-01", 422).texts("#since-problem")[0]
    )


def test_a_test_shows_the_figures_of_the_command(tracker, empty):
    site_with_queries(tracker, rank=0.5)
    tracker("add --page /blog/p0 --page /blog/p1 --change content --on 2026-02-01")
    tracker("measure")
    result, page = tracker.json("show 1")["result"], inside(empty, "tests/1")

    assert f"{result['lift']:+.1%}" in page.texts(".figures .value")
    assert page.html.select_one("figure .actual")
    assert all(caveat["message"][:20] in page.text for caveat in result["caveats"])
    assert {row["Page"] for row in rows_of(page, "pages")} == {"/blog/p0", "/blog/p1"}
    assert len(rows_of(page, "queries")) == len(result["by_query"]) > 0
    causes = [int(row["Gained or lost"]) for row in rows_of(page, "causes")]
    assert sum(causes) == pytest.approx(sum(result["causes"].values()), abs=3)
    assert float(rows_of(page, "metrics")[0]["Lift"]) == result["lift"]
    assert set(result["controls"]) <= set(page.texts(".pages a"))

    own = page.follow("/blog/p0")
    assert own.texts("#tests tbody th") == ["#1 /blog/p0 and 1 more page"]
    assert "tea" in [row["Query"] for row in rows_of(own, "all_queries")]
    assert len(rows_of(page.follow("Rule"), "evidence")) == 1


def test_a_page_without_traffic_still_has_its_changes(tracker, home):
    tracker("add --page /blog/p --change new-page")
    page = inside(home, "traffic?page=/blog/p", 422)
    assert page.texts("#tests tbody th") == ["#6 /blog/p"]
    assert "/blog/p0" in page.texts(".pages a")


def test_a_report_covers_any_days_and_is_a_file_too(tracker, home):
    page = inside(home, "reports").press("Show", since="2026-02-01", until="2026-03-02")
    assert "Did harm: #2 h1 on /shop/p0" in page.text
    assert page.follow("#2 h1").url.endswith("/tests/2")
    assert "#2" not in page.follow("A client's copy").text
    assert page.follow("Markdown").response.text.startswith("# SEO report")
    assert inside(home, "reports?since=2026-04-01", 422).texts("#since-problem")


def test_a_reports_tables_give_their_numbers_unrounded(tracker, home):
    result = tracker.json("show 1")["result"]
    rows = rows_of(inside(home, "reports"), "outcomes + .panel")
    [row] = [row for row in rows if row["Test"].startswith("#1 ")]
    assert float(row["Lift"]) == pytest.approx(result["lift"], abs=1e-6)
    assert float(row["Lower bound"]) == pytest.approx(result["low"], abs=1e-6)


def test_traffic_is_compared_only_as_far_as_there_is_data(home):
    beyond, within = (inside(home, f"traffic?since=2026-02-20&until={day}") for day in ("2026-03-20", ""))
    assert beyond.texts(".figures") == within.texts(".figures") != []


def test_every_link_works_in_russian_and_no_page_tells_of_the_server(tracker, home, folder):
    tracker("lessons add --rule 'Не трогать цены' --page '/shop/*'")
    home.visitor.session.headers["Accept-Language"] = "ru-RU,ru;q=0.9"
    pages = list(crawl(home))
    assert len(pages) > 50
    for page in pages:
        assert str(folder) not in page.response.text, page.url
        if page.html.select_one("main#content"):
            for code in page.html.select("code, pre"):
                code.decompose()
            assert not re.findall(r"\b(?:the|and|with|of|is|to) \w+", page.text), page.url
            assert not re.search(r"(?<!\w)--[a-z]", page.text), page.url
            ids = [each["id"] for each in page.html.select("[id]")]
            assert len(ids) == len(set(ids)), page.url


def test_the_language_is_the_choice_then_the_sites_then_the_browsers(empty):
    Path("config.toml").write_text(f'{TODAY}language = "ru"')
    russian = inside(empty, "tests?status=held")
    assert russian.texts("h1") == ["Тесты"]
    english = russian.follow("English")
    assert (english.texts("h1"), english.url) == (["Tests"], russian.url)


def test_users_text_stays_text_in_pages_and_files(tracker, empty):
    markup_week(tracker)
    tracker("note 1", "{{ 7 * 7 }} " + MARKUP)
    tracker("lessons add --rule", MARKUP)
    for page in crawl(empty, most_alike=1):
        is_page = "html" in page.response.headers["content-type"]
        assert not (is_page and page.html.select("script:not([src]), td b, th b, h1 b")), page.url
    test = inside(empty, "tests/1")
    assert MARKUP_PAGE in test.texts("h1")[0]
    assert "{{ 7 * 7 }} <script>alert(1)</script>" in test.text
    assert test.follow(MARKUP_PAGE).texts("h1") == [MARKUP_PAGE]
    assert rows_of(inside(empty, "tests"), "tests")[0]["After"] == "'=1+1"


def test_every_page_of_an_empty_project_says_what_to_do(empty, folder):
    pages = list(crawl(empty))
    assert sum(bool(page.html.select(".empty")) for page in pages) >= 6
    assert [path.name for path in folder.iterdir()] == ["config.toml"]
