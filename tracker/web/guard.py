"""What every request passes before it reaches a route, and the headers of every answer."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tracker.app.accounts.public_url import is_loopback
from tracker.next_steps import Step
from tracker.phrases import phrase
from tracker.web.address import Address
from tracker.web.failures import answer

_MB = 1 << 20
MOST_BODY_MB = 4
MOST_UPLOAD_MB = 256

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # A page's own address may be a secret. With no-referrer, a post would lose its Origin too.
    "Referrer-Policy": "strict-origin",
    "X-Robots-Tag": "noindex, nofollow",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    address: Address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        # Some proxies strip the prefix, and some do not.
        if f"{scope['path']}/".startswith(f"{self.address.prefix}/"):
            scope["path"] = scope["path"].removeprefix(self.address.prefix)
        scope["path"] = scope["path"].removesuffix("/") or "/"
        request = Request(scope)
        refusal = self._refusal(request)
        app = answer(request, refusal) if refusal else self.app
        await app(scope, _capped(request, receive), send_with_headers)

    def _refusal(self, request: Request) -> HTTPException | None:
        serve = Step("serve", url="URL")
        if not self.address.answers_to(_host_in(request)):
            told = phrase(
                "This server does not answer to that name. If it should, start it with `{step}`.", step=serve
            )
            return HTTPException(400, told)
        if request.method not in ("GET", "HEAD") and not self._is_from_our_page(request):
            told = phrase(
                "That was sent from another site's page, so nothing was done. If you sent it from this "
                "app, the server does not know its own address: start it with `{step}`.",
                step=serve,
            )
            return HTTPException(403, told)
        return _too_large(request, MOST_UPLOAD_MB)

    def _is_from_our_page(self, request: Request) -> bool:
        """Browsers send Origin, and over HTTPS or loopback Sec-Fetch-Site too. Programs send neither."""
        if (site := request.headers.get("sec-fetch-site")) is not None:
            return site in ("same-origin", "none")
        ours = [None, self.address.public.origin]
        if not self.address.public_url or is_loopback(_host_in(request)):
            ours.append(f"{request.scope['scheme']}://{request.headers['host']}")
        return request.headers.get("origin") in ours


def _host_in(request: Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or "?"
    except ValueError:
        return "?"


def _capped(request: Request, receive: Receive) -> Receive:
    """A body is read once its sender is known, and only one who `may_upload` gets room for files."""
    received = 0

    async def receive_within_cap() -> Message:
        nonlocal received
        has_files = request.headers.get("content-type", "").startswith("multipart/form-data")
        most = MOST_UPLOAD_MB if has_files and getattr(request.state, "may_upload", False) else MOST_BODY_MB
        message = await receive()
        received += len(message.get("body", b""))
        if message["type"] == "http.request" and (refusal := _too_large(request, most, received)):
            raise refusal
        return message

    return receive_within_cap


def _too_large(request: Request, most_mb: int, received: int = 0) -> HTTPException | None:
    if max(received, int(request.headers.get("content-length", 0))) <= most_mb * _MB:
        return None
    told = phrase("That is over the limit of {most} MB. Split it, or compress a file as a zip.", most=most_mb)
    return HTTPException(413, told)
