"""Who is asking, and what they may do. Every route takes one of these visits, and so names its role."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from tracker.app.project import Role
from tracker.web.visit import SiteVisit, Visit, server_of


def anyone(request: Request) -> Visit:
    return Visit(request, user=None, sites=[])


def member(request: Request) -> Visit:
    return Visit(request, user=None, sites=list(server_of(request).workspace.sites()))


@dataclass(frozen=True)
class Needs:
    role: Role

    def __call__(self, request: Request, site: str) -> SiteVisit:
        visit = member(request)
        if site not in visit.sites:
            raise HTTPException(404)
        project = visit.server.workspace.project(site, visit.server.author)
        return SiteVisit(request, visit.user, visit.sites, site, project)


Anyone = Annotated[Visit, Depends(anyone)]
Member = Annotated[Visit, Depends(member)]
Viewer = Annotated[SiteVisit, Depends(Needs(Role.VIEWER))]
Editor = Annotated[SiteVisit, Depends(Needs(Role.EDITOR))]
Approver = Annotated[SiteVisit, Depends(Needs(Role.APPROVER))]
