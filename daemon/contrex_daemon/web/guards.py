"""What keeps other web sites from reading these pages or putting anything into them."""

from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    # A forecast from a cache would pass for a fresh one.
    "Cache-Control": "no-cache",
}


@dataclass
class Guards:
    app: ASGIApp
    address: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and not self._meant_for_us(Headers(scope=scope).get("host", "")):
            app = PlainTextResponse("On loopback, the Host header must be localhost.\n", 421)
        await app(scope, receive, send_with_headers)

    def _meant_for_us(self, host: str) -> bool:
        """A web page can point its own name at 127.0.0.1, but cannot forge the Host header."""
        if not ip_address(self.address).is_loopback:
            return True
        name, _, port = host.rpartition(":")
        name = name if port.isdigit() else host
        return name.lower() in ("localhost", "127.0.0.1", "[::1]", self.address)
