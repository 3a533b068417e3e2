"""``tracker init`` and ``login``."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from tracker.app.wording import KINDS
from tracker.cli import output
from tracker.cli.call import Call, command

app = Typer()

_KINDS = " or ".join(", ".join(KINDS).rsplit(", ", 1))


@command(app)
def init(
    call: Call,
    kind: Annotated[str | None, Option("--source", "--kind", metavar="KIND", help=f"{_KINDS}.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What to call the source.")] = None,
    site: Annotated[str | None, Option(metavar="URL", help="The site, such as https://example.com.")] = None,
    timezone: Annotated[str | None, Option(metavar="ZONE", help="Such as Europe/Berlin.")] = None,
    country: Annotated[str | None, Option(metavar="CODE", help="For public holidays, such as US.")] = None,
    language: Annotated[str | None, Option(metavar="en|ru", help="The language of reports.")] = None,
    property: Annotated[str | None, Option(metavar="ID", help="Search Console's or GA4's property.")] = None,
    credentials_file: Annotated[
        Path | None, Option("--credentials-file", "--credentials", metavar="FILE", help="Google's JSON key.")
    ] = None,
    counter: Annotated[str | None, Option(metavar="ID", help="Metrica's counter.")] = None,
    host: Annotated[str | None, Option(metavar="URL", help="The site as Webmaster lists it.")] = None,
    token_file: Annotated[Path | None, Option(metavar="FILE", help="Else YANDEX_TOKEN is read.")] = None,
    engine: Annotated[str | None, Option(metavar="NAME", help="Count only google, yandex or bing.")] = None,
    url_env: Annotated[str | None, Option(metavar="NAME", help="The variable with the SQL URL.")] = None,
    query_file: Annotated[Path | None, Option(metavar="FILE", help="The SQL query.")] = None,
    bulk_export: Annotated[str | None, Option(metavar="DATASET", help="A bulk export in BigQuery.")] = None,
    api_url: Annotated[str | None, Option(metavar="URL", help="The service's address, if not usual.")] = None,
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
    source: Annotated[str | None, Option(metavar="NAME", help="Which source, if Google has several.")] = None,
    client: Annotated[
        Path | None, Option(metavar="FILE", help="The OAuth client's JSON file. Needed the first time.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address to open.")] = False,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="Where the browser returns to.")] = 0,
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
