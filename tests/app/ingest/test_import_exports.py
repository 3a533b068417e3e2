"""Look-alikes of the services' own exports, with made-up numbers."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.files import save, save_workbook, save_zip, stored

URL = "https://www.example.com/guides/tea/"
DAYS = "2026-02-03,12,480,2.5%,7.5\n2026-02-02,0,0,,\n2026-02-01,3,120,2.5%,10"
# The headers of the chart, the pages and the filters, then the rows for search type, dates and page.
LANGUAGES = {
    "en": (
        "Date,Clicks,Impressions,CTR,Position",
        "Top pages",
        "Filter,Value",
        "Search type,Web",
        "Date",
        "Page",
    ),
    "ru": (
        "Дата,Kлики,Показы,CTR,Позиция",
        "Популярные страницы",
        "Фильтр,Значение",
        "Тип поиска,Веб",
        "Дата",
        "Страница",
    ),
    "de": (
        "Datum,Klicks,Impressionen,CTR,Position",
        "Die häufigsten Seiten",
        "Filtern,Wert",
        "Suchtyp,Web",
        "Datum",
        "Seite",
    ),
    "es": (
        "Fecha,Clics,Impresiones,CTR,Posición",
        "Páginas principales",
        "Filtrar,Valor",
        "Tipo de búsqueda,Web",
        "Fecha",
        "Página",
    ),
    "fr": (
        "Date,Clics,Impressions,CTR,Position",
        "Pages les plus populaires",
        "Filtre,Valeur",
        "Type de recherche,Web",
        "Date",
        "Page",
    ),
    "zh": ("日期,点击次数,展示,点击率,排名", "排名靠前的网页", "过滤器,值", "搜索类型,网络", "日期", "网页"),
    "ja": (
        "期間,クリック数,表示回数,CTR,掲載順位",
        "上位のページ",
        "フィルタ,値",
        "検索タイプ,ウェブ",
        "日付",
        "ページ",
    ),
    # No word of these is known.
    "fi": (
        "Päivämäärä,Klikkaukset,Näyttökerrat,Klikkausprosentti,Sijainti",
        "Suosituimmat sivut",
        "Suodatin,Arvo",
        "Hakutyyppi,Verkko",
        "Päivämäärä",
        "Sivu",
    ),
    "sv": ("Datum,Klick,Exponeringar,CTR,Position", "Sidor", "Urval,Värde", "Söktyp,Webb", "Datum", "Sida"),
}
BING = '\ufeff"Date","Clicks","Impressions","Avg. CTR"\r\n"2/13/2026 12:00:00 AM","1","22","4.55"\r\n'


def download(page=URL, pages=(URL,), language="en", days=DAYS, more_filters=""):
    """File names say nothing, as they are often changed or garbled."""
    chart, top_pages, filters, search_type, dates, page_label = LANGUAGES[language]
    metrics = chart.partition(",")[2]
    return {
        "1.csv": f"{chart}\n{days}",
        "2.csv": f"{top_pages},{metrics}\n" + "\n".join(f"{each},15,600,2.5%,8" for each in pages),
        "3.csv": f'{filters}\n{search_type}\n{dates},"Feb 1, 2026"\n{more_filters}'
        + (f"{page_label},{page}" if page else ""),
        "4.csv": f"Top queries,{metrics}\ntea,15,600,2.5%,8",
    }


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_filtered_download_names_its_page_in_any_language(tracker, language):
    imported = tracker.json("import --dry-run", save_zip(download(language=language)))
    assert (imported["page"], imported["engine"], imported["position"]) == ("/guides/tea", "google", 8)
    assert imported["totals"] == {"clicks": 15, "impressions": 600}
    assert not imported["warnings"]


def test_another_sites_totals_are_told_by_their_list_of_pages(tracker):
    totals = save_zip(download(page=None))
    save('site = "https://example.org"', "config.toml")
    assert "These pages are on example.com" in tracker.error("import --site", totals)


def test_an_unknown_language_hides_no_filter_and_needs_no_zip(tracker):
    loose = [save(content, f"unpacked/{name}") for name, content in download(language="fi").items()]
    assert tracker.json("import", *loose)["page"] == "/guides/tea"
    narrowed = save_zip(download(language="fi", more_filters="Laite,Mobiili\n"))
    assert "filtered (Laite: Mobiili)" in tracker.error("import", narrowed)


def test_impressions_alone_are_data_unless_they_count_indexed_pages(tracker):
    by_query = save("Date,Query,Impressions\n2026-03-14,tea,50\n2026-03-14,cups,10\n")
    assert tracker.json("import --site", by_query)["totals"] == {"impressions": 60}
    indexing = save("Datum,Nicht indexiert,Indexiert,Impressionen\n2026-01-01,1,4,8\n")
    assert "page-indexing" in tracker.error("import --site", indexing)


def test_a_download_reads_the_same_as_zip_folder_loose_files_or_workbook(tracker):
    files = download()
    loose = [save(content, f"unpacked/{name}") for name, content in files.items()]
    sheets = {name: [line.split(",") for line in content.splitlines()] for name, content in files.items()}
    sheets["1.csv"][1] = [date(2026, 2, 3), 12.0, 480.0, 0.025, 7.5]
    tracker("import", save_zip(files))
    for paths in (["unpacked"], loose, [save_workbook(sheets)]):
        assert not tracker.json("import", *paths)["changed"]
    assert stored("position") == {("/guides/tea", "2026-02-01"): 10, ("/guides/tea", "2026-02-03"): 7.5}


def test_a_folder_of_downloads_covers_only_their_own_pages_and_days(tracker):
    Path("all").mkdir()
    save_zip(download(), "all/tea.zip")
    save_zip(download("https://www.example.com/b", days="2026-02-04,1,9,11%,3"), "all/b.zip")
    assert tracker.json("import all")["pages"] == 2
    assert [*stored().values()] == [1, 3, 0, 12]


def test_a_contains_filter_that_matches_one_page_and_its_jump_links_is_that_page(tracker):
    name = save_zip(download("+/guides/tea", (URL, f"{URL}#brewing")))
    assert tracker.json("import", name)["page"] == "/guides/tea"
    assert "Leave out --page" in tracker.error("import --page /other", name)


def test_a_section_is_never_read_as_a_page(tracker):
    name = save_zip(download("+/guides/", (URL, "https://www.example.com/guides/coffee")))
    assert "a section, not one page" in tracker.error("import", name)
    assert "a section, not one page" in tracker.error("import --page /guides/", name)
    assert "read as the whole site" in tracker("import --site", name).err


def test_a_site_wide_download_needs_site_and_is_kept_apart_from_the_pages(tracker):
    name = save_zip(download(page=None))
    assert all(option in tracker.error("import", name) for option in ("--site", "--page"))
    assert "only because of --page" in tracker("import --dry-run --page /a", name).err
    assert tracker.json("import --site", name)["pages"] == 0
    assert (sum(stored(site=True).values()), stored()) == (15, {})


def test_the_download_of_a_single_day_gives_all_its_pages(tracker):
    tracker(
        "import", save_zip(download(None, (URL, "https://example.com/b"), days="2026-02-03,30,1200,2%,8"))
    )
    assert stored() == {("/b", "2026-02-03"): 15, ("/guides/tea", "2026-02-03"): 15}


def test_a_download_for_one_device_needs_a_source_of_its_own(tracker):
    name = save_zip(download(more_filters="Device,Mobile\n"))
    assert "Device: Mobile" in tracker.error("import", name)
    assert tracker.json("import --source mobile", name)["totals"]["clicks"] == 15


def test_a_closed_window_names_the_download_that_it_waits_for(tracker, clock):
    tracker("import", save_zip(download()))
    tracker("add --page /guides/tea --change title --on 2026-02-04")
    tracker("measure")
    shown = tracker("show 1").out
    assert all(part in shown for part in ("Search Console", "exact URL", "2026-02-25"))


def test_one_engine_does_not_overwrite_another(tracker):
    google, bing = save_zip(download()), save(BING)
    assert "--source" in tracker.error("import --page /guides/tea", google, bing)
    tracker("import", google)
    assert "--source bing" in tracker.error("import --page /guides/tea", bing)
    tracker("import --page /guides/tea --source bing", bing)
    assert stored(source="bing") == {("/guides/tea", "2026-02-13"): 1}


def test_a_chart_alone_may_be_any_engines(tracker):
    assert tracker.json("import --site --source yandex", save(download()["1.csv"]))["engine"] is None


@pytest.mark.parametrize(
    ("content", "reason", "advice"),
    [
        ("Date Range,Clicks,Impressions,CTR,Position\n2026-01-01 - 2026-01-31,1,2,50%,3", "months", "daily"),
        ("期間,クリック数,表示回数,CTR,掲載順位\n2026-01-01 - 2026-01-07,1,2,50%,3", "weeks", "daily"),
        ("Time (UTC+03:00),Clicks,Impressions,CTR,Position\n2026-01-01T21:00:00,0,1,0%,3", "hours", "daily"),
        (
            "Device,Last Clicks,Previous Clicks,Last CTR,Previous CTR\nMobile,1,2,1%,2%",
            "compares",
            "exact URL",
        ),
        ("Дата,Не проиндексировано,Проиндексированные,Показы\n2026-01-01,1,4,8", "indexing", "Performance"),
        (download()["2.csv"], "no date column", "exact URL"),
        ("# Start date: 20260101\n# End date: 20260128\nNth day,Users\n0000,1", "snapshot", "Landing page"),
        ("Query,Url,2026-01-01_shows,2026-01-01_clicks\ntea,/a,9,1", "view by query", "view by URL"),
        ("Url,Query,2026-01_shows,2026-01_clicks\n/a,tea,9,1", "months", "day"),
        ("date,/a,/b\n2026-01-01,1,2", "pages run across", "row for each day"),
        ("2026-01-01,/a,1\n2026-01-02,/a,1", "no row of headers", "columns such as"),
        ("date,page,clicks\nMar 2026,/a,700", "months", "row for each day"),
        ("page,2026-01-01,2026-01-02\n/a,1,2", "across the columns", "row for each day"),
        ("date,page,change\n2026-01-01,/a,title", "holds a metric", "clicks"),
    ],
    ids=range(14),
)
def test_an_export_without_daily_data_is_refused_with_the_reason_and_the_right_export(
    tracker, content, reason, advice
):
    message = tracker.error("import --site", save(content))
    assert all(part in message for part in ("holds no daily per-page data", reason, advice))


def test_the_bulk_export_is_summed_over_web_search_with_positions_counted_from_zero(tracker):
    rows = ["WEB,10,1,40", "WEB,10,1,40", "WEB,20,0,200", "IMAGE,99,9,0"]
    header = "data_date,url,search_type,impressions,clicks,sum_position\n"
    imported = tracker.json("import", save(header + "".join(f"2026-02-01,{URL},{row}\n" for row in rows)))
    assert imported["totals"] == {"impressions": 40, "clicks": 2}
    assert [*stored("position").values()] == [8]


def test_ga4_counts_organic_sessions_unless_the_channel_is_ignored(tracker):
    save(
        "date,hostName,pagePath,sessionDefaultChannelGroup,sessions,averageSessionDuration\n"
        "20260201,example.com,/a,Organic\xa0Search,6,1.5\n"
        "20260201,example.com,/a,Paid Search,4,2.5\n"
        "20260201,shop.example.com,/a,Organic Social,3,0\n"
    )
    assert "6 of 13 sessions" in tracker("import table.csv").out
    assert stored("sessions") == {("/a", "2026-02-01"): 6, ("//shop.example.com/a", "2026-02-01"): 0}
    every_channel = tracker.json("import table.csv --dry-run --column ignore=sessionDefaultChannelGroup")
    assert every_channel["totals"] == {"sessions": 13}


@pytest.mark.parametrize(("header", "day"), [("Date", "20260202"), ("Nth day", "0001")])
def test_a_ga4_exploration_loses_its_preamble_total_and_unset_pages(tracker, header, day):
    save(
        f"# ------\n# Free form 1\n# 20260201-20260228\n# ------\n\n{header},Landing page,Sessions\n"
        f",,12,Grand total\n{day},/a,7\n{day},(not set),4\n{day},,1\n"
    )
    tracker("import table.csv")
    assert stored("sessions") == {("/a", "2026-02-02"): 7}


def test_pages_hidden_in_other_are_unknown_and_not_zero(tracker):
    save("Date,Landing page,Sessions\n20260201,/a,7\n20260202,/b,1\n20260202,(other),90\n")
    assert "(other)" in tracker("import table.csv").err
    assert ("/a", "2026-02-02") not in stored("sessions")


def test_metrica_gives_visits_by_its_deepest_level_without_totals_or_rates(tracker):
    save(
        '"Дата визита","Страница входа, ур. 1","Страница входа, ур. 2","Визиты","Отказы"\n'
        '"Итого и средние","","","9","0.2"\n'
        '"2026-02-01","https://example.ru/","https://example.ru/чай","5","0.4"\n'
        '"2026-02-01","https://example.ru/","","4","0"\n'
    )
    assert tracker.json("import table.csv")["totals"] == {"visits": 9}
    assert stored("visits") == {("/", "2026-02-01"): 4, ("/чай", "2026-02-01"): 5}


def test_yandex_webmasters_columns_of_days_become_rows(tracker):
    metrics = [f"2026-02-0{day}_{name}" for day in (1, 2) for name in ("shows", "position", "ctr", "clicks")]
    book = save_workbook({"Sheet": [["Url", "Query", *metrics], ["/a", "чай", 50, 3.5, 4, 2, 0, 0, 0, 0]]})
    assert tracker.json("import", book)["engine"] == "yandex"
    assert stored() == {("/a", "2026-02-01"): 2, ("/a", "2026-02-02"): 0}
    assert stored("position") == {("/a", "2026-02-01"): 3.5}


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Url,2026-02-01 Impressions,2026-02-01 Avg. position,2026-02-01 Clicks", ""),
        ("Адрес страницы,Показы 01.02.2026,Позиция 01.02.2026,Клики 01.02.2026", ""),
        ("Ссылка,2026-02-01_shows,2026-02-01_position,2026-02-01_clicks", "--column page=Ссылка"),
    ],
)
def test_yandex_webmasters_headers_may_be_reworded(tracker, header, options):
    imported = tracker.json(f"import {options}", save(f"{header}\n/a,50,3.5,2\n"))
    assert (imported["page"], imported["first_day"], imported["position"]) == ("/a", "2026-02-01", 3.5)
    assert imported["totals"] == {"clicks": 2, "impressions": 50}


def test_webmasters_unknown_page_header_is_named_with_the_option_that_maps_it(tracker):
    refusal = tracker.error("import", save("Ссылка,2026-02-01_clicks\n/a,2\n"))
    assert "'Ссылка'" in refusal
    assert "--column page=HEADER" in refusal


def test_plausibles_export_gives_one_table_of_the_several_that_hold_the_same_days(tracker):
    name = save_zip(
        {
            "visitors.csv": "date,visitors,visits,bounce_rate\n2026-02-01,8,9,0.5\n",
            "browsers.csv": "date,browser,visitors,visits,visit_duration\n2026-02-01,Firefox,2,3,60\n",
            "pages.csv": "date,page,visits,visitors,total_time_on_page\n2026-02-01,/a,7,6,60\n",
            "entry_pages.csv": "date,entry_page,visitors,entrances,visit_duration\n2026-02-01,/a,4,5,60\n",
        }
    )
    assert tracker.json("import --dry-run", name)["totals"] == {"visitors": 4, "entrances": 5}
    assert tracker.json("import --dry-run --site", name)["totals"] == {"visitors": 8, "visits": 9}
