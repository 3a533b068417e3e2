"""What the report over all sites says: a row for each, then its decisions, outcomes and trouble."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from tracker.days import Span
from tracker.hypotheses.results import Verdict
from tracker.hypotheses.wording import metric_name, verdict_name
from tracker.next_steps import Step
from tracker.phrases import Phrase, counted, headed, phrase
from tracker.reports.cards import local, outcome_card
from tracker.reports.document import Card, Document, Section, Table, TableRow
from tracker.reports.models import Outcome, Report, SiteReport, SitesReport, SiteStatus
from tracker.reports.outline import GLOSSARY, OUTCOME_COLUMNS, SIMULATED, outcome_row, with_site
from tracker.reports.traffic.models import Change
from tracker.reports.traffic.summary import moved
from tracker.reports.wording import name

_MATTERS_SHOWN, _OUTCOMES_SHOWN = 5, 15
_STALE_DAYS = 14
_UNKNOWN = "–"


def sites_outline(report: SitesReport) -> Document:
    anchors = {site.name: f"site-{place}" for place, site in enumerate(report.sites, 1)}
    header = (
        phrase("Site"),
        phrase("State"),
        phrase("Running"),
        phrase("To decide"),
        phrase("Results"),
        phrase("Traffic"),
        phrase("Data through"),
    )
    rows = [_row(site, anchors[site.name]) for site in report.sites]
    subtitle = counted("{n} site", "{n} sites", len(report.sites))
    if report.first_day and report.last_day:
        subtitle = with_site(local(Span(report.first_day, report.last_day)), subtitle)
    note = phrase("Results and traffic are those of the report's days. The rest is as of today.")
    return Document(
        title=phrase("SEO report for all sites"),
        subtitle=subtitle,
        notice=SIMULATED if report.sites and all(site.simulated for site in report.sites) else None,
        opening=list(_opening(report.sites, anchors)),
        sections=[
            Section(phrase("Sites"), "sites", header=header, rows=rows, note=note),
            *(_section(site, anchors[site.name]) for site in report.sites),
        ],
        glossary=GLOSSARY if any(map(_outcomes, report.sites)) else (),
    )


def _opening(sites: Sequence[SiteReport], anchors: dict[str, str]) -> Iterator[Phrase]:
    def listed(lead_in: Phrase, count: Callable[[SiteReport], int | bool | None]) -> Iterator[Phrase]:
        items = []
        for site in filter(count, sites):
            link = phrase("{site}", site=site.name, link=f"#{anchors[site.name]}")
            items.append(link if count(site) is True else phrase("{site} ({n})", site=link, n=count(site)))
        if items:
            yield headed(lead_in, phrase("{items}.", items=items))

    yield from listed(phrase("Could not be read"), lambda site: bool(site.problem))
    yield from listed(phrase("Needs a decision"), lambda site: site.awaiting)
    if not any(site.awaiting or site.problem for site in sites):
        yield phrase("Nothing needs a decision.")
    yield from listed(phrase("Worked"), lambda site: _having(Verdict.IMPROVED, site))
    yield from listed(phrase("Did harm"), lambda site: _having(Verdict.WORSENED, site))
    yield from listed(phrase("Unusual fall"), lambda site: bool(site.report and site.report.falls))
    yield from listed(phrase("The data needs attention"), lambda site: any(trouble_of_site(site)))


def _outcomes(site: SiteReport) -> tuple[Outcome, ...]:
    return (*site.report.outcomes, *site.report.older_outcomes) if site.report else ()


def _having(verdict: Verdict, site: SiteReport) -> int:
    """As in a site's own report, traffic that only moved between pages is neither a win nor a loss."""
    return sum(each.result.verdict == verdict and not each.result.competing_pages for each in _outcomes(site))


def _row(site: SiteReport, anchor: str) -> TableRow:
    state, tone = state_of_site(site)
    figures = (
        site.running,
        site.awaiting,
        site.report and len(_outcomes(site)),
        _traffic(site),
        site.last_day,
    )
    cells = [_UNKNOWN if each is None else phrase("{figure}", figure=each) for each in figures]
    return TableRow([site.name, state, *cells], anchor, tone)


