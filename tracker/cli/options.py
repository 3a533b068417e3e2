"""Options that several commands take, spelled and explained once."""

from datetime import date
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracker.days import parse_date
from tracker.pages import SITE

Id = Annotated[int, Argument(metavar="ID", help="The hypothesis, as `tracker list` numbers it.")]
Pages = Annotated[
    list[str] | None,
    Option("--page", metavar="PAGE", help="A path, a URL or a * pattern. Repeat for a group."),
]
PagesFile = Annotated[
    Path | None, Option("--pages-file", metavar="FILE", help="A file with a page per line.")
]
WholeSite = Annotated[bool, Option("--site", help="The change touches every page.")]
Changes = Annotated[
    list[str] | None, Option("--change", metavar="KIND", help="Such as title. Repeat for a bundle.")
]
Tag = Annotated[str | None, Option("--tag", metavar="TAG", help="The variant, such as year-in-title.")]
Window = Annotated[str | None, Option("--window", metavar="DAYS", help="How long to measure: 21d, 3w or 21.")]
Settle = Annotated[str, Option("--settle", metavar="DAYS", help="Days to wait for a recrawl first.")]
On = Annotated[
    date | None, Option("--on", metavar="DATE", parser=parse_date, help="The day it happened, if not today.")
]
Why = Annotated[str | None, Option("--why", metavar="TEXT", help="The reason.")]
Sources = Annotated[
    list[str] | None, Option("--source", metavar="NAME", help="Where to count. Repeat to count in several.")
]
Source = Annotated[str | None, Option("--source", metavar="NAME", help="Where to count.")]
Metric = Annotated[
    str | None,
    Option("--metric", metavar="NAME", help="clicks, impressions, ctr, position, or a source's own."),
]
Controls = Annotated[
    list[str] | None, Option("--control", metavar="PAGE", help="Compare with these pages only. Repeatable.")
]
DateOrder = Annotated[
    str | None,
    Option("--date-order", metavar="dmy|mdy|ymd", help="How the file writes dates such as 03/04/2026."),
]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="NAME=HEADER", help="Name one of the file's columns.")
]
Out = Annotated[Path | None, Option("--out", metavar="FILE", help="Write it to this file.")]
Encoding = Annotated[str | None, Option("--encoding", metavar="NAME", help="The file's encoding.")]


def chosen_pages(pages: list[str] | None, file: Path | None, site: bool = False) -> list[str]:
    chosen = list(pages or ())
    if file:
        from tracker.app.change_log import listed_pages

        chosen += listed_pages(file)
    return [*chosen, SITE] if site else chosen
