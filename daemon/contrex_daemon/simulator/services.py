"""One HTTP server on loopback that plays all the services, and their faults."""

import socket
import struct
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from contrex_daemon.simulator.faults import CANNED, NOT_FOUND, Answer, Fault, Request
from contrex_daemon.simulator.goes import Goes
from contrex_daemon.simulator.jsoc_server import JsocServer
from contrex_daemon.simulator.sun import SimulatedSun
from contrex_daemon.simulator.swpc_server import SwpcServer, distorted
from contrex_daemon.sources import swpc
from contrex_daemon.sources.base import Clock
from contrex_daemon.sources.swpc_summaries import LATEST_SUMMARY_PATH
from contrex_model.core.errors import UsageError
from contrex_model.core.times import DAY, HOUR

_SECONDS_BEHIND = {Fault.TIME_BACKWARDS: 2 * HOUR, Fault.LAGGING: 3 * DAY}
_DRIP_SECONDS = 0.02


class SimulatedServices:
    """Serves while it is entered as a context manager.

    `faults` and `requests` are keyed by a service ("jsoc", "swpc", "hek") or by one product of it,
    as named in `_route`. A product's fault outranks its service's.
    """

    def __init__(self, clock: Clock, seed: int = 0, activity: float = 1) -> None:
        self.sun = SimulatedSun(seed, activity)
        self.goes = Goes(self.sun)
        self.faults: dict[str, Fault | Answer | None] = {}
        self.requests: Counter[str] = Counter()
        self.closing = threading.Event()
        self.clock = clock
        self._routes = self._route()
        self._lock = threading.Lock()
        self._server = _Server(self)
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True)
        root = f"http://127.0.0.1:{self._server.server_port}"
        self.urls = {
            "jsoc_url": f"{root}/cgi-bin/ajax/",
            "swpc_url": f"{root}/swpc/",
            "swpc_archive_url": f"{root}/archive/",
            "hek_url": f"{root}/hek/her?",
        }

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, target: str) -> tuple[Answer, Fault | None]:
        """What to send for a request, and the fault with which to send it."""
        url = urlsplit(target)
        if not (start := next(filter(target.startswith, self._routes), None)):
            return NOT_FOUND, None
        service, product, make = self._routes[start]
        with self._lock:
            self.requests.update([service, product])
            fault = self.faults.get(product) or self.faults.get(service)
            if isinstance(fault, Answer):
                return fault, None
            if fault in CANNED:
                return CANNED[fault], None
            now = self.clock() - (_SECONDS_BEHIND.get(fault, 0) if fault else 0)
            try:
                answer = make(Request(url.path, dict(parse_qsl(url.query)), now, fault))
            except ValueError, KeyError, UsageError:
                return Answer(b"Bad request", 400, "text/plain"), None
        return answer if service == "jsoc" else distorted(answer, fault), fault

    def _route(self) -> dict[str, tuple[str, str, Callable[[Request], Answer]]]:
        """By the start of its path: each product's service, its own name, and what makes it."""
        jsoc, feeds = JsocServer(self.sun), SwpcServer(self.sun)
        return {
            "/cgi-bin/ajax/jsoc_info": ("jsoc", "records", jsoc.info),
            "/SUM": ("jsoc", "segments", jsoc.segment),
            f"/swpc/{swpc.EVENTS_PATH}": ("swpc", "events", feeds.lists.feed),
            f"/swpc/{swpc.LATEST_EVENTS_PATH}": ("swpc", "latest_day", feeds.latest_day),
            f"/swpc/{swpc.REGIONS_PATH}": ("swpc", "regions", feeds.regions),
            f"/swpc/{LATEST_SUMMARY_PATH}": ("swpc", "latest_summary", feeds.latest_summary),
            f"/swpc/{swpc.FORECASTS_PATH}": ("swpc", "forecasts", feeds.disk_forecasts),
            f"/swpc/{swpc.X_RAYS_PATH}": ("swpc", "x_rays", self.goes.flares),
            f"/swpc/{swpc.FLUX_PATH.partition('{')[0]}": ("swpc", "flux", self.goes.flux),
            "/archive/solar_region_summaries/": ("swpc", "summaries", feeds.archive),
            "/archive/daypre/": ("swpc", "predictions", feeds.archive),
            "/archive/": ("swpc", "archive", feeds.archive),
            "/hek/her": ("hek", "search", feeds.hek),
        }


class _Server(ThreadingHTTPServer):
    def __init__(self, services: SimulatedServices) -> None:
        self.services = services
        super().__init__(("127.0.0.1", 0), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        answer, fault = self.server.services.answer(self.path)
        # Under most faults it is the client that hangs up.
        with suppress(OSError):
            self._send(answer, fault)

    def _send(self, answer: Answer, fault: Fault | None) -> None:
        body = answer.body[: len(answer.body) // 2] if fault is Fault.CUT_JSON else answer.body
        head = (
            f"HTTP/1.0 {answer.status} \r\nContent-Type: {answer.content_type}\r\n"
            f"Date: {self.date_time_string(self.server.services.clock())}\r\n"
        ).encode()
        length = f"Content-Length: {len(body)}\r\n\r\n".encode()
        match fault:
            case Fault.HANG:
                self.connection.recv(1)
            case Fault.DRIP:
                self._send_for_ever(head + b"\r\n", b" ", _DRIP_SECONDS)
            case Fault.DRIP_HEADERS:
                self._send_for_ever(head + b"X-Slow: ", b"z", _DRIP_SECONDS)
            case Fault.OVERSIZED:
                self._send_for_ever(head + b"\r\n", b" " * 2**20, 0)
            case Fault.RESET:
                no_lingering = struct.pack("ii", 1, 0)
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_lingering)
                self.connection.close()
            case Fault.CUT_CONNECTION:
                self.wfile.write(head + length + body[: len(body) // 2])
            case _:
                self.wfile.write(head + length + body)

    def _send_for_ever(self, first: bytes, again: bytes, pause: float) -> None:
        self.wfile.write(first)
        while not self.server.services.closing.wait(pause):
            self.wfile.write(again)
