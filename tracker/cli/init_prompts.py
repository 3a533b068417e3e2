"""The questions of ``tracker init`` at a terminal, from an empty folder to a source that works."""

import os
from collections.abc import Callable
from pathlib import Path

import typer

from tracker.app import init
from tracker.app.doctor import check_credentials
from tracker.app.init import SECRETS, BadAnswerError, InitAnswers, Question
from tracker.app.login import log_in
from tracker.cli import output
from tracker.cli.call import Call
from tracker.cli.sources import collect_with_bar, outcome
from tracker.config.load import load_config
from tracker.errors import SourceError


def walk_through(call: Call, path: Path, answers: InitAnswers) -> None:
    """Nothing is written until the last question has been answered."""
    taken = load_config(path).sources if path.exists() else {}
    if not path.exists():
        site = Question("site", "The site's address, such as https://example.com", "optional")
        _ask(answers, answers.top, site)
        _ask(answers, answers.top, Question("timezone", "Your time zone, such as Europe/Berlin"), "UTC")
    kind = answers.source.get("kind") or _choose_kind()
    if not kind:
        output.say(init.write_config(path, InitAnswers(answers.top)).summary, "Next: `tracker import FILE`.")
        return
    answers.source = {"kind": kind} | answers.source
    setup = init.setups()[kind]
    answers.name = answers.name or setup.usual_name
    while answers.name in taken:
        answers.name = typer.prompt(f"There is already a source {answers.name!r}. A name for the new one")
    usual = init.usual_settings(path, answers)
    afterwards = []
    for question in setup.questions:
        if question.answer in ("text", "optional"):
            _ask(answers, answers.source, question, usual.get(question.key))
        elif question.key not in answers.source and {*answers.source, *os.environ}.isdisjoint(
            question.unless
        ):
            afterwards.append(_ask_for_access(path, answers, question))
    output.say(init.write_config(path, answers).summary)
    for finish in filter(None, afterwards):
        finish()
    _try_out(call, answers.name)


def _choose_kind() -> str:
    menu = {kind: setup.title for kind, setup in init.setups().items()} | {"": "Files that I download"}
    kinds = {str(number): kind for number, kind in enumerate(menu, 1)}
    output.say("Where are your numbers?", *(f"  {number}. {menu[kind]}" for number, kind in kinds.items()))
    while (chosen := typer.prompt("Choose", default="1").strip()) not in kinds:
        output.tell(f"Give a number from 1 to {len(kinds)}.")
    return kinds[chosen]


def _ask(answers: InitAnswers, table: dict[str, str], question: Question, usual: str | None = None) -> None:
    """Until the answer is a valid setting. An option that was given is not asked for."""
    key, text, is_optional = question.key, question.text, question.answer == "optional"
    if is_optional:
        text, usual = f"{text}, or Enter to skip", ""
    while key not in table:
        answer = typer.prompt(text, default=usual, show_default=bool(usual)).strip()
        if not answer and is_optional:
            return
        table[key] = answer
        try:
            init.require_valid(answers if table is answers.source else InitAnswers({key: answer}))
        except BadAnswerError as error:
            if error.field != key:
                raise  # The fault is in an option, which no answer can mend.
            output.tell(f"That will not do: {error.reason}")
            del table[key]


def _ask_for_access(path: Path, answers: InitAnswers, question: Question) -> Callable[[], object] | None:
    """Returns what is left to do once the config is written."""
    output.say(*question.intro)
    if question.answer == "secret":
        return _ask_for_secret(path, answers, question)
    while not (file := Path(typer.prompt(question.text).strip(" '\"")).expanduser()).is_file():
        output.tell("There is no such file.")
    if question.answer == "google-credentials" and "installed" in init.json_in(file):
        answers.source[question.key] = (SECRETS / f"{answers.name}.json").as_posix()
        return lambda: log_in(load_config(path), answers.name, file)
    answers.source[question.key] = init.as_setting(file, path)
    return None


def _ask_for_secret(path: Path, answers: InitAnswers, question: Question) -> Callable[[], object] | None:
    """Kept in a file, since cron has none of the user's variables."""
    file = SECRETS / f"{answers.name}.txt"
    answers.source[question.key] = file.as_posix()
    if (path.parent / file).exists():
        output.say(f"Using the one saved in {file}.")
        return None
    secret = typer.prompt(f"{question.text} (hidden, and saved in {file})", hide_input=True).strip()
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
