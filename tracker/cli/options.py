"""Options that several commands take, spelled and explained once."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from tracker.days import parse_date, parse_month
from tracker.pages import SITE


def option(metavar: str, help: str, *names: str, **checks: Any) -> Any:
    """An option that takes a value. Without ``names``, it is named after its parameter."""
    return Option(*names, metavar=metavar, help=help, **checks)


def day_option(help: str, *names: str) -> Any:
    return option("DATE", help, *names, parser=parse_date)


Id = Annotated[int, Argument(metavar="ID", help="The hypothesis, as `tracker list` numbers it.")]
OnlyId = Annotated[int | None, Argument(metavar="ID", help="Only this hypothesis.")]
Pages = Annotated[
    list[str] | None, option("PAGE", "A path, a URL or a * pattern. Repeat for a group.", "--page")
]
PagesFile = Annotated[Path | None, option("FILE", "A file with a page per line.", "--pages-file")]
MovedFrom = Annotated[str | None, option("PAGE", "The address or * pattern before a move.")]
Redirects = Annotated[Path | None, option("FILE", "A migration's map, with the columns from and to.")]
WholeSite = Annotated[bool, Option("--site", help="The change touches every page.")]
Changes = Annotated[list[str] | None, option("KIND", "Such as title. Repeat for a bundle.", "--change")]
Tag = Annotated[str | None, option("TAG", "The variant, such as year-in-title.", "--tag")]
Window = Annotated[str | None, option("DAYS", "How long to measure: 21d, 3w or 21.", "--window")]
Settle = Annotated[str, option("DAYS", "Days to wait for a recrawl first.", "--settle")]
On = Annotated[date | None, day_option("The day it happened, if not today.", "--on")]
Why = Annotated[str | None, option("TEXT", "The reason.", "--why")]
Sources = Annotated[
    list[str] | None, option("NAME", "Where to count. Repeat to count in several.", "--source")
]
Source = Annotated[str | None, option("NAME", "Where to count.", "--source")]
Metric = Annotated[
    str | None, option("NAME", "clicks, impressions, ctr, position, rank, or a source's own.", "--metric")
]
Queries = Annotated[
    str | None, option("PATTERN", "Count only queries like this, such as 'how to *|tea'.", "--queries")
]
NonBrand = Annotated[bool, Option("--non-brand", help="Count only queries without the config's brand_terms.")]
Controls = Annotated[
    list[str] | None, option("PAGE", "Compare with these pages only. Repeatable.", "--control")
]
DateOrder = Annotated[
    str | None, option("dmy|mdy|ymd", "How the file writes dates such as 03/04/2026.", "--date-order")
]
Columns = Annotated[list[str] | None, option("NAME=HEADER", "Name one of the file's columns.", "--column")]
WeekOf = Annotated[date | None, day_option("The week, Monday to Sunday, that holds this day.", "--week-of")]
Month = Annotated[date | None, option("YYYY-MM", "A calendar month.", "--month", parser=parse_month)]
Since = Annotated[date | None, day_option("From this day.", "--since")]
Until = Annotated[date | None, day_option("Through this day.", "--until")]
Out = Annotated[Path | None, option("FILE", "Write it to this file.", "--out")]
Format = Annotated[
    Literal["text", "md", "html", "json"] | None,
    Option("--format", help="By default, text or what --out ends in."),
]
Encoding = Annotated[str | None, option("NAME", "The file's encoding.", "--encoding")]


def chosen_pages(pages: list[str] | None, file: Path | None, site: bool = False) -> list[str]:
    chosen = list(pages or ())
    if file:
        from tracker.app.add import listed_pages

        chosen += listed_pages(file)
    return [*chosen, SITE] if site else chosen
