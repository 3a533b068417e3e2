"""A site's report of any days, as a page of the app or as a file to pass on."""

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app.report import document_of, file_name, make_report
from tracker.errors import UsageError
from tracker.web.access import Viewer
from tracker.web.documents import as_file, period_in, tables_of
from tracker.web.forms import Asked

router = APIRouter(prefix="/sites/{site}")


@router.get("/reports")
def report(visit: Viewer, form: Asked) -> Response:
    today = visit.project.today()
    try:
        record = make_report(visit.project, **period_in(form), client=form.has("client"))
    except UsageError as error:
        form.error = error
        return visit.page("reports.html", form=form, document=None, today=today)
    document = document_of(visit.project, record)
    return as_file(visit, form, document, file_name(record, "").rstrip(".")) or visit.page(
        "reports.html", form=form, document=document, tables=tables_of(document), site_of={}, today=today
    )
