"""All the sites that a visitor may see: where each stands, and one report over them."""

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from tracker.app.sites import SiteStatus, list_sites, report_sites
from tracker.errors import UsageError
from tracker.phrases import phrase
from tracker.reports.sites import sites_outline, state_of_site, trouble_of_site
from tracker.web.access import Member
from tracker.web.documents import as_file, period_in, tables_of
from tracker.web.forms import Asked
from tracker.web.listings import number
from tracker.web.tables import Badge, Column, Table
from tracker.web.wording import linked

router = APIRouter()


@router.api_route("/", methods=["GET", "HEAD"])
def sites(visit: Member) -> Response:
    if len(visit.sites) == 1:
        return RedirectResponse(visit.site_url(visit.sites[0]), 303)
    found = sorted(
        list_sites(visit.server.workspace, visit.sites), key=lambda site: not (site.problem or site.awaiting)
    )
    columns: list[Column[SiteStatus]] = [
        Column(phrase("Site"), lambda row: row.name, lambda row: linked(row.name, visit.site_path(row.name))),
        Column(
            phrase("State"),
            lambda row: state_of_site(row)[0],
            lambda row: Badge(*state_of_site(row)),
            "short",
        ),
        number(phrase("To decide"), lambda row: row.awaiting),
        number(phrase("Running"), lambda row: row.running),
        Column(phrase("Data through"), lambda row: row.last_day, kind="number"),
        Column(phrase("Last run"), lambda row: row.last_run and row.last_run.date(), kind="number"),
    ]
    troubles = [(site, said) for site in found if (said := list(trouble_of_site(site))) or site.problem]
    return visit.page("sites.html", sites=Table("sites", found, columns), troubles=troubles)


@router.get("/report")
def report(visit: Member, form: Asked) -> Response:
    try:
        record = report_sites(visit.server.workspace, visit.sites, **period_in(form))
    except UsageError as error:
        form.error = error
        return visit.page("reports.html", form=form, document=None, today=None)
    document = sites_outline(record)
    # After the summary, each site has a section, whose links lead into that site.
    sections = dict(zip((each.anchor for each in document.sections[1:]), record.sites, strict=True))
    today = max(filter(None, (site.today for site in record.sites)), default=None)
    return as_file(visit, form, document, "sites-report") or visit.page(
        "reports.html",
        form=form,
        document=document,
        tables=tables_of(document),
        site_of=sections,
        today=today,
    )