def state_of_site(site: SiteStatus) -> tuple[Phrase, str]:
    """A word for it, and the tone of that."""
    if site.problem:
        return phrase("cannot be read"), "bad"
    if site.awaiting:
        return phrase("needs a decision"), "warning"
    if site.last_day is None and not site.data_problems:
        return phrase("no data yet"), "plain"
    if any(trouble_of_site(site)) or (isinstance(site, SiteReport) and site.report and site.report.falls):
        return phrase("needs attention"), "warning"
    return phrase("in order"), "good"


def _traffic(site: SiteReport) -> Phrase | None:
    """A week's report has the last days with data, however old. In this column they would pass for new."""
    if not (site.report and (told := site.report.traffic) and told.before):
        return None
    if told.days.last < site.report.first_day:
        return None
    return phrase(
        "{metric} {lift}",
        metric=metric_name(told.metric),
        lift=moved(Change(before=told.before, after=told.after)),
    )


def _section(site: SiteReport, anchor: str) -> Section:
    if not (report := site.report):
        problem = [site.problem] if site.problem else []
        card = Card(title=phrase("Could not be read"), tone="bad", paragraphs=problem)
        return Section(site.name, anchor, cards=[card])
    about = with_site(local(report.days), site.host)
    note = phrase("{line} ({notice})", line=about, notice=SIMULATED) if site.simulated else about
    traffic = [
        *(report.traffic.summary[:1] if report.traffic else ()),
        *(each.message for each in report.falls),
    ]
    cards = [
        Card(title=phrase("Waiting for a decision"), paragraphs=list(_matters(site))),
        _outcomes_card(report, _outcomes(site)),
        Card(title=phrase("Where the traffic went"), paragraphs=traffic),
        Card(title=phrase("Data health"), paragraphs=list(trouble_of_site(site))),
    ]
    return Section(site.name, anchor, note=note, cards=[card for card in cards if card.paragraphs])


def _matters(site: SiteReport) -> Iterator[Phrase]:
    yield from (matter.message for matter in site.matters[:_MATTERS_SHOWN])
    if (more := len(site.matters) - _MATTERS_SHOWN) > 0:
        yield counted("And {n} more, in `{step}`.", "And {n} more, in `{step}`.", more, step=Step("review"))


def _outcomes_card(report: Report, outcomes: Sequence[Outcome]) -> Card:
    title = phrase("Outcomes")
    if not outcomes:
        return Card(title=title, paragraphs=[phrase("Nothing was measured in these days.")])
    verdicts = [each.result.verdict for each in outcomes]
    tally = [
        phrase("{label}: {text}", label=verdict_name(verdict), text=verdicts.count(verdict))
        for verdict in Verdict
        if verdict in verdicts
    ]
    said = [counted("{n} result ({verdicts}).", "{n} results ({verdicts}).", len(outcomes), verdicts=tally)]
    shown = sorted(outcomes, key=lambda each: list(Verdict).index(each.result.verdict) > 1)[:_OUTCOMES_SHOWN]
    if len(shown) < len(outcomes):
        said.append(phrase("The table has {n} of them, and the site's own report has all.", n=len(shown)))
    several_sources = len({each.result.frame.source for each in outcomes}) > 1
    rows = (outcome_row(each, outcome_card(each, "", report.address, {}), several_sources) for each in shown)
    doubts = [
        phrase("{name} ({detail})", name=name(each), detail=each.left_out)
        for each in shown
        if each.left_out and each.result.lift is not None
    ]
    return Card(
        title=title,
        paragraphs=said,
        tables=[Table(OUTCOME_COLUMNS, [replace(row, anchor=None) for row in rows])],
        lists=[(phrase("Not counted"), doubts)] if doubts else (),
    )


def trouble_of_site(site: SiteStatus) -> Iterator[Phrase]:
    yield from site.data_problems
    # Only a source that is fetched has a problem of its own when its data grows old.
    if (
        site.last_day
        and site.today
        and (site.today - site.last_day).days > _STALE_DAYS
        and not site.data_problems
    ):
        yield phrase("There is no data after {day}.", day=site.last_day)
    if isinstance(site, SiteReport) and site.report and (overdue := len(site.report.overdue)):
        yield counted("{n} test is overdue.", "{n} tests are overdue.", overdue)
    if site.last_run_failed:
        yield phrase("The last scheduled run had a failure. `{step}` names it.", step=Step("doctor"))
