"""``tracker init`` and ``login``."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from tracker.app.wording import KINDS
from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.options import option

app = Typer()

_KINDS = " or ".join(", ".join(KINDS).rsplit(", ", 1))


@command(app)
def init(
    call: Call,
    kind: Annotated[str | None, option("KIND", f"{_KINDS}.", "--source", "--kind")] = None,
    name: Annotated[str | None, option("NAME", "What to call the source.", "--name")] = None,
    site: Annotated[str | None, option("URL", "The site, such as https://example.com.")] = None,
    timezone: Annotated[str | None, option("ZONE", "Such as Europe/Berlin.")] = None,
    country: Annotated[str | None, option("CODE", "For public holidays, such as US.")] = None,
    language: Annotated[str | None, option("en|ru", "The language of reports.")] = None,
    property: Annotated[str | None, option("ID", "Search Console's or GA4's property.")] = None,
    credentials_file: Annotated[
        Path | None, option("FILE", "Google's JSON key.", "--credentials-file", "--credentials")
    ] = None,
    counter: Annotated[str | None, option("ID", "Metrica's counter.")] = None,
    host: Annotated[str | None, option("URL", "The site as Webmaster lists it.")] = None,
    token_file: Annotated[Path | None, option("FILE", "Else YANDEX_TOKEN is read.")] = None,
    engine: Annotated[str | None, option("NAME", "Count only google, yandex or bing.")] = None,
    url_env: Annotated[str | None, option("NAME", "The variable with the SQL URL.")] = None,
    query_file: Annotated[Path | None, option("FILE", "The SQL query.")] = None,
    bulk_export: Annotated[str | None, option("DATASET", "A bulk export in BigQuery.")] = None,
    api_url: Annotated[str | None, option("URL", "The service's address, if not usual.")] = None,
    no_input: Annotated[bool, Option("--no-input", help="Never ask, even at a terminal.")] = False,
) -> None:
    """Write a config and connect a source.

    At a terminal it asks for what it needs and tests it. Otherwise it takes the options and calls nothing.
    Run it again to add a source: it never overwrites. For Yandex, Metrica is recommended, because it has
    the history that Webmaster lacks.

    Example: tracker init --site https://example.com --source search-console --credentials key.json
    """
    from tracker.app.init import InitAnswers, kind_named, set_up
    from tracker.config.load import config_path

    path = config_path(call.config)
    top = _given(path, site=site, timezone=timezone, country=country, language=language)
    source = _given(
        path,
        kind=kind and kind_named(kind),
        property=property,
        credentials_file=credentials_file,
        counter=counter,
        host=host,
        token_file=token_file,
        engine=engine,
        url_env=url_env,
        query_file=query_file,
        bulk_export=bulk_export,
        api_url=api_url,
    )
    answers = InitAnswers(top, name, source)
    if sys.stdin.isatty() and sys.stdout.isatty() and not (no_input or call.as_json):
        from tracker.cli.init_prompts import walk_through

        walk_through(call, path, answers)
        return
    written, steps = set_up(path, answers)
    call.show(vars(written) | {"next_steps": steps}, [written.summary, *steps])


@command(app)
def login(
    call: Call,
    source: Annotated[str | None, option("NAME", "Which source, if Google has several.")] = None,
    client: Annotated[
        Path | None, option("FILE", "The OAuth client's JSON file. Needed the first time.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address to open.")] = False,
    port: Annotated[int, option("N", "Where the browser returns to.", min=0, max=65535)] = 0,
) -> None:
    """Sign in to Google in a browser.

    For Search Console and GA4 without a service account. Access is read-only.

    Example: tracker login --client client_secret.json
    """
    from tracker.app.login import log_in

    signed_in = log_in(call.project.config, source, client, browser=not no_browser, port=port)
    call.show(signed_in, [f"Signed in. The token is in {signed_in.file}. Next: `tracker collect`."])
    output.tell("If the client's consent screen is in Testing, publish it, or this lasts only 7 days.")


def _given(config: Path, **options: str | Path | None) -> dict[str, Any]:
    from tracker.app.init import as_setting

    return {
        key: as_setting(value, config) if isinstance(value, Path) else value
        for key, value in options.items()
        if value
    }
