"""HTTP for the live view: who may ask, and how an answer is sent."""

import errno
import os
import re
import socketserver
import sys
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl

from batonlog.api.full_log import FullLog
from batonlog.domain.errors import BadInput
from batonlog.integrations.viewer.site import Response, Site

LOOPBACK = "127.0.0.1"
# A page of another site can reach the loopback address under a name of its own. A forwarded port may have any number.
_OUR_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)


class Viewer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # There it would let two servers share a port.
    request_queue_size = 64

    def __init__(self, log: FullLog, port: int, say: Callable[[str], None]) -> None:
        """It listens at once. Port 0 takes any that is free."""
        self.site = Site(log)
        self._say = say
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
            raise BadInput(f"port {port} {cause}", hint="choose another with --port, or 0 for any free one") from None

    @property
    def port(self) -> int:
        return int(self.server_address[1])

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves before its answer is no news."""
        if not isinstance(error := sys.exception(), ConnectionError):
            self._say(f"A request failed ({type(error).__name__}: {error})")


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 30

    def parse_request(self) -> bool:
        """Every request passes here, whatever its method."""
        if not super().parse_request():
            return False
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not _OUR_HOST.fullmatch(hosts[0]):
            self._send(Response(f"Open it as {self.server.url}\n", HTTPStatus.FORBIDDEN, "text/plain"))
        elif self.command != "GET":
            self._send(Response("The live view is read-only.\n", HTTPStatus.METHOD_NOT_ALLOWED, "text/plain"))
        else:
            return True
        return False

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        self._send(self.server.site.respond(path, dict(parse_qsl(query))))

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each poll would bury everything else."""

    def _send(self, response: Response) -> None:
        body = response.body.encode()
        headers = {
            "Content-Type": f"{response.media_type}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": f"{self.server.site.policy}; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
            "Allow": "GET",
        }
        self.send_response(response.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
