"""Who is asking, and what they may do. Every route takes one of these visits, and so names its role."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from tracker.app.accounts.public_url import is_loopback
from tracker.app.accounts.sharing import Kind, key_for, project_of
from tracker.app.accounts.sign_in import SignedIn, signed_in
from tracker.app.accounts.users import has_users
from tracker.app.project import Project, Role
from tracker.errors import NotFoundError, UnauthorizedError
from tracker.phrases import phrase
from tracker.web.visit import Server, SiteVisit, Visit, server_of

SIGN_IN_COOKIE = "tracker_sign_in"
_BEARER = HTTPBearer(auto_error=False, description="From `tracker tokens add`, or a site's Sharing page.")


class NotSignedInError(Exception):
    pass


@dataclass(frozen=True)
class OwnVisit(Visit):
    signed_in: SignedIn


def is_open(server: Server) -> bool:
    """Whether it asks for no account. Once it has asked, it goes on asking, even if they are all removed."""
    if not server.closed.is_set() and (not server.address.is_local or has_users(server.workspace)):
        server.closed.set()
    return not server.closed.is_set()


def anyone(request: Request) -> Visit:
    return Visit(request, user=None, sites=[])


def member(request: Request) -> Visit:
    server = server_of(request)
    # A proxy on this machine may bring a visitor from elsewhere, and then says so.
    if is_open(server) and request.client and is_loopback(request.client.host):
        return Visit(request, user=None, sites=list(server.workspace.sites()))
    return account(request)


def account(request: Request) -> OwnVisit:
    workspace, secret = server_of(request).workspace, request.cookies.get(SIGN_IN_COOKIE)
    if not (found := signed_in(workspace, secret) if secret else None):
        raise NotSignedInError
    return OwnVisit(request, found.user.name, list(filter(found.user.role_on, workspace.sites())), found)


@dataclass(frozen=True)
class Needs:
    role: Role

    def __call__(self, request: Request, site: str) -> SiteVisit:
        visit = member(request)
        if site not in visit.sites:
            raise HTTPException(404)
        project = visit.server.workspace.project(site, visit.server.author)
        if isinstance(visit, OwnVisit):
            user = visit.signed_in.user
            project = project.acting_as(user.name, user.role_on(site))
        project.require(self.role)
        request.state.may_upload = self.role.includes(Role.EDITOR)
        return SiteVisit(request, visit.user, visit.sites, site, project)


@dataclass(frozen=True)
class NeedsToken:
    """Even where there are no accounts. A sign-in does not count, so no other site's page can use one."""

    role: Role

    def __call__(
        self,
        request: Request,
        site: str,
        bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
    ) -> Project:
        workspace = server_of(request).workspace
        if not (key := key_for(workspace, Kind.TOKEN, bearer.credentials) if bearer else None):
            raise UnauthorizedError("Send a token that is in force, as `Authorization: Bearer TOKEN`.")
        if key.site != site or not (project := project_of(workspace, key)):
            raise NotFoundError(f"There is no such site for this token, which was made for {key.site!r}.")
        project.require(self.role)
        return project


def client(request: Request, secret: str) -> Project:
    workspace = server_of(request).workspace
    if (key := key_for(workspace, Kind.CLIENT_LINK, secret)) and (project := project_of(workspace, key)):
        return project
    raise NotFoundError(phrase("This link no longer works. Ask whoever sent it for a new one."))


Anyone = Annotated[Visit, Depends(anyone)]
Member = Annotated[Visit, Depends(member)]
Account = Annotated[OwnVisit, Depends(account)]
Viewer = Annotated[SiteVisit, Depends(Needs(Role.VIEWER))]
Editor = Annotated[SiteVisit, Depends(Needs(Role.EDITOR))]
Approver = Annotated[SiteVisit, Depends(Needs(Role.APPROVER))]
Client = Annotated[Project, Depends(client)]
ReadingToken = Annotated[Project, Depends(NeedsToken(Role.VIEWER))]
WritingToken = Annotated[Project, Depends(NeedsToken(Role.EDITOR))]
