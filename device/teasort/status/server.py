"""Serves the status page and the metrics. Nothing that it is asked can change the line."""

import ipaddress
import json
import socket
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib import resources
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from teasort.status.activity import FRESH_S
from teasort.status.summary import Status

MOST_CONNECTIONS = 48

_PATIENCE_S = 5  # with a client that neither asks nor reads
_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:",
    "X-Content-Type-Options": "nosniff",
}


class PageServer(ThreadingTCPServer):
    """HTTPServer would look up this machine's name, which can hang in a factory without DNS."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, address: str, port: int, status: Status) -> None:
        self.status, self.is_local = status, ipaddress.ip_address(address).is_loopback
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self._clients: set[socket.socket] = set()
        self._making = threading.Lock()
        self._made_s, self._made = -FRESH_S, b""
        super().__init__((address, port), _Handler)
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{self.server_address[1]}/"

    def summary(self) -> bytes:
        with self._making:
            self.status.activity.note_viewer()
            if time.monotonic() > self._made_s + FRESH_S:
                self._made_s, self._made = time.monotonic(), json.dumps(self.status.for_page()).encode()
            return self._made

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._clients.add(request)
        return len(self._clients) <= MOST_CONNECTIONS

    def shutdown_request(self, request: Any) -> None:
        self._clients.discard(request)
        super().shutdown_request(request)

    def server_close(self) -> None:
        super().server_close()
        for client in self._clients.copy():  # or an open page would show this run for ever after a reload
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    protocol_version = "HTTP/1.1"
    timeout = _PATIENCE_S
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if self.server.is_local and not _names_this_machine(self.headers.get("Host", "localhost")):
            self.send_error(HTTPStatus.FORBIDDEN, "Ask for localhost")
        elif path == "/status.json":
            self._send(self.server.summary(), "application/json")
        elif path == "/metrics":
            from teasort.status.metrics import exposition  # most lines never need its library

            self._send(exposition(self.server.status), "text/plain; version=0.0.4")
        elif path in _FILES:
            name, kind = _FILES[path]
            self._send((resources.files("teasort.status") / name).read_bytes(), kind)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in {
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Length": str(len(body)),
            **_HEADERS,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each request would flood the journal."""


def _names_this_machine(host: str) -> bool:
    """Another site can point its own name at 127.0.0.1, and so read the page through a visitor's browser."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in ("localhost", socket.gethostname().lower()) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
