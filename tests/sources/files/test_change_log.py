"""Made-up logs, in the shapes of those that people keep. Their kinds are model-labelled."""

import json
from pathlib import Path

import pytest

from tests.support.files import save
from tracker.config.settings import BUILT_IN_KINDS
from tracker.errors import FileError
from tracker.sources.files.change_log.cells import is_not_live, pages_in
from tracker.sources.files.change_log.kinds import kinds_labelled, kinds_told
from tracker.sources.files.change_log.rows import read_log
from tracker.sources.files.models import ReadOptions

RIGHT = [("2026-03-02", "/tea", "title"), ("2026-03-09", "/cups /pots", "")]
LOGS = {
    "amid prose.md": """---
updated: 2026-04-01
---
# Log

| Date | Page | Clicks |
|---|---|---|
| 2026-03-01 | /tea | 40 |

| Date (UTC) | Page(s) | What changed | Check on | Status |
|:--|:--|:--|--|--|
| YYYY-MM-DD | /path | what | | |
| **2026-03-02** | [Tea](/tea) | Title now "Tea \\| H1 of drinks" | 2026-04-01 | pending |
| 2026-03-03 | Site-wide | New title template | | live |
| ~~2026-03-04~~ | /jugs | New title | | |

| 2026-03-09 (Mon) | `/cups`<br>`/pots` (both old), schema | Trimmed | | live; FAQ planned |
| 2026-03-[Thu] | /mugs | New title | TBD | |
| 2026-03-10 | /mugs | Title rewrite queued | | |
| 2026-03-11 | /mugs | New title | | Documentation only |
| 2026-03-12 | /mugs | New title; queued for Friday | | |
| 2026-03-13 | /mugs | Requested indexing | | |
""",
    "under headings.md": """
## 2026-03-02

| Page | Change | Result |
|---|---|---|
| /tea vs /mugs | Title now "Tea | Not done" | Local rankings up |
<!-- | /jugs | New title | | -->

## 2026-03-09: a batch

| /cups, /pots | Trimmed. Recrawl queued | Review scheduled |

## 2026-03-10

| /mugs | New title | Approved, not yet implemented |
""",
    "backlog.md": """
| Date | Page | Change |
|---|---|---|
| 2026-03-02 | /tea | Title rewritten, H1 kept |
| 2026-03-09 | /cups /pots | Trimmed |

## Planned changes

| 2026-03-10 | /mugs | New title |
""",
    "texts only.md": """
| URL | Deploy date | Old title | New title | Verdict |
|---|---|---|---|---|
| /tea | 2026-03-02 | Tea | Green tea | — |
| /cups, /pots | 2026-03-09 | Cups | Cups | — |
| /mugs | TBD | Mugs | Big mugs | |
""",
    "ditto.md": """
| Начало | Страница | Запрос | Изменение | Результат |
|---|---|---|---|---|
| 2026-03-02 | статья /tea | чай | новый тайтл | ожидается |
| 2026-03-05 | /jugs | кувшин | убрали слайдер | запланировано |
| 2026-03-09 | /cups и /pots | чашки | то же | рано судить |
""",
    "stray quotes.csv": "logged_at,deployed_at,scope,type,summary\n"
    '2026-03-01,2026-03-02,/tea,snippet,"Tea" is the title\n'
    "2026-03-01,2026-03-03,/tea,baseline,numbers\n2026-03-01,2026-03-04,*,title,all\n"
    "2026-03-01,2026-03-09T10:00:00Z,/cups;/pots,tweak,\n",
    "stray commas.csv": "date,page,change,status\n2026-03-02,/tea,Shorter title, as agreed,live\n"
    "2026-03-03,/jugs,/mugs,New title,live\n2026-03-04,/jugs,New title, at last,planned\n"
    "2026-03-09,/cups;/pots,Trimmed,live\n",
    "by day.yml": "2026-03-02:\n- {page: /tea, changes: [{field: title}]}\n"
    "2026-03-09:\n- {page: /cups /pots}\n",
    "nested.json": json.dumps(
        {
            "url": "https://shop.example/",
            "date": "2026-04-01",
            "log": {
                "site": "shop",
                "days": [
                    {"date": "2026-03-02", "changes": [{"page": "/tea", "after": {"title": "Tea"}}]},
                    {"date": "2026-03-09", "changes": [{"urls": ["/cups", {"url": "/pots"}]}]},
                    {"date": "2026-03-10", "changes": [{"page": "/mugs", "status": "not-deployed"}]},
                ],
            },
        }
    ),
    "lines.jsonl": '{"changedAt": "2026-03-02", "path": "/tea", "field": "metaTitle"}\n'
    '{"changedAt": "2026-03-09", "path": "/cups /pots", "field": "hero", "closedAt": null}\n'
    '{"changedAt": "2026-03-10", "path": "/mugs", "field": "title", "deployed": false}\n',
    "by id.yaml": "tests:\n  one:\n    start: 2026-03-02\n    page: /tea\n    change: >\n      New title\n"
    "  two:\n    start: 2026-03-09\n    pages:\n      - /cups\n      - /pots\n"
    "    change: 'no idea: trimmed'\n",
}


