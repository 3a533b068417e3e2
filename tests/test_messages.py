"""What the web app may show is translatable, points at its field, and names no folder of the server."""

import ast
import re
from pathlib import Path

import pytest

from tests.support.files import save, save_workbook, save_zip
from tests.support.service import configure
from tests.support.small_project import fill_project
from tests.tools.translations import PACKAGE
from tracker.app.change_log.check import LogInput
from tracker.app.change_log.load import add_from
from tracker.app.change_log.preview import preview
from tracker.app.hypotheses import read_journal
from tracker.app.ingest.health import held_data
from tracker.app.ingest.import_files import ReadOptions, import_files
from tracker.app.ingest.remove import undo_import
from tracker.app.lessons import find_lesson
from tracker.app.project import Project
from tracker.cli import root
from tracker.hypotheses.request import HypothesisInput
from tracker.phrases import Phrase, phrase
from tracker.reports.translate import Language
from tracker.web.wording import WebLanguage

# Only a terminal, an agent or the server's owner meets their errors.
PLAIN_ERRORS = (
    *("agents/", "api.py", "cli/", "config/", "stats/", "web/", "learning/attempts/"),
    *(f"app/{name}" for name in ("accounts/", "agents/", "attempts", "backup", "demo", "init", "login")),
    *("app/retries", "app/workspace", "store/backup", "sources/registry", "sources/google/credentials"),
)
DAYS = "date,page,clicks\n2026-01-01,/a,5\n"
STEPS = {
    "add --page /a --change titel": "change",
    "add --page /a": "change",
    "add --change title": "page",
    "add --page ftp://a --change title": "page",
    "add --page '/none/*' --change title": "page",
    "add --page /a --change title --on 2027-01-01": "on",
    "add --page /a --change title --window soon": "window",
    "add --page /a --change title --window 999": "window",
    "add --page /a --change title --settle x": "settle",
    "add --page /a --change title --expect 10": "expected",
    "add --page /a --change title --control /a": "control",
    "add --page /a --change title --control ftp://a": "control",
    "add --page /a --change title --control '/none/*'": "control",
    "add --page /a --moved-from ftp://a": "moved_from",
    "add --page /a --change title --source imprt": "source",
    "add --page /a --change title --metric revenue": "metric",
    "add --page /a --change title --metric rank": "source",
    "add --page /a --change title --device tv": "device",
    "add --page /a --change title --device mobile": "device",
    "add --page /blog/p3 --change title --planned --override ' '": "override",
    "add --page /blog/p9 --change title --planned": "override",
    "show 99": "id",
    "start 1": None,
    "cancel 1": None,
    "extend 4 --window 7": "window",
    "keep 1 --why ' '": "why",
    "keep 4 --why x": None,
    "revert 1 --on 2026-01-01": "on",
    "note 1 ' '": "text",
    "amend 1 --tag x --reason ' '": "reason",
    "amend 1 --reverted-on 2027-01-01 --reason x": "reverted_on",
    "amend 1 --window 60 --reason x": None,
    "resolve 1 --accept --why x": None,
    "report --since 2026-02-02 --until 2026-02-01": "since",
    "explain --source bing": "source",
    "rules retire 99": "id",
    "rules accept 1": None,
    "lessons retire 0": None,
    "lessons add --rule x --block": "must_stop",
    "lessons add --rule x --months 13": "months",
    "drop --source bing": "source",
}
FILES = {
    "": None,
    "page,clicks\n/a,5\n": None,
    "date,clicks\n2026-01-01,5\n": "page",
    "date,page,clicks\n01/02/2026,/a,5\n": "date_order",
    DAYS + "2026-13-45,/a,5\n": None,
    DAYS + "2026-01-02,/a,5x\n": None,
    DAYS + "2026-01-02,/a,-5\n": None,
    DAYS + "2026-01-02,/a,5,6\n": None,
    DAYS + "2026-01-02,ftp://a,5\n": None,
    "date,page,revenue\n2026-01-01,/a,1.234\n": "decimal",
    "PK\x03\x04 cut short": None,
    "\0\1\2\3" * 50: "encoding",
}


def russian(text):
    """As the web app shows it. Two English words in a row, outside quotes and code, are a sentence left."""
    said = WebLanguage("ru")(text)
    prose = re.sub(r"`.*?`|«[^А-я]*?»|\S*/\S*|\(.*?\)|Search Console", "", said)
    assert isinstance(text, Phrase), text
    assert re.search("[а-я]", said), said
    assert not re.search(r"[A-Za-z]+ [a-z]{2,}", prose), said
    assert Path.cwd().name not in said
    return said


@pytest.fixture
def refused(tracker, monkeypatch):
    """The error with which a command ends."""
    errors = []
    monkeypatch.setattr(root, "_fail", lambda error, _: errors.append(error) or 1)

    def run(line, *more):
        tracker(line, *more, status=1)
        return errors.pop()

    return run


def test_the_ordinary_mistakes_are_told_in_russian_beside_their_field(tracker, refused, clock):
    fill_project(tracker)
    tracker("add --page /blog/p9 --change h1")
    errors = {line: refused(line) for line in STEPS}
    assert {line: error.field for line, error in errors.items()} == STEPS
    for error in errors.values():
        russian(error.args[0])
    assert russian(errors["start 1"].message) == (
        "Тест 1 в статусе «измерен», а запустить можно только тест в статусе: запланирован."
    )
    mistyped = errors["add --page /a --change titel"].message
    assert russian(mistyped).startswith("Вида изменения «titel» нет. Возможно, имелось в виду «title»?")
    assert Language("en")(mistyped) == mistyped


