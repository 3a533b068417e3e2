"""The questions of ``tracker init`` at a terminal, from an empty folder to a source that works."""

import os
from collections.abc import Callable
from pathlib import Path

import typer

from tracker.app import init
from tracker.app.doctor import check_credentials
from tracker.app.init import SECRETS, USUAL_NAMES, InitAnswers
from tracker.app.login import log_in
from tracker.cli import output
from tracker.cli.call import Call
from tracker.cli.sources import collect_with_bar, outcome
from tracker.config.load import load_config
from tracker.errors import SourceError, UsageError

_MENU = {
    "search-console": "Google Search Console",
    "yandex-metrica": "Yandex Metrica (recommended for Yandex: it has your history)",
    "yandex-webmaster": "Yandex Webmaster (keeps only 14 days, so history starts now)",
    "ga4": "Google Analytics 4",
    "sql": "A SQL database",
    "": "Files that I download",
}
_QUESTIONS = {
    "search-console": {"property": "The property, as Search Console names it"},
    "yandex-metrica": {
        "counter": "The counter's number",
        "engine": "Count one engine (yandex, google, bing)",
    },
    "yandex-webmaster": {"host": "The site, as Webmaster lists it"},
    "ga4": {"property": "The numeric property id", "engine": "Count one engine (google, yandex, bing)"},
    "sql": {},
}
_OPTIONAL = ("site", "engine")
_YANDEX_SCOPES = {
    "yandex-metrica": "metrika:read",
    "yandex-webmaster": "webmaster:hostinfo and webmaster:verify",
}


def walk_through(call: Call, path: Path, answers: InitAnswers) -> None:
    """Nothing is written until the last question has been answered."""
    taken = load_config(path).sources if path.exists() else {}
    if not path.exists():
        _ask(answers, answers.top, "site", "The site's address, such as https://example.com")
        _ask(answers, answers.top, "timezone", "Your time zone, such as Europe/Berlin", "UTC")
    kind = answers.source.get("kind") or _choose_kind()
    if not kind:
        output.say(init.write_config(path, InitAnswers(answers.top)).summary, "Next: `tracker import FILE`.")
        return
    answers.source = {"kind": kind} | answers.source
    answers.name = answers.name or USUAL_NAMES[kind]
    while answers.name in taken:
        answers.name = typer.prompt(f"There is already a source {answers.name!r}. A name for the new one")
    usual = init.usual_settings(path, answers)
    for key, question in _QUESTIONS[kind].items():
        _ask(answers, answers.source, key, question, usual.get(key))
    finish = _ask_for_access(path, answers)
    output.say(init.write_config(path, answers).summary)
    finish()
    _try_out(call, answers.name)


def _choose_kind() -> str:
    kinds = {str(number): kind for number, kind in enumerate(_MENU, 1)}
    output.say("Where are your numbers?", *(f"  {number}. {_MENU[kind]}" for number, kind in kinds.items()))
    while (chosen := typer.prompt("Choose", default="1").strip()) not in kinds:
        output.tell(f"Give a number from 1 to {len(kinds)}.")
    return kinds[chosen]


def _ask(
    answers: InitAnswers, table: dict[str, str], key: str, question: str, usual: str | None = None
) -> None:
    """Until the answer is a valid setting. An option that was given is not asked for."""
    if key in _OPTIONAL:
        question, usual = f"{question}, or Enter to skip", ""
    while key not in table:
        answer = typer.prompt(question, default=usual, show_default=bool(usual)).strip()
        if not answer and key in _OPTIONAL:
            return
        table[key] = answer
        try:
            init.require_valid(answers if table is answers.source else InitAnswers({key: answer}))
        except UsageError as error:
            if not str(error).startswith(f"--{key}:"):
                raise  # The fault is in an option, which no answer can mend.
            output.tell(f"That will not do: {str(error).removeprefix(f'--{key}: ')}")
            del table[key]


def _ask_for_access(path: Path, answers: InitAnswers) -> Callable[[], object]:
    """Returns what is left to do once the config is written."""
    kind, source = answers.source["kind"], answers.source
    if kind in _YANDEX_SCOPES:
        if "token_file" in source or "YANDEX_TOKEN" in os.environ:
            return lambda: None
        output.say(f"Register an app at oauth.yandex.com with {_YANDEX_SCOPES[kind]}, and get its token.")
        return _ask_for_secret(path, answers, "token_file", "The token")
    if kind == "sql":
        if not source.keys() & {"query_file", "bulk_export"}:
            output.say("The query returns day, page and metrics, WHERE day >= :start AND day < :end.")
            source["query_file"] = init.as_setting(_ask_for_file("The file with the query"), path)
        if "url_env" in source:
            return lambda: None
        return _ask_for_secret(
            path, answers, "url_file", "The URL, such as postgresql://user:password@host/name"
        )
    return _ask_for_google(path, answers)


def _ask_for_google(path: Path, answers: InitAnswers) -> Callable[[], object]:
    if "credentials_file" in answers.source:
        return lambda: None
    output.say(
        "In Google Cloud, enable the service's API. Then download a service account's JSON key (best for a",
        "server), or the JSON file of an OAuth client of type Desktop app, to sign in with a browser.",
    )
    file = _ask_for_file("The JSON file")
    if "installed" not in init.json_in(file):
        answers.source["credentials_file"] = init.as_setting(file, path)
        return lambda: None
    answers.source["credentials_file"] = (SECRETS / f"{answers.name}.json").as_posix()
    return lambda: log_in(load_config(path), answers.name, file)


def _ask_for_file(question: str) -> Path:
    while not (file := Path(typer.prompt(question).strip(" '\"")).expanduser()).is_file():
        output.tell("There is no such file.")
    return file


def _ask_for_secret(path: Path, answers: InitAnswers, key: str, question: str) -> Callable[[], object]:
    """Kept in a file, since cron has none of the user's variables."""
    file = SECRETS / f"{answers.name}.txt"
    answers.source[key] = file.as_posix()
    if (path.parent / file).exists():
        output.say(f"Using the one saved in {file}.")
        return lambda: None
    secret = typer.prompt(f"{question} (hidden, and saved in {file})", hide_input=True).strip()
    return lambda: init.save_secret(path.parent / file, secret)


def _try_out(call: Call, name: str) -> None:
    while (found := check_credentials(call.project, name)).status == "problem":
        output.tell(found.message)
        if not typer.confirm("Mend that, then try again?", default=True):
            raise SourceError(f"{name} is in the config but does not work yet. `tracker doctor` tests it.")
        del call.project  # The mending may have been an edit of the config.
    output.say(found.message)
    if typer.confirm("Fetch its history now?", default=True):
        [collected] = collect_with_bar(call, [name])
        if collected.failure:
            raise typer.Exit(1)
        output.say(outcome(collected))
    output.say(
        "Next: `tracker cron` prints the line that keeps it up to date, and",
        "`tracker add --page /blog/x --change title` records a change.",
    )