def live(name):
    rows = read_log(Path(name), ReadOptions(), BUILT_IN_KINDS, ()).rows
    rows = [row for row in rows if row.pages and row.changed_on and not row.skipped]
    return [(str(row.changed_on), " ".join(row.pages), "+".join(row.kinds)) for row in rows]


@pytest.mark.parametrize("name", LOGS)
def test_a_log_gives_its_live_changes_in_any_format(name):
    assert live(save(LOGS[name], name)) == RIGHT
    assert live(save(LOGS[name].replace("\n", "\r\n"), name, "utf-16")) == RIGHT


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '[{"date": "2026-03-02",\n"page": }]', "line 2"),
        ("a.yml", "- date: 2026-03-02\n  change: a: b\n", "line 2"),
        ("a.json", "[" * 100_000, "Cannot read"),
        ("a.json", "[1, 2]", "no date column"),
        ("a.md", "# Log\n\n- 2026-03-02: new title on /tea\n", "no date column"),
    ],
    ids=range(5),
)
def test_a_document_that_is_no_log_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(FileError, match=cause):
        live(save(text, name))


@pytest.mark.parametrize(
    ("cell", "pages"),
    [
        ("/a + /b · /c, /d & /e.", "/a /b /c /d /e"),
        ("shop.example/a/ (see /b), about.html", "shop.example/a/ about.html"),
        ("Pricing page /pricing – hero", "/pricing"),
        ("Homepage (/), /a, Two guides (/b, /c)", "/ /a /b /c"),
        ("All guides: /a, /b", "/a /b"),
        ("Homepage /", "/"),
        ("/wiki/Tea_(drink), /a,b, /en/*", "/wiki/Tea_(drink) /a,b /en/*"),
        ("/old → /new", "/new"),
        ("Tea vs coffee: /a vs /b", "/a"),
        ("header/footer, .htaccess, /feed.xml, /logo.png", ""),
        ("Home / About", ""),
        ("EN/ZH", ""),
        ("n/a", ""),
        ("shop.example", ""),
        ("all pages except /cart, /login", ""),
        ("Site-wide (/cart)", ""),
        ("12 posts in /blog/", ""),
        ("/blog/ section", ""),
        ("Guides (e.g. /tea)", ""),
        ("/blog/<slug>, /shop/[id], /blog/ten-tea…", ""),
        ("robots.txt, /sitemap.xml, src/app/page.tsx", ""),
    ],
)
def test_only_addresses_are_taken_from_a_cell(cell, pages):
    assert " ".join(pages_in(cell).pages) == pages


@pytest.mark.parametrize(
    ("sentence", "kinds"),
    [
        ("Title shortened 72→48; meta rewritten", "title description"),
        ("New meta title", "title"),
        ("New page title", "title"),
        ("H1 now matches the title", "h1"),
        ('H1 is "The title race" (title unchanged)', "h1"),
        ("Title, H1 and URL left alone", ""),
        ("Longer product descriptions, og:title", ""),
        ("Added a banner under the H1", ""),
        ("Added a link to /schema-guide", "internal-links"),
        ("Moved the form up; new title next week", ""),
        ("New comparison page with FAQ schema", "new-page"),
        ("New intro for the page", "content"),
        ("schema_fix", "schema"),
        ("title не меняли; добавлена микроразметка", "schema"),
    ],
)
def test_a_sentence_gives_only_the_kinds_that_it_plainly_names(sentence, kinds):
    assert not kinds_labelled(sentence, BUILT_IN_KINDS)
    assert " ".join(kinds_told(sentence)) == kinds


def test_a_status_that_waits_for_a_verdict_is_live():
    statuses = [
        "pending",
        "in progress",
        "✅",
        "Live; next: planned",
        "Planned",
        "pending merge",
        "⬜",
        "draft",
    ]
    assert list(map(is_not_live, statuses)) == [False] * 4 + [True] * 4