def test_a_bad_file_is_named_with_its_folder_only_in_the_terminal(refused, folder):
    for content, field in FILES.items():
        error = refused("import", folder / save(content, "upload/my.csv"))
        assert str(folder / "upload/my.csv") in str(error)
        assert "my.csv" in russian(error.args[0])
        assert error.field == field, error
    packed = refused("import", folder / save_zip({"in/my.csv": DAYS + "2026-01-02,/a,5x\n"}))
    assert russian(packed.message).startswith("download.zip/in/my.csv, строка 3: значение «5x»")
    download = {"Filters.csv": "Filter,Value\nSearch type,Web\n", "Chart.csv": DAYS, "Other.csv": DAYS}
    mixed = refused("import", *(folder / save(text, f"loose/{name}") for name, text in download.items()))
    assert russian(mixed.message).startswith("Папка: выгрузка из Search Console смешана")
    sheet = refused("import", folder / save_workbook({"Лист": [["page", "clicks"], ["/a", 5]]}))
    assert russian(sheet.message).startswith("В файле book.xlsx, лист Лист нет данных")


def test_how_an_upload_was_read_is_told_in_russian(folder, clock):
    project = Project.open()
    rows = DAYS + "2026-01-01,/a,5\n2026-01-02,/a,\n2026-01-03,/b,1.200\n2026-04-01,/a,1\nTotal,,11\n"
    imported = import_files(project, [folder / save(rows)], ReadOptions())
    [report] = imported.files
    assert WebLanguage("ru")(report.file) == "table.csv"
    assert (len(imported.warnings), len(report.notes)) == (3, 2)
    for text in (*imported.warnings, *report.notes, undo_import(project).message):
        russian(text)

    log = "date,page,change,owner's mood\n2026-01-05,/a,title,\nsoon,/b,h1,\n2026-01-07,all guides,,\n"
    typed = LogInput(folder / save(log), ReadOptions(), HypothesisInput(pages=(), changes=()), True)
    read, _ = preview(project, typed)
    assert [len(row.problems) for row in read] == [0, 1, 2]
    for text in (*read[1].problems, *read[2].problems, *add_from(project, typed).warnings[1:]):
        russian(text)


def test_the_journal_comes_back_translatable_and_its_json_is_as_it_was(tracker, clock):
    fill_project(tracker)
    tracker("amend 1 --change h1 --on 2026-01-31 --reason Ошиблись.")
    tracker("revert 2 --why Хуже")
    tracker("rules retire 1")
    tracker("lessons add --rule 'Не трогать'")
    tracker("lessons retire 1")
    entries, printed = read_journal(Project.open()), tracker.json("journal --limit 1000")
    assert sorted(entry.message for entry in entries) == sorted(entry["message"] for entry in printed)
    assert not any(name.startswith("_") for entry in printed for name in entry["details"])
    typed = [entry for entry in entries if not isinstance(entry.message, Phrase)]
    assert [entry.action for entry in typed] == ["note", "cancelled", "attempt"]
    said = {entry.action: russian(entry.message) for entry in entries if entry not in typed}
    assert said["amended"] == (
        "Ошиблись. Изменилось — изменение: заголовок → заголовок H1; дата изменения: 1 февр 2026 → 31 янв "
        "2026."
    )
    russian(find_lesson(Project.open(), 0).rule)


def test_a_stored_failure_of_a_source_hides_the_folder_of_its_key(tracker, folder, clock):
    configure(
        "google", {"kind": "search-console", "property": "sc-domain:a.com", "credentials_file": "key.json"}
    )
    tracker("collect", status=1)
    [health], [entry] = held_data(Project.open()), read_journal(Project.open())
    assert str(folder / "key.json") in health.failure
    for text in (health.failure, health.problem, entry.message):
        said = WebLanguage("ru")(text)
        assert "Не удалось прочитать key.json" in said
        assert folder.name not in said


@pytest.mark.sqlite
def test_a_damaged_database_is_named_without_its_folder(refused, folder):
    save("not a database, and long enough to be read as one" * 9, "tracker.db")
    error = refused("list")
    assert str(folder) in str(error)
    assert WebLanguage("en")(error.message).startswith("The database tracker.db failed")


def test_typed_text_keeps_its_own_quotes_and_is_never_taken_for_a_term():
    text = phrase("{change!r}, {why!r}", change="title", why="“it's” {x}")
    assert Language("en")(text) == text
    assert Language("ru")(text) == "«title», «“it's” {x}»"


def test_no_error_or_journal_entry_below_the_front_ends_is_a_plain_string():
    plain = []
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        for node in () if name.startswith(PLAIN_ERRORS) else ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(ast.Name(kind), [ast.Constant() | ast.JoinedStr(), *_]) if re.fullmatch(
                    "(Usage|File|NotFound|Forbidden|State|Storage|Source|Blocked)Error", kind
                ):
                    plain.append(f"{name}:{node.lineno}")
                case ast.Call(ast.Attribute(attr="log"), [_, ast.Constant() | ast.JoinedStr(), *_]):
                    plain.append(f"{name}:{node.lineno}")
    assert plain == [], "Wrap each in phrase(), or the web app cannot translate it."
